"""Each template's own verifier, run on a local clone and in the sandbox."""

import difflib
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from threading import Event

from vouch_core.bounty import clone as clones
from vouch_core.bounty.checks import Check, Rows, Standing, Value, rule, value
from vouch_core.bounty.facts import Facts, Stated
from vouch_core.bounty.records import Inquiry
from vouch_core.bounty.sandbox.policy import ENVIRONMENT
from vouch_core.bounty.verifiers import docs, outputs
from vouch_core.bounty.verifiers.changes import target_patterns
from vouch_core.bounty.verifiers.ci import claim_of
from vouch_core.bounty.verifiers.weakening import is_test_path
from vouch_core.bounty.work import Exhibit, Work, ending, without_colours
from vouch_core.errors import Refused
from vouch_core.patch import FilePatch
from vouch_core.sandbox.command import Command, Execution, Mount
from vouch_core.sandbox.runtime import Runtime, choose
from vouch_core.text import plural

_ROWS = Rows("run", binding=False)
# Tests write beside their code, so they get a copy, in memory that the sandbox limits.
_IN_A_COPY = 'mkdir -p /tmp/home && cp -RP /source /tmp/work && cd /tmp/work || exit 125; eval "$1"'
_LACKS_SOMETHING = re.compile(
    r"No module named|Cannot find module|Could not resolve host|ENOTFOUND|EAI_AGAIN|dial tcp"
    r"|failure in name resolution|Network is unreachable|ERR_(NAME_NOT_RESOLVED|INTERNET_DISC)"
)


@dataclass(frozen=True)
class Request:
    """`base` names the commit before the work. `mounts` are folders of tools, such as a venv."""

    clone: Path | None = None
    base: str | None = None
    mounts: Sequence[Path] = ()


@dataclass(frozen=True)
class _Change:
    clone: clones.Clone
    base: str
    head: str
    files: list[FilePatch]
    is_commit: bool


class NoBase(Refused):
    """The commit lies on the branch itself, as after a squash, rebase or fast-forward."""

    def __init__(self, commit: str) -> None:
        super().__init__("the clone does not show where the work began; name its base commit")
        self.commit = commit


def _change(facts: Facts, host: str, clone: clones.Clone, asked_base: str | None) -> _Change:
    """The commit that the evidence names or, with none, the submitted patch or page applied."""
    branch = facts.expected("expected_branch").value
    pulled = next((a.work for a in facts.answers[::-1] if a.work and a.work.base), None)
    commit, known = claim_of(facts, host).commit or (pulled and pulled.head), pulled and pulled.base
    usual = [f"origin/{branch}", branch] if branch else ["origin/HEAD", "HEAD"]
    names = [asked_base] if asked_base else [known if commit else None, *usual]
    if (start := clone.commit(*names)) is None:
        raise Refused(f"the clone has no {names[-1]}; fetch it")
    if commit:
        if (head := clone.commit(commit)) is None:
            pull = claim_of(facts, host).pull
            wanted = f"pull/{pull.number}/head" if pull else commit
            raise Refused(f"the clone lacks commit {commit[:12]}; run: git fetch origin {wanted}")
        if (base := clone.fork_point(head, start)) is None:
            raise NoBase(head)
    else:
        base, head = start, _applied(facts, clone, start)
    return _Change(clone, base, head, clone.diff(base, head), bool(commit))


def _applied(facts: Facts, clone: clones.Clone, base: str) -> str:
    if facts.patch:
        return clone.with_patch(base, facts.patch.data)
    places = target_patterns(facts.expected("target_files").value or "")
    if facts.template.local != "docs" or not facts.prose:
        raise Refused("the case names no commit and holds no patch")
    if not places:
        raise Refused("state target_files, so that the page has a place")
    place, tree = PurePosixPath(places[0]), base
    for one in facts.artifacts:
        name = PurePosixPath(one.name).name
        name += "" if "." in name else ".md"
        beside = place if one is facts.prose[0] else place.parent / name
        tree = clone.with_file(tree, str(beside if place.suffix else place / name), one.data)
    return tree


def _diff_of(facts: Facts, change: _Change) -> Inquiry:
    """A new page, or a patch that the case holds already, shows nothing of a private clone."""
    submitted = facts.patch or all(file.status == "added" for file in change.files)
    public = True if submitted and not change.is_commit else None
    work = Work(source="clone", files=tuple(change.files), public=public)
    return Inquiry(facts.about, (), work=work)


