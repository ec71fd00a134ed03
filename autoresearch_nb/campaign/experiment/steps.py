"""One experiment, from brief to ledger."""

import threading
import time
from dataclasses import replace

from ...core.text import likeness
from ...ledger.facts import KEPT, Reply, Trial, Verdict
from ...ledger.patch_files import save_patch
from ...ledger.records import Experiment, Lesson, Proposal, measured_value
from ...proposers.protocol import Proposer
from ...rules.secondary import allowances
from ...rules.stopping import is_stuck
from ...rules.strategy import choose_strategy
from ..knowledge import ideas, memory
from ..knowledge.brief import repair_brief, write_brief
from ..session import Session
from ..setup.plan import profile
from . import hooks
from .judging import run_trial
from .proposing import ask, commit_message, examine, request_for

REPAIRS = 3
LARGE_GAIN_PCT = 10
SAME_HYPOTHESIS = 0.8


class Experiments:
    def __init__(self, session: Session, proposer: Proposer | None) -> None:
        self.session, self.proposer, self.now = session, proposer, session.history.now
        self.in_flight: set[int] = set()
        self.landing = threading.Condition()

    def run(self, number: int, slot: int) -> Experiment | None:
        """None if the proposer has no ideas left. A proposal on record is not asked for again."""
        proposal = self.now.pending.get(number) or self.propose(number, slot)
        if proposal is None:
            return None
        started = time.monotonic()
        trial = self.judge(proposal)
        while repaired := self.repair(proposal, trial, slot):
            proposal, trial = repaired, self.judge(repaired, trial.verdict.seed)
        ordered = bool(self.proposer and self.proposer.ordered)
        if not ordered and trial.verdict.status not in KEPT:
            return self.land(proposal, trial, started)
        with self.landing:  # the tip moves only under this lock
            while ordered and number > min(self.in_flight, default=number):
                self.session.progress("waiting for its turn")
                self.landing.wait(0.2)
            if proposal.parent != self.now.tip:
                proposal = self.move_to_tip(proposal, slot)
                trial = self.judge(proposal)
            return self.land(proposal, trial, started)

    def propose(self, number: int, slot: int) -> Proposal | None:
        assert self.proposer
        session, tip = self.session, self.now.tip
        hooks.before(session, number, session.proposer_tree(slot), tip)
        done = self.now.experiments
        strategy = choose_strategy(done, is_stuck(session.config.budget, done))
        brief = write_brief(session, number, self.in_flight) if self.proposer.takes_brief else ""
        request = request_for(session, session.proposer_tree(slot), tip, brief)
        draft = Proposal(
            number=number, parent=tip, reply=Reply(), strategy=strategy.name * bool(brief)
        )
        return self._pending(ask(session, self.proposer, request, draft, tip))

    def _pending(self, proposal: Proposal | None) -> Proposal | None:
        """As the history has it, with the cost of earlier attempts."""
        return proposal and self.now.pending[proposal.number]

    def judge(self, proposal: Proposal, seed: int | None = None) -> Trial:
        """`seed` is one under which an earlier form of this change failed."""
        reply, change = proposal.reply, proposal.change
        same = (e for e in self.now.experiments if e.change.identity == change.identity)
        decided = next((e for e in same if e.status != "rejected" and not e.reply.failure), None)
        if reply.failure:
            return Trial(verdict=Verdict(status="crash", reason=reply.failure))
        if reply.rejection or decided:
            why = (
                reply.rejection
                or f"It repeats the patch of experiment {decided and decided.number}."
            )
            return Trial(verdict=Verdict(status="rejected", reason=why))
        self.session.doing(f"{proposal.number:03} {reply.description}")
        allowed = allowances(self.session.config.benchmark, self.now.kept, proposal.parent)
        arguments = {"change": change, "allowances": allowed, "seed": seed}
        return self.session.measure(run_trial, proposal.parent, proposal.commit, **arguments)

    def repair(self, crashed: Proposal, trial: Trial, slot: int) -> Proposal | None:
        session, proposer = self.session, self.proposer
        fixable = trial.verdict.status == "crash" and not crashed.reply.failure
        if not (fixable and proposer and proposer.takes_brief and crashed.repairs < REPAIRS):
            return None
        brief = repair_brief(session, crashed, trial)
        request = request_for(session, session.proposer_tree(slot), crashed.parent, brief)
        if request.dollars_left is not None and request.dollars_left <= 0:
            return None
        draft = crashed.model_copy(update={"repairs": crashed.repairs + 1})
        request = replace(request, purpose="repair")
        return self._pending(ask(session, proposer, request, draft, crashed.commit))

    def move_to_tip(self, stale: Proposal, slot: int) -> Proposal:
        session, tip = self.session, self.now.tip
        reply = stale.reply.model_copy(update={"cost": None})
        draft = stale.model_copy(update={"parent": tip, "seconds": 0, "time": time.time()})
        if self.proposer and self.proposer.instant:
            request = replace(
                request_for(session, session.proposer_tree(slot), tip, ""), again=reply
            )
            return self._pending(ask(session, self.proposer, request, draft, tip)) or stale
        if commit := self.rebase(stale, tip):
            session.record(examine(session, draft, reply, commit))
        else:
            reply = reply.model_copy(update={"rejection": ideas.CONFLICT})
            session.record(draft.model_copy(update={"parent": stale.parent, "reply": reply}))
        return self.now.pending[stale.number]

    def rebase(self, stale: Proposal, tip: str) -> str | None:
        message = commit_message(stale.reply)
        return self.session.repository.replay(stale.parent, stale.commit, tip, message)

    def land(self, proposal: Proposal, trial: Trial, started: float) -> Experiment:
        session, reply = self.session, proposal.reply
        patch, patch_hash = save_patch(
            session, f"{proposal.number:03}-{trial.verdict.status}", proposal
        )
        with session.writing:
            if reply.learned and (earlier := self.now.experiments):
                learn(session, earlier[-1].number, reply.learned)
            experiment = session.record(
                Experiment(
                    **{name: getattr(proposal, name) for name in CARRIED_OVER},
                    trial=trial,
                    patch=patch,
                    patch_hash=patch_hash,
                    value=measured_value(trial),
                    seconds=round(proposal.seconds + time.monotonic() - started, 3),
                    repeats=self._same_hypothesis(reply),
                )
            )
            self.in_flight.discard(experiment.number)
            if experiment.kept:
                session.sync_branch()
            ideas.update(session, experiment)
            memory.remember(session, experiment)
        return experiment

    def follow_up(self, experiment: Experiment, slot: int) -> None:
        budget, done = self.session.config.budget, self.now.experiments
        hooks.after(self.session, experiment, self.session.proposer_tree(slot))
        if experiment.kept and (experiment.gain_pct or 0) >= LARGE_GAIN_PCT:
            profile(self.session, f"after experiment {experiment.number}")
        elif is_stuck(budget, done) and not is_stuck(budget, done[:-1]):
            profile(self.session, "stuck")

    def _same_hypothesis(self, reply: Reply) -> int | None:
        earlier = (e for e in self.now.experiments if reply.hypothesis and e.reply.hypothesis)
        same = (
            e for e in earlier if likeness(e.reply.hypothesis, reply.hypothesis) >= SAME_HYPOTHESIS
        )
        return next((e.number for e in same), None)


CARRIED_OVER = ("number", "reply", "parent", "commit", "change", "strategy", "repairs")


def learn(session: Session, number: int, text: str) -> None:
    if session.history.lessons.get(number) != text:
        session.record(Lesson(number=number, text=text))
