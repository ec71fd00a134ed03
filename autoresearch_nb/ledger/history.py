"""What the records add up to. Every view and every rule reads the ledger through this."""

from collections.abc import Iterable
from pathlib import Path

from ..bench.results import Difference, Spent
from ..common.text import count
from ..config.folder import Folder
from ..config.settings import Config
from . import records as r
from .file import Ledger
from .segment import SegmentHistory

USUAL_CAP_USD = 10  # stands in for `max_cost_usd` when an unknown cost needs a bound
MOST_HOOKS = 20  # only the latest runs of hooks are remembered
UNSEALED = "The changes were written outside a sandbox, where it can be read."


class History:
    """The state of a whole campaign, built up record by record."""

    def __init__(self, records: Iterable[r.AnyRecord] = (), folder: Folder | None = None) -> None:
        self.folder = folder  # from which the repository can be found
        self.origin = ""  # the user's commit that the branches stand on
        self.segments: list[SegmentHistory] = []
        self.config: Config | None = None
        self.lessons: dict[int, str] = {}
        self.hooks: list[r.Hook] = []
        self.notices: list[str] = []
        self.costs: list[r.Cost] = []
        self.spent = Spent()  # by the benchmark. `costs` are the proposers'
        self.bounds: list[float] = []  # the most that each unknown cost is taken to be
        self.our_commits: set[str] = set()  # every commit that we have pointed a branch at
        self.unsealed_proposals = 0
        self.exposure = ""  # why a proposer may have seen the holdout
        self.step_count = 0
        self.fault = ""
        self.last_hash = ""
        self.last_time = 0.0
        for record in records:
            self.add(record)

    @classmethod
    def read(cls, path: Path) -> "History":
        ledger = Ledger(path)
        history = cls(ledger.read(), Folder(path.parent))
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
        """What the proposers have spent.

        Under `max_cost_usd`, unknown costs count at an upper bound, so that the cap can be kept.
        """
        total, budget = r.Cost.total(self.costs), self.config and self.config.budget
        if not (total and total.usd is None and budget and budget.max_cost_usd):
            return total
        stated = budget.unknown_cost_usd
        assumed = sum(bound if stated is None else stated for bound in self.bounds)
        known = sum(cost.usd or 0 for cost in self.costs)
        return r.Cost(usd=known + assumed, tokens=total.tokens, assumed_usd=assumed)

    @property
    def cost_in_words(self) -> str:
        """The proposers' cost. If only some calls' is unknown, it gives the sum of the others."""
        known = r.Cost.total(cost for cost in self.costs if cost.usd is not None)
        if not (known and self.cost and self.cost.usd is None):
            return str(self.cost)
        return f"{known}, and {count(len(self.bounds), 'call')} of unknown cost"

    @property
    def whole_cost(self) -> r.Cost | None:
        """What counts against `max_cost_usd`: the proposers' cost, and the benchmark's."""
        cost = self.cost
        if not self.spent.usd:
            return cost
        return (cost or r.Cost()).but(usd=self.spent.usd + ((cost and cost.usd) or 0))

    def _pay(self, cost: r.Cost | None) -> None:
        """Note a cost and, if its dollars are unknown, an upper bound for them."""
        if not cost:
            return
        if cost.usd is None:
            cap = (self.config and self.config.budget.max_cost_usd) or USUAL_CAP_USD
            dearest = max((earlier.usd or 0 for earlier in self.costs), default=0)
            self.bounds.append(cost.bound_usd or max(2 * dearest, cap / 10))
        self.costs.append(cost)

    def add(self, record: r.AnyRecord) -> None:
        self.spent = self.spent.plus(record.spent)
        if isinstance(record, r.Segment):
            self._open_segment(record)
        elif isinstance(record, r.Started):
            self._start(record)
        elif self.segments:
            # Finalizing may come a night later, and that wait is no time at work.
            if not isinstance(record, r.Finalized):
                self.now.seconds += max(record.time - self.last_time - record.idle_s, 0)
            self._add_to(self.now, record)
        self.last_time = record.time

    def _open_segment(self, record: r.Segment) -> None:
        if record.replaces and self.segments:
            self.segments.pop()
            if all(earlier.segment.imported for earlier in self.segments):
                self.origin = ""
        if record.onto:
            self.origin = record.onto
        elif not self.origin and not record.imported:
            self.origin = record.base_commit
        finals = [s.finalized.branch for s in self.segments if s.finalized]
        self.segments.append(SegmentHistory(record))
        self.now.warnings, self.now.tried_config = record.warnings, record.config
        self.now.inherits = bool(self.origin) and self.origin != record.base_commit
        if finals and not record.onto:
            self.now.earlier_final = finals[-1]
        if record.preflight:
            self.now.units = record.preflight.calibration["main"].units
            self.now.seconds = record.preflight.seconds
        self.config = record.config
        self.our_commits.add(record.base_commit)

    def _start(self, record: r.Started) -> None:
        self.config = record.config
        if record.overrides and record.overrides not in self.now.overrides:
            self.now.overrides.append(record.overrides)
        if record.preflight:
            self.now.segment = self.now.segment.but(preflight=record.preflight)
            self.now.tried_config = record.config
        if record.units is not None:
            self.now.units = record.units
        if record.warnings is not None:
            self.now.warnings = record.warnings

    def _add_proposal(self, now: SegmentHistory, record: r.Proposal) -> None:
        if record.unsealed:
            self.unsealed_proposals += 1
        if record.exposure is None:
            self.exposure = UNSEALED
        elif record.exposure:
            self.exposure = record.exposure
        self._pay(record.reply.cost)
        if record.step:
            now.step_proposals[record.step] = record
        else:
            earlier = now.pending.get(record.number)
            now.pending[record.number] = _with_earlier_cost(record, earlier)
            now.stopped = None

    def _add_experiment(self, now: SegmentHistory, record: r.Experiment) -> None:
        proposal = now.pending.pop(record.number, None)
        # An imported experiment has no proposal on record that has paid for it.
        if proposal is None and not record.again:
            self._pay(record.reply.cost)
        now.land(record)
        now.judged_under[record.number] = self.config
        if record.kept:
            self.our_commits.add(record.commit)

    def _add_to(self, now: SegmentHistory, record: r.AnyRecord) -> None:
        if (difference := _difference_in(record)) and difference not in now.differences:
            now.differences.append(difference)
        match record:
            case r.Scripts():
                now.scripts = record
            case r.Sealing():
                now.sealing = record
            case r.Proposal():
                self._add_proposal(now, record)
            case r.Experiment():
                self._add_experiment(now, record)
            case r.Ruling():
                now.overrule(record)
                self.our_commits.add(record.commit)
            case r.Lesson():
                self.lessons[record.number] = record.text
            case r.Profile():
                now.profiles.append(record)
            case r.Hook():
                self.hooks = [*self.hooks, record][-MOST_HOOKS:]
                if record.problem:
                    self.notices.append(f"hooks/{record.event}.sh {record.problem}.")
            case r.Notice():
                if record.text:
                    self.notices.append(record.text)
                self._pay(record.cost)
            case r.Stopped():
                now.stopped, now.retrials = record, 0
            case r.Answered():
                now.stopped, now.answered = None, len(now.experiments)
            case r.Distilling():
                now.forget_distill()
                now.distilling, now.distilled_under = record, self.config
                now.distilled_scripts = now.scripts.stamp if now.scripts else ""
            case r.Step():
                now.steps[record.key] = record
                self.step_count += 1
            case r.Distilled():
                now.distilled, now.was_distilled = record, True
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
    """A repair, with the cost and time of the proposal that it replaces added to its own."""
    if earlier is None:
        return proposal
    cost = r.Cost.total([earlier.reply.cost, proposal.reply.cost])
    reply = proposal.reply.but(cost=cost)
    seconds = earlier.seconds + proposal.seconds
    return proposal.but(reply=reply, seconds=seconds)
