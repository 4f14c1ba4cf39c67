# The default.
version: 1
dark: true
colors:
  background: "#17181d"
  surface: "#23252e"
  selection: "#2a3147"
  border: "#4a5270"
  foreground: "#d8dcea"
  muted: "#959db8"
  accent: "#86aaff"
  ok: "#8fd48a"
  warn: "#e8bf72"
  bad: "#ff8b96"
  info: "#6fd0dd"
  link: "#7cc7ff"
  code: "#cdb0ff"
  added: "#8fd48a"
  removed: "#ff8b96"
