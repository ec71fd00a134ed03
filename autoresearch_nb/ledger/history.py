"""What the records add up to. Every view and every rule reads the ledger through this."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from ..config.settings import Config
from ..core.results import Difference
from . import records as r
from .file import Ledger

USUAL_CAP_USD = 10
UNSEALED = "The changes were written outside a sandbox, where it can be read."


@dataclass
class SegmentHistory:
    """One segment, with what happened in it."""

    segment: r.Segment
    experiments: list[r.Experiment] = field(default_factory=list)
    pending: dict[int, r.Proposal] = field(default_factory=dict)
    profiles: list[r.Profile] = field(default_factory=list)
    scripts: r.Scripts | None = None
    sealing: r.Sealing | None = None
    differences: list[Difference] = field(default_factory=list)
    stopped: r.Stopped | None = None
    distilling: r.Distilling | None = None
    steps: dict[str, r.Step] = field(default_factory=dict)
    step_proposals: dict[str, r.Proposal] = field(default_factory=dict)
    distilled: r.Distilled | None = None
    distilled_under: Config | None = None
    finalized: r.Finalized | None = None
    earlier_final: str = ""  # the branch that holds earlier segments' result
    inherits: bool = False  # its base holds changes of earlier segments
    units: dict[str, str] | None = None  # in which each metric is kept
    seconds: float = 0
    warnings: list[str] = field(default_factory=list)  # of the set-up, as last looked at
    answered: int = 0  # how many experiments there were when the user last stepped in

    @property
    def kept(self) -> list[r.Experiment]:
        return [experiment for experiment in self.experiments if experiment.kept]

    @property
    def sealed(self) -> bool:
        return bool(self.sealing and self.sealing.wanted and not self.sealing.obstacle)

    @property
    def known_cases(self) -> list[Difference] | None:
        """Those that have differed. None if there is no probe."""
        return list(self.differences) if self.scripts and self.scripts.probed else None

    def final_step(self, question: r.Question) -> r.Step | None:
        """Distill's step of this kind on the final tree."""
        total, steps = self.distilled and self.distilled.total, self.steps.values()
        trees = {s.tree for s in steps if s.question == "total" and s.finding == total}
        return next(
            (s for s in reversed(steps) if s.question == question and s.tree in trees), None
        )

    @property
    def fates(self) -> list[r.Fate]:
        return self.distilled.fates if self.distilled else []

    @property
    def dropped(self) -> list[r.Fate]:
        return [fate for fate in self.fates if not fate.finding.stays]

    @property
    def tip(self) -> str:
        commits = (e.commit for e in reversed(self.experiments) if e.kept and e.commit)
        return next(commits, self.segment.base_commit)

    @property
    def best(self) -> float | None:
        """The tip's value. Among another tool's claims, the best that it kept."""
        standing = (e.value for e in self.experiments if e.kept or e.status == "baseline")
        values = [value for value in (self.segment.baseline, *standing) if value is not None]
        if values and self.segment.imported:
            return min(values) if self.segment.direction == "lower" else max(values)
        return values[-1] if values else None

    @property
    def measured_ends(self) -> tuple[float, float] | None:
        """The values of the base and of the final tree, each run alone, when distill ended."""
        total = self.distilled and self.distilled.total
        for step in self.steps.values():
            if step.question == "total" and step.finding == total and step.runs:
                runs = step.runs.get("serial") or step.runs["main"]
                base, final = (median(runs.alone(self.segment.metric, side)) for side in (0, 1))
                return base, final
        return None

    @property
    def drifts(self) -> bool:
        """Whether the metric is a noisy timing, whose values shift with the machine's speed."""
        config, preflight = self.segment.config, self.segment.preflight
        if (
            not (config and preflight)
            or self.segment.metric in preflight.calibration["main"].method.exact
        ):
            return False
        return config.benchmark.but(unit=self.segment.unit).is_clocked

    def comparable_values(self) -> dict[int, float | None]:
        """By experiment. A timing is corrected for drift: its parent's value, moved by its gain."""
        values = {e.number: e.value for e in self.experiments}
        if not self.drifts:
            return values
        by_commit = {self.segment.base_commit: self.segment.baseline}
        for e in self.experiments:
            if e.comparison and (before := by_commit.get(e.parent)):
                ratios = [c / b for b, c in e.comparison.pairs if b]
                values[e.number] = before * median(ratios or [1])
            by_commit[e.commit] = values[e.number]
        return values

    def forget_distill(self) -> None:
        self.distilling = self.distilled = self.finalized = None
        self.steps, self.step_proposals = {}, {}


