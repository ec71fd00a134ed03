import json

import pytest
from scripts import COUNT, JITTER, counting

from autoresearch_nb import CampaignError, InputError
from autoresearch_nb.core.stats.runs import Comparison

HOLDOUT = "[ $AUTORESEARCH_SCENARIO = main ] && h=0 || h=1"


def test_a_change_made_redundant_is_dropped(project):
    project.configure("(a < b ? a : b) + c").patch(a=50).patch(b=10)
    assert project.finish() == {1: "dropped", 2: "kept"}
    assert (project.final("a"), project.final("b")) == ("a=100", "b=10")
    assert "Gain in ms on main: +45.0%" in project.git("log", "main..autoresearch/c-final")
    assert project.campaign.status()["distill"]["gain_pct"] == 45


def test_a_change_stays_if_the_checks_or_the_benchmark_fail_without_it(project):
    project.patch(a=99).patch(b=99)
    needs = "c=10; [ $a = 99 ] || broken=1; [ $b = 99 ] || [ $0 = tests/check.sh ] || exit 1\n"
    assert project.patch({"src/c.sh": needs}).finish() == {1: "kept", 2: "unmeasured", 3: "kept"}


def test_small_real_gains_come_back_together(project):
    assert project.patch(a=96).patch(b=96).finish() == {1: "kept", 2: "kept"}
    assert project.column("status") == ["tentative"] * 2 and project.final("b") == "b=96"


def test_the_report_says_what_was_given_up(project):
    assert project.patch(a=99).patch(b=50).finish() == {1: "dropped", 2: "kept"}
    assert "Real gains were given up (+0.40%)" in project.campaign.show("changes").data


def test_the_change_that_fails_final_checks_is_dropped(project):
    project.set(final_checks=["grep -q b=100 src/b.sh"]).patch(a=50).patch(b=50).patch(c=50)
    assert project.finish() == {1: "kept", 2: "dropped", 3: "kept"} and project.final("c") == "c=50"


def test_final_checks_get_another_chance_and_an_outdated_branch_goes(project):
    project.patch(a=50).finish()
    with pytest.raises(InputError):
        project.set(
            final_checks=['test -e "$AUTORESEARCH_CAMPAIGN/up"', "grep a=100 src/a.sh"]
        ).finish()
    (project.folder / "up").touch()
    assert project.finish() == {1: "dropped"} and not project.git("branch", "--list", "*-final")


def test_a_guard_added_later_drops_the_change_that_breaks_it(project):
    project.configure(script="echo METRIC size=$((1000 - a))").patch(a=50).patch(b=50).finish()
    with pytest.raises(InputError, match="Distill again"):
        project.set(guards=["size < 920"]).campaign.finalize()
    assert project.finish() == {1: "dropped", 2: "kept"}


def test_only_the_change_that_crashes_the_holdout_is_dropped(project):
    project.configure(script=f"{HOLDOUT}; [ $h$c != 110 ] || exit 1", benchmark__holdout=True)
    assert project.patch(a=80).patch(b=70).patch(c=10).finish() == {
        1: "kept",
        2: "kept",
        3: "dropped",
    }


def test_a_campaign_with_no_keep_has_no_final_branch(project):
    assert project.patch(a=150).finish() == {}
    status = project.campaign.status()
    assert (status["state"], status["distill"]["final_branch"]) == ("finished", None)


def test_with_no_fresh_gain_only_simplifications_stay(project):
    project.files["src/c.sh"] = "c=100\none=1\ntwo=2\n"
    project.commit({"src/c.sh": project.files["src/c.sh"]})
    project.configure(script='[ ! -e "$AUTORESEARCH_CAMPAIGN/later" ] || a=100').patch(a=50).patch(
        c=100
    )
    assert project.loop() == ["keep", "keep"]
    (project.folder / "later").touch()
    assert project.finish() == {1: "dropped", 2: "kept"}
    assert (project.final("a"), project.final("c")) == ("a=100", "c=100")


def test_a_change_that_breaks_a_guard_on_the_holdout_is_dropped(project):
    script = f"{HOLDOUT}; echo METRIC crc=$((h * a))"
    project.configure(script=script, benchmark__holdout=True, guards=["crc == base"])
    assert project.patch(a=50).patch(b=50).finish() == {1: "dropped", 2: "kept"}
    assert not any("holdout" in str(e) for e in project.records("experiment"))


def test_a_holdout_regression_blocks_the_branch_until_it_is_accepted(project):
    each_loses_little = "h ? 1000 + 15 * ((a < 100) + (b < 100)) : a + b"
    project.configure(each_loses_little, HOLDOUT, benchmark__holdout=True)
    project.patch(a=50).patch(b=50).finish()
    assert "holdout is worse" in project.campaign.status()["warnings"][0]
    assert not project.git("branch", "--list", "*-final")
    project.cli("finalize", project.folder, "--accept-holdout-regression")
    assert project.final("a") == "a=50"


def test_a_proposer_may_simplify_but_not_lose_the_gain(project):
    script = """case $AUTORESEARCH_PURPOSE$(grep -c 'Tried already')$(wc -l < src/a.sh) in
      change*) printf 'a=50\\nx=1\\ny=2\\n' > src/a.sh; echo Halve;;
      simplify03) echo a=60 > src/a.sh; echo Lossy;;
      simplify13) echo a=50 > src/a.sh; echo Tidy;;
    esac"""
    project.propose_with(script, budget__max_iterations=1).finish()
    assert project.final("a") == "a=50"
    assert project.git("log", "--format=%s", "main..autoresearch/c-final") == "Tidy\nHalve"


