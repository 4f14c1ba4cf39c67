"""The README's loop, with the package installed outside the checkout. The project is invented."""

import os
import subprocess
import sys

import pytest

from tests.conftest import REPO, runner, wait_for
from tests.hosts.support import ClaudeCode

FINDING = "Bug fixes go to the stable branch, not main."


@pytest.fixture(scope="module", params=["wheel", "git URL"])
def programs(request, tmp_path_factory):
    """The `bin` folder of a new environment. The git URL gives the last commit."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)

    def pip(*arguments):
        subprocess.run([folder / "bin/pip", "--quiet", *arguments], cwd=folder, check=True)

    source = f"git+{REPO.as_uri()}"
    if request.param == "wheel":
        pip("wheel", "--no-deps", REPO)
        (source,) = folder.glob("*.whl")
    pip("install", source)
    return folder / "bin"


def test_a_cold_repository_is_learnt_reviewed_and_recalled(
    programs, project, git, tmux, monkeypatch
):
    (project / "Makefile").write_text("test:\n\tpytest -q\n")
    git("add", "-A")
    git("commit", "-qm", "Start")
    host = ClaudeCode(project, programs)
    (host.home / ".claude").mkdir()
    monkeypatch.setenv("PATH", f"{programs}:{os.defpath}")
    tmux("new-session", "-d", "-x", "80", "-y", "24", "vouch-tui; echo exit $?; cat")

    def approve(count):
        wait_for(tmux, f" of {count} ")
        tmux("send-keys", *"a" * count, "w")
        wait_for(tmux, f"Write {count} decision")
        tmux("send-keys", "Enter")
        wait_for(tmux, "Nothing waits")

    wait_for(tmux, "knowledge base")
    tmux("send-keys", "I")
    wait_for(tmux, "Claude Code")
    tmux("send-keys", "Enter")
    wait_for(tmux, "Restart Claude Code")
    tmux("send-keys", "Escape")
    wait_for(tmux, "Run the tests")
    approve(1)

    first = host.run("Fix the keys", host.read("Makefile"), f"FINDINGS: {FINDING}")
    assert "Run the tests with `make test`" in first.requests[0]
    approve(2)
    assert FINDING in host.run("Say hello", "Hello.").requests[0]

    tmux("send-keys", "3")
    wait_for(tmux, FINDING[:30])
    tmux("send-keys", "q")
    wait_for(tmux, "exit 0")
    assert "✗" not in runner(programs / "vouch-tui")("doctor").stdout
