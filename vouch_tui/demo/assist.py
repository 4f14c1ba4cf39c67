"""Drafts as the private service would leave them. They are invented: no model wrote them."""

from vouch_core import clock
from vouch_core.assist.drafts import Action, Draft, Drafts, Knowledge
from vouch_core.assist.home import service_folder
from vouch_core.assist.jobs import job_id
from vouch_core.recall.context import context
from vouch_tui.demo.workspace import Demo

_REPOSITORY = "acme-example/httpkit"
_PULLS: list[tuple[int, str, Action, str, str, str]] = [
    (
        212,
        "Rewrite the router on a third-party framework",
        "reject",
        "out-of-scope",
        "This replaces the whole router in one change and adds a large dependency. No issue "
        "agreed that direction, and a change of this size cannot be reviewed. Propose it first.",
        "router merge",
    ),
    (
        214,
        "Close idle connections when the pool shuts down",
        "merge",
        "bug",
        "A small fix inside the transport package, which owns pooling. It comes with a regression "
        "test that fails without it, and a CHANGELOG entry.",
        "pool regression CHANGELOG",
    ),
    (
        215,
        "Retry POST requests after a 503",
        "request-changes",
        "needs-work",
        "The project retries only idempotent requests, and this retries every POST. Limit it to "
        "requests that carry an Idempotency-Key, and add the CHANGELOG entry that merges need.",
        "idempotent retried CHANGELOG",
    ),
]


def build(demo: Demo) -> None:
    # Not `config.load`, so that the user's own variables cannot move the demo's files.
    drafts = Drafts(service_folder(demo.project))
    for place, (number, title, action, label, reasoning, topic) in enumerate(_PULLS):
        head = clock.random_hex(40)
        hits = [hit for hit in context(demo.kb, topic).hits if hit.kind == "claim"][:3]
        with demo.ago(hours=20 - 9 * place):
            draft = Draft(
                id=job_id(_REPOSITORY, number, head),
                repository=_REPOSITORY,
                number=number,
                head=head,
                title=title,
                author="casey-example",
                url=f"https://github.example/{_REPOSITORY}/pull/{number}",
                action=action,
                labels=(label,),
                reviewer=None if action == "reject" else "alice-example",
                reasoning=reasoning,
                knowledge=tuple(Knowledge(kind="claim", id=hit.id, text=hit.text) for hit in hits),
                knowledge_base=str(demo.project),
                files_changed=3,
                files_read=3,
                model="invented-for-the-demo",
                created_at=clock.now(),
            )
        drafts.save(draft)
