# Blue against orange, never green against red.
version: 1
dark: true
colors:
  background: "#15171c"
  surface: "#21242c"
  selection: "#2d3340"
  border: "#555c6e"
  foreground: "#e2e4ea"
  muted: "#9ea5b5"
  accent: "#d9c8ff"
  ok: "#63b8ff"
  warn: "#f0e442"
  bad: "#ff9a4d"
  info: "#b5dff0"
  link: "#a8d4ff"
  code: "#e6b3d4"
  added: "#63b8ff"
  removed: "#ff9a4d"
