"""`learn` on a repository: what it files, and what a second run does."""

import json
from datetime import timedelta

import pytest

from tests.kb.support import TOKEN
from vouch_core import Claim, Step, clock, propose
from vouch_core.kb import Expire, outdated, triage
from vouch_core.kb.citations import open_citation
from vouch_core.kb.commit import writing
from vouch_core.kb.records import Source
from vouch_core.kb.review import repeats
from vouch_core.kb.review.propose import file_claim
from vouch_core.learn import learn
from vouch_core.recall import Recall

EXPECTED = [
    "Run the tests with `make test`, which runs `pytest -q`.",
    "Lint the code with `ruff check .`.",
    "CI (.github/workflows/ci.yml) runs `ruff check .` and `mypy src` on pull requests.",
    "The Python code is mostly in `src/pool/`; tests are in `tests/`.",
    "Check types with `mypy src`.",
    "Contributing (Pull requests): Every change must come with tests. This keeps regressions out.",
    "Contributing (Pull requests): Add an entry to `CHANGES.md` for each change that users can see,"
    " e.g. a new option.",
    "Contributing (Pull requests): Sign off each commit with: `git commit -s`.",
    "Pull request checklist: Documentation is updated.",
    "Pull request template: Link the issue that this pull request fixes.",
    "The code owners, who are asked to review changes, are @example/writers for `/docs/`;"
    " @example/core for the rest.",
]


def texts(report):
    return [proposal.headline for proposal in report.filed]


def decide(kb, verb, report, **args):
    kb.apply([Step(verb, proposal.id, args) for proposal in report.filed])


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_cold_repository_gives_whole_sentences_with_receipts(kb, repository, write, saved):
    write({name: saved(text) for name, text in repository.items()})
    report = learn(kb)
    assert sorted(texts(report)) == sorted(EXPECTED)
    assert texts(report)[:3] == EXPECTED[:3]
    cited = [one for proposal in kb.pending() for one in proposal.payload["evidence"]]
    assert {open_citation(kb, one).receipt for one in cited} == {"verified"}
    decide(kb, "approve", report)
    assert outdated.find(kb) == []


def test_the_commands_lead_the_digest_however_many_claims_follow(kb, repository):
    decide(kb, "approve", learn(kb))
    assert {line.said for line in Recall.of(kb).digest.lines[:2]} == set(EXPECTED[:2])


def test_an_expired_claim_is_no_rejection(kb):
    text = "Releases are signed."
    with writing(kb, "agent-example") as changes:
        file_claim(changes, text, passage=text, locator="session:one")
    assert [x.state for x in repeats.earlier(kb, ["releases ARE signed"]).values()] == ["pending"]
    with clock.fixed_at(clock.now() + timedelta(days=400)):
        kb.apply([Expire(kb.pending()[0].id)])
    assert (kb.pending(), repeats.earlier(kb, [text])) == ([], {})


def test_a_second_run_files_only_what_changed_as_updates(kb, repository, write):
    first = learn(kb)
    assert learn(kb).summary == "Nothing new to learn"
    decide(kb, "approve", first)
    guide = repository["CONTRIBUTING.md"].replace("`CHANGES.md`", "`NEWS.md`")
    write({"CONTRIBUTING.md": guide, "Makefile": "test:\n\ttox\n"})
    changed = outdated.claim_ids(kb)
    second = learn(kb)
    assert second.summary == "2 claims to review (2 updates); 9 already known"
    assert {proposal.supersedes for proposal in second.filed} == changed
    decide(kb, "approve", second)
    assert outdated.find(kb) == []
    write({"Makefile": repository["Makefile"]})
    assert texts(learn(kb)) == EXPECTED[:1]


def test_nothing_rejected_comes_back_even_slightly_reworded(kb, repository, write):
    decide(kb, "reject", learn(kb), reason="not useful")
    write({"CONTRIBUTING.md": repository["CONTRIBUTING.md"].replace("Every change", "Each change")})
    assert texts(learn(kb)) == []


def test_a_rule_that_was_rejected_from_another_origin_stays_out(kb, repository):
    with writing(kb, "agent-example") as changes:
        text = "Link the issue that this pull request fixes."
        earlier = file_claim(changes, text, passage=text, locator="session:one")
    kb.apply([Step("reject", earlier.id, {"reason": "we have no tracker"})])
    assert set(EXPECTED) - set(texts(learn(kb))) == {f"Pull request template: {text}"}


def test_a_deleted_claim_does_not_return(kb, repository):
    claim = kb.apply([Step("approve", learn(kb).filed[0].id)]).outcomes[0].effect.ref
    deletion = propose(kb, "delete", {"target_kind": "claim", "id": claim.id}, actor="other")
    kb.apply([Step("approve", deletion.id)])
    assert texts(learn(kb)) == []


def test_a_claim_that_the_reviewer_reworded_is_still_known(kb, repository):
    first = learn(kb).filed[0]
    kb.apply([Step("approve", first.id, {"edit": {"text": "Use make to test."}})])
    assert "Use make to test." in [claim.text for claim in kb.records(Claim)]
    assert texts(learn(kb)) == []


