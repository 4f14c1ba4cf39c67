"""Invented bounty cases, a good and a bad one of each kind, imported and decided by the core."""

import json
from collections.abc import Iterator
from pathlib import Path

from vouch_core.bounty import decisions, writing
from vouch_core.bounty.desk import BountyDesk
from vouch_core.bounty.reading import Reading
from vouch_core.bounty.sandbox import folders
from vouch_core.bounty.states import Verdict
from vouch_tui.demo import bounty_records as make
from vouch_tui.demo.bounty_records import Json
from vouch_tui.demo.workspace import REVIEWER, Demo

MINUTE, HOUR, DAY = 60, 3600, 86_400
_FOLDERS = {
    "source/backoff.py": "def delay(attempt):\n    return min(2**attempt, 30)\n",
    "benchmark/check.py": (
        "import sys\n\nsys.path.insert(0, '/workspace')\nfrom backoff import delay\n\n"
        "assert [delay(n) for n in (0, 3, 9)] == [1, 8, 30]\nprint('ok')\n"
    ),
}
_DECIDED = {
    "sockets": (Verdict.ACCEPT, "The new test fails without the patch."),
    "certificates": (Verdict.ACCEPT, "Green on ten reruns."),
    "headers": (Verdict.REJECT, "The check ran on another commit."),
    "proxy": (Verdict.REVISE, "Ask for a review before merging."),
}
# Files outside the store, for trying `bounty check`, `import` and `run`.
_INBOX = "bounty-inbox"


def build(demo: Demo) -> None:
    now = int(demo.now.timestamp())
    inbox = demo.folder / _INBOX
    for name, text in _FOLDERS.items():
        _write(inbox / name, text)
    digests = folders.digest(inbox / "source"), folders.digest(inbox / "benchmark")
    cases = dict((*_reviewed(now), *_autonomous(now, *digests)))
    desk = BountyDesk(demo.kb)
    with demo.ago(days=2):
        ids = _import(desk, {name: cases.pop(name) for name in _DECIDED})
        steps = [
            decisions.step(case, verdict, reason, checked=case.facts.checklist)
            for case, (verdict, reason) in zip(map(desk.case, ids), _DECIDED.values(), strict=True)
        ]
        decisions.write(desk, steps)
    with demo.ago(minutes=20):
        _import(desk, cases)
    _write(inbox / "quorum.json", json.dumps(cases["quorum"], indent=2))
    _write(inbox / "job.json", json.dumps(cases["unrun"][0], indent=2))
    fresh = make.submission(make.ci_evidence(90), title="Fix the IPv6 test", amount="10 USDC")
    _write(inbox / "submission.json", json.dumps(fresh, indent=2))