def likely_clone(facts: Facts, host: str, project: Path) -> Path:
    """A folder beside the project that has the repository's name, or else the project."""
    name = (claim_of(facts, host).repository.text or "").partition("/")[2]
    return project.parent / name if name and (project.parent / name).is_dir() else project


def read_diff(facts: Facts, host: str, folder: Path, base: str | None = None) -> Inquiry:
    with clones.opened(folder) as clone:
        return _diff_of(facts, _change(facts, host, clone, base))


def check_mounts(mounts: Sequence[Path], image: str | None) -> None:
    """Refuse a venv whose Python, as one from pyenv or uv, the sandbox would not see."""
    seen = [Path("/usr"), *(mount.resolve() for mount in mounts)]
    for link in () if image else (mount / "bin/python" for mount in mounts):
        python = link.resolve()
        if link.exists() and not any(map(python.is_relative_to, seen)):
            raise Refused(f"{link} is a link out of the sandbox; also mount {python.parent.parent}")


def verify(facts: Facts, host: str, request: Request, cancel: Event | None = None) -> list[Inquiry]:
    """Raises `Refused` if the template has no such verifier, or it lacks what it needs."""
    kind = facts.template.local
    if kind is None:
        raise Refused(f"{facts.template.slug} has nothing to run")
    if kind != "docs" and not facts.expected("command").value:
        raise Refused("no command is stated; give one with --expect command=COMMAND")
    if kind != "workflow" and request.clone is None:
        raise Refused("name a clone of the repository")
    check_mounts(request.mounts, facts.expected("sandbox_image").value)
    run, found = _Run(facts, request, cancel), []
    with ExitStack() as stack:
        clone = stack.enter_context(clones.opened(request.clone)) if request.clone else None
        if kind == "workflow" or clone is None:
            checks = list(run.workflow(clone, claim_of(facts, host).commit))
        else:
            try:
                change = _change(facts, host, clone, request.base)
            except clones.DoesNotApply as error:
                checks = [_applies(Value(str(error), "git"), False)]
            else:
                found.append(_diff_of(facts, change))
                checks = list({"tests": run.tests, "report": run.report}.get(kind, _docs)(change))
                if not change.is_commit:
                    checks.insert(0, _applies(Value(f"on {change.base[:12]}", "git"), True))
    public = None if run.exhibits and request.clone else True
    work = Work(source="run", exhibits=tuple(run.exhibits), public=public)
    assumed = facts.assuming("command", "sandbox_image", "confirmation")
    return [*found, Inquiry(facts.about, tuple(checks), work=work, assumed=assumed)]


def _applies(found: Value, holds: bool) -> Check:
    return docs.ROWS.test("applies", "The patch applies", found, rule("cleanly"), holds)


def _docs(change: _Change) -> Iterator[Check]:
    yield docs.link_check(change.clone, change.base, change.head, change.files)


