"""The headless library under vouch-tui."""
