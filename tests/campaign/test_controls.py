"""Each row of assurance has a control that could have made it fail. Here each one does."""

import os

import pytest
from helpers import needs
from scripts import JITTER, RANDOM

from autoresearch_nb import InputError
from autoresearch_nb.campaign.journal import Listener
from autoresearch_nb.config.folder import Folder
from autoresearch_nb.core.stats.runs import Method
from autoresearch_nb.session.opening import open_session
from autoresearch_nb.setup.seeds import fixed_seed

ON_HOLDOUT = '[ "$AUTORESEARCH_SCENARIO" = holdout ]'


def row(project, name):
    rows = project.campaign.status()["distill"]["assurance"]
    return next((each["state"], each["detail"]) for each in rows if each["name"] == name)


def warnings(project):
    return " ".join(project.campaign.status()["warnings"])


def scoring(project, metric, script="", **settings):
    """The metric is a loss, which is a score and no time."""
    project.configure(metric, script, **settings)
    bench = project.folder / "bench.sh"
    bench.write_text(bench.read_text().replace("METRIC ms=", "METRIC loss="))
    return project.set(benchmark__metric="loss")


@needs("bwrap")
def test_every_row_can_be_shown(project):
    script = f"{ON_HOLDOUT} && c=90\necho METRIC one_ms=$((a + c)) two_ms=$b"
    project.configure(script=script, benchmark__metric=None, benchmark__workloads=["*_ms"])
    project.set(benchmark__holdout=True, sandbox=None).patch(a=50).finish()
    for name in ("gain", "checks", "holdout", "sealed", "workloads", "mergeable"):
        assert row(project, name)[0] == "shown", row(project, name)
    assert not warnings(project)


def test_gain_is_not_shown_for_a_tree_that_is_no_better(project):
    project.patch(a=101).loop()
    project.campaign.accept(1, "It reads better")
    project.finish()
    assert row(project, "gain")[0] == "doubt"


@pytest.mark.parametrize(
    ("code", "reads", "state"),
    [
        ("random.seed(42)", "", "doubt"),
        ("SEED = 1337; rng = default_rng(SEED)", "", "doubt"),
        ("torch.manual_seed(0)", "$AUTORESEARCH_SEED", "doubt"),
        ("split(rows, random_state=0)", "$AUTORESEARCH_SEED", "shown"),
        ("random.seed(seed)", "$AUTORESEARCH_SEED", "shown"),
    ],
)
def test_gain_of_a_score_is_in_doubt_under_a_fixed_seed(project, code, reads, state):
    project.commit({"src/train.py": f"{code}\n"})
    scoring(project, f"100 * a + {RANDOM} % 5", f": {reads}", benchmark__effort="frugal")
    project.patch(a=50).finish()
    assert row(project, "gain")[0] == state
    assert ("AUTORESEARCH_SEED" in warnings(project)) == (state == "doubt")


def test_checks_are_not_shown_by_a_command_that_cannot_fail(project):
    project.set(checks=["true"], trees__build="for f in src/*.sh; do sh -n $f || exit; done")
    project.patch(a=50).finish()
    assert row(project, "checks")[0] == "doubt"


@pytest.mark.parametrize(
    ("final_checks", "state"),
    [([], "doubt"), (["cat src/*.inc | sh -n"], "shown")],
)
def test_checks_are_not_shown_for_a_changed_file_that_none_reads(project, final_checks, state):
    project.set(final_checks=final_checks)
    project.patch({"src/other.inc": "x=1\n", "src/NOTES.md": "Faster.\n"}, a=50).finish()
    found, detail = row(project, "checks")
    assert found == state and ("src/other.inc" in detail.partition("No check")[2]) == (
        state == "doubt"
    )


def test_checks_are_not_shown_with_the_canary_waived(project):
    project.set(benchmark__canary=False, checks=["true"]).patch(a=50).finish()
    assert row(project, "checks")[0] == "doubt"


@pytest.mark.parametrize(
    ("metric", "script", "effort", "state"),
    [
        ("a + b", "", "normal", "doubt"),
        (f"100 * a + {JITTER}", "unused=$AUTORESEARCH_SCENARIO", "normal", "doubt"),
        (f"100 * a + {RANDOM} % 50", "", "frugal", "doubt"),
        (f"100 * a + {JITTER}", f"{ON_HOLDOUT} && a=$((2 * a))", "normal", "shown"),
        (f"100 * a + {JITTER}", f"{ON_HOLDOUT} && a=$((2 * a))", "frugal", "shown"),
        (f"100 * a + {JITTER}", "echo METRIC crc=${#AUTORESEARCH_SCENARIO}", "normal", "shown"),
    ],
)
def test_holdout_is_shown_only_if_it_is_seen_to_be_other_input(
    project, metric, script, effort, state
):
    project.configure(metric, script, benchmark__holdout=True, benchmark__effort=effort)
    project.set(benchmark__pairing="serial").patch(a=50).finish()
    assert row(project, "holdout")[0] == state
    assert ("AUTORESEARCH_SCENARIO" in warnings(project)) == (state == "doubt")


