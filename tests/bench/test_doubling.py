"""Two duets at once."""

import os

import pytest
from sample import Project
from scripts import BUSY, JITTER

from autoresearch_nb.core.stats.draws import Stored
from autoresearch_nb.core.stats.runs import Method, Pairs, Runs

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="optional: two CPUs")


def runs_of(tmp_path, script, status="keep"):
    project = Project(tmp_path / "p", a=1000)
    project.commit({".gitignore": "*.tmp\n"})
    project.configure(f"a + {JITTER}", f"{BUSY}; {script}", benchmark__pairing="duet")
    assert project.patch(a=500).loop() == [status] and project.campaign.verify()
    return project.records("experiment")[0]["trial"].get("runs")


def test_after_the_first_duet_two_run_at_once(tmp_path):
    runs = runs_of(tmp_path, "")
    assert runs["method"]["pairing"] == "duet" and runs["doubled"][:2] == [2, 4]
    assert len(set(runs["pairs"]["seeds"])) == len(runs["pairs"]["seeds"])


def test_a_benchmark_that_uses_a_file_in_its_tree_has_the_tree_to_itself(tmp_path):
    runs = runs_of(tmp_path, "echo $a > work.tmp; a=$(cat work.tmp); rm work.tmp")
    assert runs["method"]["pairing"] == "duet" and "doubled" not in runs


def test_a_clash_within_one_tree_is_not_blamed_on_the_change(tmp_path):
    lock = '"$AUTORESEARCH_CAMPAIGN/../lock-$(basename "$PWD")"'
    runs = runs_of(tmp_path, f"mkdir {lock} || exit 1; {BUSY}; rmdir {lock}")
    assert runs["method"]["pairing"] == "duet" and not runs["method"].get("flaky")


def test_guards_see_a_pair_that_ran_beside_the_last_one_used():
    pairs = Pairs.of([1, 2, 3], [({"ms": 1}, {"ms": 1})] * 3)
    method = Method(pairing="duet")
    draws = Stored(Runs(method=method, solo=Pairs(), pairs=pairs, made=6, rules=2, doubled=[2]))
    draws.pair(1)
    assert [drawn.seed for drawn in draws.drawn()] == [1, 2, 3]
