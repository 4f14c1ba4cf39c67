"""The headless library under vouch-tui. Each name is imported on first use, so hooks stay quick."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vouch_core.errors import BadFile, NoKnowledgeBase, NotFound, Refused, VouchError
    from vouch_core.kb.batch import BatchRefused, Plan
    from vouch_core.kb.records import Claim, Decision, Entity, Page, Proposal, Relation, Source
    from vouch_core.kb.review.propose import add_file, propose
    from vouch_core.kb.setup import initialise
    from vouch_core.kb.store import KnowledgeBase
    from vouch_core.staging import Step

__all__ = [
    "BadFile",
    "BatchRefused",
    "Claim",
    "Decision",
    "Entity",
    "KnowledgeBase",
    "NoKnowledgeBase",
    "NotFound",
    "Page",
    "Plan",
    "Proposal",
    "Refused",
    "Relation",
    "Source",
    "Step",
    "VouchError",
    "add_file",
    "initialise",
    "propose",
]

_HOMES = (
    "errors",
    "kb.store",
    "staging",
    "kb.records",
    "kb.batch",
    "kb.review.propose",
    "kb.setup",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for home in _HOMES if name in __all__ else ():
            if hasattr(module := import_module(f"vouch_core.{home}"), name):
                return getattr(module, name)
        raise AttributeError(f"module 'vouch_core' has no attribute {name!r}")
