"""Drafting one pull request, with no service."""

import base64
import json

import pytest

from tests.app import running
from tests.assist.samples import DECISION, PULLS, REPOSITORY, pull, pull_routes
from tests.kb.support import TOKEN, Store
from tests.net.github_server import github_server
from tests.net.model_server import configure, model_server
from vouch_core.assist.drafts import Drafts
from vouch_core.codeowners import CodeOwners

HOME, HEAD, PULL = f"/repos/{REPOSITORY}", "a" * 40, f"{REPOSITORY}#7"
PATCH = f"@@ -4,1 +4,3 @@\n func Close() {{\n+\tcloseIdle()\n+\t// {TOKEN}"
FILES = [{"filename": "net/pool.go", "status": "modified", "additions": 2, "patch": PATCH}]


def check(number, name, conclusion, suite=1):
    facts = {"head_sha": HEAD, "status": "completed", "check_suite": {"id": suite}}
    return {"id": number, "name": name, "conclusion": conclusion, **facts}


@pytest.fixture
def world(project, monkeypatch):
    """A GitHub, and the user's own model, which gives `world.answer(body)`."""
    runs = [check(1, "lint", "failure"), check(2, "lint", "success")]
    runs += [check(3, "test", "failure"), check(4, "test", "success", suite=2)]
    owners = base64.encodebytes(b"* @alice-example\n/net/ @bob-example # the pool\n").decode()
    routes = pull_routes(files=FILES) | {
        f"{PULLS}/7": pull(body="<!-- Such as: fixes #1 -->\nFixes #3, and see #4."),
        f"{HOME}/commits/{HEAD}/check-runs": {"check_runs": runs},
        f"{HOME}/commits/{HEAD}/statuses": [{"context": "ci/deploy", "state": "pending"}],
        f"{HOME}/issues/3": {"number": 3, "title": "Idle sockets leak", "state": "open"},
        f"{HOME}/contents/CODEOWNERS": {"content": owners},
    }
    with github_server(routes) as github, model_server(lambda body: model.answer(body)) as model:
        model.answer, model.github = lambda body: DECISION, github
        monkeypatch.setenv("GITHUB_API_URL", github.url)
        monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "github-token-for-tests")
        configure(name="mine", api_base=model.url)
        yield model


def drafted(cli, *options):
    return json.loads(cli("assist", "draft", PULL, "--json", *options).stdout)


def test_the_model_is_told_what_a_maintainer_would_look_up(world, project, cli):
    Store(project).claim("Changes to the pool need a regression test.")
    assert drafted(cli)["issues"] == {"3": "Idle sockets leak"}
    prompt = world.requests[0]["body"]["messages"][1]["content"]
    told = json.loads(prompt)
    assert told["checks"] == {"pending": ["ci/deploy"], "success": ["lint"], "failure": ["test"]}
    assert [issue["title"] for issue in told["linked_issues"]] == ["Idle sockets leak"]
    assert told["code_owners"] == {"bob-example": ["net/pool.go"]}
    assert told["possible_reviewers"] == ["bob-example", "alice-example"]
    assert told["repository_labels"] == ["bug", "Area: Pool"]
    assert told["approved_knowledge"] == ["Changes to the pool need a regression test."]
    kept = "".join(path.read_text() for path in (project / "data").rglob("*.json"))
    assert "closeIdle" in kept
    assert TOKEN not in prompt + kept


def test_what_does_not_exist_is_dropped(world, cli):
    remarks = [
        {"path": path, "line": line, "note": "Odd."}
        for path, line in [("net/pool.go", 5), ("net/pool.go", 99), ("x.go", 1)]
    ]
    names = {"labels": ["area: pool", "lgtm"], "reviewer": "casey-example", "remarks": remarks}
    world.answer = lambda body: {"action": "merge", **names}
    made = drafted(cli)
    assert (made["labels"], made["reviewer"]) == (["Area: Pool"], None)
    assert made["dropped"] == ["label lgtm", "reviewer casey-example"]
    assert [remark["line"] for remark in made["remarks"]] == [5, None]
    assert "had not passed: ci/deploy (pending), test" in cli("assist", "show", "#7").stderr


