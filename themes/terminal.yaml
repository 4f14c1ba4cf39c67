# The terminal's own sixteen colours and background. The cursor is in reverse video.
version: 1
dark: true
colors:
  background: default
  surface: default
  selection: default
  border: default
  foreground: default
  muted: default
  accent: blue
  ok: green
  warn: yellow
  bad: red
  info: cyan
  link: cyan
  code: magenta
  added: green
  removed: red
