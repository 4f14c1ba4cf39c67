"""Each template's own verifier. Pages come from an injected transport, with no connection."""

import json
from datetime import UTC, datetime

import pytest

from tests.bounty.support import NOW, case_of, check, facts_of, failed, needs_bubblewrap, standings
from tests.net.test_public import injected_web
from vouch_core import clock
from vouch_core.bounty import external_checks, hashes
from vouch_core.bounty.desk import BountyDesk
from vouch_core.bounty.verifiers import citations, local, visit
from vouch_core.errors import Refused, VouchWarning
from vouch_tui.demo import bounty_project
from vouch_tui.demo.workspace import build

CLAIM, RESEARCH = "independent-claim-verification", "primary-source-research"
BAD = {
    "Make the pool tests pass": "github.commit github.was_red github.branch"
    " diff.deleted diff.skipped",
    "Retry after 504": "diff.targets",
    "Ignore a replayed release": "run.before",
    "Publish the status page": "web.call_to_action",
    "Document the retries report": "run.output",
    "List gateway statuses": "artifact.sample",
    "How long may a connection idle?": "web.quotation.1",
    "Verify the vendor's speed claim": "source.excluded",
    "Write the cookies guide": "docs.links",
    "Walk through the checkout": "artifact.confirmation",
}
GOOD = (
    "flaky, after 429, replayed refund, pricing, limits report, retryable, When is sent, uptime,"
    " timeouts guide, sign-up"
)


@needs_bubblewrap
def test_the_demo_has_a_good_and_a_bad_case_of_each_template(tmp_path):
    with clock.fixed_at(datetime.fromtimestamp(NOW, UTC)):
        demo = build(tmp_path / "demo", ["bounties"])
        desk = BountyDesk(demo.kb)

        def verified(row):
            if row.action in ("run the sandbox", "check in a clone"):
                request = local.Request(demo.folder / "httpkit")
                external_checks.verify(desk, desk.case(row.id), request)
            return {one.name for one in desk.assess(desk.case(row.id)).checks if not one.holds}

        bad = [row for row in desk.rows() if row.title in BAD]
        good = [desk.rows(words)[0] for words in GOOD.split(",")]
        assert {r.title: verified(r) for r in bad} == {t: set(n.split()) for t, n in BAD.items()}
        assert [verified(row) for row in good] == [set()] * 10
        assert len({row.template for row in bad}) == len({row.template for row in good}) == 10


@pytest.mark.parametrize(
    ("answer", "faults"),
    [
        ("Probably fine, trust me.", {"source.cited", "source.verdict"}),
        ("Supported.", {"source.cited"}),
        ("It is not supported: https://a.example", {"source.verdict"}),
        ("Verdict: supported\nResult: uncertain\nhttps://a.example", {"source.verdict"}),
        ("\ufeff## Verdict\r\n\r\n**Uncertain**, by doi:10.1000/x1.", set()),
        ("Supported by https://en.Wikipedia.org/wiki/A_(b).", {"source.excluded"}),
        ("Supported: https://archive.example/1/https://news.example/blog/a", {"source.excluded"}),
        ("Supported: https://news.example/reports/a https://fakenews.example/blog", set()),
    ],
)
def test_a_verification_has_one_verdict_and_a_source_that_is_allowed(answer, faults):
    rules = "No Wikipedia, and nothing from news.example/blog."
    assert (
        failed(check({"template": CLAIM, "artifact_body": answer, "exclusion_rules": rules}))
        == faults
    )


def test_a_quotation_belongs_to_the_source_beside_it():
    text = """It says “one two three four” [^a], in ["A Title Of Four Words"](https://b.example/x_(y)).

The RFC adds (https://c.example):

> five six seven
> eight nine

[^a]: A report, <https://a.example/r>.
"""
    assert dict(citations.cited(facts_of({"template": RESEARCH, "artifact_body": text}))) == {
        "https://b.example/x_(y)": ("one two three four",),
        "https://a.example/r": ("one two three four",),
        "https://c.example": ("five six seven eight nine",),
    }


@pytest.mark.parametrize(
    ("page", "wanted"),
    [
        ("<p>So: it&rsquo;s <b>really</b>\n very, very true indeed.</p>", ["confirmed"] * 2),
        ("<p>It's really false.</p><p hidden>It's really true indeed</p>", ["confirmed", "failed"]),
        ("<script>render()</script>", ["confirmed", "missing"]),
        ((200, {"content-type": "application/pdf"}, "%PDF"), ["confirmed", "missing"]),
        ((403, {}, ""), ["missing"] * 2),
        ((404, {}, ""), ["failed", "missing"]),
        ((302, {"location": "https://blog.example/"}, ""), ["failed", "missing"]),
    ],
)
def test_opening_a_citation(page, wanted):
    answer = '"It\'s really … true indeed" (https://a.example/#part)'
    facts = facts_of(
        {"template": RESEARCH, "artifact_body": answer, "exclusions": ["blog.example"]}
    )
    web, _ = injected_web({"https://a.example/": page})
    assert [row.standing for row in visit.visit(facts, web).checks] == wanted


