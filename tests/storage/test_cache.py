import os
import random
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from vouch_core import KnowledgeBase, VouchError, initialise
from vouch_core.storage import cache as caching
from vouch_core.storage.cache import Cache

NAMES = ["a.txt", "b.txt", "é.txt", "1.txt", "with space.txt"]
NAMES += [os.fsdecode(b"\xff.txt")] * (sys.platform == "linux")


@pytest.mark.parametrize("tick", [0, caching._FINE_TICK_NS])
def test_a_copy_kept_by_sync_always_equals_the_folder(tmp_path, monkeypatch, tick):
    """With no tick every stamp is trusted, so each write here also changes the file's size."""
    monkeypatch.setattr(caching, "_FINE_TICK_NS", tick)
    rng, cache, copy = random.Random(0), Cache(tmp_path, "test", ""), {}

    def update(db, changed, removed):
        for name in removed:
            del copy[name]
        copy.update({name: (tmp_path / name).read_text() for name in changed})

    for step in range(200):
        one, other = (tmp_path / name for name in rng.sample(NAMES, 2))
        if not one.exists() or rng.random() < 0.3:
            one.write_text("x" * step)
        else:
            other.unlink(missing_ok=True)
            rng.choice([os.rename, os.link, lambda one, _: one.unlink()])(one, other)
        if rng.random() < 0.6:
            cache.sync("files", tmp_path, ".txt", update)
            assert copy == {path.name: path.read_text() for path in tmp_path.iterdir()}


def test_an_earlier_version_is_deleted_and_a_later_one_is_kept(tmp_path):
    cache = Cache(tmp_path, "test", "")
    cache.path.parent.mkdir(parents=True)
    for name, version in (("earlier", 0), ("later", caching._VERSION + 1)):
        with closing(sqlite3.connect(cache.path.with_name(f"{name}.db"))) as db, db:
            db.execute(f"PRAGMA user_version = {version}")
            db.execute("CREATE TABLE owner AS SELECT ? AS path", (str(tmp_path),))
    cache.synced_keys()
    assert {path.name for path in cache.path.parent.glob("*.db")} == {"later.db", cache.path.name}


def test_a_threads_connection_closes_with_it(tmp_path):
    cache = Cache(tmp_path, "test", "")
    with ThreadPoolExecutor(1) as pool:
        db = pool.submit(lambda: cache.db).result()
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        db.execute("SELECT 1")


WAITS_IN_A_THREAD = """
import pathlib, sys, threading
from vouch_core.storage.cache import Cache

cache, begun = Cache(pathlib.Path(sys.argv[1]), "test", ""), threading.Event()

def write():
    cache.db.set_trace_callback(lambda _: begun.set())
    with cache.writing():
        pass

writer = threading.Thread(target=write, daemon=True)
writer.start()
begun.wait()
writer.join(0.2)
"""


def test_a_process_can_exit_while_its_thread_waits_for_the_lock(tmp_path):
    with Cache(tmp_path, "test", "").writing():
        done = subprocess.run([sys.executable, "-c", WAITS_IN_A_THREAD, tmp_path], timeout=120)
    assert done.returncode == 0


def test_a_hook_leaves_no_log_for_the_next_one_to_replay(project):
    kb = initialise(project)[0]
    event = b'{"hook_event_name": "UserPromptSubmit", "prompt": "knowledge"}'
    command = [sys.executable, "-m", "vouch_tui", "hook", "claude-code"]
    path = kb.index.path
    kb.index.discard()
    subprocess.run(command, input=event, cwd=project, check=True)
    assert [one.name for one in path.parent.glob(f"{path.name}*")] == [path.name]


def test_one_job_scans_a_folder_again_only_when_a_file_comes_or_goes(project, monkeypatch):
    kb, scans, survey = initialise(project)[0], [], caching._survey
    monkeypatch.setattr(caching, "_survey", lambda *at: scans.append(at[0].name) or survey(*at))
    time.sleep(0.06)
    with kb.index.scanning_once():
        assert [kb.refresh("claim"), kb.refresh("claim"), scans.count("claims")][1:] == [False, 1]
        next((kb.root / "claims").iterdir()).unlink()
        assert kb.refresh("claim")
    kb.refresh("claim")
    assert scans.count("claims") == 3


def test_an_old_sqlite_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(VouchError, match=r"SQLite 3\.36 or newer is needed"):
        KnowledgeBase(tmp_path)