def test_the_same_line_in_two_files_is_traced_to_each(kb, write):
    def workflow(command):
        return f"on: [push]\njobs:\n  a:\n    steps:\n      - run: {command}\n"

    one, other = (f".github/workflows/{name}.yml" for name in ("linux", "windows"))
    write({one: workflow("mypy src"), other: workflow("mypy src")})
    report = learn(kb)
    assert [found for found in triage.assess(kb) if found.signals] == []
    assert sorted(s.excerpt_of.path for s in kb.records(Source) if s.excerpt_of) == [one, other]
    decide(kb, "approve", report)
    assert outdated.find(kb) == []
    write({other: workflow("pyright")})
    assert [kb.get(Claim, id).text for id in outdated.claim_ids(kb)] == [
        f"CI ({other}) runs `mypy src`."
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"scripts/test": "#!/bin/sh\n${PREFIX}coverage run -m pytest $@\n"},
        {"package.json": '{"engines": {\n"node": ">=20"\n}}'},
        {"CONTRIBUTING.md": "Every change must follow [SemVer v2.0.0](http://semver.org/).\n"},
        {"CONTRIBUTING.md": "Every change must pass [ci.yml][1].\n\n[1]: ci.yml\n"},
        {"CONTRIBUTING.md": "Every change must keep to C99, as in <http://example.org/c99.pdf>.\n"},
        {"CONTRIBUTING.md": "## Pull requests\n\n- ❌ Don't commit `.env` or temporary files\n"},
        {"PULL_REQUEST_TEMPLATE.md": "## Checklist\n- [ ] The body says _Closes #XXX_\n"},
        {"PULL_REQUEST_TEMPLATE.md": "## Checklist\n- [ ] Lint passes\n- [ ] E2E tests pass\n"},
        {"go.mod": "module example.org/pool\n"},
        {"build.gradle": "plugins {}\n", "gradlew": ""},
        {"pom.xml": "<artifactId>pool</artifactId>\n"},
        {".rspec": "--color\n"},
        {"mix.exs": "defmodule Pool do\n"},
        {"Package.swift": ".testTarget(name: 'Pool')\n"},
        {"phpunit.xml.dist": "<phpunit>\n"},
        {"a/a.py": "", "docs/a.md": "", **{f"a/{n}/tests/t.py": "" for n in range(50)}},
    ],
)
def test_a_faithful_claim_gets_no_signal(kb, write, files):
    write(files)
    assert learn(kb).filed
    assert [found for found in triage.assess(kb) if found.signals] == []


def test_at_most_thirty_are_filed_and_the_next_best_do_not_follow(kb, repository, write):
    rules = "".join(f"Module m{n} must have its own tests.\n\n" for n in range(50))
    write({"CONTRIBUTING.md": rules})
    report = learn(kb)
    assert (len(report.filed), texts(report)[0]) == (30, EXPECTED[0])
    assert texts(learn(kb)) == []


def test_habits_carry_counts_that_alone_make_no_update(kb, write, git):
    def commit(number):
        write({"src/a.py": str(number), "tests/test_a.py": str(number // 2)})
        git("add", "src", "tests")
        git("commit", "-qsm", f"fix: case {number}")

    for number in range(16):
        commit(number)
    assert texts(learn(kb))[1:] == [
        "Commits carry a Signed-off-by line, from `git commit -s` (16 of the last 16 commits).",
        "Commit subjects follow Conventional Commits, as in `fix: …` (16 of the last 16 commits).",
        "Changes to the code often change tests in the same commit"
        " (8 of the last 16 commits that changed code).",
    ]
    assert [found for found in triage.assess(kb) if found.signals] == []
    commit(16)
    assert texts(learn(kb)) == []


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"package.json": '{"scripts": {"test": "vitest"}}', "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"Cargo.toml": "[workspace]\n"}, "cargo test --workspace"),
        ({"go.mod": "module example.invalid/a\n"}, "go test ./..."),
        ({"pyproject.toml": "[tool.pytest.ini_options]\n", "uv.lock": ""}, "uv run pytest"),
        ({"build.gradle": "plugins {\n}\n", "gradlew": ""}, "./gradlew test"),
        ({"justfile": "test *args:\n    pytest {{args}}\n"}, "just test"),
        ({"CONTRIBUTING.rst": "Tests\n~~~~~\n\nRun them with::\n\n    $ tox\n"}, "tox"),
        ({"CONTRIBUTING.md": "```\ngit clone URL\ncd pool\nnpm test\n```\n"}, "npm test"),
        ({"CONTRIBUTING.md": "```\ncd web\nnpm test\n```\n\nThen run `pytest`.\n"}, "pytest"),
        ({"CONTRIBUTING.md": "Accept with `npx jest -u`.\n\nRun `npx jest`.\n"}, "npx jest"),
        ({"CONTRIBUTING.md": "See `pytest.param(1, m)`. Run `pytest -x`."}, "pytest -x"),
    ],
)
def test_the_test_command_is_found(kb, write, files, command):
    write(files)
    assert texts(learn(kb, dry_run=True))[0].startswith(f"Run the tests with `{command}`")
    assert kb.pending() == []


@pytest.mark.parametrize(
    ("script", "says"),
    [
        ("gofmt -l .", "Check the formatting"),
        ("prettier --list-different .", "Check the formatting"),
        ("gofmt -l -w .", "Format the code"),
        ("biome check --write .", "Format the code"),
        ("ruff format && ruff check --fix", "Format the code"),
    ],
)
def test_a_formatter_that_writes_is_not_called_a_check(kb, write, script, says):
    write({"Makefile": f"fmt:\n\t{script}\n"})
    assert texts(learn(kb, dry_run=True)) == [f"{says} with `make fmt`, which runs `{script}`."]


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ({"Makefile": "vet:\n\tgo vet\nlint:\n\tgolangci-lint run\n"}, "make lint"),
        ({"justfile": "unit:\n\tpytest -m unit\ntest:\n\tpytest\n"}, "just test"),
        ({"package.json": '{"scripts": {"unit": "jest a",\n"test": "jest"}}'}, "npm test"),
    ],
)
def test_the_task_for_a_whole_job_comes_before_one_for_a_part(kb, write, file, command):
    write(file)
    (text,) = texts(learn(kb, dry_run=True))
    assert f"with `{command}`" in text


