"""`learn` on an agent's own memory folder."""

import codecs

import pytest

from vouch_core.learn import learn

RULE = "Never commit to `main` directly; open a pull request."


def note(kind, body, name="Working rules", description="How to work"):
    return f"---\nname: {name}\ndescription: {description}\ntype: {kind}\n---\n\n{body}\n"


@pytest.fixture
def folder(kb):
    path = kb.project_dir / "memory"
    path.mkdir()
    (path / "MEMORY.md").write_text("- [Rules](note.md) — never skip the rules\n")
    return path


def learnt(kb, origin):
    return [proposal.payload["text"] for proposal in learn(kb, [origin]).filed]


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "  \n").encode(),
    ],
)
def test_a_note_gives_its_rule_once_and_not_its_story(kb, folder, saved):
    body = f"{RULE}\n\n**Why:** A push must have broken the site.\n\n1. Run `git switch -c topic`."
    (folder / "note.md").write_bytes(saved(note("feedback", body)))
    assert learnt(kb, folder) == [RULE]
    assert learnt(kb, folder) == []


def test_a_note_that_opens_with_no_rule_gives_its_firmest(kb, folder):
    body = (
        "Sends through a relay.\n\n## Status\n\nThe queue must be drained by Friday.\n\n"
        "## Templates\n\n**Why:** Editors must have overwritten them twice.\n\n"
        "**How to apply:** Never edit `out/mail.html` by hand."
    )
    (folder / "note.md").write_text(note("project", body, name="project_email-system"))
    assert learnt(kb, folder) == ["Email system (Templates): Never edit `out/mail.html` by hand."]


@pytest.mark.parametrize(
    "text",
    [
        note("user", "Always explain Rust in terms of Go to this person."),
        note("project", "The importer must handle empty rows.", name="Sprint 4 plan"),
        note("project", "The importer is in `src/import.py`, and has three stages."),
        "## DONE 2026-03-13\n\n- Do not trade the third pair any more.",
        "- `testing.md` — fakes must implement the whole interface.",
        note("feedback", f"<private>\n\n{RULE}\n\n</private>"),
        note("feedback", f"<private>\n\n{RULE}\n\n</private>".replace("<", "# <", 1)),
        note("feedback", "Never deploy from <private>tern</private> without a review."),
    ],
)
def test_progress_and_what_is_personal_are_not_filed(kb, folder, text):
    (folder / "note.md").write_text(text)
    assert learnt(kb, folder) == []


def test_a_note_without_a_type_gives_three_rules_at_most(kb, folder):
    subjects = ("`dist/`", "the lock file", "generated stubs", "old migrations", "`vendor/`")
    (folder / "traps.md").write_text("\n\n".join(f"Never edit {one} by hand." for one in subjects))
    assert len(learnt(kb, folder)) == 3


def test_a_note_that_is_named_is_read_whole(kb, folder):
    (folder / "note.md").write_text(note("project", "The importer is in `src/import.py`."))
    assert learnt(kb, folder / "note.md") == ["Working rules: The importer is in `src/import.py`."]
