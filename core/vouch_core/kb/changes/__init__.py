"""What can be done to a record after its approval."""
