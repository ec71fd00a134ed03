"""The ledger's records, in the order of a campaign.

Add fields with defaults; anything else needs a new format version.
"""

import os
import platform
from collections.abc import Iterable
from statistics import median
from time import time as now
from typing import Annotated, Any, Literal

from pydantic import Field

from ..bench.results import Canary, Check, Difference, Growth, LinesRun, Planted, Probed, Spent
from ..common import text
from ..common.frozen import Frozen
from ..common.version import RULES, __version__
from ..config.settings import Config
from ..core.change import Change, Flag
from ..core.criteria import GEOMEAN
from ..core.meaning import Direction
from ..core.stats.runs import BASE, CANDIDATE, Calibration, Comparison, Runs, Scenario
from ..core.verdict import KEPT, Status, Verdict


class Record(Frozen):
    """One line of the ledger."""

    time: float = Field(default_factory=now)
    rules: int = RULES  # the version of the rules for verdicts when it was written
    idle_s: float = 0  # since the record before: asleep, or waiting for the host
    spent: Spent = Spent()  # by the benchmark, since the record before


class Machine(Frozen):
    """The host, and the release of this tool, that a record was made with."""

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


class Program(Frozen):
    """The program that a word in the user's commands, such as `python`, stands for."""

    name: str
    path: str
    version: str = ""
    borrowed: bool = False  # found only among the programs installed beside this tool

    def __str__(self) -> str:
        if self.version:
            return f"`{self.name}` is Python {self.version}, at {self.path}."
        return f"`{self.name}` is {self.path}."


class Preflight(Frozen):
    """What trying the checks and the benchmark on the base has shown."""

    checks: list[Check]
    canaries: list[Canary]
    calibration: dict[Scenario, Calibration]
    experiment_s: float  # how long judging one change is expected to take
    host: str
    miss_report: str = ""
    editable: list[str] = []
    copied: list[str] = []
    left_out: list[str] = []
    programs: list[Program] = []
    holdout_differs: bool = False  # the holdout's results could be told from main's
    seconds: float = 0  # that it took
    device: str = ""
    fixed_seed: str = ""  # where the code fixes the seed of a score


class Hotspot(Frozen):
    """A part of the program, with its share of a profile."""

    name: str
    share_pct: float
    calls: int | None = None
    callers: list[str] = []


class HotFunction(Frozen):
    """A function in scope, with its share of a profile."""

    file: str
    name: str
    share_pct: float  # with what it calls outside the scope

    def __str__(self) -> str:
        return f"{self.name} ({self.file})"


class HotLine(Frozen):
    """A line of source, with its share of a profile."""

    file: str
    line: int
    code: str
    share_pct: float  # with the libraries that it calls


class Carried(Frozen):
    """A change of the segment before, to be made again on a new base."""

    number: int  # 0 if distill made it
    description: str
    parent: str
    commit: str


class Segment(Record):
    """Opens a stretch of the ledger with one benchmark and one baseline."""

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
    onto: str = ""  # after a rebase, the user's commit
    carries: list[Carried] = []
    replaces: bool = False  # it takes the place of the segment before, which had no experiment
    warnings: list[str] = []


class Started(Record):
    """A command has started, with the config that is in force from here on."""

    kind: Literal["started"] = "started"
    config: Config
    machine: Machine
    preflight: Preflight | None = None  # with the checks and canaries tried anew
    overrides: str = ""  # what was given in place of campaign.toml's settings
    units: dict[str, str] | None = None  # of the base, if preflight did not record them
    warnings: list[str] | None = None  # in place of preflight's, if they have changed


class Scripts(Record):
    """The benchmark and the probe from here on. They are on no branch, so reports show them."""

    kind: Literal["scripts"] = "scripts"
    stamp: str
    sources: dict[str, str] = {}
    probed: Probed | None = None  # the base against itself; None if there is no probe that works
    sample: str = ""  # a sample of the main scenario's input
    doubt: str = ""  # why the probe shows little
    calls: int = 0  # that the tests were seen to make into the project

    @property
    def gives_cases(self) -> bool:
        return bool(self.probed or self.calls)


