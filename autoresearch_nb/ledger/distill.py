"""Records of distill's steps, and of the branches that come of them."""

from typing import Literal

from ..core.frozen import Frozen
from ..core.results import Check
from ..core.stats.comparison import Comparison
from ..core.stats.runs import Runs
from .experiments import Change
from .record import Record

Outcome = Literal["kept", "dropped", "entangled", "unmeasured", "unresolved"]
Question = Literal[
    "gain", "removal", "together", "harmless", "simplify", "checks", "fault", "total"
]


class Fault(Frozen):
    """Something wrong with a whole tree, and how to look for it in another."""

    seed: int | None = None  # under which it crashes or breaks a guard
    secondary: str = ""  # or the metric that has lost too much


class Finding(Frozen):
    """The outcome of a distill step. In each comparison, the base lacks the change."""

    outcome: Outcome
    stays: bool
    reason: str
    main: Comparison | None = None
    holdout: Comparison | None = None
    cold: Comparison | None = None
    serial: Comparison | None = None
    small: bool = False  # real, but under its required gain
    secondary: dict[str, Comparison] = {}
    fault: Fault | None = None


class Fate(Frozen):
    """What became of a kept change. One made in distill has number 0."""

    number: int
    description: str
    parent: str
    commit: str
    change: Change
    patch: str
    finding: Finding


class Part(Frozen):
    branch: str
    commit: str
    numbers: list[int]
    comparison: Comparison | None = None
    runs: Runs | None = None


class Step(Record):
    kind: Literal["step"] = "step"
    key: str
    question: Question
    title: str
    numbers: list[int] = []
    base: str = ""
    candidate: str = ""
    change: Change = Change()
    fault: Fault | None = None  # the one that it looked for
    finding: Finding
    checks: list[Check] = []
    runs: dict[str, Runs] = {}
    patch: str = ""
    patch_hash: str = ""
    host: str = ""


class Distilling(Record):
    kind: Literal["distilling"] = "distilling"
    tip: str
    settings: str


class Distilled(Record):
    kind: Literal["distilled"] = "distilled"
    commit: str
    fates: list[Fate]
    total: Finding | None
    warnings: list[str] = []

    @property
    def survivors(self) -> list[Fate]:
        return [fate for fate in self.fates if fate.finding.stays]

    @property
    def blocked(self) -> bool:
        return self.total is not None and not self.total.stays


class Finalized(Record):
    kind: Literal["finalized"] = "finalized"
    branch: str
    commit: str
    parts: list[Part] = []
