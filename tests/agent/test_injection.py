"""What the hooks give a session, and that they give nothing twice."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.agent.support import PROGRAM, finish, start
from tests.kb.support import Store
from vouch_core.agent import event as event_module
from vouch_core.agent import hooks
from vouch_core.agent.hosts import HOSTS
from vouch_core.kb.layout import handle
from vouch_core.recall import stores, usage
from vouch_core.recall.history import History

POOL = "Connections in transport/pool.go are never shared."
ZEBRA = "Zebra builds need a changelog entry."


@pytest.fixture
def fire(project, capsys, monkeypatch):
    """Run the hook for one event, and give its answer, with the model's text under "text"."""

    def run(name, host="claude-code", session="s1", **fields):
        event = {"hook_event_name": name, "session_id": session, "cwd": str(project), **fields}
        monkeypatch.setattr(event_module, "_read_input", json.dumps(event).encode)
        hooks.answer(HOSTS[host])
        out, err = capsys.readouterr()
        assert "Error" not in err
        answer = json.loads(out or "{}")
        return answer | {"text": answer.get("hookSpecificOutput", {}).get("additionalContext", "")}

    return run


@pytest.fixture
def read(fire):
    def run(path, **fields):
        return fire("PostToolUse", tool_name="Read", tool_input={"file_path": path}, **fields)[
            "text"
        ]

    return run


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_nothing_is_given_twice_until_the_conversation_is_cleared(store, fire, host):
    store.claim(ZEBRA)

    def prompt(session="s1"):
        return fire("UserPromptSubmit", host, session, prompt="a changelog for zebra builds")[
            "text"
        ]

    assert ZEBRA in fire("SessionStart", host, source="startup")["text"]
    assert prompt() == fire("SessionStart", host, source="resume")["text"] == ""
    assert ZEBRA in prompt("s2") and not prompt("s2")
    store.claim(POOL)
    resumed = fire("SessionStart", host, source="resume")["text"]
    assert POOL in resumed and ZEBRA not in resumed
    for source in ("clear", "compact"):
        assert ZEBRA in fire("SessionStart", host, source=source)["text"]


def test_gemini_loses_its_context_on_a_resume_and_a_compression(store, fire):
    store.claim(ZEBRA)
    for source in ("startup", "resume"):
        assert ZEBRA in fire("SessionStart", "gemini", source=source)["text"]
    fire("PreCompress", "gemini", trigger="manual")
    assert ZEBRA in fire("BeforeAgent", "gemini", prompt="a changelog for zebra builds")["text"]


def test_the_waiting_count_is_for_the_person_and_starters_for_nobody(store, fire):
    store.approve(store.propose("page", title="session: Fix it", body="Done.", type="session"))
    assert fire("SessionStart") == {"text": ""}
    store.propose_claim(ZEBRA)
    assert fire("SessionStart") == {
        "systemMessage": "1 proposal awaiting review: run `vouch-tui`.",
        "text": "",
    }


@pytest.mark.parametrize(
    ("more", "is_given"),
    [
        ("", False),
        (" Done, and I have added a test for it.", False),
        (" The zebra changelog is kept by the release team.", True),
    ],
)
def test_a_pages_passage_does_not_repeat_a_claim(store, fire, more, is_given):
    store.claim(ZEBRA)
    store.approve(store.propose("page", title="session: Fix it", body=ZEBRA + more, type="session"))
    assert ZEBRA in fire("SessionStart")["text"]
    text = fire("UserPromptSubmit", prompt="zebra builds changelog")["text"]
    assert ZEBRA not in text and (more in text if is_given else not text)


def test_a_subagent_has_a_conversation_of_its_own(store, fire, read):
    store.claim(POOL)
    assert POOL in read("transport/pool.go")
    assert POOL in fire("SubagentStart", agent_id="a")["text"]
    assert not read("transport/pool.go", agent_id="a")
    store.configure("recall", subagents=False)
    assert not fire("SubagentStart", agent_id="b")["text"]
    assert POOL in read("transport/pool.go", agent_id="b")


