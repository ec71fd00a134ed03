"""Secondary metrics, which may lose only so much from the base to the final tree."""

from collections.abc import Sequence

from ..core.settings import Benchmark
from ..core.stats.draws import Stored
from ..core.stats.gate import improved
from ..core.stats.judge import series_of
from ..ledger.records import Experiment

MOST_LOSS_PCT = 20


def allowances(benchmark: Benchmark, kept: Sequence[Experiment], parent: str) -> dict[str, float]:
    """What each may still lose against `parent`, in percent, after the changes kept up to it."""
    kept = sorted(kept, key=lambda e: e.time)
    commits = [e.commit for e in kept]
    kept = kept[: commits.index(parent) + 1] if parent in commits else []  # else distill tells
    found = {}
    for name, direction in benchmark.secondary.items():
        start = standing = 0.0
        for runs in (e.trial.runs for e in kept):
            if runs and name in runs.solo.base:
                draws = Stored(runs)
                draws.used = len(runs.pairs.seeds)
                measured = series_of(draws, name, direction)
                if not start:
                    start = standing = measured.solo()[0]
                if (step := measured.estimate()).relative:
                    standing = improved(standing, step.gain)
        room = improved(start, -MOST_LOSS_PCT) - standing
        left = 100 * room / abs(standing) if standing else MOST_LOSS_PCT
        found[name] = round(min(max(left, 0), MOST_LOSS_PCT), 9)
    return found
