"""Asking GitHub whether CI evidence is true. No answer is "could not check", never a verdict."""

import os
from collections.abc import Callable, Iterable, Iterator

from vouch_core.bounty import links
from vouch_core.bounty.checks import Check, Rows, Standing, rule, value
from vouch_core.bounty.facts import Facts
from vouch_core.bounty.records import Inquiry
from vouch_core.bounty.verifiers.ci import Claim, outcome_checks, same_commit
from vouch_core.bounty.verifiers.reviews import Merge, merge_checks, review_checks
from vouch_core.errors import Refused
from vouch_core.net.github import MAX_FILES, CheckRun, GitHub, NotVisible, PullRequest, User
from vouch_core.net.http import NetworkError
from vouch_core.text import plural

_ROWS = Rows("github", Standing.CONFIRMED)
_CI_FILES = (".github/workflows/", ".github/actions/")
_RUN_LABEL = "Check run exists for that commit"
_HEAD_LABEL = "Commit is the pull request's head"
_WORKFLOWS_LABEL = "Pull request leaves CI workflows alone"


def trusted_apps() -> list[str]:
    """Any app may post a check under any name, so only these count."""
    return os.environ.get("VOUCH_BOUNTY_APPS", "github-actions").lower().replace(",", " ").split()


def confirm(facts: Facts, github: GitHub) -> Inquiry:
    claim = Claim(facts, github.site.host)
    repository = claim.repository.text
    if not repository or not (claim.pull or claim.check_id):
        raise Refused(f"the evidence names no pull request or check run on {claim.host}")
    checks = _attempt("check_run", _RUN_LABEL, lambda: _run_checks(claim, repository, github))
    if claim.pull is None:
        return Inquiry(facts.about, tuple(checks))
    named = claim.pull
    try:
        pull = github.pull(*named)
    except NetworkError as error:
        return Inquiry(facts.about, (*checks, unanswered("head", _HEAD_LABEL, error)))
    author = _login(pull.user)
    checks += _pull_checks(claim, pull)
    checks += _attempt("workflows", _WORKFLOWS_LABEL, lambda: [_workflows(github, named, pull)])
    checks += _attempt("approval", "Reviews", lambda: _reviews(github, named, pull))
    now_called = pull.base.repo.full_name.lower() if pull.base.repo else named.repository
    return Inquiry(facts.about, tuple(checks), author, f"{now_called}#{pull.number}")


def _attempt(name: str, label: str, ask: Callable[[], Iterable[Check]]) -> list[Check]:
    try:
        return list(ask())
    except NetworkError as error:
        return [unanswered(name, label, error)]


def unanswered(name: str, label: str, cause: object) -> Check:
    return _ROWS.advisory.unanswered(name, label, "GitHub", rule("an answer"), cause)


def _login(user: User | None) -> str | None:
    return user.login.lower() if user else None


def _find_run(claim: Claim, repository: str, commit: str, github: GitHub) -> CheckRun | None:
    """The check run that the evidence means, or None if the commit has no such run."""
    check_id, name = claim.check_id, claim.text("name")
    workflow_run = claim.check_link and claim.check_link.number_after("actions", "runs")
    if workflow_run and check_id in (None, workflow_run):
        # The documented shape gives the workflow run's number as the check run's id.
        try:
            jobs = github.workflow_jobs(repository, workflow_run)
        except NotVisible:
            jobs = []
        urls = [job.check_run_url for job in jobs if job.name == name]
        check_id = links.number(urls[-1].rpartition("/")[2]) if urls else check_id
    if check_id is None:
        raise NetworkError("the evidence gives no check run id")
    try:
        return github.check_run(repository, check_id)
    except NotVisible:
        # A 404 may only mean private. If the commit's runs can be listed, it means absent.
        listed = github.check_runs(repository, commit)
        return next((run for run in listed if run.id == check_id), None)


def _run_checks(claim: Claim, repository: str, github: GitHub) -> Iterator[Check]:
    if claim.commit is None:
        raise NetworkError("the evidence gives no commit id")
    run = _find_run(claim, repository, claim.commit, github)
    if run is None:
        found, fault = value("no such run", "GitHub"), "GitHub lists no such run on the commit"
        yield _ROWS.row("check_run", _RUN_LABEL, Standing.FAILED, found, claim.given["id"], fault)
        return
    origin = f"GitHub check-runs/{run.id}"
    yield same_commit(
        _ROWS, "check_run", _RUN_LABEL, value(run.head_sha, origin), claim.commit_given
    )
    yield _ROWS.same(
        "check_name", "Check has that name", value(run.name, origin), claim.given["name"]
    )
    yield from outcome_checks(_ROWS, value(run.status, origin), value(run.conclusion, origin))
    app = run.app and (run.app.slug or str(run.app.id))
    yield _ROWS.advisory.test(
        "app",
        "Posted by a trusted app",
        value(app, origin),
        value(", ".join(trusted_apps()), "VOUCH_BOUNTY_APPS"),
        (app or "").lower() in trusted_apps(),
        "any app can post any check name; if this is your CI, add it to VOUCH_BOUNTY_APPS",
    )


def _pull_checks(claim: Claim, pull: PullRequest) -> Iterator[Check]:
    origin = f"GitHub pulls/{pull.number}"
    head = same_commit(_ROWS, "head", _HEAD_LABEL, value(pull.head.sha, origin), claim.commit_given)
    if not head.holds and claim.commit == pull.merge_commit_sha:
        head = head._replace(note="it is the merge commit, not the head")
    yield head
    author = value(_login(pull.user), origin)
    if claim.author.text and author.text:
        yield _ROWS.same("author", "Author is as submitted", author, claim.author)
    merge = Merge(author, value(pull.merged, origin), value(_login(pull.merged_by), origin))
    yield from merge_checks(_ROWS.advisory, merge)


def _workflows(github: GitHub, named: links.Pull, pull: PullRequest) -> Check:
    files = github.files(*named)
    names = {name for file in files for name in (file.filename, file.previous_filename) if name}
    edited = sorted(name for name in names if name.startswith(_CI_FILES))
    if not edited and len(files) >= MAX_FILES and pull.changed_files != len(files):
        raise NetworkError(f"GitHub lists only the first {MAX_FILES:,} files")
    return _ROWS.advisory.test(
        "workflows",
        _WORKFLOWS_LABEL,
        value(", ".join(edited) or f"none of {plural(len(files), 'file')}", "GitHub files"),
        rule("nothing under " + " or ".join(_CI_FILES)),
        not edited,
        "the pull request changed the CI that judged it",
    )


def _reviews(github: GitHub, named: links.Pull, pull: PullRequest) -> Iterator[Check]:
    reviews = [(r.user.login.lower(), r) for r in github.reviews(*named) if r.user]
    approved = {login: r.commit_id for login, r in reviews if r.state == "APPROVED"}
    outdated = {login for login, commit in approved.items() if commit not in (None, pull.head.sha)}
    states = [(login, review.state) for login, review in reviews]
    return review_checks(_ROWS.advisory, _login(pull.user), states, "GitHub reviews", outdated)
