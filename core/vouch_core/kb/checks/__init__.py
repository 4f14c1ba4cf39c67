"""`lint` and `doctor`."""