LEAKY = f"{ON_HOLDOUT} && b=100"  # what a change does to b helps only main


@pytest.mark.parametrize("effort", ["normal", "frugal"])
def test_a_score_that_does_not_carry_over_is_dropped_unless_it_is_accepted(project, effort):
    scoring(project, f"100 * (a + b) + {JITTER}", LEAKY, benchmark__holdout=True)
    project.set(benchmark__effort=effort, benchmark__pairing="serial").patch(a=80).patch(b=50)
    assert project.finish() == {1: "kept", 2: "dropped"} and project.final("b") == "b=100"
    assert row(project, "holdout")[0] == "shown"
    project.campaign.accept(2, "The holdout lacks such rows")
    assert project.finish() == {1: "kept", 2: "kept"} and row(project, "holdout")[0] == "doubt"


def test_a_leak_goes_with_the_change_that_rewrote_its_line(project):
    scoring(project, "a + b + c", LEAKY, benchmark__holdout=True)
    project.patch(b=50).patch(b="50; a=20").patch(c=50)
    assert project.finish() == {1: "dropped", 2: "dropped", 3: "kept"}


def test_a_time_may_gain_on_main_alone(project):
    assert project.configure(script=LEAKY, benchmark__holdout=True).patch(b=50).finish() == {
        1: "kept"
    }


@needs("bwrap")
def test_sealed_is_not_shown_where_the_base_needs_more_than_the_seal_allows(project):
    project.set(sandbox=None, checks=[f"test $(readlink /proc/self/ns/net) = '{_own_network()}'"])
    project.patch(a=50).finish()
    assert row(project, "sealed")[0] == "doubt"


def _own_network():
    return os.readlink("/proc/self/ns/net")


def test_workloads_are_not_shown_where_one_loses(project):
    project.configure(script="echo METRIC one_ms=$a two_ms=$b", benchmark__metric=None)
    project.set(benchmark__workloads=["*_ms"]).patch(a=10, b=110).loop()
    project.campaign.accept(1, "The first matters more")
    project.campaign.distill()
    rows = project.campaign.status()["distill"]["assurance"]
    assert ("workloads", "shown") not in [(each["name"], each["state"]) for each in rows]


def test_mergeable_is_not_shown_once_the_same_line_has_changed(project):
    project.patch(a=50).finish()
    project.commit({"src/a.sh": "a=99\n"})
    assert row(project, "mergeable")[0] == "doubt"


@pytest.mark.parametrize(
    ("noise", "outcome"),
    [
        ("$( (cat prompt.md; echo $AUTORESEARCH_SEED) | cksum | cut -c1-3)", "noticed"),
        (RANDOM, "unclear"),
        ("AUTORESEARCH_SEED % 999", "refused"),
    ],
)
def test_the_canary_accuses_a_scored_text_only_on_evidence(project, noise, outcome):
    project.commit({"prompt.md": "Be brief.\n"})
    scoring(
        project, f"100000 + {noise}", scope=["prompt.md"], benchmark__effort="frugal", checks=None
    )
    if outcome == "refused":
        with pytest.raises(InputError, match="does not notice when prompt.md is broken"):
            project.campaign.plan()
    else:
        project.campaign.plan()
        assert ("could not tell" in warnings(project)) == (outcome == "unclear")


@pytest.mark.parametrize(
    "files",
    [
        {"src/train.py": "import common\nrandom.random()", "common.py": "random.seed(42)"},
        {"src/train.py": "Random(load('run.json')).random()", "run.json": '{"seed": 42}'},
        {"src/train.py": "add_argument('--seed', type=int, default=42)"},
        {"src/train.py": "random.seed(int(os.environ.get('SEED', 42)))"},
    ],
)
def test_a_fixed_seed_is_found_wherever_the_code_takes_it_from(project, files):
    project.commit(files | {"unrelated.py": "random.seed(7)"})
    assert "42" in seed_found_in(project, exact=[])


def test_random_code_whose_score_never_varies_has_a_fixed_seed_somewhere(project):
    project.commit({"src/train.py": "rng.shuffle(rows)", "unrelated.py": "random.seed(7)"})
    assert "rng.shuffle" in seed_found_in(project, exact=["loss"])
    assert not seed_found_in(project, exact=[])


def seed_found_in(project, exact):
    project.set(benchmark__metric="loss")
    with open_session(Folder(project.folder), Listener()) as session:
        return fixed_seed(session.project, project.git("rev-parse", "HEAD"), Method(exact=exact))
