"""Every way in reads a metric's direction by one rule, and asks where that has no answer."""

import pytest

from autoresearch_nb import InputError
from autoresearch_nb.config.file import read_settings


def printing(project, line, metric, **settings):
    command = f". src/a.sh; echo {line}"
    return project.set(benchmark__command=command, benchmark__metric=metric, **settings)


def test_a_hand_written_config_takes_the_direction_from_the_name(project):
    printing(project, "accuracy: $a", "accuracy").patch(a=50, stacks=False).patch(a=120)
    assert project.finish() == {2: "kept"}


def test_a_stated_direction_stands_against_the_name(project):
    printing(project, "accuracy: $a", "accuracy", benchmark__direction="lower").patch(a=50)
    assert project.finish() == {1: "kept"}


@pytest.mark.parametrize(
    ("line", "settings"),
    [
        ("score: $a", {"metric": "score"}),
        ("parse: $a ops/s", {"metric": "parse"}),
        ("recall: $a ms", {"metric": "recall"}),
        ("got $a", {"metric": None, "pattern": r"got (\d+)"}),
        ("METRIC loss=$a accuracy=$a", {"metric": None, "workloads": ["*"]}),
        ("METRIC loss=$a accuracy=$a", {"metric": None, "workloads": ["loss", "accuracy"]}),
    ],
)
def test_preflight_asks_where_the_name_and_the_printed_unit_do_not_say(project, line, settings):
    printing(
        project, line, **{k if k == "metric" else f"benchmark__{k}": v for k, v in settings.items()}
    )
    with pytest.raises(InputError, match="lower or a higher.*direction"):
        project.campaign.plan()


def test_a_printed_time_needs_no_direction(project):
    assert printing(project, "parse: $a ms", "parse").patch(a=50).loop() == ["keep"]


def test_the_gate_and_init_use_the_same_rule(project):
    project.commit({"src/a.sh": "a=50\n"})
    gate = ["compare", "HEAD~1", "HEAD", "--fail-on-loss", 2]
    gate += ["--command", ". src/a.sh; echo METRIC recall=$a score=$a"]
    assert "A loss" in project.cli(*gate, "--metric", "recall", code=3)
    assert "--direction" in project.cli(*gate, "--metric", "score", code=2)
    assert "A loss" in project.cli(
        *gate, "--campaign", project.folder, "--metric", "recall", code=3
    )
    init = ["init", "--scope", "src/", "--command", "true", "--name", "n", "--metric"]
    assert "--direction" in project.cli(*init, "score", code=2)
    project.cli(*init, "tokens_per_second")
    written = read_settings(project.root / "autoresearch/n/campaign.toml")
    assert written["benchmark"]["direction"] == "higher" and "thresholds" not in written
