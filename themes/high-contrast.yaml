# Every text colour has a contrast of at least 7 to 1.
version: 1
dark: true
colors:
  background: "#000000"
  surface: "#161616"
  selection: "#14306b"
  border: "#b0b0b0"
  foreground: "#ffffff"
  muted: "#d4d4d4"
  accent: "#ffe14d"
  ok: "#66ff85"
  warn: "#ffc966"
  bad: "#ffb3b3"
  info: "#66f0ff"
  link: "#a3d9ff"
  code: "#ebc2ff"
  added: "#66ff85"
  removed: "#ffb3b3"
