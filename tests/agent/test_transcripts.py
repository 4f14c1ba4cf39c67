"""Reading each host's transcript of a past session."""

import json

import pytest

from vouch_core.agent import transcript
from vouch_core.agent.lessons.choose import lessons_in
from vouch_core.agent.observation import ANSWER, PROMPT
from vouch_core.errors import BadFile

RULE = "Bug fixes go to the stable branch, not main."
FOUND = f"Findings: {RULE}"
TRANSCRIPTS = {
    "claude": [
        {"type": "user", "message": {"content": "always use uv"}},
        {
            "type": "assistant",
            "message": {
                "content": [
                    {"type": "text", "text": "Findings: CI rejects what precedes a call."},
                    {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "pytest"}},
                ]
            },
        },
        {
            "type": "user",
            "message": {
                "content": [{"tool_use_id": "1", "is_error": True, "content": "Exit code 2\nNo"}]
            },
        },
        {"type": "assistant", "message": {"content": [{"type": "text", "text": FOUND}]}},
    ],
    "codex": [
        {"type": "response_item", "payload": payload}
        for payload in (
            {
                "type": "message",
                "role": "user",
                "content": [{"text": "<environment_context>x</environment_context>"}],
            },
            {"type": "message", "role": "user", "content": [{"text": "always use uv"}]},
            {"name": "exec_command", "arguments": '{"cmd": "pytest"}', "call_id": "1"},
            {"output": "Process exited with code 2\nOutput:\nNo", "call_id": "1"},
            {"type": "message", "role": "assistant", "content": [{"text": FOUND}]},
        )
    ],
    # A script's command is told only as it ends, here after the answer.
    "codex in code mode": [
        *(
            {"type": "response_item", "payload": payload}
            for payload in (
                {"type": "message", "role": "user", "content": [{"text": "always use uv"}]},
                {"name": "exec", "input": 'tools.exec_command({cmd: "pytest"})', "call_id": "1"},
                {"type": "message", "role": "assistant", "content": [{"text": FOUND}]},
            )
        ),
        {
            "type": "event_msg",
            "payload": {
                "type": "item_completed",
                "item": {
                    "type": "CommandExecution",
                    "id": "exec-1",
                    "command": ["/bin/bash", "-c", "pytest"],
                    "aggregated_output": "No",
                    "exit_code": 2,
                },
            },
        },
    ],
    "gemini": [
        {"type": "user", "content": [{"text": "always use uv"}]},
        *(
            {
                "type": "gemini",
                "toolCalls": [
                    {"id": "1", "name": "run_shell_command", "args": {"command": "pytest"}, **more}
                ],
            }
            for more in (
                {},
                {
                    "result": [
                        {"functionResponse": {"response": {"output": "Output: No\nExit Code: 2"}}}
                    ]
                },
            )
        ),
        {"type": "gemini", "content": FOUND},
    ],
}


@pytest.mark.parametrize("host", TRANSCRIPTS)
def test_each_hosts_transcript_gives_the_same_session(host, tmp_path):
    path = tmp_path / "past.jsonl"
    path.write_text("\ufeff" + "\r\n".join([*map(json.dumps, TRANSCRIPTS[host]), '{"torn']))
    seen = [(one.tool, one.text or one.error) for one in transcript.read(str(path)).observations]
    assert seen == [(PROMPT, "always use uv"), ("Bash", "Exit code 2 · No"), (ANSWER, FOUND)]
    assert [lesson.text for lesson in lessons_in(path)] == ["Always use uv.", RULE]


def test_what_a_codex_subagent_is_told_is_not_the_persons_word(tmp_path):
    meta = {"type": "session_meta", "payload": {"source": {"subagent": {"thread_spawn": {}}}}}
    path = tmp_path / "child.jsonl"
    path.write_text("\n".join(map(json.dumps, [meta, *TRANSCRIPTS["codex"]])))
    assert [lesson.text for lesson in lessons_in(path)] == [RULE]


def test_a_file_that_is_no_transcript_is_refused_by_name(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"a": 1}\n[]\n')
    with pytest.raises(BadFile, match=r"rows\.jsonl"):
        lessons_in(tmp_path / "rows.jsonl")
