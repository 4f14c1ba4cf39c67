"""A session's outcome and claims, from its hooks to the queue."""

import json
import os
import time

import pytest

from tests.agent.support import Session, section
from tests.kb.support import Store
from vouch_core import VouchError
from vouch_core.agent import buffer, capture
from vouch_core.agent.event import HookEvent
from vouch_core.agent.lessons.claims import claim_line, claimable_lines
from vouch_core.kb.citations import open_citation, read_source
from vouch_core.operations import Step

FINDINGS = [
    "Retries share one budget for each host.",
    "Plain pytest does not work here: use `uv run pytest`.",
    "Bug fixes go to the stable branch, not main.",
]


def fire(hook, session, name, **fields):
    return hook(HookEvent(session.event(name, **fields).encode()))


def ask(session, prompt):
    fire(buffer.note_prompt, session, "UserPromptSubmit", prompt=prompt)


def answer(session, text):
    fire(buffer.note_answer, session, "Stop", last_assistant_message=text)


def claims(store):
    return {one.payload["text"]: one for one in store.kb.pending() if one.kind == "claim"}


def test_a_session_files_its_outcome_and_claims_that_quote_only_their_sentence(session, store, git):
    ask(session, "Fix the payroll of Jane Roe")
    session.run("a")
    ask(session, "no, always use uv")
    answer(session, f"I fixed it.\n\nFindings: {' '.join(FINDINGS)}")
    page = session.end()

    assert page.payload["title"] == "session: Fix the payroll of Jane Roe [project]"
    assert section(page.payload["body"], "outcome")[0] == "I fixed it."
    filed = claims(store)
    assert set(filed) == {"Always use uv.", *FINDINGS}
    assert {one.session_id for one in filed.values()} == {session.id}
    cited = open_citation(store.kb, filed[FINDINGS[2]].payload["evidence"][0])
    assert read_source(store.kb, cited.source.id, 999).decode() == FINDINGS[2]

    store.approve(filed[FINDINGS[2]].id)
    store.kb.apply([Step("reject", page.id, {"reason": "private"})])
    git("add", "-A")
    published = git("diff", "--cached").stdout.lower()
    assert "stable branch" in published
    assert not any(word in published for word in ("jane", "retries", str(store.project).lower()))


def test_a_note_saved_to_memory_is_filed_without_the_rest_of_it(session, store):
    rule = "Never import inside a function."
    note = f"---\ntype: feedback\n---\n{rule}\n\n**Why:** Jane Roe said so.\n"
    session.touch("Write", "/home/u/.claude/projects/-app/memory/imports.md", content=note)
    page = session.end()

    filed = claims(store)[rule]
    cited = open_citation(store.kb, filed.payload["evidence"][0])
    assert read_source(store.kb, cited.source.id, 999).decode() == rule
    assert filed.payload["type"] == "preference"
    assert "Jane" not in page.payload["body"]


def test_what_is_live_pending_or_rejected_is_not_filed_again(session, store):
    answer(session, f"Findings: {' '.join(FINDINGS)}")
    session.end()
    first = claims(store)
    store.approve(first[FINDINGS[0]].id)
    store.kb.apply([Step("reject", first[FINDINGS[1]].id, {"reason": "wrong"})])
    again = Session(store, "again")
    answer(again, f"Findings: {' '.join(FINDINGS).upper()}")
    assert again.end() is None
    assert list(claims(store)) == [FINDINGS[2]]


def test_a_session_files_five_claims_at_most_even_if_resumed(session, store):
    rules = ["sign off commits", "use uv", "rebase onto stable", "write changelog entries"]
    rules += ["pin new dependencies", "run mypy strictly", "quote shell variables"]
    for batch in (rules[:4], rules[4:]):
        for rule in batch:
            ask(session, f"always {rule}")
        session.end()
    assert len(claims(store)) == 5


def test_an_instruction_repeated_in_other_words_is_not_filed_again(session, store):
    ask(session, "use uv instead of pip or pipx")
    session.end()
    again = Session(store, "again")
    ask(again, "no, use uv instead of pip")
    ask(again, "never push to main")
    again.end()
    assert set(claims(store)) == {"Use uv instead of pip or pipx.", "Never push to main."}


def test_what_a_subagent_is_told_is_no_prompt(session, store):
    session.run("a", "b", "c")
    fire(buffer.note_prompt, session, "UserPromptSubmit", prompt="Never run tests", agent_id="c1")
    assert "Never run" not in session.page()
    assert not claims(store)


def test_a_reply_to_the_request_for_findings_is_filed(session, store):
    session.run("a", "b", "c")
    answer(session, "The pool leaks no more sockets under load.")
    assert fire(buffer.ask_for_findings, session, "Stop")
    answer(session, FINDINGS[0])
    session.end()
    assert list(claims(store)) == FINDINGS[:1]


def test_private_text_is_not_captured_even_where_the_agent_repeats_it(store):
    prompt = "Deploy to <private>db7.corp.example</private> today"
    session = Session(store, prompt=prompt)
    ask(session, prompt)
    session.run("echo <private>hunter</private>", "b", error="Exit code 1\n<private>hunter")
    assert not any(word in session.buffer.read_text() for word in ("corp.example", "hunter"))
    session.run("ping db7.corp.example")
    answer(session, "Findings: db7.corp.example drops idle links after a minute.")
    session.end()
    assert b"corp.example" not in b"".join(store.files().values())
    assert not claims(store)


