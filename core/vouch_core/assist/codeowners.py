"""Moved to `vouch_core.codeowners`."""

from vouch_core.codeowners import CodeOwners

__all__ = ["CodeOwners"]
