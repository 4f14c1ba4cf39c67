"""Read a session from the transcript that Claude Code, Codex or Gemini CLI keeps.

None of the formats is documented, so an entry that is not understood is passed over.
"""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from vouch_core.agent.buffer import parse
from vouch_core.agent.event import Call, as_text, gemini_error, private_parts, text_of, typed
from vouch_core.agent.observation import ANSWER, PROMPT, Observation
from vouch_core.storage.files import MIB

# Of a longer transcript, the start and the end are read.
_HEAD_BYTES, _TAIL_BYTES = 8 * MIB, 56 * MIB
# What Claude Code puts before the words with which a person turns a tool call down.
_REFUSAL = re.compile(r"The user doesn't want to proceed.*?the user said:\n", re.DOTALL)
_CODEX_STATUS = re.compile(r'(?:Process exited with code|Exit code:|"exit_code": ?) ?(-?\d+)')


class Transcript(NamedTuple):
    observations: list[Observation]
    folder: str
    """Where the session started, if the transcript says."""
    private: list[str]
    """What the person put between `<private>` tags, which the agent may have repeated."""


class _Said(NamedTuple):
    by_person: bool
    text: str


class _Failed(NamedTuple):
    call_id: str
    error: str


class _Ended(NamedTuple):
    """A call that is told as it ends, which may be after the final answer."""

    call: Call


_Step = _Said | _Failed | _Ended | Call | None
"""None is a call of a tool that is not captured."""


def read(path: str) -> Transcript:
    """Give the prompts, tool calls and final answers in order. A missing file has none."""
    steps: list[tuple[float, _Said | Call]] = []
    calls: dict[str, Call] = {}
    answer: list[tuple[float, _Said]] = []
    folder, is_subagent = "", False
    for entry in _entries(os.path.expanduser(path)):
        folder = folder or text_of(entry, "cwd") or text_of(entry.get("payload"), "cwd")
        match entry:
            case {"type": "session_meta", "payload": {"source": {"subagent": _}}}:
                is_subagent = True  # Codex gives another agent's words the role of the user.
        for step in (*_claude(entry), *_codex(entry), *_codex_item(entry), *_gemini(entry)):
            match step:
                case _Said(by_person=False, text=text):
                    answer = [(_time(entry), step)] if text.strip() else answer
                case _Said():
                    steps += answer if is_subagent else [*answer, (_time(entry), step)]
                    answer = []
                case _Failed() if step.call_id in calls:
                    calls[step.call_id].error = step.error
                case _Ended(call) if call.id not in calls:
                    calls[call.id] = call
                    steps.append((_time(entry), call))
                case Call() | None:
                    answer = []  # What is said before a call is no final answer.
                    if step and step.id not in calls:
                        calls[step.id] = step
                        steps.append((_time(entry), step))
    steps += answer
    said = [step.text for _, step in steps if isinstance(step, _Said) and step.by_person]
    observations = [found for ts, step in steps if (found := _observation(step, ts))]
    return Transcript(observations, folder, [part for one in said for part in private_parts(one)])


def _observation(step: _Said | Call, ts: float) -> Observation | None:
    if isinstance(step, Call):
        return Observation.of(step, ts)
    text = typed(step.text) if step.by_person else step.text
    return Observation.note(PROMPT if step.by_person else ANSWER, ts, text) if text else None


def _entries(path: str) -> Iterator[dict[str, object]]:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return
    tail = os.path.getsize(path) - _TAIL_BYTES
    with open(path, "rb") as file:
        if file.readline(8).strip() == b"{":  # Earlier Gemini CLIs kept one indented document.
            match parse(b"{" + file.read(_TAIL_BYTES)):
                case {"messages": list(messages)}:
                    yield from (entry for entry in messages if isinstance(entry, dict))
            return
        file.seek(0)
        while line := file.readline(_TAIL_BYTES):
            if isinstance(entry := parse(line), dict):
                yield entry
            if _HEAD_BYTES < file.tell() < tail:
                file.seek(tail)


