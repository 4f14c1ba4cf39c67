"""The demo's replays: invented histories, and runs made on them by the real benchmark."""

import base64
import hashlib
import json
import os
import random
import subprocess
from collections.abc import Iterator
from contextlib import chdir, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from vouch_core.errors import BadFile
from vouch_core.replay.results.receipt import sidecar_of
from vouch_core.replay.running.ablation import ablate
from vouch_core.replay.running.repo_set import select
from vouch_core.replay.running.runner import Controls, run
from vouch_core.replay.running.settings import Settings
from vouch_core.replay.running.targets import Selection
from vouch_core.storage import jsonio
from vouch_tui.demo import scripted_model
from vouch_tui.demo.workspace import REVIEWER, Demo

_RESULTS = Path("replays")
_SETUP = Path("benchmark")
_SNAPSHOT = _SETUP / "httpkit.github.jsonl"
_HISTORIES = Path("../histories")
_CONTROLS = Controls(fresh=True, quiet=True)
_DAYS = 200
_PULL_REQUESTS = 60
_AREAS = {
    "transport": ("pool", "dialer", "retry"),
    "router": ("tree", "params", "groups"),
    "middleware": ("logging", "timeout", "gzip"),
}
_QUIET_FILES = ("README.md", "LICENSE", "go.mod", "bench/run.go", "examples/hello.go")
_SUBJECTS = (
    "fix: stop a leak in the {} code",
    "fix: repair a race in {}",
    "feat: make {} configurable",
    "refactor: simplify {}",
)
_AGENT = '''"""{about} An invented example of an agent."""

import json
from pathlib import Path


def solve(repo_path, request, model, api_base, api_key, n):
    context = json.loads(Path(repo_path, ".vanguarstew_context.json").read_text())
    files = {files}
    return {{"plan": [{{"title": "Carry on", "kind": "bugfix", "files": sorted(files)}}]}}
'''
_AGENTS = {
    "last_commit": ("The last commit repeats.", 'context["recent_changes"][0]["files"]'),
    "last_three": (
        "The last three commits repeat.",
        '{file for commit in context["recent_changes"][:3] for file in commit["files"]}',
    ),
    "name_everything": ("Everything changes.", "[path.name for path in Path(repo_path).iterdir()]"),
}


def build(demo: Demo) -> None:
    # Relative paths, so that the results are the same wherever the demo is built.
    with chdir(demo.project):
        for seed, (name, length) in enumerate((("httpkit", 150), ("cli", 70), ("site", 5))):
            _invent_history(_HISTORIES / name, length, demo.now, random.Random(seed))
        _write_setup()
        _invent_github(demo.now, random.Random(3))
        httpkit, usual = Selection.of_repo(_HISTORIES / "httpkit"), Settings(tasks=20)
        plays = [
            (name.replace("_", "-"), httpkit, replace(usual, agent=_SETUP / f"{name}.py"))
            for name in _AGENTS
        ]
        both_halves = select(_SETUP / "repos.json", "generalization")
        plays += [
            ("generalization", both_halves, Settings(_SETUP / "last_three.py", tasks=6)),
            ("built-in", httpkit, replace(usual, enrich=True, github_snapshot=_SNAPSHOT)),
        ]
        for days_ago, (name, selection, settings) in zip((21, 14, 9, 3, 1), plays, strict=True):
            with demo.ago(days=days_ago):
                run(selection, settings, _RESULTS / f"{name}.json", _CONTROLS)
        # Naming a model reads the user's own config, where a mistake must not cost them the demo.
        with demo.ago(days=12), suppress(BadFile):
            _run_with_a_model(httpkit)
        with demo.ago(days=5):
            recalling = Settings(tasks=12, memory_store=demo.kb.root)
            ablate(_HISTORIES / "httpkit", recalling, _RESULTS / "memory-ablation.json", _CONTROLS)
        _forge_receipt(_RESULTS / "built-in.json")


def _run_with_a_model(selection: Selection) -> None:
    settings = Settings(
        tasks=4, model=scripted_model.NAME, api_base=scripted_model.API_BASE, judge_model="offline"
    )
    controls = replace(_CONTROLS, model_transport=scripted_model.transport())
    run(selection, settings, _RESULTS / "with-a-model.json", controls)


def _write_setup() -> None:
    for folder in (_RESULTS, _SETUP):
        folder.mkdir()
        (folder / ".gitignore").write_text("*\n")
    for name, (about, files) in _AGENTS.items():
        (_SETUP / f"{name}.py").write_text(_AGENT.format(about=about, files=files))
    repos = [
        {"name": name, "source": str(_HISTORIES / name), "tier": "obscure", "held_out": held_out}
        for name, held_out in (("httpkit", False), ("site", False), ("cli", True))
    ]
    repo_set = {"name": "acme", "description": "Invented repositories.", "repos": repos}
    (_SETUP / "repos.json").write_text(json.dumps(repo_set, indent=2) + "\n")


