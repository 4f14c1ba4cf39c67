"""The Knowledge workspace: what we believe, why, and what we believed before."""
