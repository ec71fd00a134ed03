import runpy
import subprocess
import sys

import pytest
from helpers import needs
from sample import Project

from autoresearch_nb import Campaign
from autoresearch_nb.common.package import TEMPLATES
from autoresearch_nb.setup.create import BENCHMARKS
from autoresearch_nb.setup.demo import create_example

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


def test_each_change_of_the_training_example_alters_its_script(tmp_path):
    folder = create_example("training", tmp_path / "demo")
    proposer, source = (
        runpy.run_path(folder.path / "propose.py"),
        (tmp_path / "demo/train.py").read_text(),
    )
    changed = {proposer["changed"](source, change)[0] for change in proposer["CHANGES"]}
    assert len(changed - {source}) >= 40 and all(compile(each, "-", "exec") for each in changed)
