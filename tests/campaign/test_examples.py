"""Of 60 examples, the first `a` are right on main and the first `b` on the holdout."""

import json
import random

import pytest
from sample import Project
from scores import kept
from scripts import play

from autoresearch_nb import InputError
from autoresearch_nb.core.stats.examples import paired_estimate, sample_of

BENCH = """
import json, os, pathlib
v = {p.stem: int(p.read_text().split("=")[1]) for p in pathlib.Path("src").glob("*.sh")}
right = v["a"] if os.environ["AUTORESEARCH_SCENARIO"] == "main" else v["b"]
name = os.environ["AUTORESEARCH_SCENARIO"]
scores = {f"{name}-{n}": n < right for n in range(v["c"])}
print(json.dumps({METRIC"examples": scores}))
"""


def scored(tmp_path, metric='"metric": right / 60, ', **settings):
    project = Project(tmp_path / "p", a=30, b=30, c=60)
    project.write({"score.py": BENCH.replace("METRIC", metric)}, project.folder)
    return project.configure(
        benchmark__command='python -S "$AUTORESEARCH_CAMPAIGN/score.py"',
        benchmark__metric="accuracy",
        benchmark__direction="higher",
        **settings,
    )


def states(project):
    return {row["name"]: row["state"] for row in project.campaign.status()["distill"]["assurance"]}


@pytest.mark.parametrize("effort", ["normal", "frugal"])
def test_one_fixed_example_is_not_kept_and_ten_are(tmp_path, effort):
    project = scored(tmp_path, benchmark__holdout=True, benchmark__effort=effort)
    assert project.patch(a=31, stacks=False).patch(a=40, b=40).finish() == {2: "kept"}
    one, ten = project.campaign.status()["experiments"]
    assert one["low_pct"] < 0 < one["gain_pct"] and one["examples"]["fixed_ids"] == ["main-30"]
    assert ten["low_pct"] < 33 < ten["high_pct"] and ten["examples"]["fixed"] == 10
    assert states(project)["gain"] == states(project)["holdout"] == "shown"
    cells = json.loads((project.folder / "iterations/002.ipynb").read_text())["cells"]
    recomputed = next(cell["outputs"][0]["text"] for cell in cells if cell.get("outputs"))
    assert f"({ten['low_pct']:+.1f} to" in recomputed and "10 fixed and 0 broken" in recomputed


def test_without_a_holdout_the_gain_is_in_doubt(tmp_path):
    project = scored(tmp_path, metric="")
    assert project.patch(a=40).finish() == {1: "kept"} and project.column("value") == [40 / 60]
    assert states(project)["gain"] == states(project)["holdout"] == "doubt"


def test_a_change_that_gains_on_main_alone_is_dropped_and_named_if_it_is_accepted(tmp_path):
    project = scored(tmp_path, benchmark__holdout=True)
    assert project.patch(a=60).finish() == {1: "dropped"}
    project.campaign.accept(1, "It is meant for main")
    project.finish()
    said = project.campaign.status()["warnings"]
    assert any(w.startswith("Experiment 1 gains") and "holdout" in w for w in said)
    assert states(project)["holdout"] == "doubt"


def test_the_proposer_gets_the_failing_examples_of_main_and_cannot_drop_them(tmp_path):
    project = scored(tmp_path, benchmark__holdout=True)
    briefs = play(project, (50, "More"), *[({"c": 50}, "Fewer")] * 2)
    assert "main-30\n" in briefs[0] and "main-29" not in briefs[0]
    assert "main-50\n" in briefs[1] and "main-49" not in briefs[1]
    assert "holdout-" not in "".join(briefs)
    assert "scored other examples" in project.column("reason")[1]


def test_scores_that_point_against_the_metric_are_refused(tmp_path):
    project = scored(tmp_path, '"metric": 1 - right / 60, ')
    project.commit({"src/a.sh": "a=45\n"})
    with pytest.raises(InputError, match="opposite ways"):
        project.campaign.plan()


@pytest.mark.parametrize(("fixed", "broken", "shown"), [(4, 0, 0), (5, 0, 1), (8, 2, 0), (9, 1, 1)])
def test_the_interval_agrees_with_the_sign_test(fixed, broken, shown):
    pairs = [(1, 0)] * fixed + [(0, 1)] * broken + [(1, 1)] * 50
    assert (paired_estimate(pairs).low > 0) == shown


def test_simulated_error_rates():
    assert kept(60, 0.2, 0, False, 400) <= 0.05 < 0.3 < kept(60, 0.2, 0, False, 400, False)
    assert kept(500, 0.2, 0.1, False, 50) >= 0.9


def test_what_is_printed_counts_beside_examples_in_the_output_file(tmp_path):
    project = scored(tmp_path)
    script = (project.folder / "score.py").read_text()
    to_file = script.rstrip()[:-1] + ', file=open(os.environ["AUTORESEARCH_OUTPUT"], "w"))'
    project.write({"score.py": f'{to_file}\nprint("size:", 2 * right)'}, project.folder)
    project.patch(a=31, stacks=False).patch(a=28).loop()
    assert list(project.campaign.experiments["size"]) == [62, 56]
    assert ["chance" in reason for reason in project.column("reason")] == [True, False]


def test_very_many_examples_take_little_room_and_still_verify(tmp_path):
    project = scored(tmp_path, metric="")
    project.commit({"src/a.sh": "a=10000\n", "src/c.sh": "c=20000\n"})
    script = project.folder / "score.py"
    script.write_text(script.read_text().replace('{name}-{n}"', '{name}-{n}\\ud800"'))
    project.campaign.plan()
    before = (project.folder / "ledger.jsonl").stat().st_size
    briefs = play(project, (11_000, "More"))
    assert project.column("examples")[0]["fixed"] == 1000 and "Some of 20,000" in briefs[1]
    assert (project.folder / "ledger.jsonl").stat().st_size - before < 30_000
    assert (project.folder / "iterations/001.ipynb").stat().st_size < 100_000
    assert "1 verdict" in project.campaign.verify()


def flips(pairs, really_fixed):
    rng = random.Random(1)

    def scores(fixed):
        return {str(n): n < fixed or (n >= 100 and rng.random() < 0.5) for n in range(200)}

    return sample_of([(scores(0), scores(really_fixed)) for _ in range(pairs)], -1, False).changed


def test_flips_that_are_only_noise_are_neither_fixed_nor_broken():
    for pairs in (1, 2, 3):
        assert (found := flips(pairs, 0)).fixed == found.broken == 0 and "noise" in found.counts
    assert (flips(8, 30).fixed, flips(8, 30).broken) == (30, 0)