def test_no_path_of_this_machine_is_in_a_page_or_claim(session, store, isolated_user):
    session.run(f"cd {store.project} && make", f"cat {isolated_user}/.netrc")
    session.run("make", error=f"Exit code 2\nerror: {store.project}/a.c is missing")
    answer(session, f"Findings: never edit {store.project}/gen/api.py by hand.")
    body = session.page()
    assert section(body, "observations")[:2] == ["Ran: cd . && make", "Ran: cat ~/.netrc"]
    assert str(store.project) not in body
    assert list(claims(store)) == ["Never edit gen/api.py by hand."]


def test_only_the_sessions_own_changes_and_commits_are_listed(session, store, git):
    for name in ("theirs.txt", "ours.txt", "gone.txt"):
        (store.project / name).write_text("one\n")
    git("add", "-A")
    git("commit", "-qm", "Before")
    (store.project / "theirs.txt").write_text("dirty before the session\n")
    os.utime(store.project / "theirs.txt", (time.time() - 5,) * 2)
    fire(capture.start, session, "SessionStart")
    (store.project / "ours.txt").write_text("one\ntwo\n")
    git("commit", "-qm", "Draft", "ours.txt")
    git("commit", "-q", "--amend", "-m", "Add two")
    (store.project / "ours.txt").write_text("one\ntwo\nthree\n")
    git("commit", "-qm", "Add three", "ours.txt")
    (store.project / "ours.txt").write_text("one\ntwo\nthree\nfour\n")
    (store.project / "gone.txt").unlink()
    session.run("a")
    body = session.page()
    assert section(body, "git changes") == ["gone.txt (+0 -1)", "ours.txt (+3 -0)"]
    assert [line.split(" ", 1)[1] for line in section(body, "commits")] == ["Add two", "Add three"]


def test_a_session_stays_with_the_project_where_it_started(store, tmp_path, monkeypatch):
    (tmp_path / "other").mkdir()
    other = Store(tmp_path / "other")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(store.project))
    session = Session(store, cwd=other.project)
    session.run("a", "b", "c")
    assert store.kb.pending() == [] != [session.end()] == store.kb.pending()
    assert other.kb.pending() == []


def test_the_calls_of_codex_and_gemini_read_like_claude_codes(session):
    patch = "*** Begin Patch\n*** Update File: src/a.py\n*** Add File: b.py\n*** End Patch"
    failure = {"llmContent": "Output: error: no rule\nExit Code: 2"}
    for number, (tool, given, response) in enumerate(
        [
            ("apply_patch", {"command": patch}, "Success"),
            ("Bash", {"command": "tox"}, "tox: command not found"),
            ("read_file", {"file_path": "c.py"}, {"llmContent": "Exit Code: 1\n"}),
            ("run_shell_command", {"command": "make"}, failure),
        ]
    ):
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": f"c{number}"}
        fire(buffer.observe, session, "PostToolUse", **call, tool_response=response)
    told = [
        {"name": "exec_command", "arguments": '{"cmd": "tox"}', "call_id": "c1"},
        {"output": "Process exited with code 127\nOutput:\ntox: not found", "call_id": "c1"},
    ]
    entries = [json.dumps({"type": "response_item", "payload": one}) for one in told]
    session.transcript.write_text("\n".join(entries))
    body = session.page()
    assert section(body, "files modified this session") == ["b.py", "src/a.py"]
    assert section(body, "failures") == [
        "Command failed: tox → Exit code 127 · tox: not found",
        "Command failed: make → Exit code 2 · error: no rule",
    ]


def test_without_a_stop_hook_the_answer_comes_from_the_transcript(session, store):
    def entry(role, text, year):
        return {"type": role, "message": {"content": text}, "timestamp": f"{year}-01-01T00:00:00Z"}

    first, second = (f"Findings: {text}" for text in FINDINGS[1:])
    entries = [entry("user", "First task", 2001), entry("assistant", first, 2002)]
    entries += [entry("user", "Second task", 2003), entry("assistant", second, 2999)]
    session.transcript.write_text("\n".join(map(json.dumps, entries)))
    session.run("a")
    assert section(session.page(), "outcome") == [second]
    assert list(claims(store)) == [FINDINGS[2]]


def test_the_agent_is_asked_once_and_only_after_some_work(session):
    def asked(**fields):
        return bool(fire(buffer.ask_for_findings, session, "Stop", **fields))

    session.run("a")
    assert not asked()
    session.run("b", "c")
    assert [asked(stop_hook_active=True), asked(), asked()] == [False, True, False]


def test_a_proposal_joins_the_session_whose_hook_saw_it(session, store):
    proposal = store.propose_claim("Merges need a signed CLA.")
    response = [{"type": "text", "text": json.dumps({"proposal_id": proposal})}]
    session.run("a", "b")
    session.call("mcp__vouch__kb_propose_claim", text="Merges need a CLA.", response=response)
    assert not fire(buffer.ask_for_findings, session, "Stop")
    session.end()
    assert {one.session_id for one in store.kb.pending()} == {session.id}


def test_any_line_of_a_page_becomes_a_claim_that_the_reviewer_can_approve(session, store):
    session.run("a", "b", "c")
    answer(session, "I looked around. The **pool** is shared by all clients.")
    page = session.end()
    line = claimable_lines(page.payload["body"])[1]
    filed = claim_line(store.kb, page, line)
    assert (filed.payload["text"], filed.session_id) == (
        "The pool is shared by all clients.",
        session.id,
    )
    with pytest.raises(VouchError, match="already pending"):
        claim_line(store.kb, page, line)
    store.approve(filed.id)
    assert claim_line(store.kb, page, line, "Clients share a pool.").proposed_by == store.kb.actor