def _commits(length: int, rng: random.Random) -> Iterator[tuple[str, list[str]]]:
    """Work stays in one area for a while, with documentation and releases in between."""
    yield "Start an invented project", [*_QUIET_FILES, *(f"{area}/doc.go" for area in _AREAS)]
    area = "transport"
    for number in range(1, length):
        area = rng.choice(list(_AREAS)) if rng.random() < 0.15 else area
        topic, roll = rng.choice(_AREAS[area]), rng.random()
        if number % 18 == 0:
            yield f"Release v0.{number // 18}.0", ["CHANGELOG.md"]
        elif roll < 0.15:
            yield f"docs: explain {topic}", [f"docs/{topic}.md"]
        elif roll < 0.22:
            yield "chore: tidy up", [rng.choice(_QUIET_FILES)]
        else:
            files = [f"{area}/{topic}.go", f"{area}/{topic}_test.go"]
            yield rng.choice(_SUBJECTS).format(topic), files + ["CHANGELOG.md"] * (roll > 0.6)


def _invent_history(folder: Path, length: int, now: datetime, rng: random.Random) -> None:
    lines = []
    for number, (subject, files) in enumerate(_commits(length, rng), 1):
        when = now - timedelta(days=22 + _DAYS * (1 - number / length))
        signature = f"{REVIEWER} <alice@example.invalid> {when.timestamp():.0f} +0000"
        lines += ["commit refs/heads/main", f"mark :{number}", f"committer {signature}"]
        lines += [f"data {len(subject)}", subject]
        for path in files:
            lines += [f"M 100644 inline {path}", "data <<END", f"Invented, edit {number}.", "END"]
        if subject.startswith("Release"):
            lines += [f"reset refs/tags/{subject.split()[-1]}", f"from :{number}"]
    folder.mkdir(parents=True)
    plain = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_SYSTEM": os.devnull}
    for command, given in (("init --bare -b main", ""), ("fast-import", "\n".join(lines) + "\n")):
        arguments = ["git", *command.split(), "--quiet"]
        subprocess.run(arguments, cwd=folder, env=plain, input=given, text=True, check=True)


def _invent_github(now: datetime, rng: random.Random) -> None:
    """A snapshot of pull requests, in which regular contributors' are merged more often."""
    pulls: list[dict[str, object]] = []
    lines: list[dict[str, object]] = [{"issues": pulls}]
    for number in range(1, _PULL_REQUESTS + 1):
        opened = now - timedelta(days=30 + _DAYS * (1 - number / _PULL_REQUESTS))
        author, area = rng.choice(("bob", "carol", f"visitor-{number}")), rng.choice(list(_AREAS))
        merged = rng.random() < (0.25 if "visitor" in author else 0.85)
        closed = min(now, opened + timedelta(days=rng.uniform(2, 12 if merged else 40)))
        midway = (opened + (closed - opened) / 2).isoformat()
        state = "approved" if merged else "changes_requested"
        reviewer = {"login": "dave" if area == "router" else "alice"}
        events = [
            {"event": "labeled", "created_at": opened.isoformat(), "label": {"name": area}},
            {"event": "reviewed", "submitted_at": midway, "user": reviewer, "state": state},
        ]
        lines.append({"number": number, "timeline": events})
        pulls.append(
            {
                "number": number,
                "title": rng.choice(_SUBJECTS).format(rng.choice(_AREAS[area])),
                "user": {"login": author},
                "labels": [{"name": area}],
                "state": "closed",
                "created_at": opened.isoformat(),
                "closed_at": closed.isoformat(),
                "pull_request": {"merged_at": closed.isoformat() if merged else None},
            }
        )
    about = {"version": 1, "repository": "invented/httpkit", "taken_at": now.isoformat()}
    _SNAPSHOT.write_text("".join(json.dumps(about | x) + "\n" for x in lines))


def _forge_receipt(result: Path) -> None:
    """No enclave made this receipt, and it is consistent all the same."""
    image = "sha256:" + "0" * 64
    artifact = json.loads(result.read_text())
    evidence = {"inputs": {"eval_image": image}, "artifact_digest": jsonio.digest(artifact)}
    evidence["report_data"] = jsonio.digest(evidence)
    stdout = jsonio.canonical({"version": 1, "artifact": artifact, "evidence": evidence})
    bound = image + hashlib.sha256(stdout.encode()).hexdigest()
    quote = base64.b64encode(bytes(600) + hashlib.sha256(bound.encode()).digest()).decode()
    receipt = {"note": "Invented for the demo.", "quote_b64": quote, "image_digest": image}
    sidecar_of(result).write_text(json.dumps(receipt | {"stdout": stdout}))
