"""`triage`."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import click

from vouch_core.cli.common import json_option, report_problems
from vouch_core.cli.model_options import asking_options, connect
from vouch_core.errors import VouchError
from vouch_core.kb.index import queries
from vouch_core.kb.store import KnowledgeBase
from vouch_core.kb.triage import SIGNALS, Assessment, assess
from vouch_core.output import note, say
from vouch_core.text import one_line, plural

if TYPE_CHECKING:
    from vouch_core.assist.opinion import Opinion
    from vouch_core.net.model import Endpoint


@click.command()
@click.argument("proposal_ids", nargs=-1)
@click.option(
    "--signal",
    "wanted",
    multiple=True,
    type=click.Choice([*SIGNALS, "none"], case_sensitive=False),
    help="Only proposals with this signal, or with none. Repeatable.",
)
@click.option("--reverse", is_flag=True, help="Least urgent first.")
@json_option
@asking_options("Add your model's opinion on similar pairs and on evidence.")
def triage(
    proposal_ids: tuple[str, ...],
    wanted: tuple[str, ...],
    reverse: bool,
    as_json: bool,
    endpoint: Endpoint | None,
) -> None:
    """Say what deserves attention in the pending proposals, most urgent first.

    With ids, only in those. Nothing is decided, and nothing in the store is written.
    """
    kb = KnowledgeBase.open()
    chosen = {kb.resolve(typed, "proposal").id for typed in proposal_ids}
    found = [
        item
        for item in sorted(assess(kb), key=lambda item: item.attention, reverse=not reverse)
        if (not chosen or item.id in chosen)
        and (not wanted or not set(wanted).isdisjoint(item.kinds or ["none"]))
    ]
    opinions, failure = _ask(kb, found, endpoint) if endpoint else ({}, None)
    if as_json:
        say("[" + ",\n".join(_as_json(item, opinions.get(item.id)) for item in found) + "]")
    else:
        _print(kb, found, opinions, with_clean=bool(chosen or wanted))
    report_problems(kb, "proposal", "claim")
    if failure:
        raise failure


def _ask(
    kb: KnowledgeBase, found: list[Assessment], endpoint: Endpoint
) -> tuple[dict[str, list[Opinion]], VouchError | None]:
    """Give the opinions by proposal, as far as the model's first failure."""
    from vouch_core.assist.opinion import second_opinion, within_limit

    claims = {row.id for row in queries.queue(kb, check=False) if row.kind == "claim"}
    asked, warning = within_limit([item for item in found if item.id in claims])
    if warning:
        note(f"Warning: {warning}")
    opinions: dict[str, list[Opinion]] = {}
    with connect(endpoint) as model:
        for number, item in enumerate(asked, 1):
            note(f"{endpoint.model} reads claim {number} of {len(asked)}")
            try:
                opinions[item.id] = second_opinion(kb, item, model)
            except VouchError as error:
                return opinions, error
    return opinions, None


def _as_json(item: Assessment, opinions: Sequence[Opinion] | None) -> str:
    signals = [
        {
            "kind": kind,
            "related": related and related.id,
            "related_kind": related and related.kind,
            "detail": detail,
            "reason": reason,
        }
        for kind, related, detail, reason in item.signals
    ]
    closest = [ref.id for ref in item.closest]
    advice = {} if opinions is None else {"model_opinions": [one._asdict() for one in opinions]}
    return json.dumps({"id": item.id, "signals": signals, "closest": closest, **advice})


def _print(
    kb: KnowledgeBase,
    found: list[Assessment],
    opinions: Mapping[str, Sequence[Opinion]],
    *,
    with_clean: bool,
) -> None:
    from vouch_core import secrets

    titles = {row.id: row.headline for row in queries.queue(kb, check=False)}
    lines = []
    for item in found:
        if item.signals or with_clean or opinions.get(item.id):
            title = titles.get(item.id, "")
            title = secrets.mask(title) if "secret" in item.kinds else title
            lines.append(f"{item.id}  {one_line(title, 100)}")
            lines += (
                f"    {SIGNALS[signal.kind].glyph} {signal.kind}: {one_line(signal.detail)}"
                for signal in item.signals
            )
            lines += (f"    model {one.model}: {one}" for one in opinions.get(item.id, ()))
    flagged = sum(bool(item.signals) for item in found)
    counts = f"{flagged:,} with signals, {len(found) - flagged:,} clean"
    say("\n".join([*lines, f"{plural(len(found), 'proposal')}: {counts}"]))
