import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

REPO = Path(__file__).parent.parent
SHARED = REPO.parent / "shared"
SETTINGS = (
    *("VOUCH_", "VANGUARSTEW_", "XDG_", "GIT_", "GH_", "GITHUB_"),
    *("CLAUDE", "CODEX_", "GEMINI_"),
)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated_user(monkeypatch, tmp_path_factory):
    """No test reads or writes the real user's files, identity or tokens."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(SETTINGS):
            monkeypatch.delenv(name)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("VOUCH_USER", "reviewer-example")
    # Tests start many processes, and each would otherwise compile the package again.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    return home


@pytest.fixture(scope="session")
def shared():
    """Real files from the other tools, where a copy lies beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("no shared data beside the checkout")
    return SHARED / "data"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty git repository, as the working folder."""
    folder = tmp_path / "project"
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    monkeypatch.chdir(folder)
    return folder


def runner(program):
    def run(*args, code=0, input=None, cwd=None, **env):
        """Run the program with `env` added, and assert its exit status unless `code` is None."""
        done = subprocess.run(
            [program, *map(str, args)],
            input=input,
            cwd=cwd,
            env=os.environ | env,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert code is None or done.returncode == code, done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def cli():
    return runner(Path(sys.executable).with_name("vouch-tui"))


@pytest.fixture(scope="session")
def vouch():
    """The real vouch 1.5.0, which `make test` installs."""
    return runner(REPO / ".venv-vouch/bin/vouch")


@pytest.fixture(scope="session")
def git():
    return runner("git")


@pytest.fixture
def tmux(tmp_path_factory):
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    socket = tmp_path_factory.mktemp("tmux") / "s"

    def run(*arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", socket, *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8").stdout

    yield run
    run("kill-server")


def wait_for(tmux, text):
    deadline = time.monotonic() + 90
    while text not in (screen := tmux("capture-pane", "-p")):
        assert time.monotonic() < deadline, f"{text!r} never came:\n{screen}"
        time.sleep(0.05)
