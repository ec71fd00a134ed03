import os

import pytest
from helpers import DATA, wait_for

from autoresearch_nb import InputError, widgets
from autoresearch_nb.config.file import load_config
from autoresearch_nb.widgets import constants, plan_form
from autoresearch_nb.widgets.form import PlanForm


def new_page(project, form=None, **values):
    """The page of a new campaign, filled in. In a value's name, `__` stands for a dot."""
    form = form or PlanForm(project.root)
    form.which.label = "A new campaign"
    for key, value in (
        {"name": "campaign", "scope": ["src/"], "proposer__kind": "manual"} | values
    ).items():
        form.page.fields[key.replace("__", ".")].set(value)
    return form.page


def tried(page):
    """Press "Try it", and return the message that it ends with."""
    page.tools.trying.click()
    wait_for(lambda: not page.tools.trying.disabled)
    return wait_for(
        lambda: "Running it" not in page.tools.message.value and page.tools.message.value
    )


def test_only_what_is_typed_changes_in_a_hand_written_file(project):
    path = project.set(checks=None, trees__build="make").folder / "campaign.toml"
    top = (
        'goal = """Two\nlines"""\nchecks = [\n  # Why\n  """a\nb""",  # Long\n  "c",  # Short\n]\n'
    )
    path.write_text(before := f"# Mine\n{top}{path.read_text()}")
    (page := PlanForm(project.root).page).save()
    assert path.read_text() == before
    page.fields["checks"].control.value += "\nd"
    page.fields["goal"].control.value += "!"
    page.save()
    config = load_config(path)
    assert config.checks == ["a\nb", "c", "d"] and config.goal == "Two\nlines!"
    assert all(comment in path.read_text() for comment in ("# Mine", "# Why", "# Long", "# Short"))


def test_saving_a_list_keeps_what_was_added_to_the_file_meanwhile(project):
    page = PlanForm(project.set(checks=["one", "two", "three"]).root).page
    project.set(checks=["one", "theirs", "two"])
    page.fields["checks"].set(["one", "three", "mine"])
    page.save()
    assert load_config(page.folder.config).checks == ["one", "theirs", "mine"]
    assert page.fields["checks"].get() == ["one", "theirs", "mine"]


def test_a_template_gives_one_file_and_the_next_campaign_a_clean_form(project):
    page = new_page(project, form := PlanForm(project.root))
    page.script.template.value = "node"
    page.script.text.value += "// mine"
    page.fields["name"].set("new one")
    page.save()
    assert sorted(os.listdir(project.root / "autoresearch")) == ["c", "new-one"]
    assert (file := project.root / "autoresearch/new-one/bench.mjs").read_text().endswith("// mine")
    second = new_page(project, form)
    assert second is not page and not (second.script.name or second.script.link.value)
    reopened = PlanForm(project.root).page
    assert "bench.mjs" in reopened.script.link.value and "// mine" in reopened.script.text.value
    reopened.script.text.value += " and more"
    file.write_text("from an editor")
    reopened.save()
    assert file.with_name("bench.mjs.edited-1").read_text() == "from an editor"


def test_each_campaign_keeps_its_own_typing(project):
    form = PlanForm(project.root)
    first = form.which.value
    form.page.fields["goal"].set("Mine")
    assert new_page(project, form).fields["goal"].get() is None
    form.which.value = first
    assert form.page.fields["goal"].get() == "Mine"


def test_try_it_uses_the_typed_metric_and_pattern(project):
    page = new_page(project, benchmark__command="echo took 3 s", benchmark__metric="accuracy")
    assert "printed no metric `accuracy`" in tried(page)
    page.fields["benchmark.pattern"].set(r"took (\d+)")
    assert "accuracy is 3" in tried(page) and page.fields["benchmark.metric"].get() == "accuracy"


def test_a_chosen_direction_stands_and_an_unclear_one_is_asked_for(project):
    page = new_page(project, benchmark__command="true", benchmark__metric="score")
    with pytest.raises(InputError, match="marked fields: Better is"):
        page.save()
    page.fields["benchmark.direction"].set("higher")
    for name in ("accuracy", "quality", None):
        page.fields["benchmark.metric"].set(name)
    page.fields["benchmark.workloads"].set(["a", "b"])
    page.save()
    assert load_config(page.folder.config).benchmark.direction == "higher"


