"""Building on experiments that were not kept."""

import pytest
from sample import Project
from scripts import play

from autoresearch_nb import Campaign
from autoresearch_nb.knowledge import store

ONLY_TOGETHER = "(a < 100 && b < 100 ? 100 : 200 + (a < 100) + (b < 100)) + c"


def replayed(project):
    project.cli("replay", project.folder, "--into", again := project.folder.with_name("again"))
    assert Campaign.open(again).verify()
    return [(e["status"], e["value"]) for e in Campaign.open(again).status()["experiments"]]


def test_a_winner_brings_its_stone_and_distill_takes_them_for_one_change(project):
    project.configure(ONLY_TOGETHER)
    on_one = {"description": "Then b", "builds_on": 1}
    play(project, ({"a": 1}, "First a"), ({"c": 50}, "Halve c"), ({"b": 1}, on_one))
    assert project.column("status") == ["discard", "keep", "keep"]
    assert project.column("builds_on") == [[], [], [1]] and project.column("gain_pct")[2] == 40
    assert project.finish() == {2: "kept", 3: "kept"} and project.final("a") == "a=1"
    assert "Then b (with 1, First a)" in project.git("log", "autoresearch/c-final", "--")
    assert replayed(project) == [("discard", 301), ("keep", 250), ("keep", 150)]


def test_what_only_prepares_is_in_the_next_tree(project):
    project.configure(ONLY_TOGETHER)
    briefs = play(project, (1, {"description": "Make way", "prepares": True}), ({"b": 1}, "Use it"))
    assert project.column("status") == ["discard", "keep"] and project.column("value")[1] == 200
    assert "Make them pay:\n- 1. Make way" in briefs[1] and "Make them pay" not in briefs[2]


def test_preparing_cannot_go_on_for_ever(project):
    play(project, *[(101 + n, {"description": f"Step {n}", "prepares": True}) for n in range(6)])
    assert project.column("builds_on") == [[], [1], [2], [3], [], [5]]


def test_a_stones_lines_and_flags_count_toward_the_required_gain(project):
    stone = {"description": "A table", "flags": ["special case"]}
    play(project, ("100 # table", stone), ({"b": 90}, {"description": "Use it", "builds_on": 1}))
    assert project.column("status") == ["discard", "tentative"]
    assert "required 5%" in project.column("reason")[1]


@pytest.mark.parametrize("stone", [1, 7])
def test_no_change_builds_on_a_failure_or_on_nothing(project, stone):
    project.patch(a="50; broken=1").loop()
    project.write({"steer.md": "Go on"}, project.folder)
    play(project, ({"b": 50}, {"description": "Halve b", "builds_on": stone}))
    assert project.column("status") == ["checks_failed", "rejected"]
    assert (
        f"builds on {stone}, but no experiment of that number passed" in project.column("reason")[1]
    )


def test_naming_a_kept_change_as_a_stone_is_harmless(project):
    play(project, (50, "Halve a"), ({"b": 50}, {"description": "Halve b", "builds_on": 1}))
    assert project.column("status") == ["keep", "keep"] and project.column("builds_on") == [[], []]


@pytest.mark.parametrize("workers", [None, 3])
def test_a_patch_that_applies_only_on_a_discard_builds_on_it(project, workers):
    project.set(parallel=workers and {"workers": workers})
    project.patch(a=101).patch(b=50).patch(a=102).patch(a=50)
    assert project.loop() == ["discard", "keep", "discard", "keep"]
    assert project.column("builds_on") == [[], [], [1], [3]]
    assert project.finish() == {2: "kept", 4: "kept"} and project.final("a") == "a=50"


def test_by_hand_an_edit_builds_on_a_discard(project):
    tree = project.configure(ONLY_TOGETHER, proposer__kind="manual").campaign.tree()
    project.write({"src/a.sh": "a=1\n"}, tree)
    project.cli("try", project.folder, "First a")
    project.write({"src/b.sh": "b=1\n"}, tree)
    project.cli("try", project.folder, "Then b", "--builds-on", 1)
    assert project.column("value") == [301, 200]
    assert (tree / "src/a.sh").read_text() == "a=1\n"


def test_a_mistyped_stone_costs_neither_the_edit_nor_an_experiment(project):
    tree = project.set(proposer__kind="manual").campaign.tree()
    project.write({"src/a.sh": "a=1\n"}, tree)
    assert "builds on 7" in project.cli("try", project.folder, "A", "--builds-on", 7, code=2)
    assert (tree / "src/a.sh").read_text() == "a=1\n" and not project.column("status")


def test_the_stone_of_a_win_is_no_dead_end_here_or_in_memory(project):
    project.configure(ONLY_TOGETHER, budget__max_misses=20)
    misses = [({"c": 200 + n}, f"Miss {n}") for n in range(9)]
    on_one = {"description": "Then b", "builds_on": 1}
    last = play(project, ({"a": 1}, "First a"), ({"b": 1}, on_one), *misses)[-1]
    dead_ends = last.partition("## Dead ends")[2].partition("\n## ")[0]
    assert "Miss 0" in dead_ends and "First a" not in dead_ends
    memos = {memo.number: memo for memo in store.load(None)}
    assert memos[1].status != "discard" and "First a" in memos[2].description


def test_the_tree_tries_near_misses_together_without_asking(project):
    project.configure(ONLY_TOGETHER, explore__policy="tree")
    project.patch(a=1).patch(c=200, stacks=False).patch(b=1)
    assert project.loop() == ["discard", "discard", "discard", "keep"]
    assert project.column("builds_on")[3] == [1, 3]
    assert project.column("description")[3] == "Change 1; Change 3"
    assert project.finish() == {4: "kept"} and replayed(project)[3] == ("keep", 200)


def test_greedy_never_pairs(project):
    assert project.configure(ONLY_TOGETHER).patch(a=1).patch(b=1).loop() == ["discard"] * 2


def climb_a_false_summit(tmp_path, **settings):
    """`a` gains at once and shuts out `b`, which gains only from its second step."""
    project = Project(tmp_path / "summit", a=0, b=0, c=0)
    cost = "c + (a ? 90 + b * 10 : b ? 122 - 21 * b : 100)"
    project.configure(cost, explore__policy="tree", budget__max_iterations=24, **settings)
    script = """[ $AUTORESEARCH_PURPOSE = change ] || exit 0
    n=$(head -1 | tr -dc 0-9); for f in src/*; do . ./$f; done
    if [ $n = 1 ]; then echo a=1 > src/a.sh
    elif [ $a = 0 -a $b -lt 3 ]; then echo "b=$((b + 1)) # $n" > src/b.sh
    else echo c=$((10 + n)) > src/c.sh; fi; echo Idea $n"""
    return project.propose_with(script)


def test_a_fresh_start_replaces_a_false_summit(tmp_path):
    project = climb_a_false_summit(tmp_path)
    outcomes = project.finish()
    assert outcomes[1] == "dropped" and project.final("a") == "a=0"
    assert project.campaign.status()["distill"]["final_value"] <= 80
    report = project.campaign.report().read_text()
    assert "A fresh start replaced" in report
    assert "This is a fresh start" in "".join(
        brief.read_text() for brief in (project.folder / "briefs").iterdir()
    )
    assert [value for _, value in replayed(project)] == project.column("value")
    assert "What grew from what" in report


def test_the_tree_works_with_parallel_proposers(tmp_path):
    project = climb_a_false_summit(tmp_path, parallel__workers=3).set(budget__max_iterations=30)
    project.finish()
    assert any(project.column("fresh_start"))
    assert project.campaign.status()["distill"]["final_value"] <= 80
