"""A Claude Code session, as its hooks see it."""

import json
import subprocess
import sys
from itertools import count
from pathlib import Path

from vouch_core.agent import buffer, capture
from vouch_core.agent.event import HookEvent
from vouch_core.kb.records import Proposal

PROGRAM = Path(sys.executable).with_name("vouch-tui")


def start(*args, input=None):
    """Start the program. Its input stays open unless `input` is given."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen([PROGRAM, *args], **pipes)
    if input is not None:
        process.stdin.write(input.encode())
        process.stdin.close()
    return process


def finish(process):
    """Its exit status and standard error."""
    with process:
        return process.wait(timeout=120), process.stderr.read().decode()


def section(body, name):
    """The items under each heading called `name`."""
    parts = body.split(f"\n## {name}\n\n")[1:]
    return [line[2:] for part in parts for line in part.split("\n\n")[0].splitlines()]


class Session:
    def __init__(self, store, id="9f4c2d1e", cwd=None, prompt=None):
        self.store, self.id, self.cwd = store, id, cwd or store.project
        self.buffer = store.root / "captures" / f"{buffer.name_of(id)}.jsonl"
        self.transcript = store.project.parent / f"{buffer.name_of(id)}.transcript"
        self._ids = count()
        if prompt:
            self.transcript.write_text(json.dumps({"type": "user", "message": {"content": prompt}}))

    def event(self, name, **fields):
        common = {"session_id": self.id, "cwd": str(self.cwd), "hook_event_name": name}
        return json.dumps(common | {"transcript_path": str(self.transcript)} | fields)

    def call_event(self, tool, error=None, response="", **tool_input):
        call = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": f"t{next(self._ids)}"}
        if error is None:
            return self.event("PostToolUse", **call, tool_response=response)
        return self.event("PostToolUseFailure", **call, error=error)

    def call(self, tool, **given):
        buffer.observe(HookEvent(self.call_event(tool, **given).encode()))

    def touch(self, tool, path, **more):
        self.call(tool, file_path=str(self.cwd / path), **more)

    def run(self, *commands, **more):
        for command in commands:
            self.call("Bash", command=command, **more)

    def end(self):
        """The proposal that holds the session, if any."""
        answer = json.loads(capture.finalize(HookEvent(self.event("SessionEnd").encode())))
        return answer["proposal_id"] and self.store.kb.get(Proposal, answer["proposal_id"])

    def page(self):
        return self.end().payload["body"]
