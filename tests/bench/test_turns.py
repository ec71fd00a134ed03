"""Both sides with the whole machine, a few milliseconds at a time."""

import os
import sys
from pathlib import Path

import pytest
from sample import Project
from scripts import BUSY, JITTER

from autoresearch_nb.bench.pairs.calibrate import _choose
from autoresearch_nb.bench.pairs.runner import Runner
from autoresearch_nb.bench.run import process
from autoresearch_nb.bench.settings import Benchmark
from autoresearch_nb.core.stats.runs import Method

linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def in_turns(*lines, timeout_s=60):
    commands = [process.Command(line, Path("/"), os.environ, timeout_s) for line in lines]
    return process.run_together(commands, in_turns=True)


def test_a_sides_own_time_is_its_share_of_the_turns():
    for result in in_turns(BUSY, f"{BUSY}; {BUSY}; exit 3"):
        assert 0 < result.turns_s < result.wall_s and not result.strayed
    assert result.exit_code == 3


def test_a_stopped_command_still_times_out():
    assert [r.timed_out for r in in_turns("while :; do :; done", "sleep 60", timeout_s=0.3)] == [
        True
    ] * 2


@linux
def test_a_process_that_leaves_its_group_is_noticed():
    assert in_turns("setsid -w sleep 2", "true")[0].strayed


@linux
def test_a_campaign_in_turns_keeps_threads_and_measures_a_sleep_serially(tmp_path):
    project = Project(tmp_path / "p", a=1000, b=0)
    work = f"({BUSY}) & {BUSY}; wait; [ $b = 0 ] || sleep 0.5"
    project.configure(f"a + {JITTER}", work, benchmark__pairing="turns", sandbox={"mode": "auto"})
    project.patch(a=500).patch(b=1, a=600)
    assert project.loop() == ["keep", "discard"] and project.campaign.verify()
    first, second = (e["trial"]["runs"]["method"] for e in project.records("experiment"))
    assert first["pairing"] == "turns" and "waits" in second["why"] and "pairing" not in second


@pytest.mark.parametrize(("noise", "chosen"), [(3, "turns"), (9, "serial"), (20, "serial")])
def test_turns_are_chosen_only_where_they_are_calmer(noise, chosen):
    runner = Runner(Benchmark(command="x"), [], "main")
    assert _choose(Method(pairing="turns"), runner, 10, noise).pairing == chosen