def test_a_bad_file_is_named_and_hides_nothing_else(kb, repository, write, project, tmp_path):
    write({"package.json": "{", ".github/workflows/bad.yml": "a: [", "HACKING.md": b"\xff"})
    (tmp_path / "outside.md").write_text("All code must have tests that are private.")
    (project / "DEVELOPMENT.md").symlink_to(tmp_path / "outside.md")
    (project / "DEVELOPING.md").symlink_to("CLAUDE.md")
    report = learn(kb)
    assert sorted(texts(report)) == sorted(EXPECTED)
    named = ["DEVELOPMENT.md", "HACKING.md", ".github/workflows/bad.yml", "package.json"]
    assert [note.split(":")[0] for note in report.notes] == [f"skipped {one}" for one in named]


def test_no_credential_is_stored(kb, write):
    write({"CONTRIBUTING.md": f"You must run the tests with `API_TOKEN={TOKEN} pytest`.\n"})
    assert learn(kb).filed
    files = [path for path in kb.root.rglob("*") if path.is_file()]
    assert not any(TOKEN.encode() in path.read_bytes() for path in files)
    assert texts(learn(kb)) == []


def test_the_command_files_what_vouch_can_approve(kb, repository, cli, vouch):
    assert EXPECTED[0] in cli("learn", "--dry-run").stdout
    filed = json.loads(cli("learn", "--json").stdout)["filed"]
    vouch("approve", filed[0]["id"])
    assert EXPECTED[0] in [claim.text for claim in kb.records(Claim)]


def test_a_taskfile_says_what_its_task_runs(kb, write):
    tasks = "tasks:\n  test:\n    cmds:\n      - go test ./... {{.CLI_ARGS}}\n\n  404: ls\n"
    write({"Taskfile.yml": tasks})
    report = learn(kb)
    assert texts(report) == ["Run the tests with `task test`, which runs `go test ./...`."]
    decide(kb, "approve", report)
    write({"Taskfile.yml": tasks.replace("go test", "gotestsum")})
    assert outdated.claim_ids(kb)


@pytest.mark.parametrize(
    ("suffix", "written", "learnt"),
    [
        ("md", "Tests must quote ``a`b`` and `x. Y` alike.", None),
        ("md", "Docs must write `` `x` `` and `a :b: c` as code.", None),
        ("rst", "Docs must use ``:issue:`1``` links.", "Docs must use `` :issue:`1` `` links."),
        ("rst", "Docs must have ``:rtype:`` and ``_a``.", "Docs must have `:rtype:` and `_a`."),
        ("rst", "Tests must use :class:`~a.B` (:pr:`7`).", "Tests must use `a.B` (#7)."),
        ("rst", "Tests must obey :ref:`PEP 8 <s>`, `RFC 1 <u>`_.", "Tests must obey PEP 8, RFC 1."),
    ],
)
def test_code_is_learnt_as_it_was_written(kb, write, suffix, written, learnt):
    write({f"CONTRIBUTING.{suffix}": f"{written}\n"})
    assert texts(learn(kb)) == [f"Contributing: {learnt or written}"]


@pytest.mark.parametrize(
    "private",
    [
        "<private>Ask first.\n\ntern</private> Always run the tests there.",
        '<private why="ops">Tests must run on tern.</private>',
        "<private><private>a</private> Tests must run on tern.</private>",
        "Never run the tests on <private>tern</private> before a release.",
    ],
)
def test_private_text_reaches_no_claim_and_no_source(kb, write, private):
    write({"CONTRIBUTING.md": f"{private}\n\nEvery change must have tests.\n"})
    report = learn(kb)
    assert texts(report) == ["Contributing: Every change must have tests."]
    assert not any(b"tern" in path.read_bytes() for path in kb.root.glob("sources/*/content"))
    decide(kb, "approve", report)
    assert outdated.find(kb) == []
