"""How a record came to be: its chain, its audit trail and its git history."""
