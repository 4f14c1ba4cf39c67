"""The form that starts a run."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from vouch_core.errors import Refused
from vouch_core.replay.output import check_output
from vouch_core.replay.running.opponents import OPPONENTS
from vouch_core.replay.running.runner import Controls, run
from vouch_core.replay.running.settings import KEY_VARIABLE, Settings
from vouch_core.replay.running.targets import Selection
from vouch_core.replay.situation import Horizon
from vouch_tui.replays.result_files import agent_name
from vouch_tui.shell.api import FormField, Progress
from vouch_tui.shell.session import Session


def form_fields(session: Session, last: Mapping[str, str]) -> list[FormField]:
    """`last` holds the answers of the run before, so that Enter resumes or repeats it."""
    given = {"repo": str(session.folder), "tasks": "20", "horizon": "5"}
    given |= {
        "baseline": Settings().baseline,
        "memory": "no",
        "sandbox": "no",
        "enrich": "no",
        **last,
    }

    def field(name: str, label: str, hint: str = "", choices: tuple[str, ...] = ()) -> FormField:
        return FormField(name, label, given.get(name, ""), choices=choices, hint=hint)

    memory = field("memory", "Memory", "what was approved at each freeze", ("no", "yes"))
    return [
        field("repo", "Repository", "a folder, or a repo set's .json file"),
        field("agent", "Agent", "a file that defines solve(); empty for the built-in one"),
        field("baseline", "Opponent", choices=tuple(OPPONENTS)),
        field("tasks", "Tasks"),
        field("horizon", "Horizon", "commits to foresee"),
        field("model", "Model", "claude, codex, default or a name; empty to stay offline"),
        field("api_base", "API base", f"the key is read from {KEY_VARIABLE}"),
        field("sandbox", "Sandbox", "your agent sees only the frozen tree", ("no", "yes")),
        field("enrich", "GitHub", "fetch what was open, and score decisions", ("no", "yes")),
        *([memory] if session.bases else []),
        FormField("name", "Save as", hint="empty to name it after the agent"),
    ]


@dataclass(frozen=True)
class Launch:
    selection: Selection
    settings: Settings
    out: Path

    @classmethod
    def read(cls, answers: Mapping[str, str], session: Session, home: Path) -> "Launch":
        """Raises `VouchError`, which keeps the form open."""
        given = {name: text.strip() for name, text in answers.items()}
        source = session.folder / os.path.expanduser(given["repo"])
        if source.is_file():
            from vouch_core.replay.running.repo_set import select

            selection = select(source, "generalization")
        elif source.is_dir():
            selection = Selection.of_repo(source)
        else:
            raise Refused(f"{source}: no such folder or repo set")
        settings = Settings(
            agent=session.folder / os.path.expanduser(given["agent"]) if given["agent"] else None,
            baseline=given["baseline"],
            tasks=_count(given, "tasks"),
            horizon=Horizon(_count(given, "horizon")),
            model=given["model"],
            api_base=given["api_base"],
            api_key=os.environ.get(KEY_VARIABLE, ""),
            memory_store=session.base.root if given.get("memory") == "yes" else None,
            sandbox=given["sandbox"] == "yes",
            enrich=given["enrich"] == "yes",
        )
        settings.check()
        name = given["name"].removesuffix(".json") or _free_name(settings, home)
        if name[0] == "." or "/" in name or not name.isprintable():
            raise Refused("Save as must be a plain file name")
        out = home / f"{name}.json"
        if out.exists():
            raise Refused(f"{out.name} exists already; choose another name")
        check_output(out if home.is_dir() else home)
        return cls(selection, settings, out)

    def start(self, progress: Progress) -> Path:
        self.out.parent.mkdir(exist_ok=True)
        controls = Controls(progress, progress.cancelled, quiet=True, github_progress=progress)
        run(self.selection, self.settings, self.out, controls)
        return self.out


def _free_name(settings: Settings, home: Path) -> str:
    """Name a run so that a comparison reads well: `my_agent`, and then `my_agent-2`."""
    who = agent_name(settings.agent) if settings.agent else settings.model
    name = re.sub(r"[^\w.]+", "-", who).strip("-.") or "built-in"
    names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    return next(one for one in names if not (home / f"{one}.json").exists())


def _count(given: Mapping[str, str], name: str) -> int:
    try:
        return int(given[name])
    except ValueError:
        raise Refused(f"{name.capitalize()} must be a whole number") from None
