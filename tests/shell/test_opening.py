"""What `vouch-tui PATH...` opens, and the real program on a real terminal."""

import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import pytest

from vouch_core.errors import NoKnowledgeBase
from vouch_core.kb.setup import initialise
from vouch_tui.shell.session import Session
from vouch_tui.shell.terminal import respelled


@pytest.fixture
def mining(tmp_path, monkeypatch):
    for name in ("one", "two", "bare"):
        (tmp_path / name / ".git").mkdir(parents=True)
    for name in ("one", "two"):
        initialise(tmp_path / name)
    for folder in ("results", "one/results", "one/src"):
        (tmp_path / folder).mkdir()
    for folder in ("results", "one/results"):
        (tmp_path / folder / "run.json").write_text("{}")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("given", "bases", "results", "tab"),
    [
        ([], [], [], "review"),
        (["one"], ["one"], [], "review"),
        (["one/.vouch", "one/src", "one"], ["one"], [], "review"),
        (["two", "one", "results"], ["two", "one"], ["results"], "review"),
        (["results/run.json"], [], ["results/run.json"], "replays"),
        (["one/results"], ["one"], ["one/results"], "replays"),
        (["bare"], [], ["bare"], "review"),
    ],
)
def test_paths_are_told_apart(mining, given, bases, results, tab):
    session = Session.open(given)
    assert [base.name for base in session.bases] == bases
    assert session.paths == [mining / path for path in results]
    assert (session.first_tab, session.problems) == (tab, [])


def test_a_repository_with_no_knowledge_base_is_named(mining, monkeypatch):
    [problem] = Session.open(["bare", "one"]).problems
    assert str(problem) == f"{mining / 'bare'} has no knowledge base, so it is left out"
    monkeypatch.chdir("one/src")
    assert Session.open().base.name == "one"
    with pytest.raises(NoKnowledgeBase, match=r"bare\. Run `vouch-tui init`"):
        _ = Session.open([mining / "bare"]).base


def test_mistakes_on_the_command_line(cli, mining):
    assert "did you mean `pending`?" in cli("pendng", code=2).stderr
    assert "run.jsn: no such file or folder" in cli("results/run.jsn", code=1).stderr
    assert "No such option" in cli("--readonly", code=2).stderr
    assert "needs a terminal" in cli("one", "--read-only", code=1).stderr
    assert "needs a terminal" in cli(code=1).stderr


def test_completion_offers_commands_options_and_files(cli):
    def completions(line):
        words = {"COMP_WORDS": f"vouch-tui {line}", "COMP_CWORD": str(len(line.split(" ")))}
        return cli(_VOUCH_TUI_COMPLETE="bash_complete", **words).stdout.split()

    assert "_VOUCH_TUI_COMPLETE=bash_complete" in cli("completion", "bash").stdout
    assert completions("pend") == ["plain,pending"]
    assert completions("--read") == ["plain,--read-only"]
    assert completions("./res") == ["file,./res"]


def test_no_command_imports_textual():
    check = (
        "import sys; from vouch_tui.cli import root;"
        "root(['--help'], standalone_mode=False); assert 'textual' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_lone_escape_is_respelled_and_other_keys_are_not():
    assert respelled(b"w\x1b\r\x1b[A\x1bOP\x1b") == b"w\x1b[27u\r\x1b[A\x1bOP\x1b[27u"


def test_on_a_terminal_esc_typed_just_before_enter_still_declines(cli, mining):
    cli("propose-entity", "--name", "Pool", "--type", "concept", cwd="one", VOUCH_AGENT="agent")
    ours, theirs = pty.openpty()
    program = Path(sys.executable).with_name("vouch-tui")
    with subprocess.Popen(
        [program, "one"], stdin=theirs, stdout=theirs, stderr=theirs,
        env=os.environ | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"},
    ) as app:  # fmt: skip

        def read_until(wanted):
            seen = b""
            while wanted not in seen:
                assert select.select([ours], [], [], 60)[0], seen[-2000:]
                seen += os.read(ours, 65536)

        try:
            read_until(b"Review")
            os.write(ours, b"aw\x1b\rq")
            read_until(b"1 staged decision not written")
            assert app.wait(60) == 0
        finally:
            app.kill()
            os.close(ours)
            os.close(theirs)
    assert "Pool" in cli("pending", cwd="one").stdout
