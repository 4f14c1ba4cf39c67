"""Compare what two short texts say, with no model and no network."""
