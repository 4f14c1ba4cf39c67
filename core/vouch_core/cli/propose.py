"""The `propose-*` commands. Each prints the new proposal's id."""

import sys
from collections.abc import Iterable
from typing import Any

import click

from vouch_core.errors import BadFile
from vouch_core.kb.layout import NODE_KINDS, Kind
from vouch_core.kb.review.propose import propose
from vouch_core.kb.store import KnowledgeBase
from vouch_core.output import say
from vouch_core.storage import yamlio
from vouch_core.storage.files import decode

_confidence = click.option("--confidence", default=0.7, show_default=True, help="From 0 to 1.")
_rationale = click.option("--rationale", help="Why, for the reviewer.")
_tags = click.option("--tag", "tags", multiple=True, help="Repeatable.")


def _full_ids(kb: KnowledgeBase, typed: Iterable[str], *kinds: Kind) -> list[str]:
    return [kb.resolve(one, *kinds).id for one in typed]


@click.command("propose-claim")
@click.option("--text", required=True)
@click.option(
    "--source", "sources", multiple=True, required=True, help="Source or evidence id. Repeatable."
)
@click.option("--type", "claim_type", default="observation", show_default=True)
@_confidence
@_rationale
@_tags
def claim(
    text: str,
    sources: tuple[str, ...],
    claim_type: str,
    confidence: float,
    rationale: str | None,
    tags: tuple[str, ...],
) -> None:
    """Propose a claim that cites at least one source."""
    kb = KnowledgeBase.open()
    evidence = _full_ids(kb, sources, "source", "evidence")
    payload = {"text": text, "type": claim_type, "confidence": confidence, "evidence": evidence}
    say(propose(kb, "claim", payload | {"tags": list(tags)}, rationale=rationale).id)


@click.command("propose-page")
@click.option("--title", required=True)
@click.option("--body", default="", help="The text, or - for standard input.")
@click.option("--type", "--kind", "page_type", default="concept", show_default=True)
@click.option("--meta", multiple=True, metavar="KEY=VALUE", help="A field; YAML value. Repeatable.")
@click.option("--claim", "claims", multiple=True, help="A claim that it cites. Repeatable.")
@click.option("--entity", "entities", multiple=True, help="An entity it is about. Repeatable.")
@_rationale
@_tags
def page(
    title: str,
    body: str,
    page_type: str,
    meta: tuple[str, ...],
    claims: tuple[str, ...],
    entities: tuple[str, ...],
    rationale: str | None,
    tags: tuple[str, ...],
) -> None:
    """Propose a page."""
    metadata: dict[str, Any] = {}
    for entry in meta:
        key, separator, value = entry.partition("=")
        if not separator or not key.strip():
            raise click.BadParameter(f"{entry!r} is not KEY=VALUE", param_hint="--meta")
        try:
            metadata[key.strip()] = yamlio.load(value, key)
        except BadFile as error:
            raise click.BadParameter(f"{error}; quote the value", param_hint="--meta") from None
    if body == "-":
        body = decode(sys.stdin.buffer.read(), "standard input")
    kb = KnowledgeBase.open()
    payload = {
        "title": title,
        "body": body,
        "type": page_type,
        "claims": _full_ids(kb, claims, "claim"),
        "entities": _full_ids(kb, entities, "entity"),
        "tags": list(tags),
        "metadata": metadata,
    }
    say(propose(kb, "page", payload, rationale=rationale).id)


@click.command("propose-entity")
@click.option("--name", required=True)
@click.option("--type", "entity_type", required=True, help="Such as person, repo, api or system.")
@click.option("--alias", "aliases", multiple=True, help="Repeatable.")
@click.option("--description")
def entity(name: str, entity_type: str, aliases: tuple[str, ...], description: str | None) -> None:
    """Propose an entity."""
    payload = {"name": name, "type": entity_type, "description": description}
    say(propose(KnowledgeBase.open(), "entity", payload | {"aliases": list(aliases)}).id)


@click.command("propose-relation")
@click.option("--from", "source", required=True, help="A claim, page, entity or source id.")
@click.option("--rel", required=True, help="Such as uses, depends_on or supports.")
@click.option("--to", "target", required=True, help="A claim, page, entity or source id.")
@_confidence
def relation(source: str, rel: str, target: str, confidence: float) -> None:
    """Propose a relation between two records."""
    kb = KnowledgeBase.open()
    source, target = _full_ids(kb, (source, target), *NODE_KINDS)
    payload = {"source": source, "relation": rel, "target": target, "confidence": confidence}
    say(propose(kb, "relation", payload).id)


@click.command("propose-delete")
@click.argument("kind", type=click.Choice(["claim", "page", "entity", "relation"]))
@click.argument("target_id")
@_rationale
@click.option("--dry-run", is_flag=True, help="Check it, but file nothing.")
def delete(kind: Kind, target_id: str, rationale: str | None, dry_run: bool) -> None:
    """Propose to delete a record that nothing refers to."""
    kb = KnowledgeBase.open()
    payload = {"target_kind": kind, "id": kb.resolve(target_id, kind).id}
    say(propose(kb, "delete", payload, rationale=rationale, dry_run=dry_run).id)
