"""The benchmark runs, and counts no run that failed or did nothing."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.report import Report, faster, timed
from benchmarks.timing import REPO, Call, NotDone, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")


def test_every_section_does_its_work_on_tiny_inputs():
    command = [sys.executable, "-m", "benchmarks", "--quick", "--no-peer"]
    done = subprocess.run(command, cwd=REPO, capture_output=True, encoding="utf-8", timeout=900)
    assert done.returncode == 0, done.stderr[-5000:]
    for row in ("`lint`", "`approve` of 200", "`kb_search`", "`bounty show`", "Its detail, p95"):
        assert f"\n| {row} | " in done.stdout
    assert "| Review | Knowledge | Recall |" in done.stdout


@pytest.mark.parametrize("script", ["print('done'); exit(1)", "print('nothing')"])
def test_a_run_that_fails_or_does_nothing_is_not_counted(script, tmp_path):
    with pytest.raises(NotDone):
        run(Path(sys.executable), Call(["-c", script], "done"), tmp_path)


def test_targets_and_growth_are_judged_from_the_figures():
    report = Report()
    small, large = (report.column("Table", "", str(size), size) for size in (10, 100))
    small.add("quick", timed(0.01, 1), faster(100))
    small.add("slow", timed(0.02, 1), faster(100))
    small.add("alone", timed(0.01), faster(100))
    large.add("quick", timed(0.05))
    large.add("slow", timed(0.3))
    with large.attempt("alone"):
        raise NotDone("it broke")

    assert {
        "| quick | 10 ms / 1.00 s, 100x | 50 ms | 100x: met |",
        "| slow | 20 ms / 1.00 s, 50x | 300 ms | 100x: **missed** |",
        "| alone | 10 ms | **failed** | 100x: not measured |",
        "| quick | 5.0x | 10x: met |",
        "| slow | 15.0x | 10x: **missed** |",
    } <= set(report.markdown())
    assert report.failures == ["Table, 100, alone: it broke"]