def test_no_host_is_contacted_unasked_and_a_private_page_makes_the_case_private(cli, desk):
    case = case_of(desk, {"template": RESEARCH, "artifact_body": "See https://wiki.invalid/"})
    refused = cli("bounty", "visit", case.id, input="", code=1).stderr
    assert "wiki.invalid" in refused and "nothing was contacted" in refused
    pages, inside = {"https://wiki.invalid/": "Plans"}, {"wiki.invalid": ["10.0.0.5"]}
    web, requests = injected_web(pages, inside)
    [row] = external_checks.visit(desk, case, web)
    assert row.unanswered and not requests
    with pytest.warns(VouchWarning):
        external_checks.visit(desk, case, injected_web(pages, inside, allowed=inside)[0])
    assert desk.case(case.id).private


def test_binary_artifacts_are_checked_against_their_digests(cli, project):
    shot = b"\x89PNG\r\n\x1a\n\xff"
    evidence = {"exit_code": 0, "screenshot_digest": "sha256:" + hashes.sha256(shot)}
    (project / "s.json").write_text(
        json.dumps({"template": "run-browser-workflow", "evidence": evidence})
    )
    (project / "run.log").write_text("saw: Order #12 confirmed\n")
    options = "--artifact shot.png --artifact run.log --expect confirmation=confirmed --strict"
    for data, code in ((shot, 0), (shot + b"\0", 1)):
        (project / "shot.png").write_bytes(data)
        assert (
            "SHA-256 of shot.png"
            in cli("bounty", "check", "s.json", *options.split(), code=code).stdout
        )


@pytest.fixture
def clone(tmp_path):
    return tmp_path / "clone", bounty_project.create(tmp_path / "clone")


def test_a_clone_supplies_the_diff_even_after_a_merge(cli, desk, git, clone):
    folder, commits = clone
    names = ["-c", "user.name=a", "-c", "user.email=a@example.invalid", "-C", folder]
    parents = ["-p", commits[57], "-p", commits[58]]
    merge = git(*names, "commit-tree", "-m", "Merge", *parents, f"{commits[58]}^{{tree}}").stdout
    git(*names, "update-ref", "refs/heads/main", merge.strip())
    case = case_of(desk, {"template": "small-code-change", "evidence": {"commit_sha": commits[58]}})
    shown = cli("bounty", "work", case.id, "--clone", folder)
    assert '+    @unittest.skip("flaky")' in shown.stdout and "is private" in shown.stderr
    assert {"diff.skipped", "diff.deleted"} <= failed(desk.assess(desk.case(case.id)))


@pytest.mark.parametrize(
    ("name", "text", "faults"),
    [
        ("a.md", "[up](../README.md) [here](index#limits) `[code](no.md)`", set()),
        ("a.md", "![picture](missing.png)", {"docs.links"}),
        (
            "a.diff",
            "--- a/docs/index.md\n+++ b/docs/index.md\n@@ -1 +1 @@\n-Other\n+x\n",
            {"docs.applies"},
        ),
        ("a.diff", "--- /dev/null\r\n+++ b/a.md\r\n@@ -0,0 +1 @@\r\n+x\r\n", {"diff.targets"}),
    ],
)
def test_docs_apply_lie_in_their_place_and_link_to_something(desk, clone, name, text, faults):
    given = {"artifact_name": name, "artifact_body": text, "docs_location": "docs/"}
    case = case_of(desk, {"template": "write-docs-for-area"} | given)
    external_checks.verify(desk, case, local.Request(clone[0]))
    assert failed(desk.assess(desk.case(case.id))) == faults


@needs_bubblewrap
@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        ("print('Welcome aboard')", ["consistent"] * 2),
        ("print('Card declined')", ["consistent", "failed"]),
        ("import no_such_browser", ["missing"]),
    ],
)
def test_a_workflow_runs_again(desk, script, wanted):
    given = {"attachments": [{"name": "flow.py", "text": script}], "command": "python3 flow.py"}
    case = case_of(desk, {"template": "run-browser-workflow", "confirmation": "Welcome"} | given)
    found = external_checks.verify(desk, case, local.Request())
    assert list(standings(found).values()) == wanted
    assert desk.case(case.id).facts.exhibits[0].text.startswith("$ python3 flow.py")


def test_a_venv_whose_python_is_elsewhere_is_refused_with_the_folder_to_add(desk, tmp_path):
    venv, pyenv = tmp_path / "venv", tmp_path / "pyenv"
    for folder in (venv, pyenv):
        (folder / "bin").mkdir(parents=True)
    (pyenv / "bin/python3").touch()
    (venv / "bin/python").symlink_to(pyenv / "bin/python3")
    given = {"attachments": [{"name": "flow.py", "text": "pass"}], "command": "python3 flow.py"}
    case = case_of(desk, {"template": "run-browser-workflow"} | given)
    with pytest.raises(Refused, match=f"also mount {pyenv}$"):
        external_checks.verify(desk, case, local.Request(mounts=[venv]))
    local.check_mounts([venv, pyenv], None)
