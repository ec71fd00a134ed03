"""What the ledger knows of the tip's runs on one device, so that a new one can be spared."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

from ..bench.bench import SeededRun
from ..bench.pairs.pace import Pace, curve_of, pace_of
from ..core.stats.noise import pooled_noise
from ..core.stats.runs import BASE, CANDIDATE, Noise, Pairs, Run, Runs

# A tip that is known only by the run that got it kept may have been lucky, and then blocks real
# gains. After this many experiments without a keep, it is run again.
MISSES_UNTIL_RUN_AGAIN = 12


@dataclass
class TipRuns:
    tip: str
    # By each commit that has been the tip, the runs that played no part in making it so.
    fresh: dict[str, list[SeededRun]] = field(default_factory=dict)
    chosen: SeededRun | None = None  # the run that got the tip kept
    misses: int = 0  # experiments since
    finished: list[Run] = field(default_factory=list)  # of all commits, with a curve

    def add_calibration(self, runs: Pairs) -> None:
        self.fresh[self.tip] = side_of(runs, BASE)
        self.finished += [run for _, run in self.fresh[self.tip] if curve_of(run)]

    def add(self, rival: str, runs: Runs | None) -> None:
        """Take in an experiment's runs of the tip. A candidate's may be wild, and tell no noise."""
        self.misses += 1
        if not runs:
            return
        if rival == self.tip:
            fresh = self.fresh.setdefault(rival, [])
            stored = [*fresh, self.chosen]  # one of which may have stood in for the first run
            solo = [
                (seed, run) for seed, run in side_of(runs.solo, BASE) if not _is_among(seed, stored)
            ]
            fresh += [*solo, *side_of(runs.pairs, BASE)]
        self.finished += [run for _, run in side_of(runs.solo, CANDIDATE)[:1] if curve_of(run)]

    def move(self, tip: str, runs: Runs | None) -> None:
        """`runs` are those that got the new tip kept, if they were made on this device."""
        self.tip, self.misses = tip, 0
        self.chosen = side_of(runs.solo, CANDIDATE)[0] if runs else None
        self.fresh.setdefault(tip, []).extend(side_of(runs.pairs, CANDIDATE) if runs else [])

    def reference(self, metric: str) -> SeededRun | None:
        """The run against which the next candidate is set. None if the tip should be run."""
        if fresh := self.fresh.get(self.tip):
            middle = median(run[metric] for _, run in fresh)
            return min(fresh, key=lambda each: abs(each[1][metric] - middle))
        return self.chosen if self.misses < MISSES_UNTIL_RUN_AGAIN else None

    def pace(self, metric: str) -> Pace | None:
        _, run = self.reference(metric) or self.chosen or (0, {})
        return pace_of(run, self.finished, metric) if curve_of(run) else None


def _is_among(seed: int, runs: Sequence[SeededRun | None]) -> bool:
    return any(each and each[0] == seed for each in runs)


def noise_of(known: Sequence[TipRuns], metrics: Sequence[str]) -> Noise:
    """Pool each tip's runs on each device, the latest tips last."""
    tips = dict.fromkeys(tip for each in known for tip in each.fresh)
    groups = [[run for _, run in each.fresh.get(tip, [])] for tip in tips for each in known]
    return pooled_noise(groups, metrics)


def side_of(pairs: Pairs, side: int) -> list[SeededRun]:
    return [(seed, pairs.at(index)[side]) for index, seed in enumerate(pairs.seeds)]
