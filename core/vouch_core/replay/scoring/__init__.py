"""How a plan is scored against what happened. Pure functions: no git, files or network."""
