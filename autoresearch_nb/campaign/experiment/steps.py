"""One experiment, from brief to ledger."""

import time
from collections.abc import Callable
from functools import partial

from ...core.text import likeness, one_line
from ...ledger.patch_files import save_patch
from ...ledger.records import (
    KEPT,
    Experiment,
    Judgement,
    Lesson,
    Lineage,
    Proposal,
    Reply,
    measured_value,
)
from ...proposers.protocol import Proposer
from ...rules.secondary import allowances
from ...rules.stopping import is_stuck
from ...rules.verdict import decide, verdict_without_runs
from .. import artifacts
from ..explore.moves import Moves, Opening
from ..explore.stones import stacked
from ..journal import Journal
from ..knowledge import ideas, memory
from ..knowledge.brief import repair_brief, write_brief
from ..knowledge.profiling import profile
from ..measurer import Measurer
from ..project import Project
from . import hooks
from .glance import evidence_of
from .intake import commit_message
from .judging import check_and_compare
from .proposing import Proposing
from .scheduler import Scheduler

REPAIRS = 3
RETRIALS = 3
LARGE_GAIN_PCT = 10
SAME_HYPOTHESIS = 0.8
CONFLICT = "It conflicts with a change that was kept meanwhile."
CARRIED_OVER = ("number", "reply", "parent", "commit", "change", "strategy", "repairs", "lineage")