def _time(entry: dict[str, object]) -> float:
    try:
        return datetime.fromisoformat(text_of(entry, "timestamp")).timestamp()
    except (ValueError, OverflowError):
        return 0


def _text(content: object) -> str:
    """A message's text, which is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, (text_of(block, "text") for block in content)))
    return as_text(content)


def _claude(entry: dict[str, object]) -> Iterator[_Step]:
    match entry:
        case {"isSidechain": True} | {"isCompactSummary": True} | {"isApiErrorMessage": True}:
            return
        case {"type": "user", "isMeta": True, "message": {"content": content}}:
            # It may be a stop hook's request, which follows a final answer.
            if _text(content).startswith("Stop hook"):
                yield _Said(True, "")
        case {"attachment": {"type": "queued_command", "prompt": prompt}}:
            yield _Said(True, _text(prompt))
        case {"type": "user" | "assistant" as role, "message": {"content": content}}:
            if text := _text(content):
                yield _Said(role == "user", text)
            for block in content if isinstance(content, list) else ():
                yield from _claude_block(block)


def _claude_block(block: object) -> Iterator[_Step]:
    match block:
        case {"type": "tool_use", "name": str(name), "input": given, "id": str(call_id)}:
            yield Call.of(name, given, id=call_id)
        case {"is_error": True, "tool_use_id": str(call_id), "content": content}:
            output = _text(content)
            if refusal := _REFUSAL.match(output):
                yield _Said(True, output[refusal.end() :].partition("\n\nNote: The user's next")[0])
            yield _Failed(call_id, "Interrupted" if refusal else output)


def _codex(entry: dict[str, object]) -> Iterator[_Step]:
    match entry.get("payload") if entry.get("type") == "response_item" else None:
        case {"type": "message", "role": "user" | "assistant" as role, "content": content}:
            yield _Said(role == "user", _text(content))
        case {"name": str(name), "arguments": str(arguments), "call_id": str(call_id)}:
            match given := parse(arguments.encode(errors="replace")):
                case {"command": [*_, str(script)]}:  # ["bash", "-lc", SCRIPT]
                    given = {"command": script}
            yield Call.of(name, given, id=call_id)
        case {"name": str(name), "input": patch, "call_id": str(call_id)}:
            yield Call.of(name, patch, id=call_id)
        case {"output": output, "call_id": str(call_id)}:
            status, _, said = _text(output).partition("\nOutput:\n")
            if (found := _CODEX_STATUS.search(status)) and found[1] != "0":
                yield _Failed(call_id, f"Exit code {found[1]}\n{said}")


def _codex_item(entry: dict[str, object]) -> Iterator[_Step]:
    """Only these tell of a call that a script makes, and of a command that fails after a while."""
    payload = entry.get("payload")
    item = payload.get("item") if isinstance(payload, dict) else None
    call_id = text_of(item, "id")
    match item:
        case {"type": "CommandExecution", "command": [*_, str(script)], "exit_code": int(code)}:
            yield _Ended(Call("Bash", script, (), None, call_id))
            if code:
                yield _Failed(call_id, f"Exit code {code}\n{text_of(item, 'aggregated_output')}")
        case {"type": "FileChange", "status": "completed", "changes": dict(changes)}:
            yield _Ended(Call("Edit", "", tuple(changes)[:100], None, call_id))


def _gemini(entry: dict[str, object]) -> Iterator[_Step]:
    match entry:
        case {"type": "user" | "gemini" as role, "content": content} if text := _text(content):
            yield _Said(role == "user", text)
    calls = entry.get("toolCalls")
    for call in calls if isinstance(calls, list) else ():
        name, call_id = text_of(call, "name"), text_of(call, "id")
        if isinstance(call, dict):
            yield Call.of(name, call.get("args"), id=call_id)
        match call:
            case {"result": [{"functionResponse": {"response": response}}]}:
                output = {"llmContent": text_of(response, "output")}
                if error := text_of(response, "error") or gemini_error(name, output):
                    yield _Failed(call_id, error)
