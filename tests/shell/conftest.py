from functools import partial

import pytest

from tests.app import running
from tests.shell.notes import NOTE_TABS, write_notes
from vouch_core import userdirs


@pytest.fixture
def notes(project):
    """Opens the app on twenty notes."""
    write_notes(project)
    return partial(running, tabs=NOTE_TABS)


@pytest.fixture
def user_file():
    def write(name, content):
        path = userdirs.config_dir() / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    return write
