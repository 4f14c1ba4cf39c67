import shutil
from functools import partial

import pytest

from tests.app import running
from tests.shell.notes import NOTE_TABS, write_notes
from vouch_core import userdirs
from vouch_tui.demo.workspace import build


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


@pytest.fixture(scope="session")
def built_demo(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp("home")))
        return build(tmp_path_factory.mktemp("demo"))


@pytest.fixture
def demo_paths(built_demo, tmp_path, monkeypatch):
    """A copy of the demo to change at will: its project, then its other folders."""
    copy = shutil.copytree(built_demo.folder, tmp_path / "demo")
    given = built_demo.project, *built_demo.paths
    paths = [copy / path.relative_to(built_demo.folder) for path in given]
    monkeypatch.chdir(paths[0])
    return paths
