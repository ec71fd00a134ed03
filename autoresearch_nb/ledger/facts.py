"""The values that travel between parts, and that records are made of."""

import os
import platform
from collections.abc import Iterable
from typing import Literal

from .. import __version__
from ..core.stats.runs import Calibration, Comparison, Frozen, Runs, Scenario

Status = Literal["keep", "tentative", "discard", "crash", "checks_failed", "rejected", "baseline"]
Outcome = Literal["kept", "dropped", "entangled", "unmeasured", "unresolved"]
Flag = Literal["cache", "special case", "duplicate"]
Value = bool | int | float | str
KEPT = ("keep", "tentative")
Question = Literal[
    "gain", "removal", "together", "harmless", "simplify", "checks", "fault", "total"
]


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


class CodeGrowth(Frozen):
    """Net, outside tests. Comments, docstrings, blank lines and prose are not code."""

    lines: int = 0
    words: int = 0
    notices: int = 0  # mentions of a copyright or licence


class Change(Frozen):
    files: list[str] = []
    added: int = 0
    removed: int = 0
    growth: int = 0  # net lines outside tests
    flags: list[Flag] = []
    identity: str = ""
    code: CodeGrowth | None = None  # version 1 did not count it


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
    seed: int | None = None  # under which it crashed or broke a guard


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


class Program(Frozen):
    """What a word in the commands stands for."""

    name: str
    path: str
    version: str = ""
    borrowed: bool = False  # found only among the programs installed beside this tool

    def __str__(self) -> str:
        return f"`{self.name}` is {f'Python {self.version}, at ' * bool(self.version)}{self.path}."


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
    programs: list[Program] = []


class Hotspot(Frozen):
    name: str
    share_pct: float
    calls: int | None = None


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
