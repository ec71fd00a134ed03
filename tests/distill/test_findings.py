import json
import random
from types import SimpleNamespace

import pytest

from autoresearch_nb.config.settings import Config
from autoresearch_nb.core.stats.contest import Contest
from autoresearch_nb.core.stats.draws import Stored
from autoresearch_nb.core.stats.runs import Method, Pairs, Runs
from autoresearch_nb.distill.questions.kinds import MEASURED
from autoresearch_nb.distill.questions.removal import Removal
from autoresearch_nb.distill.questions.total import Total
from autoresearch_nb.distill.warnings import gain_doubts
from autoresearch_nb.ledger.records import Step
from autoresearch_nb.report.iteration import write_step
from autoresearch_nb.report.pictures import figures

CONFIG = Config(
    scope=["src"],
    benchmark={"command": "x", "metric": "ms", "holdout": True},
    proposer={"kind": "manual"},
)


def noisy(gain_pct, rng, pairing="serial"):
    def run(share):
        return {"ms": share * rng.gauss(100, 4), "_metric_lines": 1}

    pairs = Pairs.of([0] * 40, [(run(1), run(1 - gain_pct / 100)) for _ in range(40)])
    return Stored(Runs(method=Method(pairing=pairing), solo=pairs, pairs=pairs, made=0, rules=2))


def removal(seed, **gains):
    rng = random.Random(seed)
    draws = {name: noisy(gain, rng) for name, gain in gains.items()}
    return Removal().find(CONFIG.criteria, draws.get), draws


@pytest.mark.parametrize("seed", range(5))
def test_main_is_spared_when_the_holdout_plainly_earns(seed):
    finding, draws = removal(seed, main=1, holdout=40)
    assert finding.reason == "It earns the required 2% on the holdout."
    assert draws["main"].used == len(finding.main.pairs) == 5


@pytest.mark.parametrize("seed", range(5))
def test_main_is_spared_when_the_holdout_is_harmed(seed):
    finding, draws = removal(seed, main=-2, holdout=-40)
    assert finding.outcome == "dropped" and finding.holdout.verdict == "worse"
    assert draws["main"].used == 0


@pytest.mark.parametrize("seed", range(5))
def test_main_is_asked_first_if_it_looks_enough(seed):
    assert removal(seed, main=30, holdout=40)[0].reason == "It earns the required 2% on main."


def test_the_order_of_asking_changes_no_outcome():
    for seed in range(100):
        finding, draws = removal(seed, main=3, holdout=3)
        answers = {Contest.of(each, CONFIG.criteria).earns(2) for each in draws.values()}
        assert (finding.outcome == "kept") == ("yes" in answers)


@pytest.mark.parametrize("question", ["gain", "removal", "together", "harmless", "total"])
def test_a_steps_notebook_recomputes_each_figure_as_it_was_found(question, tmp_path, monkeypatch):
    monkeypatch.setattr(figures, "pairs_plot", lambda *_: b"")
    now = SimpleNamespace(line=[], segment=SimpleNamespace(unit="ms"))
    folder = SimpleNamespace(iterations=tmp_path, patches=tmp_path)
    for seed in range(100):
        rng = random.Random(seed)
        draws = {name: noisy(rng.choice([-30, 0, 3, 30]), rng) for name in ("main", "holdout")}
        finding = MEASURED[question]().find(CONFIG.criteria, draws.get)
        runs = {name: each.runs() for name, each in draws.items()}
        step = Step(key="", question=question, title="", finding=finding, runs=runs)
        write_step(folder, SimpleNamespace(config=CONFIG, now=now), step, 1)
        cells = json.loads((tmp_path / "distill-001.ipynb").read_text())["cells"]
        printed = [cell["outputs"][0]["text"] for cell in cells if "outputs" in cell]
        assert printed == [f"{found}\n" for found in (finding.main, finding.holdout) if found]


def cross_checked(seed, serial_gain):
    rng = random.Random(seed)
    draws = {"main": noisy(60, rng, "duet"), "holdout": noisy(60, rng)}
    draws["serial"] = noisy(serial_gain, rng)
    total = Total().find(CONFIG.criteria, draws.get)
    return draws["serial"].used, gain_doubts(CONFIG.criteria, total)


@pytest.mark.parametrize("seed", range(10))
def test_serial_runs_end_early_only_if_they_agree(seed):
    pairs, doubts = cross_checked(seed, 60)
    assert pairs < 6 and not doubts
    pairs, doubts = cross_checked(seed, 20)
    assert pairs == 20 and "Serial runs contradict" in doubts[0]