@pytest.mark.parametrize(
    ("text", "path", "arrives"),
    [
        ("Keep `pool.go` small.", "transport/pool.go", True),
        ("It is all in ./transport/pool.go.", "transport/pool.go", True),
        ("See transport/pool.go:12 first.", "transport/pool.go", True),
        ("The Makefile has every task.", "Makefile", True),
        ("Keep other/pool.go small.", "transport/pool.go", False),
        ("Keep spool.go small.", "transport/pool.go", False),
        ("It cites the guide.", "CONTRIBUTING.md", True),
        ("It cites CONTRIBUTING.md.", "docs/CONTRIBUTING.md", False),
    ],
)
def test_a_claim_arrives_once_with_the_file_that_it_cites_or_names(
    store, read, text, path, arrives
):
    store.claim(text)
    assert (text in read(str(store.project / path))) == arrives
    assert not read(path)


def test_claims_by_file_follow_the_store(store, fire, read):
    (store.project / "pool.go").touch()
    assert not read("pool.go")
    claim = store.claim("Leave pool.go alone.")
    store.claim("Only ann may know of pool.go.", scope={"visibility": "private", "agent": "ann"})
    shell = {"tool_name": "Bash", "tool_input": {"command": "cd . && sed -n '1,9p' pool.go | wc"}}
    given = fire("PostToolUse", "codex", **shell)["text"]
    assert f"[{handle(claim)}] Leave" in given and "ann" not in given

    store.edit(f"claims/{claim}.yaml", lambda data: data.update(text="Leave dial.go alone."))
    assert not read("pool.go", session="s2")
    assert "dial.go alone" in read("dial.go", session="s2")


def test_parallel_calls_give_a_claim_once(store, session):
    store.claim("Both a.go and b.go are generated.")
    events = [session.call_event("Read", file_path=name) for name in ("a.go", "b.go") * 3]
    running = [start("hook", "claude-code", input=one) for one in events]
    said = [process.stdout.read() for process in running]
    assert {finish(process) for process in running} == {(0, "")}
    assert b"".join(said).count(b"are generated") == 1


def test_a_call_that_gets_nothing_imports_nothing_heavy(store, session, read):
    store.claim(POOL)
    for _ in range(50):  # The list of files is kept once the folder's time has settled.
        read("warm.go")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", PROGRAM, "hook", "claude-code"],
        input=session.call_event("Read", file_path="other.go"),
        capture_output=True,
        text=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "vouch_core.recall.file_index" in loaded
    assert not loaded & {"click", "yaml", "sqlite3", "subprocess", "dataclasses"}


def test_an_outdated_claim_is_marked_and_goes_last(store, fire, read, cli):
    fresh = store.claim(ZEBRA)
    old = store.claim("It needs Go 1.22.", evidence=[store.receipt("The pool needs Go 1.22.")])
    (store.project / "CONTRIBUTING.md").write_text("Nothing is as it was.\n")
    answer = json.loads(cli("recall", "--json").stdout)
    assert (answer["included"], answer["outdated"]) == ([fresh, old], [old])
    assert "1.22.  (outdated" in answer["text"] and "1.22.  (outdated" in read("CONTRIBUTING.md")
    assert "outdated" in fire("UserPromptSubmit", session="s2", prompt="it needs Go 1.22")["text"]


def test_the_personal_store_is_recalled_everywhere_and_once(store, fire, tmp_path, monkeypatch):
    personal = Store(stores.personal(create=True).project_dir)
    for one in (store, personal):
        one.claim(ZEBRA)
    mine = personal.claim("Bounties at acme pay within a week.")
    text = fire("SessionStart")["text"]
    assert (text.count(ZEBRA), text.count("pay within")) == (1, 1)
    prompt = "Do bounties at acme pay?"
    assert not fire("UserPromptSubmit", prompt=prompt)["text"]
    assert "pay within" in fire("UserPromptSubmit", session="s2", prompt=prompt)["text"]
    assert "pay within" in fire("SessionStart", session="s3", cwd=str(tmp_path))["text"]
    assert History(personal.kb).uses()[f"claim/{mine}"].given == 3
    assert stores.remembered() == [store.project, personal.project]

    (personal.root / "config.yaml").write_text("recall: [")
    assert ZEBRA in fire("SessionStart", session="s4")["text"]


