"""Each module turns one kind of evidence into rows of checks."""
