"""Secondary metrics and workloads, which may lose only so much from the base to the final tree."""

from collections.abc import Sequence

from ..config.settings import Config
from ..core.settings import MOST_SECONDARY_LOSS_PCT
from ..core.stats.draws import Stored
from ..core.stats.gate import improved
from ..core.stats.judge import series_of
from ..ledger.records import Experiment


def allowances(config: Config, kept: Sequence[Experiment], parent: str) -> dict[str, float]:
    """What each may still lose against `parent`, in percent, after the changes kept up to it."""
    kept = sorted(kept, key=lambda e: e.time)
    commits = [e.commit for e in kept]
    kept = kept[: commits.index(parent) + 1] if parent in commits else []  # else distill tells
    found, benchmark = {}, config.benchmark
    limits = {
        name: (way, float(MOST_SECONDARY_LOSS_PCT)) for name, way in benchmark.secondary.items()
    }
    for name in kept[0].trial.runs.method.workloads if kept and kept[0].trial.runs else []:
        limits[name] = benchmark.direction, config.thresholds.max_loss_pct
    for name, (direction, most) in limits.items():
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
        room = improved(start, -most) - standing
        left = 100 * room / abs(standing) if standing else most
        found[name] = round(min(max(left, 0), most), 9)
    return found
