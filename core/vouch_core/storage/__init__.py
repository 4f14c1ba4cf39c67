"""Files, caches and the audit log: what every part of the core stores things with."""
