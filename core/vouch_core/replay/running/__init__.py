"""Playing tasks against real histories, and writing the result."""
