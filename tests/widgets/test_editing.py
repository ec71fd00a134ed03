"""What the form does to a file that was written by hand, and what it says of mistakes."""

import tomllib
from difflib import ndiff

import pytest
from helpers import wait_for
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from autoresearch_nb import InputError
from autoresearch_nb.config.editing import assign
from autoresearch_nb.config.file import load_config
from autoresearch_nb.widgets.form import PlanForm

SECTIONS = [
    """# The budget
[budget]
max_iterations = 1_000  # a night
""",
    """# How it is timed
[benchmark]
command = 'sh "$AUTORESEARCH_CAMPAIGN/bench.sh"'
metric   = "ms"
""",
    """# The search
[proposer]
kind = "search"
parameters = [
  { file = "src/a.sh", name = "a", low = 1, high = 512, log = true },  # wide
  { file = "src/b.sh", name = "b", choices = ["1", "a,b"] },
]
""",
    "# Sealed\n[sandbox]\nnetwork = true\n",
]
TOP = """# Mine
goal = \"\"\"One
two\"\"\"
scope = ['src/']
checks = [
  # first
  "true",
]
"""
EDITS = {
    "goal": ["One\ntwo\nand \\ three", "Short"],
    "checks": [["true", "false"]],
    "budget.max_iterations": [5, None],
    "budget.max_minutes": [2.5],
    "benchmark.metric": ["time_ms"],
    "benchmark.holdout": [True],
    "sandbox.network": [None],
    "trees.build": ["make"],
}


def page_of(project, text):
    (project.folder / "campaign.toml").write_bytes(text.encode())
    return PlanForm(project.root).page


@settings(
    max_examples=30,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    sections=st.permutations(SECTIONS),
    gap=st.sampled_from(["", "\n"]),
    saved=st.sampled_from([("", "\n"), ("\ufeff", "\r\n")]),
    edit=st.sampled_from([(key, value) for key, values in EDITS.items() for value in values]),
)
def test_changing_one_field_changes_nothing_else(project, sections, gap, saved, edit):
    (key, value), (mark, ending), plain = edit, saved, gap.join([TOP, *sections])
    page = page_of(project, before := mark + plain.replace("\n", ending))
    page.fields[key].set(value)
    page.save()
    page.discard()
    after = (project.folder / "campaign.toml").read_bytes().decode()
    assign(expected := tomllib.loads(plain), key.split("."), value)
    assert tomllib.loads(after.removeprefix(mark)) == expected
    gone = [
        line[2:]
        for line in ndiff(before.splitlines(True), after.splitlines(True))
        if line[0] == "-"
    ]
    section, _, name = key.rpartition(".")
    own = (name, f"[{section}]", *(['two"""'] if key == "goal" else []))
    assert all(line.startswith(own) for line in gone), gone
    assert "\\n" not in after and after.count("\n") == after.count(ending)


def test_editing_a_search_keeps_its_whole_numbers_and_its_texts(project):
    page = page_of(project, "".join([TOP, *SECTIONS]))
    assert page.fields["sandbox.mode"].control.label == "Where possible"
    ranged, listed = page.fields["proposer.parameters"].rows
    ranged.low.value, listed.choices.value = "2", f"{listed.choices.value}, c, 3"
    page.save()
    text = (project.folder / "campaign.toml").read_text()
    assert "low = 2, high = 512, log = true },  # wide" in text and '["1", "a,b", "c", 3]' in text


def test_thresholds_follow_the_kind_of_metric_unless_they_were_typed(project):
    page = PlanForm(project.root).page
    page.fields["thresholds.complex_min_gain_pct"].set(7)
    for metric, least in (("accuracy", 0.1), ("time_ms", 2)):
        page.fields["benchmark.metric"].set(metric)
        page.save()
        found = load_config(page.folder.config).thresholds
        assert (found.min_gain_pct, found.complex_min_gain_pct) == (least, 7)


@pytest.mark.parametrize(
    ("key", "typed", "marked"),
    [
        ("thresholds.min_gain_pct", "1,5", "thresholds.min_gain_pct"),
        ("proposer.kind", "llm", "proposer.model"),
        ("benchmark.objectives", ["size"], "benchmark.objectives"),
        ("benchmark.objectives", ["size lower"], "benchmark.objectives"),
    ],
)
def test_a_mistake_marks_its_own_field_until_that_is_changed(project, key, typed, marked):
    page = PlanForm(project.root).page
    page.fields[key].control.value = typed[0] if isinstance(typed, list) else typed
    with pytest.raises(InputError, match="marked"):
        page.save()
    assert [name for name, field in page.fields.items() if field.error.value] == [marked]
    assert "parse" not in page.fields[marked].error.value
    page.fields[marked].control.value = "3"
    assert not page.fields[marked].error.value


def test_a_name_in_another_script_and_a_count_with_a_comma_are_taken_as_meant(project):
    (form := PlanForm(project.root)).which.label = "A new campaign"
    assert form.which.index == 1
    typed = {
        "name": "Быстрый разбор",
        "benchmark.command": "true",
        "budget.max_iterations": "1,000",
    }
    for key, text in typed.items():
        form.page.fields[key].control.value = text
    form.page.save()
    assert form.which.label == "быстрый-разбор"
    assert load_config(form.page.folder.config).budget.max_iterations == 1000


def test_a_slow_preflight_can_be_stopped_and_start_names_its_commit(project):
    project.set(checks=['touch "$AUTORESEARCH_CAMPAIGN/begun"; sleep 600'])
    (page := PlanForm(project.root).page).preflight.click()
    wait_for((project.folder / "begun").exists)
    assert page.stop.layout.display != "none"
    page.stop.click()
    wait_for(lambda: "interrupted" in page.progress.value)
    page.fields["checks"].set(["true"])
    page.preflight.click()
    wait_for(
        lambda: f"starts from commit {project.git('rev-parse', 'HEAD')[:7]}" in page.progress.value
    )
    commit = project.commit({"later": ""})
    wait_for(lambda: f"your new commit {commit[:7]}" in page.progress.value)
    page.discard()


def test_a_wrong_scope_is_named_as_that(project):
    project.commit({"lib/unused.sh": "x=1\n"})
    with pytest.raises(
        InputError, match="`scope` seems to name the wrong files.*src/a.sh"
    ) as error:
        project.set(scope=["lib/"]).campaign.plan()
    assert "installed copy" not in str(error.value)
