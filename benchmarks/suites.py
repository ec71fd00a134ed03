"""Error rates with 20 workloads, in the loop and at the pull request gate. No clock is read."""

import argparse
import random
from dataclasses import replace
from statistics import fmean

from noise_models import MODELS, Suite, gaussian

from autoresearch_nb.bench.settings import Benchmark
from autoresearch_nb.core.stats.contest import Contest
from autoresearch_nb.core.stats.regression import decide_regression

BENCHMARK = Benchmark(command="simulated", workloads=["*"])
COUNT = 20


def kept(draws):
    return Contest.of(draws, BENCHMARK.criteria).compare().verdict == "better"


def fails_gate(pct):
    criteria = replace(BENCHMARK.criteria, max_loss_pct=pct)
    return lambda draws: bool(decide_regression(criteria, draws, gated=True)[1])


def share(question, model, gains, trials):
    """Of trials that answer yes, and the mean number of runs. Other workloads do not change."""
    rng = random.Random(f"{gains}")
    suites = [Suite(model, rng, [*gains, *[0] * (COUNT - len(gains))]) for _ in range(trials)]
    return fmean(map(question, suites)), fmean(draws.made for draws in suites)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    usual, others = [gaussian(2)], list(MODELS.values())
    rows = {
        "Identical code is kept": (kept, [], usual),
        "The same, on the nine noise models": (kept, [], others),
        "Identical code fails the gate at 2%": (fails_gate(2), [], usual),
        "The same, at 0%": (fails_gate(0), [], usual),
        "The same, at 0% on the nine noise models": (fails_gate(0), [], others),
        "A 5% loss in one fails the gate at 2%": (fails_gate(2), [-0.05], usual),
        "A 5% loss in one is kept, beside a 30% gain in another": (kept, [-0.05, 0.3], usual),
        "A 5% gain in one is kept": (kept, [0.05], usual),
        "A 1% gain in all is kept": (kept, [0.01] * COUNT, usual),
    }
    print("| Question | Share | Runs |\n|---|---|---|")
    for name, (question, gains, models) in rows.items():
        found = [share(question, model, gains, trials // len(models)) for model in models]
        yes, runs = map(fmean, zip(*found, strict=True))
        print(f"| {name} | {yes:.1%} | {runs:.0f} |", flush=True)
