"""Getting a proposal: a new one, a repair of one, or one moved onto a tip that has changed."""

import time
from collections.abc import Callable

from ..common.text import one_line
from ..knowledge.brief import repair_brief, write_brief
from ..ledger.records import Lineage, Proposal, Reply, Trial
from ..proposers.protocol import Proposer
from ..proposing.asking import Proposing
from ..proposing.glance import evidence_of
from ..proposing.intake import commit_message
from . import hooks
from .moves import Moves, Opening
from .scheduler import Scheduler

REPAIRS = 3
CONFLICT = "It conflicts with a change that was kept meanwhile."
OnConflict = Callable[[Proposal, str], str | None]  # makes a commit on the tip in another way


class Proposals:
    """A `slot` names the proposer's tree to use. Each experiment in flight has its own."""

    def __init__(
        self,
        proposing: Proposing,
        proposer: Proposer | None,
        scheduler: Scheduler,
        on_conflict: OnConflict | None = None,
    ) -> None:
        self.project, self.journal = proposing.project, proposing.journal
        self.proposing, self.proposer = proposing, proposer
        self.moves = Moves(self.project, self.journal)
        self._scheduler, self._on_conflict = scheduler, on_conflict
        self.out_of_ideas = False

    @property
    def are_instant(self) -> bool:
        """Whether they cost neither time nor money, as patches and a search do."""
        return bool(self.proposer and self.proposer.instant)

    @property
    def land_in_order(self) -> bool:
        return bool(self.proposer and self.proposer.ordered)

    def can_combine(self) -> bool:
        """Whether near misses are left to try together, which needs no proposer."""
        return self.moves.has_any(self.moves.kinds(can_ask=False, takes_brief=False))

    def new(self, number: int, slot: int) -> Proposal | None:
        """None if the proposer has no ideas left."""
        proposal = self._new(number, slot)
        if proposal is None:
            self.out_of_ideas = True
        return proposal

    def repair(self, faulty: Proposal, trial: Trial, slot: int) -> Proposal | None:
        """Hand a crash or a failed check back to the proposer. None if that is of no use."""
        broken = trial.verdict.status in ("crash", "checks_failed") and not faulty.reply.failure
        fixable = broken and faulty.repairs < REPAIRS and faulty.lineage.move != "combination"
        proposer = self.proposer
        if not (fixable and proposer and proposer.takes_brief and proposer.repairs):
            return None
        if self.proposing.out_of_money:
            return None
        shell = proposer.has_shell(self.proposing.tree(slot).confines)
        brief = repair_brief(self.project, self.journal, faulty, evidence_of(trial), shell)
        draft = faulty.but(repairs=faulty.repairs + 1, mends=trial.difference)
        return self.proposing.ask(proposer, draft, slot, brief, "repair", faulty.commit)

    def move_to_tip(self, stale: Proposal, slot: int) -> Proposal:
        """The same change for today's tip, after another experiment was kept meanwhile."""
        proposing, tip = self.proposing, self.journal.now.tip
        reply = stale.reply.but(cost=None)  # which was booked the first time
        unmoved = stale.but(reply=reply, seconds=0, time=time.time())
        draft = unmoved.but(parent=tip)
        if stale.lineage.against:  # a fresh start stays on the base, and only has a new rival
            return proposing.record(unmoved.but(lineage=stale.lineage.but(against=tip)))
        if self.proposer and self.are_instant and stale.lineage.move != "combination":
            draft = draft.but(lineage=Lineage(), reply=Reply())
            return proposing.ask(self.proposer, draft, slot, remake=reply) or stale
        message = commit_message(reply)
        commit = self.project.repository.replay(stale.parent, stale.commit, tip, message)
        if not commit and self._on_conflict:
            commit = self._on_conflict(stale, tip)
        if commit:
            return proposing.record(proposing.intake.inspected(draft, reply, commit))
        rejected = reply.but(rejection=CONFLICT, rejected_for="conflict")
        return proposing.record(unmoved.but(reply=rejected))

    def _new(self, number: int, slot: int) -> Proposal | None:
        assert self.proposer
        kinds = self.moves.kinds(not self.out_of_ideas, self.proposer.takes_brief)
        if not (opening := self.moves.open(number, kinds)):
            return None
        move = opening.draft.lineage.move
        if move == "combination":
            return self._combination(opening)
        hooks.before(self.project, self.journal, number, self.proposing.tree(slot))
        proposal = self._ask(self.proposer, opening, slot)
        if not proposal and not self.proposing.halted and move != "tip":
            # It had no idea for that starting point, and may still have one for the tip.
            return self._ask(self.proposer, self.moves.on_tip(number), slot)
        return proposal

    def _ask(self, proposer: Proposer, opening: Opening, slot: int) -> Proposal | None:
        draft, brief = opening.draft, ""
        if proposer.takes_brief:
            shell = proposer.has_shell(self.proposing.tree(slot).confines)
            others = self._scheduler.in_flight
            brief, strategy = write_brief(self.project, self.journal, draft, others, shell)
            draft = draft.but(strategy=strategy)
        return self.proposing.ask(proposer, draft, slot, brief, start=opening.start)

    def _combination(self, opening: Opening) -> Proposal:
        draft, repository = opening.draft, self.project.repository
        description = "; ".join(one_line(e.description, 95) for e in opening.stones)
        reply = draft.reply.but(description=description)
        commit = repository.commit(repository.tree_of(opening.start), draft.parent, description)
        draft = draft.but(unsealed=False, exposure="")  # no proposer had a hand in it
        return self.proposing.record(self.proposing.intake.inspected(draft, reply, commit))