def test_the_log_says_what_was_given_and_survives_git_and_a_torn_line(store, fire, read, git):
    pool = store.claim(POOL)
    git("add", "-A")
    git("commit", "-qm", "Learn")
    size = len(read("transport/pool.go"))
    git("clean", "-xdfq")
    (log,) = Path(usage.folder_of(store.root)).glob("*.jsonl")
    log.write_bytes(log.read_bytes() + b'[]\n{"version": 1, "at')
    size += len(fire("SessionStart", source="clear")["text"])

    history = History(store.kb)
    assert [(one.id, one.chars, one.given) for one in history.sessions()] == [("s1", size, 2)]
    assert [(one.why, one.detail, one.records) for one in history.injections("s1")] == [
        ("file", "transport/pool.go", [f"claim/{pool}"]),
        ("reset", "clear", []),
        ("start", "clear", [f"claim/{pool}"]),
    ]
    assert git("status", "--porcelain").stdout == ""


def test_codex_gets_no_more_bytes_than_it_keeps(store, fire):
    for number in range(12):
        store.claim(f"{number} {'连接池' * 130}")
    assert 8000 < len(fire("SessionStart", "codex")["text"].encode()) <= 10_000
    assert len(fire("SessionStart")["text"].encode()) > 14_000


@pytest.mark.parametrize(
    ("tool", "given", "blocked"),
    [
        ("run_shell_command", {"command": "cd x && .venv/bin/vouch-tui approve 1"}, True),
        ("run_shell_command", {"command": "vouch-tui bounty decide 1 accept"}, True),
        ("run_shell_command", {"command": "vouch-tui search approve"}, False),
        ("run_shell_command", {"command": "git commit -m 'vouch approve'"}, False),
        ("write_file", {"file_path": "src/../.vouch/claims/x.yaml"}, True),
        ("replace", {"file_path": ".git/vouch-tui/store/local/proposed/x.yaml"}, True),
        ("apply_patch", {"command": "*** Add File: a\n*** Update File: .vouch/config.yaml"}, True),
        ("write_file", {"file_path": "docs/.vouchers/x.md"}, False),
    ],
)
def test_a_hook_objects_to_what_is_a_persons_to_do(store, fire, tool, given, blocked):
    answer = fire("BeforeTool", "gemini", tool_name=tool, tool_input=given)
    assert (answer.get("decision") == "block") == blocked


def test_one_variable_switches_every_hook_off(store, session, cli):
    store.claim(ZEBRA)
    store.propose_claim(POOL)
    event = session.event("SessionStart", prompt=ZEBRA, tool_name="Bash")
    for words in (*hooks.HOOKS, ("recall", "--as", "vouch")):
        assert cli(*words, input=event, VOUCH_TUI_NO_HOOKS="1").stdout == ""
    assert not session.buffer.exists()


def test_the_first_releases_hooks_run_unchanged(store, session):
    store.claim(ZEBRA)
    settings = json.loads(Path(__file__).with_name("released-settings.json").read_text())

    def run(event):
        groups = settings["hooks"][json.loads(event)["hook_event_name"]]
        commands = [handler["command"] for group in groups for handler in group["hooks"]]
        lines = (f"PATH={PROGRAM.parent}:$PATH {command}" for command in commands)
        done = [
            subprocess.run(["sh", "-c", one], input=event.encode(), capture_output=True)
            for one in lines
        ]
        assert not any(one.stderr for one in done)
        return [one.stdout.decode() for one in done]

    assert ZEBRA in run(session.event("UserPromptSubmit", prompt="zebra builds changelog"))[0]
    for command in "abc":
        assert run(session.call_event("Bash", command=command)) == [""]
    run(session.event("SessionEnd"))
    _, banner, recall = run(session.event("SessionStart", source="clear"))
    assert "1 proposal" in json.loads(banner)["systemMessage"]
    assert recall.startswith("<vouch-approved-knowledge>") and ZEBRA in recall
