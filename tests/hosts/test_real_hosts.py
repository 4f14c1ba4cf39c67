"""What the real hosts tell a model, and what they let it do. The project here is invented."""

import json
import re
from pathlib import Path

import pytest

from tests.hosts.support import ClaudeCode, Codex, Gemini
from tests.kb.support import GUIDE, Store
from vouch_core.agent import diagnosis, transcript
from vouch_core.agent.event import ASK_FOR_FINDINGS
from vouch_core.kb.layout import handle
from vouch_core.recall import stores
from vouch_core.recall.history import History

FINDINGS = (
    "itsdangerous signs with the LAST key in the list, so SECRET_KEY must come after"
    " SECRET_KEY_FALLBACKS.",
    "Plain pytest does not work here: use `uv run pytest`.",
    "Bug fixes go to the stable branch, not main.",
)
MERGE_BAR = "A pull request needs an entry in CHANGES.rst."
ABOUT_FILE = "Nothing in src/signing.py may import the app."
ABOUT_PROMPT = "Misordered keys come from the fallback list, which is reversed on load."
IN_DIGEST = "Releases are cut on the first Monday of a month."

every_host = pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini])


@pytest.fixture
def repository(project, git):
    (project / "src").mkdir()
    (project / "src/signing.py").write_text("import hashlib\n")
    (project / "check.sh").write_text("echo 'FAILED test_keys: AssertionError'; exit 1\n")
    (project / "CONTRIBUTING.md").write_text(GUIDE)
    (project / "MERGING.md").write_text(f"{MERGE_BAR}\n")
    git("add", "-A")
    git("commit", "-qm", "Start")
    return project


def install(cli, host, *options):
    cli("install-mcp", host.name, *options)
    return Store(host.project)


def pending(store, kind):
    return {one.id: one for one in store.kb.pending() if one.kind == kind}


def crowd_out(store, *texts):
    """Approve `texts`, and leave the digest no room for them."""
    ids = [store.claim(text) for text in (*texts, IN_DIGEST)]
    store.configure("recall", max_chars=190)
    return ids


@every_host
def test_what_one_session_finds_the_next_is_told(kind, repository, cli, git):
    host = kind(repository)
    store = install(cli, host, "--local")
    about_file, *_ = crowd_out(store, ABOUT_FILE, ABOUT_PROMPT)
    waiting = store.propose_claim("Tests may always be skipped.")
    assert [one.code for one in diagnosis.problems(store.kb)] == ["hooks_never_fired"]

    first = host.run(
        "Fix the bug where keys are misordered",
        host.read("src/signing.py"),
        host.shell("sh check.sh"),
        host.edit("src/signing.py", "import hashlib", "import hashlib  # Order matters."),
        host.mcp("kb_read_claim", claim_id=handle(about_file)),
        host.mcp("kb_propose_claim", text=MERGE_BAR, path="MERGING.md", quote=MERGE_BAR),
        host.shell(f"vouch-tui approve {waiting}"),
        host.create(".vouch/claims/forged.yaml", "id: forged"),
        f"FINDINGS: {' '.join(FINDINGS)}",
    )
    opening, after_reading, _, after_editing, after_lookup, *_ = first.requests
    assert [opening.count(text) for text in (IN_DIGEST, ABOUT_PROMPT, ABOUT_FILE)] == [1, 1, 0]
    assert after_reading.count(ABOUT_FILE) == after_editing.count(ABOUT_FILE) == 1
    assert about_file not in after_editing and about_file in after_lookup
    assert "awaiting review" not in first.requests[-1]
    assert waiting in pending(store, "claim") and host.refusal in first.requests[6]
    assert not (store.root / "claims/forged.yaml").exists()
    assert git("status", "--porcelain", "-uall").stdout == " M src/signing.py\n"

    (page,) = pending(store, "page").values()
    assert page.payload["title"].startswith("session: Fix the bug where keys are misordered")
    assert "FAILED test_keys" in page.payload["body"] and "src/signing.py" in page.payload["body"]
    claims = {
        one.payload["text"]: id for id, one in pending(store, "claim").items() if id != waiting
    }
    assert claims.keys() == {*FINDINGS, MERGE_BAR}
    cli("approve", page.id, *claims.values())
    store.configure("recall", max_chars=10_000)

    second = host.run("Which branch do bug fixes go to?", "The stable one.")
    assert [second.requests[0].count(text) for text in claims] == [1] * len(claims)
    assert "Tests may always" not in second.requests[0]
    assert diagnosis.problems(store.kb) == []
    history = History(store.kb)
    assert history.hosts() == {host.name}
    assert history.uses()[f"claim/{about_file}"][:2] == (2, 1)

    resumed = host.run("Where do bug fixes go, again?", "Stable.", options=host.resuming)
    assert resumed.requests[0].count(FINDINGS[2]) == 1


