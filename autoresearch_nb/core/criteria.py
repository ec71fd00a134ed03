"""What a change is judged by. A campaign's config and the flags of `compare` both lead here."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .meaning import Direction

GEOMEAN = "geomean"  # the name of the metric that sums up several workloads
MOST_SECONDARY_LOSS_PCT = 20
FIRST_CALL = "@first"  # after a metric's name: the time of its first call alone


@dataclass(frozen=True)
class Criteria:
    metric: str = "value"
    direction: Direction = "lower"
    is_time: bool = False
    is_clocked: bool = False  # a time or a rate, which depends on how busy the machine is
    is_score: bool = False  # a measure of quality, such as a loss
    has_workloads: bool = False
    objectives: Mapping[str, Direction] = field(default_factory=dict)  # workloads, each its own way
    has_holdout: bool = False
    counter: str | None = None  # an exact count of work, such as queries
    cold_metric: str | None = None  # the time of the first call
    fresh_input: bool = False  # no call sees the same input twice
    repeats_input: bool = False  # calls see the same input more often than in real use
    secondary: Mapping[str, Direction] = field(default_factory=dict)
    guards: tuple[str, ...] = ()
    min_gain_pct: float = 2
    complex_min_gain_pct: float = 5
    complex_lines: int = 15
    max_loss_pct: float = 2  # of any one workload

    def direction_of(self, name: str) -> Direction:
        return self.objectives.get(name) or self.secondary.get(name) or self.direction
