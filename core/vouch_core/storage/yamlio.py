"""YAML as plain JSON-like data, within limits.

Values are built straight from libyaml's events. PyYAML's own composer recurses in C, so deep
nesting kills the process; it also expands aliases without bound and lets a repeated key win.
"""

from functools import lru_cache
from math import isfinite
from pathlib import Path
from typing import Any

import yaml

from vouch_core.errors import BadFile
from vouch_core.storage.jsonio import MAX_DEPTH

MAX_VALUES = 200_000
MAX_ALIASED_CHARACTERS = 1_000_000
# A longer number stays text: it is slow to convert, and Python refuses to print it.
MAX_NUMBER_CHARACTERS = 1000

_TAG = "tag:yaml.org,2002:"
_SCALARS = yaml.SafeLoader("")
_TYPED = {_TAG + name for name in ("null", "bool", "int", "float")}
_TEXTUAL = {"!", *(_TAG + name for name in ("str", "timestamp", "merge", "value"))}
_TYPED_STARTS = frozenset(["", *"0123456789+-.~yYnNtTfFoO"])


class _Refusal(Exception):
    """Valid YAML that we will not take."""


def load(data: bytes | str, path: str | Path) -> Any:
    """Parse one document. Keys and times stay strings. Raises `BadFile`."""
    try:
        builder = _Builder(data)
        try:
            return builder.document()
        except _Refusal as refusal:
            raise BadFile(path, f"line {builder.line()}: {refusal}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise BadFile(path, _cause(error, data)) from None


def dump(value: object, *, readable: bool = False) -> str:
    """Block YAML with keys in their given order. `readable` leaves line breaks unescaped."""
    dumper = _ReadableDumper if readable else _Dumper
    return yaml.dump(value, Dumper=dumper, sort_keys=False, allow_unicode=True)


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


class _ReadableDumper(_Dumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _cause(error: Exception, data: bytes | str) -> str:
    if (b"\n<<<<<<< " in b"\n" + data) if isinstance(data, bytes) else "\n<<<<<<< " in "\n" + data:
        return "holds git conflict markers; finish the merge"
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1}: not valid YAML: {error.problem}"
    return f"not UTF-8 YAML text: {str(error).splitlines()[0]}"


@lru_cache(maxsize=4096)
def _scalar(text: str, tag: str | None) -> Any:
    tag = tag or _SCALARS.resolve(yaml.ScalarNode, text, (True, False))
    if tag in _TEXTUAL:
        return text
    if tag not in _TYPED:
        raise _Refusal(f"the tag {tag} is not supported")
    try:
        value = _SCALARS.yaml_constructors[tag](_SCALARS, yaml.ScalarNode(tag, text))
    except (ValueError, KeyError, IndexError, OverflowError):
        raise _Refusal(f"{text[:40]!r} is not a valid {tag.removeprefix(_TAG)}") from None
    # JSON has no way to say `.nan` or `.inf`.
    return text if isinstance(value, float) and not isfinite(value) else value


class _Builder:
    def __init__(self, data: bytes | str) -> None:
        self._next: Any = yaml.CSafeLoader(data).get_event
        self._event: Any = None
        self._anchors: dict[str, Any] = {}
        self._values = 0
        self._aliased = 0

    def line(self) -> int:
        return int(self._event.start_mark.line) + 1

    def document(self) -> Any:
        self._next()
        value = None
        while type(self._next()) is yaml.DocumentStartEvent:
            event = self._next()
            following = self._value(event, 0)
            if value is not None and following is not None:
                self._event = event
                raise _Refusal("a second document starts here; keep one")
            value = following if value is None else value
            self._next()
        return value

    def _value(self, event: Any, depth: int) -> Any:
        self._event = event
        self._values += 1
        if self._values > MAX_VALUES:
            raise _Refusal(f"more than {MAX_VALUES:,} values")
        shape = type(event)
        if shape is yaml.ScalarEvent:
            value = event.value
            may_be_typed = event.tag or (event.implicit[0] and value[:1] in _TYPED_STARTS)
            if may_be_typed and len(value) <= MAX_NUMBER_CHARACTERS:
                value = _scalar(value, event.tag)
        elif shape is yaml.AliasEvent:
            if event.anchor not in self._anchors:
                raise _Refusal(f"the alias *{event.anchor} has no finished anchor")
            return self._copy(self._anchors[event.anchor], depth)
        elif depth >= MAX_DEPTH:
            raise _Refusal(f"nested more than {MAX_DEPTH} deep")
        elif shape is yaml.SequenceStartEvent:
            value = []
            while type(item := self._next()) is not yaml.SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while type(key := self._next()) is not yaml.MappingEndEvent:
            self._event = key
            if type(key) is not yaml.ScalarEvent:
                raise _Refusal("a key must be plain text")
            name = key.value
            if name in mapping:
                raise _Refusal(f"the key {name!r} appears twice; keep one")
            value = self._value(self._next(), depth)
            if name != "<<" or not key.implicit[0]:
                mapping[name] = value
                continue
            for other in value if isinstance(value, list) else [value]:
                if not isinstance(other, dict):
                    raise _Refusal("`<<` merges mappings only")
                merged.update({key: item for key, item in other.items() if key not in merged})
        return merged | mapping if merged else mapping

    def _copy(self, value: Any, depth: int) -> Any:
        self._aliased += 8 + (len(value) if isinstance(value, str) else 0)
        if self._aliased > MAX_ALIASED_CHARACTERS or depth > MAX_DEPTH:
            raise _Refusal("aliases expand too far")
        if isinstance(value, list):
            return [self._copy(item, depth + 1) for item in value]
        if isinstance(value, dict):
            return {self._copy(k, depth): self._copy(v, depth + 1) for k, v in value.items()}
        return value
