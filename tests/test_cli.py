import json
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, needs
from sample import Project

from autoresearch_nb import Campaign
from autoresearch_nb.campaign.setup.create import BENCHMARKS, TEMPLATES
from autoresearch_nb.campaign.setup.demo import create_example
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


def test_plain_papermill_runs_the_notebooks_and_needs_a_campaign(project):
    def papermill(name, *parameters):
        command = [sys.executable, "-m", "papermill", ROOT / f"notebooks/{name}.ipynb", "out.ipynb"]
        return subprocess.run(
            [*command, *parameters], cwd=project.root, capture_output=True, text=True
        )

    assert "Name the campaign's folder" in papermill("loop").stderr
    for name in ("loop", "distill"):
        assert papermill(name, "-p", "campaign", project.patch(a=50).folder).returncode == 0
    assert project.final("a") == "a=50"


def test_the_notebooks_run_under_nbval(project, monkeypatch):
    monkeypatch.setenv("AUTORESEARCH_CAMPAIGN", str(project.patch(a=50).folder))
    names = [f"{name}.ipynb" for name in ("plan", "loop", "distill", "report")]
    for name in names:
        shutil.copy(ROOT / "notebooks" / name, project.root)
    command = [sys.executable, "-m", "pytest", "-q", "--nbval-lax", "--nbval-current-env", *names]
    subprocess.run(command, cwd=project.root, check=True)
    assert project.final("a") == "a=50"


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


def test_the_tour_runs_the_demo(tmp_path, monkeypatch):
    """Only what no noise can change is asserted."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [
        sys.executable,
        "-m",
        "papermill",
        ROOT / "notebooks/tour.ipynb",
        tmp_path / "out.ipynb",
    ]
    subprocess.run(command, check=True, capture_output=True, cwd=tmp_path)
    campaign = Campaign.open(next(tmp_path.glob("autoresearch-demo-*/autoresearch/logs")))
    statuses = list(campaign.experiments.status)
    assert len(statuses) == 8 and statuses[2] == "checks_failed" and "rejected" not in statuses
    assert campaign.status()["state"] == "finished" and (campaign.path / "report.html").exists()
    assert campaign.show("preflight").data.count("failed, as it should") == 3


@needs("php")
def test_the_eloquent_example_removes_an_n_plus_1_by_the_counter_rule(tmp_path):
    if subprocess.run(
        ["php", "-r", "require 'Illuminate/Database/autoload.php';"], capture_output=True
    ).returncode:
        pytest.skip("not installed: php-illuminate-database")
    campaign = Campaign.open(create_example("eloquent", tmp_path / "shop").path)
    campaign.loop()
    table = campaign.experiments
    assert list(table.status) == ["keep", "discard"] and table.gain_pct[0] == pytest.approx(
        9900 / 101
    )
    assert table.reason[1] == "query_count rose from 2 to 3."


FILLED = {
    "python": (
        'raise SystemExit("Fill in make_input and target in bench.py.")',
        "return sorted(data)",
    ),
    "node": (
        'throw new Error("Fill in makeInput and target in bench.mjs.");',
        "return data.sort();",
    ),
    "php": (
        "throw new RuntimeException('Fill in makeInput and target in bench.php.');",
        "return $data;",
    ),
    "shell": ('echo "Fill in make_input and target in bench.sh." >&2; return 1', 'sort "$1"'),
}


@pytest.mark.parametrize(
    "language",
    [pytest.param(n, marks=needs(BENCHMARKS[n][1].replace("python", "python3"))) for n in FILLED],
)
def test_a_template_fails_until_it_is_filled_in_and_then_follows_the_seed(tmp_path, language):
    file, program, _ = BENCHMARKS[language]
    project = Project(tmp_path / "p", a=1)
    project.cli("init", "--name", "c", "--scope", "src/", "--template", language)
    assert "Fill in" in project.cli("plan", project.folder, code=2)
    (project.folder / file).write_text((TEMPLATES / file).read_text().replace(*FILLED[language]))

    def checksum(seed, scenario="main"):
        line = f"AUTORESEARCH_SEED={seed} AUTORESEARCH_SCENARIO={scenario} "
        line += f"{program.replace('python', sys.executable)} {file}"
        output = subprocess.check_output(line, shell=True, cwd=project.folder, text=True)
        assert "METRIC time_ms=" in output and "METRIC cold_ms=" in output
        return output.split("output_crc=")[1]

    assert (
        checksum(5) == checksum(5) and len({checksum(5), checksum(6), checksum(5, "holdout")}) == 3
    )


@needs("bash")
def test_the_shell_template_keeps_time_without_the_clock_of_bash_5(tmp_path):
    script = (TEMPLATES / "bench.sh").read_text().replace(FILLED["shell"][0], "sleep 0.05")
    output = subprocess.check_output(["bash", "-c", f"unset EPOCHREALTIME\n{script}"], text=True)
    assert 50 <= float(output.split("time_ms=")[1].split()[0]) < 50_000