class Sealing(Record):
    """Whether measured code is sealed from here on."""

    kind: Literal["sealing"] = "sealing"
    stamp: str  # of the settings that it was tried with
    obstacle: str = ""  # why it is not, with the remedy
    wanted: bool = True


class Profile(Record):
    """Where the benchmark spends its time at one commit."""

    kind: Literal["profile"] = "profile"
    commit: str
    why: str
    hotspots: list[Hotspot] = []
    lines: list[HotLine] = []
    functions: list[HotFunction] = []
    scope_pct: float | None = None  # with code in scope on the stack. None if that is unknown
    outside: str = ""  # the file that takes most of the rest
    output: str = ""  # what the profile's command printed, or why it failed
    failed: bool = False
    caveat: str = ""  # what the profiler does not see


Value = bool | int | float | str


class Cost(Frozen):
    """What a proposer charged. None means unknown, which is not zero."""

    usd: float | None = None
    tokens: int | None = None
    bound_usd: float | None = None  # if `usd` is unknown: its tokens at the highest usual price
    assumed_usd: float = 0  # in a campaign's total: the part that is such bounds

    @classmethod
    def total(cls, costs: Iterable["Cost | None"]) -> "Cost | None":
        """Add up costs. The dollars are unknown if any part's are. None if nothing was paid for."""
        paid = [cost for cost in costs if cost]
        if not paid:
            return None
        usd = _sum([cost.usd for cost in paid])
        bound = _sum([cost.bound_usd if cost.usd is None else cost.usd for cost in paid])
        tokens = [cost.tokens for cost in paid if cost.tokens is not None]
        whole = cls(usd=usd, tokens=sum(tokens) if tokens else None)
        return whole.but(bound_usd=bound if usd is None else None)

    def __str__(self) -> str:
        said = "unknown" if self.usd is None else text.dollars(self.usd)
        if self.assumed_usd:
            said += f" ({text.dollars(self.assumed_usd)} of it assumed)"
        return f"{said}, {self.tokens:,} tokens" if self.tokens else said


def _sum(amounts: list[float | None]) -> float | None:
    return None if None in amounts else sum(filter(None, amounts))


class Reply(Frozen):
    """What a proposer says about its edit, and why we refused the edit or got none."""

    description: str = ""
    hypothesis: str = ""
    flags: list[Flag] = []
    ideas: list[str] = []
    learned: str = ""
    inspired_by: str = ""
    complete: bool = False  # it has no ideas left
    cost: Cost | None = None  # None: nothing was paid for
    source: str = ""  # a patch's file name, or the route taken
    parameters: dict[str, Value] = {}
    builds_on: int | None = None  # a stepping stone
    prepares: bool = False  # it is not meant to gain alone
    slow_start: bool = False  # its run is not to be ended early
    fresh: bool = False  # it was made on the base, whatever the tip
    rejection: str = ""
    # The cause of the rejection, if it is one that may not hold another time.
    rejected_for: Literal["", "scope", "conflict", "stone", "upstream"] = ""
    failure: str = ""
    refused: list[str] = []  # files that the agent was not allowed to edit


class Trial(Frozen):
    """A commit's way from checks to verdict."""

    verdict: Verdict
    checks: list[Check] = []
    probed: Probed | None = None
    runs: Runs | None = None
    allowances: dict[str, float] = {}  # what the ratchet had left when it was judged
    output: str = ""
    miss_report: str = ""
    ended_at: float | None = None  # the share of its run, if that was ended early
    curve: list[tuple[float, float]] = []  # until then
    host: str = ""
    device: str = ""
    sealed: bool = False

    @property
    def difference(self) -> Difference | None:
        return self.probed.difference if self.probed else None


MoveKind = Literal["tip", "stone", "combination", "fresh"]