def test_what_github_withholds_is_named(world, cli):
    world.github.routes[f"{HOME}/labels"] = (403, {}, {"message": "No"})
    made = drafted(cli)
    assert (made["unread"], made["labels"]) == (["labels"], [])


def test_a_server_that_cuts_the_prompt_is_given_less_and_the_draft_says_so(world, cli):
    files = [{"filename": f"{n}.go", "patch": "+return x\n" * 1900} for n in range(4)]
    world.github.routes[f"{PULLS}/7/files"] = files

    def answer(body):
        tokens = min(4096, len(body["messages"][1]["content"]) // 3)
        choice = {"message": {"content": json.dumps(DECISION)}}
        return (
            200,
            {},
            json.dumps({"choices": [choice], "usage": {"prompt_tokens": tokens}}).encode(),
        )

    world.answer = answer
    assert "saw 0 of 4 changed files in full" in cli("assist", "draft", PULL).stdout


def test_no_file_in_the_repository_chooses_the_model(world, project, cli, git):
    with model_server(lambda body: DECISION) as other:
        names = {"MODEL": "theirs", "API_BASE": other.url, "GITHUB_API_BASE": other.url}
        names |= {"DRY_RUN": "false", "ALLOW_EXTERNAL_INFERENCE": "true"}
        (project / ".env").write_text("".join(f"VANGUARSTEW_{k}={v}\n" for k, v in names.items()))
        git("add", ".env")
        assert drafted(cli)["model"] == "mine"
        assert "may not choose the model" in cli("assist", "doctor", code=1).stderr
    assert other.requests == []


def test_a_pull_request_is_named_briefly_or_by_its_address(world, cli):
    assert PULL in cli("assist", "draft", f"https://github.com/{REPOSITORY}/pull/7/files").stdout
    assert "write OWNER/NAME#NUMBER" in cli("assist", "draft", "7", code=1).stderr
    assert (
        "not on github.com" in cli("assist", "draft", "https://x.example/a/b/pull/7", code=1).stderr
    )


async def test_one_key_drafts_and_the_draft_is_read_beside_its_diff(world, project):
    remark = {"path": "net/pool.go", "line": 5, "note": "This may block."}
    world.answer = lambda body: DECISION | {"remarks": [remark]}
    async with running(project, size=(120, 36)) as app:
        await app.press("4", "[", "Q")
        await app.type(PULL)
        await app.press("enter")
        await app.until(lambda: "It has no regression test." in app.text)
        await app.press("enter", ";")
        assert all(part in app.text for part in ("closeIdle()", "model: This may block."))
    assert Drafts(project / "data/assist").find("#7").model == "mine"


@pytest.mark.parametrize(
    ("pattern", "owned", "not_owned"),
    [
        ("*.js", "a/b/c.js", "a/c.jsx"),
        ("/build/logs/", "build/logs/x/y", "a/build/logs/x"),
        ("docs/*", "docs/a.md", "docs/b/a.md"),
        ("apps/", "x/apps/y/z", "x/apps"),
        ("**/logs", "a/b/logs/c", "a/logs.txt"),
        ("/apps/github", "apps/github/a", "apps/github2"),
        ("app/[id]/", "app/[id]/page.tsx", "app/i/page.tsx"),
        (r"my\ docs/", "my docs/a", "my/a"),
    ],
)
def test_code_owners_follow_githubs_rules(pattern, owned, not_owned):
    owners = CodeOwners(f"\ufeff* @all\r\n{pattern} @org/team me@example.com\r\n/vendor/\r\n")
    assert [owners.of(p) for p in (owned, not_owned, "vendor/a.js")] == [["org/team"], ["all"], []]
