"""The ledger's records. Add fields with defaults; anything else needs a new format version."""

from statistics import median
from time import time as now
from typing import Annotated, Literal

from pydantic import Field

from ..config.settings import Config, Direction
from ..core.stats.runs import RULES, Comparison, Frozen, Runs
from .facts import (
    KEPT,
    Change,
    Check,
    Cost,
    Fate,
    Fault,
    Finding,
    Hotspot,
    Machine,
    Part,
    Preflight,
    Question,
    Reply,
    Status,
    Trial,
)


class Record(Frozen):
    time: float = Field(default_factory=now)
    version: int = RULES  # every line states it


class Segment(Record):
    kind: Literal["segment"] = "segment"
    name: str
    metric: str
    unit: str = ""
    direction: Direction
    baseline: float | None
    base_commit: str = ""
    branch: str = ""
    config: Config | None = None
    machine: Machine | None = None
    fingerprint: dict[str, str] = {}
    preflight: Preflight | None = None
    imported: str = ""  # the format of the other tool whose claims follow
    warnings: list[str] = []


class Started(Record):
    """The config in force from here on."""

    kind: Literal["started"] = "started"
    config: Config
    machine: Machine
    units: dict[str, str] | None = None  # of the base, for a segment that began in version 1


class Proposal(Record):
    """Written as soon as it is paid for. `step` names the distill step that asked, if one did."""

    kind: Literal["proposal"] = "proposal"
    number: int
    step: str = ""
    repairs: int = 0
    parent: str
    commit: str = ""
    reply: Reply
    change: Change = Change()
    strategy: str = ""
    seconds: float = 0


class Experiment(Record):
    kind: Literal["experiment"] = "experiment"
    number: int
    reply: Reply
    trial: Trial
    parent: str = ""
    commit: str = ""
    change: Change = Change()
    patch: str = ""
    patch_hash: str = ""
    value: float | None = None  # measured, or another tool's claim
    strategy: str = ""
    repairs: int = 0
    seconds: float = 0
    repeats: int | None = None  # an earlier experiment with the same hypothesis

    @property
    def status(self) -> Status:
        return self.trial.verdict.status

    @property
    def kept(self) -> bool:
        return self.status in KEPT

    @property
    def description(self) -> str:
        return self.reply.description

    @property
    def reason(self) -> str:
        return self.trial.verdict.reason

    @property
    def comparison(self) -> Comparison | None:
        return self.trial.verdict.comparison

    @property
    def gain_pct(self) -> float | None:
        return self.comparison.gain_pct if self.comparison else None

    @property
    def is_progress(self) -> bool:
        """Kept for a gain, and not only for being simpler."""
        gained = bool(self.comparison and self.comparison.verdict == "better")
        return self.kept and (gained or not self.trial.verdict.simplification)


def measured_value(trial: Trial) -> float | None:
    found, runs = trial.verdict.comparison, trial.runs
    return median(runs.alone(found.metric, 1)) if found and runs else None


class Lesson(Record):
    kind: Literal["lesson"] = "lesson"
    number: int
    text: str


class Profile(Record):
    kind: Literal["profile"] = "profile"
    commit: str
    why: str
    hotspots: list[Hotspot] = []
    output: str = ""


class Hook(Record):
    kind: Literal["hook"] = "hook"
    event: Literal["before", "after"]
    number: int
    output: str
    problem: str = ""
    seconds: float


class Notice(Record):
    """A warning, or a cost that belongs to no proposal."""

    kind: Literal["notice"] = "notice"
    text: str = ""
    cost: Cost | None = None


class Stopped(Record):
    kind: Literal["stopped"] = "stopped"
    reason: str
    resumable: bool = False
    inputs: str = ""  # for a proposer that gave up: a hash of what it had been given


class Answered(Record):
    """The user changed what a stopped campaign was given, so failures in a row count anew."""

    kind: Literal["answered"] = "answered"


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


AnyRecord = Annotated[
    Segment
    | Started
    | Proposal
    | Experiment
    | Lesson
    | Profile
    | Hook
    | Notice
    | Stopped
    | Answered
    | Step
    | Distilling
    | Distilled
    | Finalized,
    Field(discriminator="kind"),
]