class Lineage(Frozen):
    """Where an experiment began. Its commit holds its stepping stones too."""

    move: MoveKind = "tip"
    builds_on: list[int] = []
    against: str = ""  # the tip, for a fresh start, whose parent is the base
    carries: Carried | None = None


class Proposal(Record):
    """A change that is yet to be judged. It is recorded as soon as it is paid for."""

    kind: Literal["proposal"] = "proposal"
    number: int
    step: str = ""  # the distill step that asked for it, if one did
    repairs: int = 0
    parent: str
    commit: str = ""
    reply: Reply
    change: Change = Change()
    strategy: str = ""
    seconds: float = 0
    mends: Difference | None = None  # the one that this repair was asked to mend
    unsealed: bool = True  # its proposer was a program, or a person, with the user's rights
    # Why its proposer may have seen the holdout. Empty: it could not. None: nothing kept it out.
    exposure: str | None = None
    lineage: Lineage = Lineage()

    @property
    def rival(self) -> str:
        """The tip that it is judged against."""
        return self.lineage.against or self.parent


class Experiment(Record):
    """A proposed change, with its trial and verdict."""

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
    lineage: Lineage = Lineage()
    again: bool = False  # a second measurement, which takes the place of the first

    @property
    def rival(self) -> str:
        """The tip that it was judged against."""
        return self.lineage.against or self.parent

    @property
    def undecided(self) -> bool:
        """Whether it was discarded although its gain may be real."""
        found = self.comparison
        unresolved = found is not None and found.verdict == "unresolved"
        return self.status == "discard" and (unresolved or bool(self.trial.verdict.cut_short))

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
    def figure(self) -> str:
        """Its gain or, where it was not compared, its value. Of objectives, the one that gains."""
        found = self.comparison
        if found and found.metric != GEOMEAN and found.verdict == "better" and found.workloads:
            return str(max(found.workloads, key=lambda row: row.gain_pct))
        return self.comparison.gain if self.comparison else text.value(self.value)

    @property
    def values(self) -> dict[str, tuple[float | None, float]]:
        """Each printed metric's value on the tip of its time, and on the candidate."""
        runs = self.trial.runs
        names = [name for name in runs.solo.candidate if not name.startswith("_")] if runs else []
        sides = {n: (runs.alone(n, BASE), runs.alone(n, CANDIDATE)) for n in names if runs}
        return {
            n: (median(tip) if tip else None, median(own)) for n, (tip, own) in sides.items() if own
        }

    @property
    def is_progress(self) -> bool:
        """Whether it was kept for a gain, and not only for being simpler."""
        gained = bool(self.comparison and self.comparison.verdict == "better")
        return self.kept and (gained or not self.trial.verdict.simplification)


def measured_value(trial: Trial) -> float | None:
    """The candidate's median value when run alone. None if it was not compared."""
    found, runs = trial.verdict.comparison, trial.runs
    return median(runs.alone(found.metric, CANDIDATE)) if found and runs else None


class Ruling(Record):
    """The user's last word on an experiment."""

    kind: Literal["ruling"] = "ruling"
    number: int
    accepted: bool
    who: str
    why: str = ""
    parent: str  # the tip before
    commit: str  # and after

    def __str__(self) -> str:
        said = f"{'Accepted' if self.accepted else 'Dropped'} by {self.who}"
        return f"{said}: {self.why.rstrip('.')}." if self.why else f"{said}."


class Lesson(Record):
    """What was learned from an experiment."""

    kind: Literal["lesson"] = "lesson"
    number: int
    text: str


class Hook(Record):
    """One run of the user's `before` or `after` hook."""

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
    """The loop has stopped, and why."""

    kind: Literal["stopped"] = "stopped"
    reason: str
    cause: Literal["", "budget", "out_of_ideas", "user"] = ""
    resumable: bool = False
    inputs: str = ""  # for a proposer that gave up: a hash of what it had been given


class Answered(Record):
    """The user changed what a stopped campaign was given, so failures in a row count anew."""

    kind: Literal["answered"] = "answered"


