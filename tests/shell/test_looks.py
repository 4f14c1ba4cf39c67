"""Pictures of the frame alone. Each workspace has its own."""

import pytest

from tests.shell.notes import write_notes


@pytest.mark.parametrize(
    ("keys", "size", "theme"),
    [
        pytest.param("n", (140, 40), "dark", id="wide"),
        pytest.param("a space space v j", (80, 24), "light", id="narrow"),
        pytest.param("e", (80, 24), "high-contrast", id="form"),
        pytest.param(": m a r k", (80, 24), "terminal", id="palette"),
    ],
)
async def test_frame(notes, project, snapshot, keys, size, theme):
    write_notes(project, a="See note:note-07, 日本語.")
    async with notes(size=size, theme=theme) as app:
        await app.press(*keys.split())
        app.assert_snapshot(snapshot)
