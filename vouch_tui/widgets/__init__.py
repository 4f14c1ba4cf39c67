"""What is on the screen. Widgets draw state and report clicks; the shell handles keys."""
