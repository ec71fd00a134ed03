from autoresearch_nb.config.file import load_config
from autoresearch_nb.widgets import plan_form
from autoresearch_nb.widgets.form import PlanForm


def test_reopening_a_campaign_loses_no_comment_or_key(project):
    path = project.set(trees__build="make", checks=["a\nb"]).folder / "campaign.toml"
    path.write_text(before := f"# Mine\n{path.read_text()}")
    form = PlanForm(project.root)
    form._save()
    assert path.read_text() == before
    form.fields["budget.max_minutes"].set(5)
    form._save()
    assert path.read_text().startswith(before) and load_config(path).budget.max_minutes == 5


def test_a_template_and_a_search_from_the_form(project):
    form = PlanForm(project.root)
    form.which.value = None
    form.template.value = "node"
    for key, value in {"name": "new one", "scope": ["src/"], "proposer.kind": "search"}.items():
        form.fields[key].set(value)
    form.fields["proposer.parameters"].control.value = "src/a.sh a 0.1..9 log\nsrc/b.sh b 1, 2"
    form._save()
    config = load_config(project.root / "autoresearch/new-one/campaign.toml")
    assert [(p.low, p.log, p.choices) for p in config.proposer.parameters] == [
        (0.1, True, []),
        (None, False, [1, 2]),
    ]
    assert config.benchmark.holdout and (project.root / "autoresearch/new-one/bench.mjs").exists()


def test_outside_a_repository_the_form_says_so(tmp_path):
    assert "not in a git repository" in plan_form(tmp_path).value
