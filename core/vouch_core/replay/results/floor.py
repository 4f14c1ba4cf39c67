"""Whether a run passes, for an exit status."""

from vouch_core.replay.results.model import Run


def why_failed(run: Run, floor: float | None = None) -> str | None:
    """None if something was scored and every partition with repositories reaches `floor`."""
    if run.rows and all(row.error for row in run.rows) and not run.origin.shard:
        return f"every task failed; the first: {run.rows[0].error}"
    # A shard may be left with no task, or with only failing ones. The merged run is what counts.
    idle_shard = run.origin.shard and not any(repo.counts_as_zero for repo in run.repos)
    if not run.scored and not idle_shard:
        reasons = [repo.error for repo in run.repos] or [run.headline.error]
        return "nothing was scored: " + "; ".join(dict.fromkeys(reasons))
    if floor is None:
        return None
    for part in run.partitions:
        score = part.scores.composite
        if score is None and part.repos:
            return f"nothing was scored in the {part.name} partition"
        if score is not None and score < floor:
            return f"{part.name} composite_mean {score:.3f} is below the floor of {floor:g}".strip()
    return None