class History:
    def __init__(self, records: Iterable[r.AnyRecord] = ()) -> None:
        self.segments: list[SegmentHistory] = []
        self.config: Config | None = None
        self.lessons: dict[int, str] = {}
        self.hooks: list[r.Hook] = []
        self.notices: list[str] = []
        self.costs: list[r.Cost] = []
        self.bounds: list[float] = []  # for each cost that is unknown
        self.our_commits: set[str] = set()  # every commit that we have pointed a branch at
        self.unsealed_proposals = 0
        self.exposure = ""  # why a proposer may have seen the holdout
        self.step_count = 0
        self.fault = ""
        self.last_hash = ""
        self._last_time = 0.0
        for record in records:
            self.add(record)

    @classmethod
    def read(cls, path: Path) -> "History":
        ledger = Ledger(path)
        history = cls(ledger.read())
        history.fault, history.last_hash = ledger.fault, ledger.last_hash
        return history

    @property
    def now(self) -> SegmentHistory:
        return self.segments[-1]

    @property
    def planned(self) -> r.Segment | None:
        """The segment in force, unless there is none or it is another tool's."""
        return self.now.segment if self.segments and not self.now.segment.imported else None

    @property
    def experiments(self) -> list[r.Experiment]:
        return [experiment for stretch in self.segments for experiment in stretch.experiments]

    @property
    def looping(self) -> bool:
        """Whether experiments have come since the last distill, with no stop after them."""
        now = self.now
        latest = now.experiments[-1].time if now.experiments else 0
        return bool(now.distilled and latest > now.distilled.time and not now.stopped)

    @property
    def cost(self) -> r.Cost | None:
        """Under a cap, what is unknown counts at an upper bound, so that the cap can be kept."""
        total, budget = r.Cost.total(self.costs), self.config and self.config.budget
        if not (total and total.usd is None and budget and budget.max_cost_usd):
            return total
        stated = budget.unknown_cost_usd
        assumed = sum(bound if stated is None else stated for bound in self.bounds)
        known = sum(cost.usd or 0 for cost in self.costs)
        return r.Cost(usd=known + assumed, tokens=total.tokens, assumed_usd=assumed)

    def _pay(self, cost: r.Cost | None) -> None:
        if cost and cost.usd is None:
            cap = (self.config and self.config.budget.max_cost_usd) or USUAL_CAP_USD
            dearest = max((earlier.usd or 0 for earlier in self.costs), default=0)
            self.bounds.append(cost.bound_usd or max(2 * dearest, cap / 10))
        self.costs += filter(None, [cost])

    def add(self, record: r.AnyRecord) -> None:
        if isinstance(record, r.Segment):
            finals = [s.finalized.branch for s in self.segments if s.finalized]
            self.segments.append(SegmentHistory(record, earlier_final="".join(finals[-1:])))
            self.now.warnings = record.warnings
            bases = [s.segment.base_commit for s in self.segments if not s.segment.imported]
            self.now.inherits = bool(bases) and bases[0] != record.base_commit
            if record.preflight:
                self.now.units = record.preflight.calibration["main"].units
            self.config = record.config
            self.our_commits.add(record.base_commit)
        elif isinstance(record, r.Started):
            self.config = record.config
            if record.units is not None:
                self.now.units = record.units
            if record.warnings is not None:
                self.now.warnings = record.warnings
        elif self.segments:
            if not isinstance(record, r.Finalized):  # which may come a night later
                self.now.seconds += max(record.time - self._last_time - record.idle_s, 0)
            self._add_to(self.now, record)
        self._last_time = record.time

    def _add_to(self, now: SegmentHistory, record: r.AnyRecord) -> None:
        if (difference := _difference_in(record)) and difference not in now.differences:
            now.differences.append(difference)
        match record:
            case r.Scripts():
                now.scripts = record
            case r.Sealing():
                now.sealing = record
            case r.Proposal():
                self.unsealed_proposals += record.unsealed
                if record.exposure != "":
                    self.exposure = record.exposure or UNSEALED
                self._pay(record.reply.cost)
                if record.step:
                    now.step_proposals[record.step] = record
                else:
                    earlier = now.pending.get(record.number)
                    now.pending[record.number] = _with_earlier_cost(record, earlier)
                    now.stopped = None
            case r.Experiment():
                if now.pending.pop(record.number, None) is None:  # imported
                    self._pay(record.reply.cost)
                now.experiments.append(record)
                if record.kept:
                    self.our_commits.add(record.commit)
                    now.forget_distill()
            case r.Lesson():
                self.lessons[record.number] = record.text
            case r.Profile():
                now.profiles.append(record)
            case r.Hook():
                self.hooks = [*self.hooks[-19:], record]
                if record.problem:
                    self.notices.append(f"hooks/{record.event}.sh {record.problem}.")
            case r.Notice():
                self.notices += filter(None, [record.text])
                self._pay(record.cost)
            case r.Stopped():
                now.stopped = record
            case r.Answered():
                now.stopped, now.answered = None, len(now.experiments)
            case r.Distilling():
                now.forget_distill()
                now.distilling = record
            case r.Step():
                now.steps[record.key] = record
                self.step_count += 1
            case r.Distilled():
                now.distilled, now.distilled_under = record, self.config
            case r.Finalized():
                now.finalized = record
                self.our_commits |= {record.commit, *(part.commit for part in record.parts)}


def _difference_in(record: r.AnyRecord) -> Difference | None:
    match record:
        case r.Proposal():
            return record.mends
        case r.Experiment():
            return record.trial.difference
        case r.Step() if record.probed:
            return record.probed.difference
    return None


def _with_earlier_cost(proposal: r.Proposal, earlier: r.Proposal | None) -> r.Proposal:
    """An experiment pays for its repairs too."""
    if earlier is None:
        return proposal
    cost = r.Cost.total([earlier.reply.cost, proposal.reply.cost])
    reply = proposal.reply.but(cost=cost)
    seconds = earlier.seconds + proposal.seconds
    return proposal.but(reply=reply, seconds=seconds)
