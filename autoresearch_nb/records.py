"""The ledger's records. Add fields with defaults; anything else needs a new format version."""

import os
import platform
from collections.abc import Iterable
from time import time as now
from typing import Annotated, Literal

from pydantic import Field

from . import __version__
from .config import Config, Direction
from .evidence import Calibration, Comparison, Frozen, Runs, Scenario

Status = Literal["keep", "tentative", "discard", "crash", "checks_failed", "rejected", "baseline"]
Outcome = Literal["kept", "dropped", "entangled", "unmeasured", "unresolved"]
Flag = Literal["cache", "special case", "duplicate"]
Value = bool | int | float | str
KEPT = ("keep", "tentative")


class Machine(Frozen):
    host: str
    system: str
    cpus: int
    python: str
    release: str

    @classmethod
    def here(cls) -> "Machine":
        return cls(
            host=platform.node(),
            system=f"{platform.system()} {platform.release()} {platform.machine()}",
            cpus=os.cpu_count() or 1,
            python=platform.python_version(),
            release=__version__,
        )


class Cost(Frozen):
    """None is unknown, which is not zero."""

    usd: float | None = None
    tokens: int | None = None

    @classmethod
    def total(cls, costs: Iterable["Cost | None"]) -> "Cost | None":
        paid = [cost for cost in costs if cost]
        dollars = [cost.usd for cost in paid if cost.usd is not None]
        tokens = [cost.tokens for cost in paid if cost.tokens is not None]
        usd = sum(dollars) if len(dollars) == len(paid) else None
        return cls(usd=usd, tokens=sum(tokens) if tokens else None) if paid else None

    def __str__(self) -> str:
        dollars = "unknown" if self.usd is None else f"${self.usd:.{2 if self.usd >= 1 else 3}f}"
        return f"{dollars}, {self.tokens:,} tokens" if self.tokens else dollars


class Reply(Frozen):
    """What a proposer says about its edit."""

    description: str = ""
    hypothesis: str = ""
    flags: list[Flag] = []
    ideas: list[str] = []
    learned: str = ""
    inspired_by: str = ""
    complete: bool = False
    cost: Cost | None = None  # None: nothing was paid for
    source: str = ""  # a patch's file name, or the route taken
    parameters: dict[str, Value] = {}
    rejection: str = ""
    failure: str = ""


class Change(Frozen):
    files: list[str] = []
    added: int = 0
    removed: int = 0
    growth: int = 0  # net lines outside tests
    flags: list[Flag] = []
    identity: str = ""


class Check(Frozen):
    command: str
    passed: bool
    seconds: float
    output: str = ""


class Verdict(Frozen):
    status: Status
    reason: str
    comparison: Comparison | None = None
    cold: Comparison | None = None
    simplification: bool = False


class Trial(Frozen):
    """A commit's way from checks to verdict."""

    verdict: Verdict
    checks: list[Check] = []
    runs: Runs | None = None
    output: str = ""
    miss_report: str = ""
    host: str = ""


class Canary(Frozen):
    subject: str
    noticed: bool
    detail: str


class Preflight(Frozen):
    checks: list[Check]
    canaries: list[Canary]
    calibration: dict[Scenario, Calibration]
    experiment_s: float
    host: str
    miss_report: str = ""
    editable: list[str] = []
    copied: list[str] = []
    left_out: list[str] = []


class Record(Frozen):
    time: float = Field(default_factory=now)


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
    value: float | None = None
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


class Lesson(Record):
    kind: Literal["lesson"] = "lesson"
    number: int
    text: str


class Hotspot(Frozen):
    name: str
    share_pct: float
    calls: int | None = None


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


Question = Literal["gain", "removal", "together", "harmless", "simplify", "checks", "total"]


class Step(Record):
    kind: Literal["step"] = "step"
    key: str
    question: Question
    title: str
    numbers: list[int] = []
    base: str = ""
    candidate: str = ""
    change: Change = Change()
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


class Fate(Frozen):
    """What became of a kept change. One made in distill has number 0."""

    number: int
    description: str
    parent: str
    commit: str
    change: Change
    patch: str
    finding: Finding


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


class Part(Frozen):
    branch: str
    commit: str
    numbers: list[int]
    comparison: Comparison | None = None
    runs: Runs | None = None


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
    | Step
    | Distilling
    | Distilled
    | Finalized,
    Field(discriminator="kind"),
]
