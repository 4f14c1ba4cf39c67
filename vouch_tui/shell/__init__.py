"""The frame that every workspace is written on. Workspaces import `api` and `draw`."""