def test_a_range_from_0_to_1_is_of_decimals_and_a_mistake_is_in_the_forms_words(project):
    page = new_page(project, benchmark__command="true", proposer__kind="search")
    field = page.fields["proposer.parameters"]
    field._more.click()
    ranged, listed = field.rows
    ranged.file.value, ranged.name.value, ranged.low.value = "src/a.sh", "a", "0"
    listed.file.value, listed.name.value, listed.kind.value = "src/b.sh", "b", constants.CHOICES
    with pytest.raises(InputError, match="marked"):
        page.save()
    assert "From below To" in field.error.value
    ranged.high.value, listed.choices.value = "1", "relu, 2, True"
    page.save()
    found = load_config(page.folder.config).proposer.parameters
    assert repr([found[0].low, found[0].high, found[1].choices]) == "[0.0, 1.0, ['relu', 2, True]]"


def test_an_agents_draft_must_be_read_before_anything_runs(project, tmp_path, monkeypatch):
    answer = f"cat {DATA}/agent-outputs/claude_ok.stdout"
    agent = f'#!/bin/sh\ngrep -q "goal: Faster" && echo "# drafted" >> draft-bench.py\n{answer}'
    project.write({"bin/claude": agent}, tmp_path)
    (tmp_path / "bin/claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    page = new_page(project, goal="Faster", proposer__agent="claude")
    page.script.template.value = "python"
    page.tools.drafting.click()
    wait_for(lambda: not page.tools.drafting.disabled)
    assert page.script.text.value.endswith("# drafted\n"), page.tools.message.value
    with pytest.raises(InputError, match="Read the agent's draft"):
        page.save()
    page.script.approved.value = True
    page.save()
    assert "# drafted" in (page.folder.path / "bench.py").read_text()
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_outside_a_repository_the_form_says_so(tmp_path):
    assert "not in a git repository" in plan_form(tmp_path).value


def test_running_the_cell_again_keeps_typing_and_shows_the_rest_afresh(project):
    (which, *_) = plan_form(project.root).children
    form = widgets._form_of(project.root)
    new_page(project, form, goal="Half typed")
    project.set(goal="From an editor")
    plan_form(project.root)
    assert form.page.fields["goal"].get() == "Half typed"
    which.label = "c"
    assert form.page.fields["goal"].get() == "From an editor"


def test_a_campaign_has_one_name(project):
    page = new_page(project, name=None, benchmark__command="true")
    with pytest.raises(InputError, match="marked fields: Name"):
        page.save()
    page.fields["name"].set("fast")
    page.save()
    assert page.fields["name"].control.disabled


def test_a_new_page_starts_from_what_init_would_choose(project):
    project.commit({"Makefile": "test:\n\tsh tests/check.sh\n"})
    page = new_page(project, scope=None)
    assert "Checks: make test" in page.chosen.value
    page.fields["scope"].set(["src/"])
    with pytest.raises(InputError, match="Press Try it"):
        page.save()
    assert "may not resemble real use" in tried(page)
    page.save()
    found = load_config(page.folder.config).benchmark
    assert found.command == "make test" and found.repeats_input


def test_each_source_of_a_benchmark_keeps_its_own_settings_and_leaks_none(project):
    project.commit({"Makefile": "test:\n\tsh tests/check.sh\n"})
    page = new_page(project, benchmark__command="mine", guards=["ms > 0"])
    mine = page._values()
    assert not mine["benchmark.repeats_input"] and mine["benchmark.command"] == "mine"
    for source in ("python", "found", "laravel", "slow", "own"):
        page.script.template.value = source
    assert page._values() == mine


def test_a_slow_command_gets_its_probe_in_the_form(project):
    page = new_page(project)
    page.script.template.value = "slow"
    page.fields["benchmark.command"].set("cat src/a.sh")
    assert "must stay the same" in tried(page)
    page.save()
    assert "cat src/a.sh" in load_config(page.folder.config).behaviour.command
    assert (page.folder.path / "autoresearch_outputs.py").is_file()
