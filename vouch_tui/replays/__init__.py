"""The Replays workspace: scorecards, comparisons and new runs."""
