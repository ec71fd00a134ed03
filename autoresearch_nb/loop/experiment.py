"""One experiment: propose a change, judge it, and keep or discard it."""

from typing import NamedTuple

from ..campaign.journal import Journal
from ..campaign.limits.stalls import is_stuck
from ..campaign.measurer import Measurer
from ..campaign.project import Project
from ..core.verdict import KEPT
from ..knowledge.profiling import profile
from ..ledger.records import Experiment, Proposal, Trial
from . import hooks
from .judging import judge
from .landing import land
from .proposals import Proposals
from .scheduler import Scheduler

LARGE_GAIN_PCT = 10  # after which the hot spots have probably moved


def propose_judge_keep(experiment: "OpenExperiment") -> None:
    """What every experiment does. `loop.ipynb` spells out the same."""
    if proposal := experiment.propose():
        experiment.keep_or_discard(experiment.judge(proposal))


class Judged(NamedTuple):
    proposal: Proposal  # its last form, after any repairs
    trial: Trial
    started: float  # by the campaign's clock


class OpenExperiment:
    """An experiment that has its number and has not landed yet."""

    def __init__(self, experimenter: "Experimenter", number: int, slot: int) -> None:
        self.number, self._slot, self._experimenter = number, slot, experimenter
        self._journal, self._proposals = experimenter.journal, experimenter.proposals
        self.landed: Experiment | None = None
        self.had_no_idea = False

    def propose(self) -> Proposal | None:
        """Get a change from the proposer, unless one is on record. None if it has no ideas left."""
        on_record = self._journal.now.pending.get(self.number)
        proposal = on_record or self._proposals.new(self.number, self._slot)
        self.had_no_idea = proposal is None
        return proposal

    def judge(self, proposal: Proposal) -> Judged:
        """Check it and compare it with the tip. The proposer may repair one that breaks."""
        started = self._journal.clock.at_work()
        trial = self._experimenter.judge(proposal)
        while repaired := self._proposals.repair(proposal, trial, self._slot):
            unchanged = repaired.change.identity == proposal.change.identity
            proposal = repaired
            if unchanged and not repaired.reply.failure:
                break
            trial = self._experimenter.judge(repaired, trial.verdict.seed)
        return Judged(proposal, trial, started)

    def keep_or_discard(self, judged: Judged) -> Experiment:
        """Record the verdict. A keep moves the tip."""
        in_order = self._proposals.land_in_order
        # A discard does not move the tip, so it need not wait for its turn.
        if judged.trial.verdict.status not in KEPT and not in_order:
            return self._land(judged)
        with self._experimenter.scheduler.turn(self.number, in_order):
            if self._is_stale(judged.proposal):
                moved = self._proposals.move_to_tip(judged.proposal, self._slot)
                judged = Judged(moved, self._experimenter.judge(moved), judged.started)
            return self._land(judged)

    def _is_stale(self, proposal: Proposal) -> bool:
        """Whether experiments that landed meanwhile could change its verdict."""
        now = self._journal.now
        if proposal.rival != now.tip:
            return True
        # A patch that did not apply may have lacked only a stepping stone that was in flight.
        refused = self._proposals.land_in_order and bool(proposal.reply.rejection)
        overtaken = bool(now.experiments) and proposal.time < now.experiments[-1].time
        return refused and overtaken and not proposal.lineage.carries

    def _land(self, judged: Judged) -> Experiment:
        seconds = self._journal.clock.at_work() - judged.started
        project = self._experimenter.project
        self.landed = land(project, self._journal, judged.proposal, judged.trial, seconds)
        return self.landed


class Experimenter:
    """What the experiments of one command share."""

    def __init__(
        self,
        project: Project,
        journal: Journal,
        measurer: Measurer,
        proposals: Proposals,
        scheduler: Scheduler,
    ) -> None:
        self.project, self.journal, self.measurer = project, journal, measurer
        self.proposals, self.proposing, self.scheduler = proposals, proposals.proposing, scheduler

    def judge(self, proposal: Proposal, seed: int | None = None) -> Trial:
        return judge(self.project, self.journal, self.measurer, proposal, seed)

    def finish(self, number: int) -> Experiment:
        """Judge and land a proposal that is on record."""
        experiment = OpenExperiment(self, number, slot=0)
        return experiment.keep_or_discard(experiment.judge(self.journal.now.pending[number]))

    def follow_up(self, experiment: Experiment, slot: int) -> None:
        """Run the user's hook, and profile again if the proposer needs a new picture."""
        config, done = self.project.config, self.journal.now.experiments
        hooks.after(self.project, self.journal, experiment, self.proposing.tree(slot))
        if experiment.kept and (experiment.gain_pct or 0) >= LARGE_GAIN_PCT:
            why = f"after experiment {experiment.number}"
            profile(self.journal, self.measurer, why)
        elif is_stuck(config.budget, done) and not is_stuck(config.budget, done[:-1]):
            profile(self.journal, self.measurer, "stuck")
