# For bright rooms.
version: 1
dark: false
colors:
  background: "#fbfaf7"
  surface: "#eeece5"
  selection: "#dde5f8"
  border: "#aeb1ba"
  foreground: "#22252e"
  muted: "#5a5f6e"
  accent: "#2450c0"
  ok: "#1a6b2f"
  warn: "#835200"
  bad: "#b3202f"
  info: "#08667a"
  link: "#0b5cad"
  code: "#6e3bb5"
  added: "#1a6b2f"
  removed: "#b3202f"
