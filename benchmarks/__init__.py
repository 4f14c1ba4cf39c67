"""`make bench`: whole processes, timed beside vouch 1.5.0 in one run."""
