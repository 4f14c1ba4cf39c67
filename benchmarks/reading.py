"""The commands that read a knowledge base, beside vouch's where it has them."""

import json
import os
import re
from collections.abc import Iterator

from benchmarks import cases
from benchmarks.cases import ALWAYS, UNLESS_HUGE, Case
from benchmarks.plan import Plan
from benchmarks.report import Report, Target, faster
from benchmarks.sample import QUESTION, WORD, Sample
from benchmarks.timing import Call, forget_caches

TARGET_SIZE = 10_000

_NOTE = (
    "CPU time of the whole process: ours / vouch's, and how many times faster ours is. Caches are"
    f" warm unless a row says otherwise. The targets are for {TARGET_SIZE:,} claims."
)


def measure(sample: Sample, plan: Plan, report: Report) -> None:
    column = report.column("Commands that read", _NOTE, f"{sample.claims:,} claims", sample.claims)
    cases.measure(_cases(sample), sample.kb.project_dir, plan, column)


def aim(sample: Sample, times: float) -> Target | None:
    return faster(times) if sample.claims == TARGET_SIZE else None


def hook_input(sample: Sample, **fields: object) -> str:
    return json.dumps({"session_id": "bench", "cwd": str(sample.kb.project_dir), **fields})


def _cases(sample: Sample) -> Iterator[Case]:
    kb, claim = sample.kb, sample.claim
    pending = len(os.listdir(kb.root / "proposed"))
    recall = Call(["recall"], lambda said: said.count("\n- [") > 20, hook_input(sample))
    triage = Call(["triage", "--json"], lambda said: len(json.loads(said)) == pending)

    def uncached(call: Call) -> Call:
        forget_caches()
        sample.read_every_file()
        return call

    def after_an_edit(call: Call) -> Call:
        file = kb.root / "claims" / f"{claim}.yaml"
        file.write_bytes(file.read_bytes())
        return call

    def found(said: str) -> bool:
        """Whether it names a claim of the store, or the source that one cites."""
        ids = re.findall(r"[\w-]{20,}", said)
        return any(kb.exists("claim", id) or kb.exists("source", id) for id in ids)

    status = Call(["status"], f"{sample.claims} claims")
    yield Case("`status`", status, UNLESS_HUGE, target=aim(sample, 100))
    listed = Call(["pending"], lambda said: said.count("•") == pending)
    yield Case("`pending`", listed, ALWAYS, target=aim(sample, 100))
    yield Case("`recall`", recall, ALWAYS, target=aim(sample, 100))
    yield Case("`recall`, one file changed", lambda: after_an_edit(recall), peer_of="`recall`")
    yield Case(
        "`recall`, no cache yet",
        lambda: uncached(recall),
        peer_of="`recall`",
        target=aim(sample, 5),
        cold=True,
    )
    yield Case(
        "`triage`, no cache yet, against vouch's `pending`",
        lambda: uncached(triage),
        peer_of="`pending`",
        target=aim(sample, 3),
        cold=True,
    )
    yield Case("`triage`", triage)
    yield Case("`lint`", Call(["lint"], "stale_claim"), UNLESS_HUGE, target=aim(sample, 30))
    yield Case("`doctor`", Call(["doctor"], "stale_claim"), UNLESS_HUGE)
    search = Call(["search", WORD], found)
    yield Case("`search`", search, ALWAYS, target=aim(sample, 2.5))
    fields = Call(["search", "(token OR retry) kind:claim confidence:>0.6"], "claim/")
    yield Case("`search`, with operators and fields", fields)
    yield Case("`context`", Call(["context", QUESTION], found), ALWAYS, target=aim(sample, 2.5))
    hook = Call(["context-hook"], found, hook_input(sample, prompt=QUESTION))
    yield Case("`context-hook`", hook, ALWAYS, target=aim(sample, 2.5))
    then = Call(["recall", "--at", "HEAD"], recall.proof)
    yield Case("`recall --at`", then)
    yield Case("`recall --at`, one file changed", lambda: after_an_edit(then))
    yield Case("`recall --at`, no cache yet", lambda: uncached(then), cold=True)
    yield Case("`audit`", Call(["audit"], sample.proposal), UNLESS_HUGE)
    yield Case("`show`", Call(["show", sample.proposal], "payload:"), ALWAYS)
    yield Case("`diff`", Call(["diff", claim, sample.other_claim], "evidence"), ALWAYS)
    yield Case("`chain`", Call(["chain", sample.chained], sample.chained))
    yield Case("`source list`", Call(["source", "list"], sample.source), ALWAYS)
    yield Case("`expire`, a dry run", Call(["expire", "--days", "1"], sample.proposal), UNLESS_HUGE)
    yield Case("`completion`", Call(["completion", "bash"], "_VOUCH_TUI_COMPLETE"))
