"""CI evidence, schemas and the review-only verifiers."""

import json

import pytest

from tests.bounty.support import check, failed, standings
from tests.net.github_server import github_server
from vouch_core.bounty import hashes, links
from vouch_core.bounty.verifiers import schema
from vouch_tui.demo import bounty_records as make

PLACE = f"{make.REPOSITORY}/pull/57"


@pytest.mark.parametrize(
    "link",
    [
        f"https://github.com/{PLACE}/files?diff=split#r1",
        f"HTTP://WWW.GitHub.com/{PLACE.upper()}/",
        f" <https://github.com/{PLACE}#issuecomment-1> ",
        f"[the fix](https://github.com/{PLACE})",
        f"github.com/{PLACE}.diff",
        f"https://github.com:443/{PLACE}",
        f"https://api.github.com/repos/{make.REPOSITORY}/pulls/57",
        f"{make.REPOSITORY}#57",
    ],
)
def test_links_as_people_paste_them_pass(link):
    assert check(make.submission(make.ci_evidence(57)) | {"artifact_uri": link}).consistent


@pytest.mark.parametrize(
    "link",
    [
        f"https://github.com.example/{PLACE}",
        f"https://github.com@files.example/{PLACE}",
        f"https://files.example/github.com/{PLACE}",
        f"https://files.example#@github.com/{PLACE}",
        f"https://files.example\\@github.com/{PLACE}",
        f"https://notgithub.com/{PLACE}",
        f"https://gіthub.com/{PLACE}",
        f"https://github.com:8443/{PLACE}",
        f"https://github.com/{PLACE}/../58",
        f"https://github.com/{PLACE}/%2e%2e/58",
        f"https://github.com/{PLACE}0",
    ],
)
def test_lookalikes_do_not(link):
    evidence = make.ci_evidence(57)
    assert failed(check(make.submission(evidence) | {"artifact_uri": link})) == {"ci.artifact"}
    assert not check(
        make.submission(evidence) | {"evidence": evidence | {"pull_request_url": link}}
    ).consistent


def test_enterprise_links_count_only_where_configured():
    evidence = json.loads(json.dumps(make.ci_evidence(57)).replace("github.com", "git.example"))
    assert not check(evidence).consistent
    assert check(evidence, host="git.example").consistent
    assert links.pull(f"https://github.com/{PLACE}", "git.example") is None


def test_every_failure_is_shown_with_both_values():
    other = make.commit("other")
    evidence = make.ci_evidence(
        57, conclusion="skipped", head_sha=other, repository={"full_name": "a/b"}
    )
    evidence["pull_request"]["merged_by_login"] = "@Mika-Example"
    found = check(evidence)
    assert failed(found) == {
        "ci.check_conclusion",
        "ci.check_commit",
        "ci.check_repository",
        "review.merger",
    }
    row = next(row for row in found.checks if row.name == "ci.check_commit")
    assert (row.found, row.expected) == (
        (other, "check_run.head_sha"),
        (make.commit(57), "commit_sha"),
    )
    assert found.decision == "NeedsReview"


def test_values_filled_in_are_inferred_not_matched():
    run = make.ci_evidence(57)["check_run"]
    del run["repository"]
    found = check({"artifact_uri": f"https://github.com/{PLACE}", "evidence": {"check_run": run}})
    inferred = {name for name, standing in standings(found).items() if standing == "inferred"}
    assert found.consistent
    assert inferred >= {
        "ci.repository",
        "ci.check_repository",
        "ci.check_commit",
        "ci.pr_repository",
    }


def test_a_flat_alias_cannot_hide_the_check_runs_own_value():
    assert not check(
        make.ci_evidence(57, conclusion="failure") | {"conclusion": "success"}
    ).consistent


@pytest.mark.parametrize(
    ("states", "standing"),
    [
        ("APPROVED CHANGES_REQUESTED", "failed"),
        ("CHANGES_REQUESTED approved", "consistent"),
        ("APPROVED COMMENTED", "consistent"),
        ("APPROVED DISMISSED", "failed"),
    ],
)
def test_each_reviewers_last_verdict_counts(states, standing):
    evidence = make.ci_evidence(57)
    evidence["pull_request"]["reviews"] = [
        {"user": {"login": "Noor"}, "state": s} for s in states.split()
    ]
    assert standings(check(evidence))["review.approval"] == standing


def test_a_schema_is_really_applied_and_names_the_failing_paths():
    good = make.extraction("t", [{"status": 429, "retry": True}])
    assert check(good).decision == "Accepted"
    assert check(good | {"expected_artifact_digest": "0" * 64}).decision == "Rejected"
    assert check(good | {"schema": None}).decision == "NeedsReview"
    found = check(make.extraction("t", [{"status": "429", "retry": True}, {"status": 1}]))
    assert found.decision == "Rejected"
    assert [row.found.text for row in found.blocking] == ["$[0].status", "$[1]"]


def test_a_submitted_digest_is_not_taken_on_trust():
    good = make.extraction("t", [])
    forged = good | {"artifact_body": "[ ]", "artifact_digest": hashes.sha256("[]")}
    assert failed(check(forged)) == {"artifact.digest", "artifact.expected_digest"}


def test_remote_references_are_never_fetched():
    with github_server({"/schema.json": {}}) as server:
        found = check(make.extraction("t", []) | {"schema": {"$ref": f"{server.url}/schema.json"}})
    assert server.requests == []
    assert (found.decision, standings(found)["artifact.schema"]) == ("NeedsReview", "missing")


def test_a_schema_that_never_ends_is_cut_off(monkeypatch):
    monkeypatch.setattr(schema, "CPU_SECONDS", 0.3)
    assert "did not finish" in schema.validate("a" * 60 + "!", {"pattern": "^(a+)+$"}).trouble
    monkeypatch.undo()
    assert schema.validate(1, {"type": "string"}).faults == [("$", "1 is not of type 'string'")]
    assert schema.validate(1, {"$ref": "#"}).trouble
    assert "not valid" in schema.validate(1, {"type": 7}).trouble


@pytest.mark.parametrize(
    "more",
    [
        {"template": "run-browser-workflow", "evidence": {"exit_code": 0}},
        {"evidence": {"status_code": 200, "decision": "Accepted", "signature_valid": True}},
        {"template": "primary-source-research"},
        {"template": "write-docs-for-area"},
        {"template": "something-new"},
    ],
)
def test_self_reported_success_is_only_ever_for_review(more):
    found = check({"artifact_uri": "https://files.example/work", **more})
    assert (found.consistent, found.decision) == (True, "NeedsReview")


def test_a_solver_cannot_choose_a_kinder_verifier():
    chosen = make.extraction("t", []) | {
        "template": "fix-ci-failure",
        "verifier_kind": "JsonSchema",
    }
    found = check(chosen)
    assert (found.decision, failed(found)) == ("NeedsReview", {"bounty.verifier"})


def test_a_status_response_whose_amount_was_changed():
    status = make.status("Title", "primary-source-research", 500, "https://files.example/a")
    assert check(status).consistent
    status["bounty"]["amount"]["amount"] = 50_000
    assert failed(check(status)) == {"bounty.terms_hash"}
