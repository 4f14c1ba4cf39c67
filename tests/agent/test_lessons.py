"""Which words of a session become claims."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vouch_core.agent.event import typed, without_private
from vouch_core.agent.lessons.choose import lessons
from vouch_core.agent.lessons.privacy import cleaner
from vouch_core.agent.observation import ANSWER, ASKED, PROMPT, Observation


def taught(kind, text):
    return [lesson.text for lesson in lessons([Observation.note(kind, 1, text)])]


def ran(command, error=None):
    return Observation.of_call("Bash", {"command": command}, 1, error=error)


FACTS = [
    "Retries are configured in `client/retry.py`.",
    "The cache is keyed by user id, not by session.",
    "The test suite only passes with `TZ=UTC` set.",
]


@pytest.mark.parametrize(
    "answer",
    [
        "## Findings\n\n1. {}\n2. {}\n3. {}",
        "## Findings\n\n{} {} {}",
        "What I learned:\n\n- {}\n- {}\n- {}",
        "Done.\n\nThings worth knowing for next time:\n- {}\n- {}\n- I ran it twice.\n- {}",
        "**Lessons learned**\n* {}\n* {}\n* {}\n\n## Next\nThe pool needs a size limit.",
        "I fixed it. FINDINGS: {} {} {}\nThe pool needs a size limit.",
        "**Lesson learned:** {}\n\nKey lessons: {}\n\nNote for future sessions: {}",
    ],
)
def test_labelled_findings_are_filed_without_their_label(answer):
    assert taught(ANSWER, answer.format(*FACTS)) == FACTS


def test_a_finding_is_capitalised_unless_it_may_start_with_a_name():
    answer = "Findings: the pool counts idle sockets. urllib3 keeps ten for each host"
    assert taught(ANSWER, answer) == [
        "The pool counts idle sockets.",
        "urllib3 keeps ten for each host.",
    ]


@pytest.mark.parametrize(
    "answer",
    [
        FACTS[2],
        f"## Key takeaways\n- {FACTS[2]}",
        f"## Gotchas\n- {FACTS[2]}",
        f"## Lessons learned\n- I was wrong. {FACTS[2]}",
        f"## Findings\n- The guard on line 4 was wrong.\n- {FACTS[2]}",
        "Findings: High: the lock must be taken before the read.",
        f"Findings: the rule is that `a` {'必须先加锁' * 60}.",
        "Findings: the bug is a missing import.",
        "Findings: added a check that `size` is positive.",
        "Findings: `Close` must now release the lock.",
        "Findings: it must run before `init()` does.",
        "Findings: the guard at `pool.go:40` must come first.",
        "Findings: should `make test` always run first?",
        f"```\nFindings: {FACTS[2]}\n```",
        "Findings: bug fixes go to the stable\u202e branch, not main.",
    ],
)
def test_talk_about_the_work_is_not_filed(answer):
    assert taught(ANSWER, answer) == []


def test_the_reply_to_the_request_for_findings_needs_no_label():
    asked, reply = Observation.note(ASKED, 1), Observation.note(ANSWER, 2, "\n".join(FACTS))
    assert [lesson.text for lesson in lessons([asked, reply])] == FACTS
    proposed = Observation.of_call("kb_propose_claim", {"text": FACTS[0]}, 1)
    assert lessons([asked, proposed, reply]) == []
    for nothing in ("Nothing new to record here.", "No findings worth a claim.", "I found none."):
        assert lessons([asked, Observation.note(ANSWER, 2, nothing), reply]) == []


@pytest.mark.parametrize(
    ("prompt", "claim"),
    [
        ("no, always use uv", "Always use uv."),
        ("No. Use pnpm, not npm!", "Use pnpm, not npm."),
        ("thanks. From now on, squash commits before merging", "Squash commits before merging."),
        ("please never push to main directly", "Never push to main directly."),
        ("we don't use mocks in integration tests", "We don't use mocks in integration tests."),
        ("from now on use uv", "Use uv."),
        ("we never commit to main", "We never commit to main."),
        ("use uv from now on", "Use uv."),
        ("fix it, never edit db.sql by hand", "Never edit db.sql by hand."),
        ("add to AGENTS.md that ids must be UUIDs", "Ids must be UUIDs."),
        ("add to memory: no globals, only arguments", "No globals, only arguments."),
        ("Remember that the staging database is shared", "The staging database is shared."),
        ("do not push without my permission", "Do not push without my permission."),
        ("Next time, ask before deleting files", "Ask before deleting files."),
        ("we\u2019re using poetry, please :)", "We're using poetry."),
        ("before a release, always run tox", "Before a release, always run tox."),
        ("tidy up and never force push a branch", "Never force push a branch."),
        ("no emoji in log lines", "No emoji in log lines."),
        ("run ruff before every commit", "Run ruff before every commit."),
        ("we use pdm, remember that and try again", "We use pdm."),
        ("create a rule saying that tests must not sleep", "Tests must not sleep."),
        ("we prefer dataclasses over dicts", "We prefer dataclasses over dicts."),
        ("never commit unless I ask, please undo it", "Never commit unless I ask."),
        ("remember to commit after each item", None),
        ("sort it, and remember that names come first", None),
        ("// always run on deploy hooks", None),
        ("always use the widest column", None),
        ("use pytest for this one", None),
        ("always show the total", None),
        ("prefer short answers", None),
        ("good work, please never push to main", "Never push to main."),
        ("you always build the image twice", None),
        ("you must never push to main", "You must never push to main."),
        ("Never commit scratch/, which belongs to the\nother team", None),
        ("use the mise tasks", None),
        ("never force-push, add tests, run the linter, and open a PR", None),
        ("from now on products can have a price", None),
        ("remember to update tests", None),
        ("no, use `uv run pytest`", "Use `uv run pytest`."),
        ("no, use a heap", None),
        ("*always* use int8_t* for buffers", "Always use int8_t* for buffers."),
        ("In the future I'd like to add a login page", None),
        ("modify the agent to prevent that in the future", None),
        ("always run the tests for both", None),
        ("update CLAUDE.md so that you always ...", None),
        ("never mind, look at the parser", None),
        ("don't commit yet", None),
        ("always do it like that", None),
        ("why does the build always fail?", None),
        ("Use a heap instead of sorting", None),
        ("Plan:\n" + "Add a step.\n" * 80 + "Always return a list.", None),
    ],
)
def test_only_a_standing_instruction_is_a_correction(prompt, claim):
    assert taught(PROMPT, prompt) == ([claim] if claim else [])


@pytest.mark.parametrize(
    ("rule", "claims"),
    [
        ("Always run the tests.", []),
        ("From now on, always run the tests.", ["Always run the tests."]),
        ("No, always run the tests.", ["Always run the tests."]),
    ],
)
def test_a_rule_in_a_prompt_that_sets_out_a_task_must_be_meant_to_last(rule, claims):
    assert taught(PROMPT, "Build each part of the plan. " * 5 + rule) == claims


MEMORY = "/home/u/.claude/projects/-srv-app/memory/note.md"
SAVED_RULE = "Never import inside a function."


def note(kind, description, body=""):
    return f"---\nname: a\ndescription: {description}\nmetadata:\n  type: {kind}\n---\n\n{body}\n"


def saved(text, path=MEMORY, error=None):
    return Observation.of_call("Write", {"file_path": path, "content": text}, 2, error=error)


@pytest.mark.parametrize(
    "spelling", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"]
)
@pytest.mark.parametrize(
    ("text", "claim"),
    [
        (
            note("feedback", "Imports", f"{SAVED_RULE} It hides cycles.\n**Why:** Ann"),
            f"{SAVED_RULE} It hides cycles.",
        ),
        (note("feedback", "Imports", f"{SAVED_RULE} That was the fault in #12."), SAVED_RULE),
        (note("feedback", "Imports", "# Rule\n\n**Never** import inside\na function."), SAVED_RULE),
        (note("feedback", f'"{SAVED_RULE}"', "It came up in #12."), SAVED_RULE),
        (note("feedback", "How imports should be written", "They did not like it."), None),
        (
            note("project", "The build fails silently: run `make deps` first"),
            "The build fails silently: run `make deps` first.",
        ),
        (note("project", "The parser has three stages and a cache"), None),
        (note("project", "Login shipped, but the export must wait"), None),
        (note("user", "Ann must never be called before nine"), None),
        (note("feedback", "Keys", "Always log in with <private>the blue key</private>"), None),
        (f"# Memory\n\n- {SAVED_RULE}\n", None),
    ],
)
def test_a_note_saved_to_the_agents_memory_gives_its_rule(text, claim, spelling):
    found = lessons([saved(spelling(text))])
    assert [lesson.text for lesson in found] == ([claim] if claim else [])
    assert all(one.quote in one.passage and "Ann" not in one.passage for one in found)


def test_only_a_note_that_was_saved_last_and_to_memory_counts():
    text = note("feedback", SAVED_RULE)
    assert lessons([saved(text, error="Permission denied")]) == []
    assert lessons([saved(text, path="/home/u/projects/app/memory/note.md")]) == []
    assert lessons([saved(text), saved(note("feedback", "Withdrawn"))]) == []


def test_a_saved_note_takes_the_place_of_the_correction_that_led_to_it():
    said = [Observation.note(PROMPT, 1, text) for text in ("always use uv", "we never use mocks")]
    rule = "Tests must use real objects, not doubles."
    found = lessons([*said, saved(note("feedback", rule))])
    assert [lesson.text for lesson in found] == [rule, "Always use uv."]


NO_PYTEST = "Exit code 1\n/usr/bin/python3: No module named pytest"
NO_PYTHON = "Exit code 127\nzsh: command not found: python"
EDIT = Observation.of_call("Edit", {"file_path": "a.py"}, 1)


@pytest.mark.parametrize(
    ("calls", "claim"),
    [
        (
            [
                ran("python3 -m pytest t/a.py -q", NO_PYTEST),
                ran("ls"),
                ran("uv run pytest t/a.py -q 2>&1 | tail"),
            ],
            "`python3 -m pytest` fails here; use `uv run pytest`.",
        ),
        (
            [ran("npm test", "npm error ENOENT: no package.json"), ran("cd web && npm test")],
            None,
        ),
        (
            [
                ran("go test ./...", "Exit code 1\nCGO_ENABLED is not 0"),
                ran("CGO_ENABLED=0 go test ./..."),
            ],
            "`go test` fails here; use `CGO_ENABLED=0 go test`.",
        ),
        (
            [
                ran("pytest", "Exit code 2\nE   ImportError: cannot import name 'x'"),
                ran("make test"),
            ],
            "`pytest` fails here; use `make test`.",
        ),
        (
            [
                ran("cd api && python -c 1 && ls", NO_PYTHON),
                ran("cd api && .venv/bin/python -c 1 && ls"),
            ],
            "`python` fails here; use `.venv/bin/python` in `api`.",
        ),
        ([ran("cd a && make test", "zsh:cd:1: no such file"), ran("pwd; make test")], None),
        ([ran("python a.py", "No module named 'h2'"), ran("Get-Content -Raw a.py")], None),
        ([ran("python -m pytest", NO_PYTHON), ran("python3 -m pytest")], None),
        ([ran("python -c 1", NO_PYTHON), ran("/opt/bin/python -c 1 || echo none")], None),
        ([ran("go build", "go: not found"), ran("/opt/go/1.23.4/bin/go build")], None),
        (
            [ran("npm test", "npm: command not found"), ran("pnpm test")],
            "`npm test` fails here; use `pnpm test`.",
        ),
        ([ran("pytest a", "ERROR: file not found: a"), ran("OPTS=--no-cov pytest a")], None),
        (
            [ran("pytest", "Exit code 2\n3 errors during collection"), ran("uv run pytest")],
            "`pytest` fails here; use `uv run pytest`.",
        ),
        ([ran("uv sync", "uv: command not found"), ran("~/.local/bin/uv sync")], None),
        ([ran("brew install jq", "brew: command not found"), ran("apt install jq")], None),
        ([ran("tsc -p .", "tsc: command not found"), ran("npx tsc -p .")], None),
        ([ran("bun fmt", 'error: Script not found "fmt"'), ran("bun run format")], None),
        ([ran("go test ./a", "FAIL ./a [setup failed]"), ran("cd core && go test ./a")], None),
        ([ran("cargo build", "could not find Cargo.toml"), ran("cd .. && cargo build")], None),
        ([ran("make test", "parallel: command not found"), ran("cargo test")], None),
        (
            [ran("python3 a.py", "Exit code 1\nNo module named 'h2'"), ran("uv run python3 a.py")],
            "`python3` fails here; use `uv run python`.",
        ),
        ([ran("go test", "Exit code 1\nsetup failed"), ran("GOCACHE=/tmp/go go test")], None),
        ([ran("pytest", NO_PYTEST), EDIT, ran("uv run pytest")], None),
        ([ran("pytest", NO_PYTEST), ran("pip install pytest"), ran("pytest")], None),
        ([ran("pytest", NO_PYTEST), ran("uv run pytest", "Exit code 1")], None),
        ([ran("pytest", "Exit code 1\nFAILED t/a.py::one"), ran("pytest t/b.py")], None),
        ([ran("cat a", "cat: a: not found"), ran("cat b")], None),
    ],
)
def test_a_failed_command_is_paired_with_the_one_that_did_its_job(calls, claim):
    assert [lesson.text for lesson in lessons(calls)] == ([claim] if claim else [])


def test_a_failure_keeps_the_lines_that_say_what_failed():
    banner = "Exit code 1\n===== test session starts =====\nplatform linux\n" + "t.py ....\n" * 9000
    end = "E   AssertionError: 1 != 2\n\x1b[31mFAILED\x1b[0m t.py::test_pool\n== 1 failed in 2s =="
    error = ran("pytest", banner + end).error
    assert error == "Exit code 1 · E AssertionError: 1 != 2 · FAILED t.py::test_pool"


@pytest.mark.parametrize(
    ("message", "text"),
    [
        (
            "<command-name>/fix</command-name>\n<command-args>412 leak</command-args>",
            "/fix 412 leak",
        ),
        ("<command-name>/model</command-name><command-args>opus</command-args>", ""),
        ("<system-reminder>Be brief.</system-reminder>\nFix <b>", "Fix <b>"),
        ("<task-notification>Always use uv.</task-notification>", ""),
        ("This session is being continued from a previous conversation.", ""),
        ("a <PRIVATE>b <private>c</private> d</private>e <private>f", "a e"),
    ],
)
def test_a_prompt_is_only_what_the_person_typed_and_left_open(message, text):
    assert typed(message) == text


def test_paths_start_at_the_checkout_or_at_home():
    clean = cleaner(["/srv/work/app"])
    said = "cd /srv/work/app; cat /srv/work/app/a.py /srv/work/app2/b /Users/ann/c /usr/bin/env"
    assert clean(said) == "cd .; cat a.py ../app2/b ~/c /usr/bin/env"


RULE = "Bug fixes go to the stable branch, not main."
pieces = st.sampled_from(
    [RULE, "Findings: ", "no, ", "always use uv", "`", "**", "\n- ", " — ", "(", ". ", "<private>"]
)


@given(st.lists(pieces | st.text(max_size=12), max_size=12).map("".join))
def test_every_lesson_quotes_what_was_said(text):
    for kind in (PROMPT, ANSWER):
        for lesson in lessons([Observation.note(kind, time.time(), text)]):
            assert lesson.quote in lesson.passage
            assert lesson.passage in without_private(text)


@given(st.lists(pieces | st.just(SAVED_RULE) | st.text(max_size=12), max_size=12).map("".join))
def test_every_lesson_of_a_saved_note_quotes_it(text):
    written = note("feedback", text, text)
    for lesson in lessons([saved(written)]):
        assert lesson.passage == lesson.quote
        assert lesson.quote in without_private(written)
