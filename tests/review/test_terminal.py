"""The real command in a real terminal, on a knowledge base that vouch filled."""

import json
import sys
from pathlib import Path

from tests.conftest import wait_for
from tests.kb.test_interop import every_kind


def test_every_kind_is_rejected_and_approved_by_keyboard(project, vouch, tmux):
    vouch("init")
    program = Path(sys.executable).with_name("vouch-tui")
    tmux("new-session", "-d", "-x", "80", "-y", "24", f"'{program}'; echo exit $?; cat")
    wait_for(tmux, "Nothing waits")

    def decide(count, *keys):
        wait_for(tmux, f" of {count} ")
        tmux("send-keys", *keys, "w")
        wait_for(tmux, f"Write {count} decisions")
        tmux("send-keys", "Enter")

    # The same proposals twice over: first to reject, then to approve.
    wanted = every_kind(vouch, project)
    for _ in every_kind(vouch, project):
        decide(3, "*", "r", "C-u", "no", "Enter")
        wait_for(tmux, "Nothing waits")
        next(wanted)
        decide(3, "a", "a", "a")
        wait_for(tmux, "3 approve")
    wait_for(tmux, " of 1 ")
    tmux("send-keys", "q")
    wait_for(tmux, "exit 0")

    events = [
        event["event"]
        for event in json.loads(vouch("audit", "--json", "--tail", "0").stdout)["events"]
    ]
    for kind in ("claim", "page", "entity", "relation", "delete"):
        assert {f"proposal.{kind}.approve", f"proposal.{kind}.reject"} <= set(events)
    assert "✗" not in vouch("doctor").stdout
    assert "Pool needs Go 1.22" in vouch("recall").stdout
    assert "page/layout" in vouch("search", "layout").stdout
