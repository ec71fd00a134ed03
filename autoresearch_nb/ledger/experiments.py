"""Records of a proposal, and of the experiment that judged it."""

from collections.abc import Iterable
from statistics import median
from typing import Literal

from ..core.frozen import Frozen
from ..core.results import Check
from ..core.stats.comparison import Comparison
from ..core.stats.runs import Runs
from .record import Record

Status = Literal["keep", "tentative", "discard", "crash", "checks_failed", "rejected", "baseline"]
Flag = Literal["cache", "special case", "duplicate"]
Value = bool | int | float | str
KEPT = ("keep", "tentative")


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
    rejected_for: Literal["", "scope", "conflict"] = ""  # causes that may pass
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


class Verdict(Frozen):
    status: Status
    reason: str
    comparison: Comparison | None = None
    cold: Comparison | None = None
    simplification: bool = False
    seed: int | None = None  # under which it crashed or broke a guard


class Judgement(Frozen):
    """A commit's way from checks to verdict."""

    verdict: Verdict
    checks: list[Check] = []
    runs: Runs | None = None
    output: str = ""
    miss_report: str = ""
    host: str = ""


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
    trial: Judgement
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


def measured_value(trial: Judgement) -> float | None:
    found, runs = trial.verdict.comparison, trial.runs
    return median(runs.alone(found.metric, 1)) if found and runs else None
