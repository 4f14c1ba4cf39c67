"""The diff parser against git's own output, and the viewer."""

import difflib

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.app import running
from vouch_core import patch
from vouch_core.kb.setup import initialise
from vouch_core.patch import FilePatch, Mark
from vouch_tui.shared.patch import Change, PatchView

LINES = st.lists(st.sampled_from(["a", "", "-- a/x", "++ b/x", "@@ -1 +1 @@", "diff --git a b"]))


@settings(derandomize=True, max_examples=150)
@given(LINES, LINES)
def test_any_lines_come_back_with_their_numbers(old, new):
    text = "".join(
        f"{line}\n" for line in difflib.unified_diff(old, new, "a/f", "b/f", lineterm="")
    )
    files = patch.parse(text * 2)
    assert [file.path for file in files] == ["f", "f"] * (old != new)
    for line in (line for file in files for hunk in file.hunks for line in hunk.lines):
        assert all(side[n - 1] == line.text for side, n in ((old, line.old), (new, line.new)) if n)


def test_what_git_writes(git, project):
    git("init", "-q")
    for name in ("gone", "old name", "edited"):
        (project / name).write_text(f"{name}\n" * 3)
    git("add", "gone", "old name", "edited")
    before = git("write-tree").stdout.strip()
    git("rm", "-qf", "gone")
    git("mv", "old name", "new name")
    added = {"edited": b"edited\nno end", 'é "q".txt': b"x\n", "picture": b"\0\1", "empty": b""}
    for name, data in added.items():
        (project / name).write_bytes(data)
    git("add", *added)
    files = patch.parse(git("diff", "--cached", "-M", before).stdout)
    assert {f.path: (f.status, f.old_path, f.added, f.removed, f.text is None) for f in files} == {
        "edited": ("modified", None, 1, 2, False),
        "empty": ("added", None, 0, 0, False),
        "gone": ("removed", None, 0, 3, False),
        "new name": ("renamed", "old name", 0, 0, False),
        "picture": ("added", None, 0, 0, True),
        'é "q".txt': ("added", None, 1, 0, False),
    }


class Large(PatchView):
    def change(self):
        hunk = (
            "@@ -{0},20 +{0},21 @@ part {0}\n"
            + " pass\n" * 20
            + "+x = '\x1b[2J"
            + "y" * 90
            + "z'\n"
        )
        text = hunk.format(1) + hunk.format(100)
        self.files = [FilePatch(f"f{n}.py", text, added=2) for n in range(3000)]
        return Change(self.files, [Mark("f2500.py", "look here", new=120)])


async def test_3000_files_are_walked_by_hunk_file_and_mark_and_only_those_seen_are_parsed(project):
    initialise(project)
    async with running(project, tab="bounties") as app:
        app.app.ui.push(view := Large(app.workspace))
        await app.idle()
        await app.press(")")
        assert "part 100" in app.text and "part 1\n" not in app.text
        await app.press(")", "}")
        assert "f2.py · modified · 2 hunks" in app.text
        await app.press("(")
        assert "f1.py · modified" in app.text and "part 100" in app.text
        await app.press(";")
        assert "✗ look here" in app.text and "<U+001B>" in app.text and "yz'" in app.text
        assert sum("hunks" in vars(file) for file in view.files) <= 5


class Indented(PatchView):
    def change(self):
        text = f"@@ -100,1 +200,1 @@\n-{'x' * 70}\n+        call({'argument, ' * 8}last)\n"
        return Change([FilePatch("a.py", text, added=1, removed=1)])


async def test_a_narrow_diff_has_one_number_and_a_wrapped_line_keeps_its_indent(project):
    initialise(project)
    async with running(project, tab="bounties") as app:
        app.app.ui.push(Indented(app.workspace))
        await app.idle()
        assert f"100 - {'x' * 70}" in app.text
        assert "200 +         call(" in app.text and "    +         argument, " in app.text