def test_the_loop_goes_on_under_a_raised_budget(project):
    project.set(budget__max_iterations=1).patch(a=50).patch(b=50)
    assert project.finish() == {1: "kept"}
    steps = len(project.records("step"))
    assert project.finish() == {1: "kept"} and len(project.records("step")) == steps
    assert project.set(budget__max_iterations=2).finish() == {1: "kept", 2: "kept"}
    assert project.final("b") == "b=50"


def test_split_gives_independent_branches_that_add_up(project):
    project.patch(a=50).patch(b=50).patch({"src/c.sh": "c=50; [ $a = 50 ] || broken=1\n"})
    project.finish()
    assert "Part 3: src/c.sh" in project.cli("finalize", project.folder, "--split", "--preview")
    assert "git merge autoresearch/c-part-2-change-2" in project.cli(
        "finalize", project.folder, "--split"
    )
    parts = project.records("finalized")[-1]["parts"]
    assert [part["numbers"] for part in parts] == [[1, 3], [2]]
    assert parts[1]["comparison"]["gain_pct"] == pytest.approx(100 / 6)
    project.campaign.finalize(groups=[[1, 2]])
    assert project.git("branch", "--list", "*-part-*") == "autoresearch/c-part-1-change-1"
    project.git("merge", *[part["commit"] for part in parts])
    assert not project.git("diff", "autoresearch/c-final") and project.campaign.verify()


def test_a_branch_that_the_user_changed_is_never_overwritten(project):
    project.patch(a=50).patch(b=50).finish()
    mine = project.commit({"mine.txt": ""})
    project.git("branch", "autoresearch/c-part-2-change-2", mine)
    with pytest.raises(CampaignError, match="left alone"):
        project.campaign.finalize(split=True)
    assert not project.git("branch", "--list", "*-part-1-*")
    project.git("branch", "-f", "autoresearch/c-final", mine)
    with pytest.raises(CampaignError, match="left alone"):
        project.campaign.finalize()
    assert project.git("rev-parse", "autoresearch/c-final") == mine


@pytest.mark.parametrize("fault", ["exit 1", "crc=1"])
def test_distill_drops_the_change_whose_rare_fault_the_loop_did_not_see(project, fault):
    rare = (
        f'[ ! -e "$AUTORESEARCH_CAMPAIGN/later" -o $b$((AUTORESEARCH_SEED % 2)) != 500 ] || {fault}'
    )
    script = f"crc=0; {rare}; echo METRIC crc=$crc"
    project.configure(f"10 * (a + b + c) + {JITTER}", script, guards=["crc == base"])
    assert project.patch(a=50).patch(b=50).patch(c=50).loop() == ["keep"] * 3
    (project.folder / "later").touch()
    project.finish()
    assert [project.final(name) for name in "abc"] == ["a=50", "b=100", "c=50"]


@pytest.mark.parametrize("at", [20, 70, 110])
def test_one_failure_that_does_not_repeat_costs_distill_no_change(project, at):
    once = f'[ ! -e "$AUTORESEARCH_CAMPAIGN/n" ] || {{ {COUNT}; [ $n != {at} ] || exit 1; }}'
    project.configure(f"10 * (a + b + c) + {JITTER}", once, benchmark__pairing="serial")
    assert project.patch(a=50).patch(b=50).loop() == ["keep", "keep"]
    assert counting(project).finish() == {1: "kept", 2: "kept"}


def test_verify_follows_a_breach_on_the_holdout(project):
    memory = "[ $AUTORESEARCH_SCENARIO$a = holdout50 ] && m=200 || m=100"
    memory += f"; echo METRIC m=$((m + {JITTER}))"
    project.configure(f"10 * (a + b + c) + {JITTER}", memory, guards=["m <= base * 1.1"])
    project.set(benchmark__holdout=True).patch(a=50).patch(b=50)
    assert project.finish() == {1: "dropped", 2: "kept"}


@pytest.mark.parametrize(("final_checks", "runs"), [([], 1), (["true"], 2)])
def test_a_tree_that_distill_has_just_checked_is_not_checked_again(project, final_checks, runs):
    noted = 'cat src/[ab].sh | xargs >> "$AUTORESEARCH_CAMPAIGN/checked"'
    project.configure("(a < b ? a : b) + c", checks=[noted], final_checks=final_checks)
    assert project.patch(a=50).patch(b=10).finish() == {1: "dropped", 2: "kept"}
    assert (project.folder / "checked").read_text().count("a=100 b=10\n") == runs
    assurance = project.campaign.status()["distill"]["assurance"]
    assert {row["name"]: row["state"] for row in assurance}["checks"] == "shown"


def test_noisy_steps_that_the_holdout_settles_are_written_and_verified(project):
    metric = f"100 * (h ? a + 400 - 3 * b : 100 + b) + {JITTER}"
    project.configure(f"{metric} + 5 * a", HOLDOUT, benchmark__holdout=True)
    assert project.patch(a=10).patch(b=85).finish() == {1: "kept", 2: "dropped"}
    for position, step in enumerate(project.records("step"), 1):
        notebook = (project.folder / f"iterations/distill-{position:03}.ipynb").read_text()
        outputs = [out for cell in json.loads(notebook)["cells"] for out in cell.get("outputs", ())]
        figures = filter(None, map(step["finding"].get, ("main", "holdout", "serial")))
        assert [out["text"].strip() for out in outputs] == [str(Comparison(**f)) for f in figures]