def _import(desk: BountyDesk, cases: dict[str, list[Json]]) -> list[str]:
    reading = Reading()
    for name, records in cases.items():
        reading.add_value(records, f"{name}.json", name)
    return writing.import_records(desk, reading).ids


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _reviewed(now: int) -> Iterator[tuple[str, list[Json]]]:
    """Cases that an operator decides."""

    def posted(title: str, amount: str, left: int) -> Json:
        return {"title": title, "amount": amount, "deadline": now + left}

    def ci(
        title: str, amount: str, left: int, evidence: Json, template: str = "fix-ci-failure"
    ) -> list[Json]:
        return [make.submission(evidence, template, **posted(title, amount, left))]

    form = make.issue_form("Fix the flaky pool test", "fix-ci-failure", "40 USDC")
    good = make.submission(make.ci_evidence(57), deadline=now + 42 * MINUTE)
    yield "pool", [{"body": form}, good]
    red = make.ci_evidence(61, conclusion="failure", head_sha=make.commit("an older one"))
    yield "red", ci("Retry on connection reset", "25 USDC", 71 * MINUTE, red, "small-code-change")
    fake = make.ci_evidence(64) | {
        "pull_request_url": f"https://github.com.example/{make.REPOSITORY}/pull/64"
    }
    yield "lookalike", ci("Refund once only", "120 USDC", 5 * HOUR, fake, "payment-state-machine")
    running = make.ci_evidence(66, status="in_progress", conclusion=None)
    yield (
        "running",
        ci("Add a pricing page", "15 USD", 9 * HOUR, running, "small-web-public-change"),
    )
    own = make.ci_evidence(68, author=REVIEWER)
    yield "own", ci("Report pool statistics", "20 USD", DAY, own, "docs-and-cli-report")

    sockets, link = make.ci_evidence(41), f"https://github.com/{make.REPOSITORY}/pull/41"
    yield (
        "sockets",
        [make.status("Close idle sockets on shutdown", "small-code-change", 3500, link), sockets],
    )
    again = make.ci_evidence(41, author="sam-example") | {
        "pull_request_url": f"{link}/files".replace("//", "//www.")
    }
    yield "reused", ci("Stop leaking sockets", "30 USDC", 110 * MINUTE, again, "small-code-change")
    yield (
        "certificates",
        ci("Pin the TLS test certificates", "12.50 USDC", HOUR, make.ci_evidence(44)),
    )
    other = make.ci_evidence(47, head_sha=make.commit("main"))
    yield "headers", ci("Speed up header parsing", "50 USDC", HOUR, other, "small-code-change")
    unreviewed = make.ci_evidence(49)
    unreviewed["pull_request"] |= {"merged_by_login": "mika-example", "reviews": []}
    yield (
        "proxy",
        ci("Document the proxy flags", "8 USD", 2 * DAY, unreviewed, "docs-and-cli-report"),
    )

    rows: list[Json] = [{"status": 429, "retry": True}, {"status": 404, "retry": False}]
    yield (
        "statuses",
        [make.extraction(rows=rows, **posted("List retryable statuses", "5 USDC", 3 * HOUR))],
    )
    wrong: list[Json] = [{"status": "503", "retry": True}, {"status": 502}]
    yield (
        "gateways",
        [make.extraction(rows=wrong, **posted("List gateway statuses", "5 USDC", 4 * HOUR))],
    )

    work = "https://files.example/"
    for name, title, template, more in (
        ("research", "Who first specified Retry-After?", "primary-source-research", {}),
        (
            "claim",
            "Verify the vendor's uptime claim",
            "independent-claim-verification",
            {
                "privacy": "Private",
                "expected_digest": make.digest("the agreed report"),
                "artifact_body": "Supported.",
            },
        ),
        (
            "guide",
            "Write the timeouts guide",
            "write-docs-for-area",
            {"artifact_body": "# Timeouts\n\nEvery request has a connect and a read timeout.\n"},
        ),
        (
            "edited",
            "Write the cookies guide",
            "write-docs-for-area",
            {
                "artifact_body": "# Cookies\n\nTo do.\n",
                "artifact_digest": make.digest("the first draft"),
            },
        ),
        (
            "signup",
            "Walk through the sign-up",
            "run-browser-workflow",
            {"evidence": {"exit_code": 0}},
        ),
        (
            "checkout",
            "Walk through the checkout",
            "run-browser-workflow",
            {"evidence": {"exit_code": 1}},
        ),
    ):
        yield (
            name,
            [
                {
                    "template": template,
                    "artifact_uri": work + name,
                    **posted(title, "10 USD", 3 * DAY),
                    **more,
                }
            ],
        )
    for name, code in (("staging", 200), ("production", 502)):
        answer = {"status_code": code, "decision": "accepted", "signature_valid": code == 200}
        title = f"Deliver the {name} webhook"
        yield (
            name,
            [{"artifact_uri": work + name, "evidence": answer, **posted(title, "6 USD", 4 * DAY)}],
        )


def _autonomous(now: int, source: str, benchmark: str) -> Iterator[tuple[str, list[Json]]]:
    """Cases that only their precommitted verifiers can settle."""

    def job(title: str, left: int, digest: str | None = None) -> Json:
        other = "sha256:" + make.digest(title)
        return make.job(make.terms(title, benchmark), digest or other, now + left)

    def signed(of_job: Json, *names: str) -> list[Json]:
        candidate, deadline = make.candidate(of_job), of_job["verification_expires_at"]
        return [candidate, *(make.attestation(candidate, name, deadline) for name in names)]

    one, two = make.VERIFIERS
    yield "quorum", signed(job("Honour Retry-After dates", 95 * MINUTE), one, two)
    yield (
        "stranger",
        signed(job("Add jitter to the backoff", 100 * MINUTE), one, "stranger-example"),
    )
    yield "unrun", [job("Cap the backoff at 30 s", 118 * MINUTE, source)]
    yield "expired", signed(job("Drop the legacy resolver", -3 * HOUR))
    paid = job("Reuse TLS sessions", -DAY)
    yield "paid", [paid, make.settled(paid, now - DAY - HOUR)]