Outcome = Literal["kept", "dropped", "entangled", "unmeasured", "unresolved"]
QuestionKind = Literal[
    "gain",
    "removal",
    "together",
    "harmless",
    "simplify",
    "checks",
    "fault",
    "total",
    "behaviour",
    "lines",
    "planted",
    "growth",
]


class Fault(Frozen):
    """Something wrong with a whole tree, and how to look for it in another."""

    seed: int | None = None  # under which it crashes or breaks a guard
    secondary: str = ""  # or the metric that has lost too much


class Finding(Frozen):
    """The outcome of a distill step. In each comparison, the base lacks the change.

    `stays` says that the step has nothing against the candidate: its change earns its place, or
    the tree is better than the base, passes the checks, or shows no fault.
    """

    outcome: Outcome
    stays: bool
    reason: str
    main: Comparison | None = None
    holdout: Comparison | None = None
    cold: Comparison | None = None
    serial: Comparison | None = None
    unjudged: bool = False  # the budget ran out before it was answered in full
    small: bool = False  # real, but under its required gain
    main_only: bool = False  # a score whose gain is shown not to carry over to the holdout
    by_holdout: bool = False  # the holdout settled it, so main's figure is no test
    secondary: dict[str, Comparison] = {}
    fault: Fault | None = None

    @classmethod
    def of(cls, stays: bool, reason: str, **more: Any) -> "Finding":
        return cls(outcome="kept" if stays else "dropped", stays=stays, reason=reason, **more)


class Fate(Frozen):
    """What distill made of a kept change. A change that distill made itself has number 0."""

    number: int
    description: str
    parent: str
    commit: str
    change: Change
    patch: str
    finding: Finding


class Part(Frozen):
    """A branch with some of the surviving changes, which can be merged without the others."""

    branch: str
    commit: str
    numbers: list[int]
    comparison: Comparison | None = None
    runs: Runs | None = None


class Step(Record):
    """One question that distill asked about two trees, with its finding and the evidence."""

    kind: Literal["step"] = "step"
    key: str
    question: QuestionKind
    title: str
    numbers: list[int] = []
    base: str = ""
    candidate: str = ""
    change: Change = Change()
    strong: bool = False  # the loop's verdict on the change was `keep`
    noise_pct: float = 0  # of a pair in the loop, if that plainly showed the change's gain
    fault: Fault | None = None  # the one that it looked for
    finding: Finding
    checks: list[Check] = []
    probed: Probed | None = None
    lines: LinesRun | None = None
    planted: Planted | None = None
    growth: Growth | None = None
    unchecked: list[str] = []  # changed files that can be broken without any check noticing
    runs: dict[str, Runs] = {}
    patch: str = ""
    patch_hash: str = ""
    host: str = ""
    sealed: bool = False

    @property
    def tree(self) -> str:
        """The start of the hash of the candidate's git tree."""
        words = self.key.split()  # the question, the base's tree, the candidate's tree
        return words[2] if len(words) > 2 else ""


class Distilling(Record):
    """Distill has begun on this tip."""

    kind: Literal["distilling"] = "distilling"
    tip: str


class Distilled(Record):
    """Distill has ended: the final tree, each change's fate, and the total gain over the base."""

    kind: Literal["distilled"] = "distilled"
    commit: str
    fates: list[Fate]
    total: Finding | None
    with_outputs: str = ""  # the same tree, with its notebooks executed
    warnings: list[str] = []

    @property
    def survivors(self) -> list[Fate]:
        return [fate for fate in self.fates if fate.finding.stays]

    @property
    def blocked(self) -> bool:
        """Whether the finding on the total stands in the way of a final branch."""
        return self.total is not None and not self.total.stays


class Finalized(Record):
    """The final branch has been made, and its parts if it was split."""

    kind: Literal["finalized"] = "finalized"
    branch: str
    commit: str
    parts: list[Part] = []


AnyRecord = Annotated[
    Segment
    | Started
    | Scripts
    | Sealing
    | Proposal
    | Experiment
    | Ruling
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
