"""The Textual app and the `vouch-tui` entry point."""
