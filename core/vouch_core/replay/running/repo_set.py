"""Repo sets: a checked-in list of repositories, each tuned on or held out."""

import re
from collections import Counter
from datetime import date
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from vouch_core.errors import BadFile, Refused
from vouch_core.replay.running.settings import MOST_DAYS
from vouch_core.replay.running.targets import Selection, Target
from vouch_core.storage import jsonio
from vouch_core.storage.files import MIB
from vouch_core.text import one_line

_PLACEHOLDER = "https://github.com/OWNER/"
_PLAINER = {
    "extra_forbidden": "unknown key",
    "missing": "missing",
    "model_type": "must be a JSON object",
    "string_too_short": "must not be blank",
    "too_short": "must not be empty",
}


def _read_day(value: object) -> date:
    if not isinstance(value, str) or not re.fullmatch(r"\d{4}-\d\d-\d\d([T ][\d:.+Z-]+)?", value):
        raise ValueError(f"must be a date written YYYY-MM-DD, not {one_line(repr(value), 40)}")
    return date.fromisoformat(value[:10])


_Filled = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Day = Annotated[date, BeforeValidator(_read_day)]


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)


class FreezeWindow(_Strict):
    after: _Day | None = None
    before: _Day | None = None
    recent_bias: bool | None = None
    rotation_seed: int | None = None
    min_history: Annotated[int, Field(ge=1)] | None = None
    horizon_days: Annotated[int, Field(ge=1, le=MOST_DAYS)] | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.after and self.before and self.after > self.before:
            raise ValueError(f"after ({self.after}) is later than before ({self.before})")
        return self


class Entry(_Strict):
    name: _Filled
    source: _Filled
    tier: Literal["recent", "obscure"]
    held_out: bool = False
    notes: str = ""
    freeze_window: FreezeWindow = FreezeWindow()

    @property
    def is_placeholder(self) -> bool:
        return self.source.startswith(_PLACEHOLDER)

    def target(self, near: Path) -> Target:
        window = self.freeze_window
        labels = {
            "repo_name": self.name,
            "tier": self.tier,
            "held_out": self.held_out,
            "freeze_window": window.model_dump(mode="json", exclude_none=True),
        }
        overrides = window.model_dump(exclude_none=True, exclude={"horizon_days"})
        return Target(self.source, labels, overrides, window.horizon_days, near)


class RepoSet(_Strict):
    name: str = ""
    description: str = ""
    strategy: str = ""
    repos: Annotated[list[Entry], Field(min_length=1)]

    @model_validator(mode="after")
    def _names_are_unique(self) -> Self:
        name, uses = Counter(entry.name for entry in self.repos).most_common(1)[0]
        if uses > 1:
            raise ValueError(f"two repos are named {name!r}")
        return self


def read_set(path: Path) -> RepoSet:
    """Raises `BadFile`, naming the first few faults."""
    try:
        return RepoSet.model_validate(jsonio.read(path, 16 * MIB))
    except ValidationError as error:
        faults = []
        for fault in error.errors()[:5]:
            at = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in fault["loc"])
            cause = _PLAINER.get(fault["type"], fault["msg"].removeprefix("Value error, "))
            faults.append(f"{at.lstrip('.') or 'the top level'}: {cause}")
        raise BadFile(path, "; ".join(faults)) from error


def select(path: Path, partition: str) -> Selection:
    """The repositories of a set that are `tuned`, `held_out`, `all` or for `generalization`."""
    repo_set = read_set(path)
    wanted = {"tuned": (False,), "held_out": (True,)}.get(partition, (False, True))
    entries = [entry for entry in repo_set.repos if entry.held_out in wanted]
    if not entries:
        raise Refused(f"{path} has no {partition} repos to replay")
    if unreal := [entry.name for entry in entries if entry.is_placeholder]:
        raise Refused(f"{path}: give real sources for the placeholders {', '.join(unreal)}")
    return Selection(
        "generalization" if partition == "generalization" else "multi",
        [entry.target(path.parent) for entry in entries],
        {"path": str(path), "name": repo_set.name, "selection": partition},
    )
