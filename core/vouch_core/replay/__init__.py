"""The maintainer benchmark: freeze a repository, let an agent plan, score the plan."""
