import json
import re
import shutil
import subprocess
import sys

import typer

from autoresearch_nb.cli.app import app
from autoresearch_nb.config.file import load_config


def test_from_init_to_replay_archive_and_clear(project, tmp_path):
    project.patch(a=50).patch(b=150, stacks=False)
    shutil.move(project.folder, tmp_path / "made")
    flags = [
        "--scope",
        "src/",
        "--command",
        'sh "$AUTORESEARCH_CAMPAIGN/bench.sh"',
        "--metric",
        "ms",
    ]
    project.cli("init", "--name", "c", *flags, "--patches", tmp_path / "made/patches")
    assert "exists already" in project.cli("init", "--name", "c", *flags, code=2)
    shutil.copy(tmp_path / "made/bench.sh", project.folder)
    assert "ms is 300" in project.cli("plan", project.folder)
    assert "git merge autoresearch/c-final" in project.cli("run", project.folder)
    status = json.loads(project.cli("status", project.folder, "--json"))
    assert (status["state"], status["cost_usd"]) == ("finished", None)
    assert "2 experiments, 1 kept" in project.cli("status") and not project.git("status", "--short")
    assert "| 1 | Change 1 | +16.7% |" in (project.folder / "report.md").read_text()

    project.git(
        "clone", "-q", "--no-local", "--single-branch", ".", str(clone := tmp_path / "clone")
    )
    shutil.copytree(project.folder, tmp_path / "sent")
    original, project.root = project.root, clone
    said = project.cli("replay", tmp_path / "sent", "--into", "autoresearch/again").split("again.")[
        -1
    ]
    assert "1 keep keep +16.7% stays" in " ".join(said.split()) and "2 discard discard" in " ".join(
        said.split()
    )

    project.root = original
    project.cli("archive", project.folder)
    shelf = project.folder.with_name("archive")
    assert "[c](c/learnings.md)" in (shelf / "INDEX.md").read_text()
    assert "Change 2: Slower" in (shelf / "c/learnings.md").read_text()
    assert "Verified" in project.cli("verify", shelf / "c")
    assert len(project.git("worktree", "list").splitlines()) == 1
    project.cli("clear", project.folder, stdin="n\n", code=2)
    assert (project.folder / "ledger.jsonl").exists()
    project.cli("clear", project.folder, stdin="y\n")
    assert (
        not (project.folder / "ledger.jsonl").exists() and (project.folder / "research.md").exists()
    )
    assert "earlier campaign's branch" in project.cli("plan", project.folder)


def test_bad_input_exits_2_with_the_cause(project, tmp_path):
    assert "holds no campaign.toml" in project.cli("run", "nowhere", code=2)
    assert "printed no metric" in project.set(benchmark__command="true").cli(
        "run", project.folder, code=2
    )
    shutil.copytree(project.folder, tmp_path / "loose")
    assert "not in a git repository" in project.cli("run", tmp_path / "loose", code=2)
    project.git("init", "-q", str(tmp_path / "loose"))
    assert "no commits" in project.cli("run", tmp_path / "loose", code=2)
    project.write({"campaign.toml": "scop = 1"}, project.folder)
    assert "Did you mean `scope`" in project.cli("run", project.folder, code=2)


def test_a_folder_with_the_users_own_files_is_refused(project):
    project.write({"notes/briefs/client.md": "mine", "log.tsv": "ms\tstatus\n1\tkeep\n"})
    flags = ["--scope", "src/", "--command", "true"]
    assert "would overwrite" in project.cli("init", "notes", *flags, code=2)
    assert "would overwrite" in project.cli("import", "log.tsv", "--into", "notes", code=2)
    shutil.copy(project.folder / "campaign.toml", project.root / "notes")
    for command in (["run", "notes"], ["clear", "notes", "--yes"]):
        assert "would overwrite" in project.cli(*command, code=2)
    assert (project.root / "notes/briefs/client.md").read_text() == "mine"
    assert "Distill first" in project.cli("finalize", project.folder, code=2)


def test_a_score_gets_finer_thresholds(project):
    project.cli("init", "--name", "s", "--scope", "src/", "--command", "x", "--metric", "val_loss")
    assert load_config(project.root / "autoresearch/s/campaign.toml").thresholds.min_gain_pct == 0.1


def test_a_campaign_without_parallel_imports_no_dask(project):
    code = (
        "import sys, autoresearch_nb as a; a.Campaign.open(sys.argv[1]).loop(); print(*sys.modules)"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-c", code, project.patch(a=1).folder], text=True
    )
    assert "matplotlib" in loaded.split() and not {"dask", "distributed", "pandas"} & {
        *loaded.split()
    }


def test_notebooks_are_copied_and_never_over_the_users(project):
    project.write({"loop.ipynb": "mine"})
    project.cli("notebook", "loop", "analysis")
    assert (project.root / "loop.ipynb").read_text() == "mine"
    assert "work.runs" in (project.root / "analysis.ipynb").read_text()
    assert "Choose loop" in project.cli("notebook", "other", code=2)


def test_help_lists_each_command_once_and_those_for_a_newcomer_first(project):
    said = project.cli("--help").partition("Start here:")[2]
    listed = re.findall(r"(?m)^  (\w+)  ", said)
    assert sorted(listed) == sorted(typer.main.get_command(app).commands)
    assert listed[:4] == ["demo", "lab", "init", "run"]
