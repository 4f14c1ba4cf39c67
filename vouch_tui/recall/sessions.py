"""What past sessions were really given: when, why, and at what cost."""

from collections.abc import Iterator
from datetime import datetime

from vouch_core.agent.hosts import HOSTS
from vouch_core.query import Field
from vouch_core.recall import lines, usage
from vouch_core.recall.history import Injection, PastSession, ref_of
from vouch_core.text import plural
from vouch_tui.recall.banner import hook_problems
from vouch_tui.recall.state import RecallSnapshot, SnapshotCache
from vouch_tui.shared.rows import age
from vouch_tui.shell import draw
from vouch_tui.shell.api import Detail, Listing, View
from vouch_tui.shell.draw import Body

_STARTS = {"resume": "A resume", "clear": "A clear", "compact": "A compaction"}


class Sessions(View[PastSession]):
    title = "Past sessions"
    filter_hint = "words of the title, host:codex, tokens:>2000"
    fields = (
        Field("host", values=tuple(HOSTS)),
        Field("tokens", "number", of=lambda session: lines.tokens(session.chars)),
    )
    snapshot: RecallSnapshot

    def read(self) -> Listing[PastSession]:
        snapshot = SnapshotCache.of(self.session).snapshot("recall", lambda *_: None)
        self._titles, self._troubles = snapshot.history.titles(), hook_problems(snapshot)
        self.snapshot = snapshot
        empty = (
            "No agent session has started here yet. `vouch-tui install-mcp HOST` wires in"
            f" {', '.join(HOSTS)}."
        )
        return Listing(snapshot.history.sessions(), problems=snapshot.history.problems, empty=empty)

    def key(self, row: PastSession) -> str:
        return row.id

    def words(self, row: PastSession) -> str:
        return f"{self._title(row)} {row.id} {row.host}"

    def header(self, width: int) -> Body:
        return self._troubles if hasattr(self, "snapshot") else None

    def row(self, row: PastSession, width: int) -> draw.Sentence:
        cost = f"~{lines.tokens(row.chars):,} tokens"
        right = draw.text(cost, age(row.started))
        return draw.Sentence("", self._title(row), right)

    def detail(self, row: PastSession, width: int) -> Detail:
        facts = {
            "Host": HOSTS[row.host].title if row.host in HOSTS else None,
            "Started": f"{_local(row.started):%Y-%m-%d %H:%M}",
            "Given": f"{plural(row.given, 'record')}, {row.chars:,} characters,"
            f" about {lines.tokens(row.chars):,} tokens",
            "Id": (row.id, "muted"),
        }
        logged = self.snapshot.history.injections(row.id)
        shown = [one for one in logged if one.records or one.why != usage.FILE]
        rows = [
            (
                f"{_local(one.at):%H:%M}",
                _cause(one),
                f"{len(one.records):,}",
                f"{lines.tokens(one.chars):,}",
            )
            for one in shown
        ]
        body: list[Body] = [
            draw.fields(facts),
            "",
            draw.table(("At", "Why", "Records", "Tokens"), rows, [2, 3]),
        ]
        body += (part for one in shown if one.records for part in self._injection(one))
        return Detail(self._title(row), body)

    def _title(self, row: PastSession) -> str:
        host = HOSTS[row.host].title if row.host in HOSTS else "A session"
        return self._titles.get(row.id) or f"{host}, {_local(row.started):%Y-%m-%d %H:%M}"

    def _injection(self, injection: Injection) -> Iterator[Body]:
        yield draw.heading(_cause(injection), f"{_local(injection.at):%H:%M}")
        for record in injection.records:
            ref = ref_of(record.removeprefix(usage.PERSONAL))
            is_personal = record.startswith(usage.PERSONAL)
            candidates = self.snapshot.personal if is_personal else self.snapshot.present
            facts = candidates.facts(ref) if ref and candidates else None
            if ref is None or facts is None:
                said = draw.text((f"{record} (no longer there)", "muted"))
            else:
                source = (
                    ("[personal]", "muted") if is_personal else draw.link(*ref, f"[{ref.kind}]")
                )
                said = draw.text(draw.said(" ".join(facts.text.split())), " ", source)
            yield draw.hanging(draw.text(("· ", "muted")), said)


def _cause(injection: Injection) -> str:
    detail, for_subagent = injection.detail, "A subagent opens" if injection.agent else "It opens"
    return {
        usage.START: _STARTS.get(detail, "The start"),
        usage.SUBAGENT: f"A subagent starts{f': {detail}' if detail else ''}",
        usage.PROMPT: f"A prompt{f' with: {detail}' if detail else ''}",
        usage.FILE: f"{for_subagent} {detail}",
        usage.LOOKUP: f"Looked up{f' with {detail}' if detail else ''}",
        usage.RESET: "The conversation starts afresh",
    }.get(injection.why, injection.why)


def _local(epoch: float) -> datetime:
    return datetime.fromtimestamp(epoch).astimezone()