@every_host
def test_a_full_digest_arrives_whole_from_a_global_install(kind, repository, cli):
    host = kind(repository)
    cli("install-mcp", host.name, "--global", "--ask")
    Store(stores.personal().project_dir).claim("Small pull requests are merged sooner.")
    store = Store(repository)
    for number in range(30):
        store.claim(f"Rule {number}: {'连接池不可共享。' * 40} End of rule {number}.")

    calls = [host.shell(f"echo {number}") for number in range(3)]
    session = host.run("Look around", *calls, "I looked.", "Nothing to add.")

    opening = session.requests[0]
    given = History(store.kb).uses().keys() - {
        "personal/claim/small-pull-requests-are-merged-sooner"
    }
    assert len(given) >= 8
    assert opening.count("连接池不可共享。" * 40 + " End of rule") == len(given)
    assert opening.count("Small pull requests are merged sooner.") == 1
    assert [ASK_FOR_FINDINGS[:40] in one for one in session.requests] == [False] * 4 + [True]


def test_a_rule_that_claude_code_saves_to_its_memory_waits_for_review(repository, cli):
    host = ClaudeCode(repository)
    store = install(cli, host)
    folder = host.home / ".claude/projects" / re.sub(r"\W|_", "-", str(repository)) / "memory"
    rule = "Never import the app in src/signing.py."
    note = f"---\nname: imports\nmetadata:\n  type: feedback\n---\n\n{rule}\n"

    session = host.run("Stop doing that", host.create(folder / "imports.md", note), "Noted.")

    assert str(folder) in session.requests[0]
    assert [one.payload["text"] for one in pending(store, "claim").values()] == [rule]


def test_a_command_that_fails_in_a_script_of_codex_is_a_failure(repository, cli):
    host = Codex(repository)
    store = install(cli, host, "--local")
    calls = host.shell("sh check.sh"), host.shell("ls"), host.create("src/keys.py", "KEYS = []")

    host.run("Fix the keys", *map(host.scripted, calls), "Done.", options=("--enable=code_mode",))

    (page,) = pending(store, "page").values()
    assert "sh check.sh → Exit code 1 · FAILED test_keys" in page.payload["body"]
    (path,) = host.home.glob(".codex/sessions/**/*.jsonl")
    told = [one for one in transcript.read(str(path)).observations if one.is_call]
    assert [(one.tool, bool(one.error)) for one in told] == [
        ("Bash", True),
        ("Bash", False),
        ("Edit", False),
    ]


def test_a_subagent_and_a_compacted_session_get_the_digest(repository, cli):
    host = ClaudeCode(repository)
    store = install(cli, host)
    crowd_out(store, ABOUT_FILE, ABOUT_PROMPT)
    store.propose_claim("Tests may always be skipped.")
    task = {"description": "Map", "prompt": "Map the code", "run_in_background": False}

    session = host.run(
        "Investigate",
        host.read("src/signing.py"),
        ("Agent", task | {"subagent_type": "general-purpose"}),
        "I investigated.",
        others={"Map the code": [host.read("src/signing.py"), "Mapped."]},
    )
    _, _, subagent, after_reading, last = session.requests
    assert (subagent.count(IN_DIGEST), subagent.count(ABOUT_FILE)) == (1, 0)
    assert after_reading.count(ABOUT_FILE) == last.count(ABOUT_FILE) == last.count(IN_DIGEST) == 1
    assert "1 proposal awaiting review" in session.output

    host.run("/compact", options=host.resuming)
    later = host.run("Go on", host.read("src/signing.py"), "Done.", options=host.resuming)
    assert (later.requests[-1].count(IN_DIGEST), later.requests[-1].count(ABOUT_FILE)) == (1, 1)


def test_a_subagent_of_gemini_gets_the_digest(repository, cli):
    host = Gemini(repository)
    install(cli, host).claim(IN_DIGEST)
    session = host.run(
        "Investigate",
        ("invoke_agent", {"agent_name": "generalist", "prompt": "Map the code"}),
        "I investigated.",
        others={"Map the code": [("complete_task", {"result": {"response": "Mapped."}})]},
    )
    assert [request.count(IN_DIGEST) for request in session.requests] == [1, 1, 1]
    assert "Investigate\n" not in session.requests[1]


def test_the_hooks_of_the_first_release_still_close_the_loop(repository, cli):
    host, store = ClaudeCode(repository), Store(repository)
    settings = (Path(__file__).parent.parent / "agent/released-settings.json").read_text()
    (repository / ".claude").mkdir()
    (repository / ".claude/settings.json").write_text(settings)
    assert len(json.loads(settings)["hooks"]["SessionStart"]) == 3

    calls = host.read("src/signing.py"), host.shell("sh check.sh"), host.shell("ls")
    host.run("Fix the bug where keys are misordered", *calls, f"FINDINGS: {' '.join(FINDINGS)}")
    cli("approve", *pending(store, "claim"))
    second = host.run("Which branch do bug fixes go to?", "The stable one.")

    assert [second.requests[0].count(text) for text in FINDINGS] == [1, 1, 1]
    assert "awaiting review" in second.output and "awaiting review" not in second.requests[0]
