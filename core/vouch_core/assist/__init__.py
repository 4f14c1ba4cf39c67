"""The private service: it drafts maintainer decisions for pull requests, and publishes nothing."""
