"""The one query language: Whoosh parses a query, SQLite runs it. See docs/queries.md."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vouch_core.query.fields import Field, Sql, condition, joined
    from vouch_core.query.highlight import highlights, snippet
    from vouch_core.query.listindex import ListIndex
    from vouch_core.query.parser import Query, any_of, parse, preload
    from vouch_core.query.suggest import Completion, complete, did_you_mean
    from vouch_core.query.table import Table
    from vouch_core.query.words import TOKENIZER, indexable

__all__ = [
    "TOKENIZER",
    "Completion",
    "Field",
    "ListIndex",
    "Query",
    "Sql",
    "Table",
    "any_of",
    "complete",
    "condition",
    "did_you_mean",
    "highlights",
    "indexable",
    "joined",
    "parse",
    "preload",
    "snippet",
]

_HOMES = ("words", "fields", "parser", "table", "highlight", "suggest", "listindex")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Each name is imported on first use, because a hook needs `indexable` alone."""
        from importlib import import_module

        for home in _HOMES if name in __all__ else ():
            if hasattr(module := import_module(f"{__name__}.{home}"), name):
                return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
