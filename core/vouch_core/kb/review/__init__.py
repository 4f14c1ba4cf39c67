"""Proposals, the gate that they must pass, and the queue in which they wait."""
