"""What a night of 100 costly runs buys, under our rules and under the plain loop. No clock is read.

A fifth of the ideas gain (exponential, mean 0.5%), three in ten do nothing, and half lose (mean
1%). Effects add up. With PROGRESS, a run's final loss is known to 0.3% after a third of it, and to
0.15% after two thirds. Only the benchmark is simulated: calibration, verdicts, the tip's stored
runs, the ending of runs and the headline are the product's.
"""

import argparse
import random
from functools import partial
from itertools import count
from statistics import fmean
from typing import NamedTuple

from autoresearch_nb.bench.meter import Allowance, Meter, OutOfBudget
from autoresearch_nb.bench.pairs.calibrate import calibrate
from autoresearch_nb.bench.pairs.live import Live
from autoresearch_nb.bench.pairs.pace import as_metrics
from autoresearch_nb.bench.pairs.runner import RunEnded, Runner, Side
from autoresearch_nb.bench.run.process import Result
from autoresearch_nb.bench.run.supervisor.progress import Progress
from autoresearch_nb.bench.settings import Benchmark
from autoresearch_nb.campaign.limits.effort import effort_of
from autoresearch_nb.campaign.tip_runs import TipRuns, noise_of
from autoresearch_nb.common.progress import silent
from autoresearch_nb.config.settings import Thresholds, criteria_of
from autoresearch_nb.core.change import Change
from autoresearch_nb.core.verdict import KEPT, decide
from autoresearch_nb.distill.pruning import earns_together
from autoresearch_nb.distill.questions.total import Total

RUNS = 100
BENCHMARK = Benchmark(command="-", metric="loss", direction="lower", effort="frugal")
CRITERIA = criteria_of(BENCHMARK, Thresholds(min_gain_pct=0.1), [])
THIRDS, TENTHS = [1 / 3, 2 / 3], [share / 10 for share in range(1, 10)]
MODELS = {"no PROGRESS": ([], 0), "PROGRESS": (THIRDS, 0), "slow starters": (TENTHS, 0.25)}


class Tree(NamedTuple):
    loss: float = 100  # so that a point is a percent
    lag: float = 0  # how far behind it starts


class Night(NamedTuple):
    gain: float
    ideas: int
    worthless: int
    headline: float | None = None


def ideas(seed, slow_share):
    """Each idea's gain, and its lag. A slow starter begins 3% behind, and ends level."""
    rng = random.Random(f"ideas {seed}")
    while True:
        kind, size, is_slow = rng.random(), rng.expovariate(1), rng.random() < slow_share
        yield size / 2 if kind < 0.2 else 0 if kind < 0.5 else -size, 3 if is_slow else 0


class Simulated(Runner):
    def __init__(self, seed, noise, shares):
        super().__init__(BENCHMARK, ["loss"], "main", meter=Meter(Allowance(max_runs=RUNS)))
        self.rng, self.noise, self.shares = random.Random(f"noise {seed}"), noise, shares

    def attempt(self, sides, *_):
        ((side,), booked) = sides, self.meter.begin(1)
        tree, pace = side.executor, self.paces.pop(side, None)
        final = tree.loss + self.rng.gauss(0, self.noise)
        progress = Progress("loss", 1, *pace) if pace else Progress("loss")
        for share in self.shares:
            above = (20 + tree.lag) * (1 - share) + self.rng.gauss(0, 0.45 * (1 - share))
            progress.add(share, final + above)
        self.meter.end(booked, 0, 0, progress.ended_at or 1)
        if progress.ended_at:
            raise RunEnded(Result(0, False, 0, 0, 0, "", "", **progress.answer()))
        own = {"_metric_lines": 1, "_wall_s": 1, "_cpu_s": 1}
        return [{"loss": final, **own, **as_metrics(progress.curve)}]


def ours(seed, noise, shares, slow_share):
    runner, tip, worthless = Simulated(seed, noise, shares), Tree(), 0
    meter, calibration = runner.meter, calibrate(runner, [Side(tip)] * 2, silent)
    meter.begin(1)  # the canary
    known, effort = TipRuns("0"), effort_of(BENCHMARK, calibration.method, explores=True)
    known.add_calibration(calibration.serial)
    meter.left = Allowance(max_runs=RUNS - effort.headline)
    for number, (gain, lag) in zip(count(1), ideas(seed, slow_share)):
        if meter.spent.runs + effort.experiment > meter.left.max_runs:
            break
        candidate, stored = Side(Tree(tip.loss - gain, tip.lag + lag)), known.reference("loss")
        method = calibration.method.but(noise=noise_of([known], ["loss"]))
        draws = Live(runner, Side(tip), candidate, method, stored)
        if stored and (pace := known.pace("loss")):
            runner.paces[candidate] = pace
        try:
            verdict = decide(CRITERIA, Change(), draws)
        except RunEnded:
            known.add(known.tip, None)
            continue
        except OutOfBudget:
            break
        known.add(known.tip, draws.runs())
        if verdict.status in KEPT:
            known.move(str(number), draws.runs())
            tip, worthless = candidate.executor, worthless + (gain <= 0)
    meter.left = Allowance(max_runs=RUNS)
    draws = Live(runner, Side(Tree()), Side(tip), method)
    total = Total().find(CRITERIA, lambda _: draws).main
    if not earns_together(total, CRITERIA):
        return Night(0, number - 1, 0)
    return Night(100 - tip.loss, number - 1, worthless, total.gain_pct)


def plain(seed, noise, shares, slow_share):
    """One run of the base, and one for each idea, which is kept if it beats the best so far."""
    rng, loss, worthless = random.Random(f"noise {seed}"), 100, 0
    best = loss + rng.gauss(0, noise)
    for _, (gain, _) in zip(range(RUNS - 1), ideas(seed, slow_share), strict=False):
        if (seen := loss - gain + rng.gauss(0, noise)) < best:
            best, loss, worthless = seen, loss - gain, worthless + (gain <= 0)
    return Night(100 - loss, RUNS - 1, worthless, 100 - best)


def row(name, nights, plains):
    gain, plain_gain = (fmean(night.gain for night in each) for each in (nights, plains))
    bias = fmean(night.headline - night.gain for night in nights if night.headline is not None)
    tried, worthless = (
        fmean(getattr(night, f) for night in nights) for f in ("ideas", "worthless")
    )
    ratio = gain / plain_gain
    return f"{name} | {gain:.1f}% | {ratio:.2f} | {tried:.0f} | {worthless:.1f} | {bias:+.2f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=300)
    parser.add_argument("--noise", type=float, nargs="*", default=[0.05, 0.2, 0.5])
    parser.add_argument("--models", nargs="*", default=[*MODELS])
    options = parser.parse_args()
    print("| Noise | Loop | True gain | Ratio | Ideas | Worthless keeps | Headline's bias |")
    print("|---" * 7 + "|")
    for noise in options.noise:
        plains = [plain(seed, noise, [], 0) for seed in range(options.nights)]
        print(f"| {noise}% | {row('Plain', plains, plains)} |")
        for name in options.models:
            night = partial(ours, noise=noise, shares=MODELS[name][0], slow_share=MODELS[name][1])
            nights = [*map(night, range(options.nights))]
            print(f"| {noise}% | {row(f'Ours, {name}', nights, plains)} |", flush=True)