class _Run:
    def __init__(self, facts: Facts, request: Request, cancel: Event | None) -> None:
        self._facts, self._request, self._cancel = facts, request, cancel
        self._command = facts.expected("command")
        self.exhibits: list[Exhibit] = []

    def _execute(self, folder: Path, name: str, title: str) -> Execution:
        image = self._facts.expected("sandbox_image").value
        tools = [Mount(path.absolute(), str(path.absolute())) for path in self._request.mounts]
        folder.chmod(0o755)
        command = Command(
            ["sh", "-c", _IN_A_COPY, "sh", self._command.value],
            [Mount(folder, "/source"), *tools],
            environment=ENVIRONMENT,
            image=image,
        )
        done = choose(Runtime.DOCKER if image else Runtime.BUBBLEWRAP).execute(
            command, self._cancel
        )
        text = f"$ {self._command.value}\n{done.output}\n[{_outcome(done)}]"
        self.exhibits.append(Exhibit(name=f"{name}.log", title=title, text=ending(text)))
        return done

    def _row(self, name: str, label: str, done: Execution, passes: bool) -> Check:
        wanted = Value("passes" if passes else "fails", "rule")
        origin = f"{self._command.value} ({self._command.origin})"
        lacking = _LACKS_SOMETHING.search(done.output) if passes and done.exit_code else None
        if done.trouble or not 0 <= (done.exit_code or 0) < 125:
            return _ROWS.unanswered(name, label, origin, wanted, _outcome(done))
        if lacking:
            cause = f"the sandbox lacks a dependency or the network ({lacking[0]})"
            return _ROWS.unanswered(name, label, origin, wanted, cause)
        found = Value("fails" if done.exit_code else "passes", origin)
        return _ROWS.same(name, label, found, wanted, _outcome(done))

    def tests(self, change: _Change) -> Iterator[Check]:
        clone, label = change.clone, "Its test fails without the patch"
        tests = [f.path for f in change.files if is_test_path(f.path) and f.status != "removed"]
        unpatched = clone.with_paths(change.base, change.head, tests) if tests else change.base
        before = self._execute(clone.export(unpatched), "unpatched", "Tests, without the patch")
        after = self._execute(clone.export(change.head), "patched", "Tests, with the patch")
        failing = self._row("before", label, before, passes=False)
        passing = self._row("after", "It passes with the patch", after, passes=True)
        if failing.standing is Standing.FAILED:
            failing = failing._replace(note="the test passes on the old code too")
            if not tests:
                note = "the patch has no test file to carry to the old code"
                failing = failing._replace(standing=Standing.MISSING, note=note)
        elif failing.holds and not passing.holds:
            note = "this shows nothing until it passes with the patch"
            failing = failing._replace(standing=Standing.INFERRED, note=note)
        yield from (failing, passing)

    def report(self, change: _Change) -> Iterator[Check]:
        report, label = outputs.report_of(self._facts), "Its output is the report's"
        if report.value is None:
            raise Refused("the case holds no report; import it with --artifact FILE")
        done = self._execute(change.clone.export(change.head), "report", "Output, run again")
        ran = self._row("command", "The command runs", done, passes=True)
        if ran.unanswered:
            yield ran
            return
        printed = [_lines(done.output), _lines(done.stdout.decode(errors="replace"))]
        blocks = re.findall(r"(?ms)^```[^\n]*\n(.*?)^```", report.value)
        claimed = [_lines(text) for text in (report.value, *blocks)]
        same = any(one in printed for one in claimed if one)
        yield ran._replace(standing=Standing.INFERRED) if same and not ran.holds else ran
        nearest = max(claimed[::-1], key=lambda one: len(set(one) & set(printed[0])))
        sides = nearest[:5000], printed[0][:5000], "the report", "run again"
        lines = [] if same else list(difflib.unified_diff(*sides, lineterm=""))
        if lines:
            text = ending("\n".join(lines[:199]))
            self.exhibits.append(
                Exhibit(name="report.diff", title="Report against output", text=text)
            )
        differing = sum(line[0] in "+-" for line in lines[2:])
        found = Value("the same" if same else plural(differing, "different line"), "sandbox")
        yield _ROWS.test("output", label, found, value("the report", report.origin), same)

    def workflow(self, clone: clones.Clone | None, commit: str | None) -> Iterator[Check]:
        with tempfile.TemporaryDirectory(prefix="vouch-bounty-") as scratch:
            folder = Path(scratch)
            if clone:
                if (tree := clone.commit(commit or self._request.base or "HEAD")) is None:
                    raise Refused("the clone lacks the commit to run; fetch it")
                folder = clone.export(tree)
            for one in self._facts.artifacts:
                path = folder / (
                    PurePosixPath(one.name.replace("\0", "")).name.strip(".") or "file"
                )
                if not (path.is_symlink() or path.exists()):
                    path.write_bytes(one.data)
            done = self._execute(folder, "workflow", "Workflow, run again")
        yield (ran := self._row("command", "The command runs again", done, passes=True))
        if not ran.unanswered and (wanted := self._facts.expected("confirmation")).value:
            log = Stated(ending(done.output), "sandbox")
            yield outputs.confirmation_in(_ROWS, "confirmation", "It confirms again", log, wanted)


def _outcome(done: Execution) -> str:
    missing = ": a program is missing" if done.exit_code == 127 else ""
    return done.trouble or f"exit code {done.exit_code}{missing}"


def _lines(text: str) -> list[str]:
    """Output without colours, blank lines, trailing spaces and the prompt that began it."""
    lines = [line.rstrip() for line in without_colours(text).split("\n") if line.strip()]
    return lines[1:] if lines and lines[0].startswith("$ ") else lines
