"""Drafts and an opinion as a model would leave them. They are invented: no model wrote them."""

from vouch_core import clock, patch
from vouch_core.assist.drafts import Action, Change, Draft, Drafts, Knowledge, Remark
from vouch_core.assist.home import service_folder
from vouch_core.assist.jobs import job_id
from vouch_core.assist.opinion import Opinion
from vouch_core.kb.review.queue import Queue
from vouch_core.recall.context import context
from vouch_tui.demo.workspace import Demo
from vouch_tui.review.model_advice import Opinions
from vouch_tui.shell.session import Session

_REPOSITORY = "acme-example/httpkit"
_MODEL = "invented-for-the-demo"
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
_REMARKS = {
    215: (Remark(path="retry/policy.go", line=23, note="A POST may already have taken effect."),),
}
_DIFFS = {
    212: """\
--- a/go.mod
+++ b/go.mod
@@ -3,1 +3,3 @@
 go 1.22
+
+require framework.example/mega v9.1.0
--- a/router/router.go
+++ b/router/router.go
@@ -12,4 +12,3 @@
 func New() *Router {
-\troot := &node{}
-\treturn &Router{root: root}
+\treturn &Router{engine: mega.Default()}
 }
""",
    214: """\
--- a/CHANGELOG.md
+++ b/CHANGELOG.md
@@ -3,1 +3,2 @@
 ## Unreleased
+- Shutting down a pool closes its idle connections.
--- a/transport/pool.go
+++ b/transport/pool.go
@@ -61,3 +61,6 @@
 func (p *Pool) Shutdown() {
 \tp.closed = true
+\tfor _, conn := range p.idle {
+\t\tconn.Close()
+\t}
 }
--- a/transport/pool_test.go
+++ b/transport/pool_test.go
@@ -88,0 +89,7 @@
+func TestShutdownClosesIdle(t *testing.T) {
+\tpool, conn := poolWithIdle()
+\tpool.Shutdown()
+\tif !conn.closed {
+\t\tt.Fatal("still open")
+\t}
+}
""",
    215: """\
--- a/retry/policy.go
+++ b/retry/policy.go
@@ -21,3 +21,6 @@
 func shouldRetry(req *http.Request, status int) bool {
+\tif req.Method == http.MethodPost {
+\t\treturn status == http.StatusServiceUnavailable
+\t}
 \treturn idempotent(req.Method) && status >= 500
 }
""",
}


def build(demo: Demo) -> None:
    # Not `config.load`, so that the user's own variables cannot move the demo's files.
    drafts = Drafts(service_folder(demo.project))
    for place, (number, title, action, label, reasoning, topic) in enumerate(_PULLS):
        head = clock.random_hex(40)
        hits = [hit for hit in context(demo.kb, topic, insist=True).hits if hit.kind == "claim"][:3]
        files = tuple(patch.parse(_DIFFS[number]))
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
                remarks=_REMARKS.get(number, ()),
                checks={"test": "failure" if action == "reject" else "success", "lint": "success"},
                issues={198: "Shutdown leaks idle connections"} if action == "merge" else {},
                files_changed=len(files),
                files_read=len(files),
                model=_MODEL,
                created_at=clock.now(),
            )
        drafts.save(draft, Change(description=f"{title}. (Invented for the demo.)", files=files))


def advised(session: Session) -> Session:
    """Add an opinion to the open demo. Nothing stores opinions, so `build` cannot."""
    reason = "Both ask for a regression test with each bug fix."
    opinion = Opinion("similar", "bug-fixes-need-a-regression-test", "same", reason, _MODEL)
    (queue := Queue([session.base])).refresh()
    for item in queue.items:
        if item.waiting.headline == "A regression test is needed for bug fixes.":
            session.shared(Opinions).keep(item, [opinion])
    return session
