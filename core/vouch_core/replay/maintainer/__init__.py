"""The built-in maintainer agent. It knows only the `Situation` that it is given."""