class Experiments:
    def __init__(
        self,
        project: Project,
        journal: Journal,
        measurer: Measurer,
        proposing: Proposing,
        proposer: Proposer | None,
    ) -> None:
        self.project, self.journal, self.now = project, journal, journal.now
        self.measurer, self.proposing, self.proposer = measurer, proposing, proposer
        self.scheduler = Scheduler(journal, measurer.width if proposer else 1)
        self.moves = Moves(project, journal)
        self.are_instant, self.out_of_ideas = bool(proposer and proposer.instant), False
        # What to try when a change no longer applies to the tip.
        self.on_conflict: Callable[[Proposal, str], str | None] = lambda _proposal, _tip: None

    def run(self, number: int, slot: int) -> Experiment | None:
        """None if the proposer has no ideas left. A proposal on record is not asked for again."""
        proposal = self.now.pending.get(number) or self.propose(number, slot)
        if proposal is None:
            return None
        started = self.journal.clock.at_work()
        judgement = self.judge(proposal)
        while repaired := self.repair(proposal, judgement, slot):
            unchanged = repaired.change.identity == proposal.change.identity
            proposal = repaired
            if unchanged and not repaired.reply.failure:
                break
            judgement = self.judge(repaired, judgement.verdict.seed)
        in_order = bool(self.proposer and self.proposer.ordered)
        if not in_order and judgement.verdict.status not in KEPT:  # the tip is nothing to it
            return self.land(proposal, judgement, started)
        with self.scheduler.turn(number, in_order):
            # A patch may have lacked only a stepping stone that was still in flight.
            early = in_order and proposal.reply.rejection and proposal.time < self._last_landing()
            if proposal.rival != self.now.tip or (early and not proposal.lineage.carries):
                proposal = self.move_to_tip(proposal, slot)
                judgement = self.judge(proposal)
            return self.land(proposal, judgement, started)

    def _last_landing(self) -> float:
        return self.now.experiments[-1].time if self.now.experiments else 0

    def propose(self, number: int, slot: int) -> Proposal | None:
        assert self.proposer
        kinds = self.moves.kinds(not self.out_of_ideas, self.proposer.takes_brief)
        if not (opening := self.moves.open(number, kinds)):
            return None
        if opening.draft.lineage.move == "pair":
            return self._pair(opening)
        hooks.before(self.project, self.journal, number, self.proposing.tree(slot))
        proposal = self._ask(opening, slot)
        if not (proposal or self.proposing.halted) and opening.draft.lineage.move != "tip":
            return self._ask(self.moves.on_tip(number), slot)  # it may have ideas for that
        return proposal

    def can_pair(self) -> bool:
        return self.moves.open(0, self.moves.kinds(False, False)) is not None

    def _ask(self, opening: Opening, slot: int) -> Proposal | None:
        assert self.proposer
        draft, brief = opening.draft, ""
        if self.proposer.takes_brief:
            shell = self.proposer.has_shell(self.proposing.tree(slot).confines)
            brief, strategy = write_brief(
                self.project, self.journal, draft, self.scheduler.in_flight, shell
            )
            draft = draft.but(strategy=strategy)
        return self.proposing.ask(self.proposer, draft, slot, brief, start=opening.start)

    def _pair(self, opening: Opening) -> Proposal:
        draft, repository = opening.draft, self.project.repository
        description = "; ".join(one_line(e.description, 95) for e in opening.stones)
        reply = draft.reply.but(description=description)
        commit = repository.commit(repository.tree_of(opening.start), draft.parent, description)
        draft = draft.but(unsealed=False, exposure="")  # no proposer had a hand in it
        return self.proposing.record(self.proposing.intake.inspected(draft, reply, commit))

    def measure_again(self) -> bool:
        """The most promising discard that could not be told from noise. False if there is none."""
        now, repository = self.now, self.project.repository
        waiting = [e for e in now.stones if e.undecided and not (e.again or e.lineage.against)]
        # Another run of the same examples would show nothing new.
        waiting = [e for e in waiting if not (e.comparison and e.comparison.examples)]
        for e in sorted(waiting, key=lambda e: -(e.gain_pct or 0)):
            if now.retrials >= RETRIALS or (e.gain_pct or 0) <= 0:
                break
            if commit := stacked(repository, [e], now.tip):
                carried = {name: getattr(e, name) for name in CARRIED_OVER}
                draft = Proposal(**carried, seconds=e.seconds).but(parent=now.tip)
                proposal = self.proposing.intake.inspected(draft, e.reply, commit)
                started = self.journal.clock.at_work()
                self.land(proposal, self.judge(proposal), started, again=True)
                return True
        return False

    def judge(self, proposal: Proposal, seed: int | None = None) -> Judgement:
        """`seed` is one under which an earlier form of this change failed."""
        if verdict := verdict_without_runs(proposal, self.now.experiments):
            return Judgement(verdict=verdict)
        config, commits = self.project.config, (proposal.rival, proposal.commit)
        allowed = allowances(config, self.now.kept, proposal.rival)
        rule = partial(decide, config, proposal.change, allowances=allowed)
        self.journal.doing(f"{proposal.number:03} {proposal.reply.description}")
        return self.measurer.measure(
            check_and_compare, *commits, rule=rule, seed=seed, known=self.now.known_cases
        )

    def repair(self, faulty: Proposal, judgement: Judgement, slot: int) -> Proposal | None:
        broken = judgement.verdict.status in ("crash", "checks_failed") and not faulty.reply.failure
        fixable = broken and faulty.repairs < REPAIRS and faulty.lineage.move != "pair"
        able = self.proposer and self.proposer.takes_brief and not self.proposing.out_of_money
        if not (self.proposer and able and fixable):
            return None
        shell = self.proposer.has_shell(self.proposing.tree(slot).confines)
        brief = repair_brief(self.project, self.journal, faulty, evidence_of(judgement), shell)
        draft = faulty.but(repairs=faulty.repairs + 1, mends=judgement.difference)
        return self.proposing.ask(self.proposer, draft, slot, brief, "repair", faulty.commit)

    def move_to_tip(self, stale: Proposal, slot: int) -> Proposal:
        tip, reply = self.now.tip, stale.reply.but(cost=None)
        draft = stale.but(parent=tip, seconds=0, time=time.time())
        if stale.lineage.against:  # it stays on the base, and only has a new rival
            lineage = stale.lineage.but(against=tip)
            return self.proposing.record(
                draft.but(parent=stale.parent, reply=reply, lineage=lineage)
            )
        if self.proposer and self.proposer.instant and stale.lineage.move != "pair":
            draft = draft.but(lineage=Lineage(), reply=Reply())
            return self.proposing.ask(self.proposer, draft, slot, again=reply) or stale
        moved = self.project.repository.replay(
            stale.parent, stale.commit, tip, commit_message(reply)
        )
        if commit := moved or self.on_conflict(stale, tip):
            return self.proposing.record(self.proposing.intake.inspected(draft, reply, commit))
        reply = reply.but(rejection=CONFLICT, rejected_for="conflict")
        return self.proposing.record(draft.but(parent=stale.parent, reply=reply))

    def land(
        self, proposal: Proposal, judgement: Judgement, started: float, again: bool = False
    ) -> Experiment:
        """All at once, so that neither another experiment nor an interruption comes between."""
        with self.journal.lock:
            experiment = self.record(
                proposal, judgement, self.journal.clock.at_work() - started, again
            )
            if experiment.kept:
                self.journal.move_branch_to_tip(self.project.branches)
            artifacts.make_room(self.project, self.now)
            ideas.update(self.project.folder.ideas, self.journal, experiment)
            memory.remember(self.project, self.journal, experiment)
        return experiment

    def record(
        self, proposal: Proposal, judgement: Judgement, seconds: float, again: bool
    ) -> Experiment:
        reply = proposal.reply
        label = f"{'again' * again}{proposal.number:03}-{judgement.verdict.status}"
        patch, patch_hash = save_patch(
            self.project.folder.patches, self.project.repository, label, proposal
        )
        if proposal.commit and judgement.host:
            place = artifacts.of_experiment(self.project.folder, proposal.number)
            who = f"Experiment {proposal.number}"
            artifacts.fetch(self.project, self.journal, proposal.commit, place, who)
        if reply.learned and not again and (earlier := self.now.experiments):
            record_lesson(self.journal, earlier[-1].number, reply.learned)
        return self.journal.record(
            Experiment(
                **{name: getattr(proposal, name) for name in CARRIED_OVER},
                trial=judgement,
                patch=patch,
                patch_hash=patch_hash,
                value=measured_value(judgement),
                seconds=round(proposal.seconds + seconds, 3),
                repeats=None if again else _same_hypothesis(reply, self.now.experiments),
                again=again,
            )
        )

    def follow_up(self, experiment: Experiment, slot: int) -> None:
        config, done = self.project.config, self.now.experiments
        hooks.after(self.project, self.journal, experiment, self.proposing.tree(slot))
        if experiment.kept and (experiment.gain_pct or 0) >= LARGE_GAIN_PCT:
            why = f"after experiment {experiment.number}"
            profile(config.benchmark, self.journal, self.measurer, why)
        elif is_stuck(config.budget, done) and not is_stuck(config.budget, done[:-1]):
            profile(config.benchmark, self.journal, self.measurer, "stuck")

    def run_and_follow_up(self, number: int, slot: int) -> None:
        if experiment := self.run(number, slot):
            self.follow_up(experiment, slot)
        else:
            self.out_of_ideas = True


def _same_hypothesis(reply: Reply, earlier: list[Experiment]) -> int | None:
    same = (e for e in earlier if likeness(e.reply.hypothesis, reply.hypothesis) >= SAME_HYPOTHESIS)
    return next((e.number for e in same), None)


def record_lesson(journal: Journal, number: int, text: str) -> None:
    if journal.history.lessons.get(number) != text:
        journal.record(Lesson(number=number, text=text))
