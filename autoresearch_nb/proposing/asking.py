"""From a brief to a committed change that is on record."""

import time
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from ..bench.bench import Bench
from ..campaign.journal import Journal
from ..campaign.measurer import Measurer
from ..campaign.project import Project
from ..common.files import write_file
from ..common.keys import redact
from ..common.text import one_line
from ..ledger.records import Experiment, Notice, Proposal, Reply, Stopped
from ..proposers.protocol import Proposer, Purpose, Reach, Request, Tried
from .glance import Glance, look_at
from .intake import Intake
from .patience import patiently
from .proposer_tree import ProposerTree
from .stones import each_on
from .watch import Watch
from .workbench import serving


def _label(draft: Proposal) -> str:
    """The name of its brief, also shown as progress: a distill step, `007` or `007-repair-1`."""
    if draft.step:
        return draft.step
    return f"{draft.number:03}-repair-{draft.repairs}" if draft.repairs else f"{draft.number:03}"


class Proposing:
    """Runs a `Proposer` in a tree of its own, and records its edit as a `Proposal`.

    The loop and distill both ask through this. `loop/proposals.py` decides what the loop asks for.
    """

    def __init__(
        self, project: Project, journal: Journal, measurer: Measurer, bench: Bench | None
    ) -> None:
        """`bench` holds the measured trees, which a proposer must leave alone."""
        self.project, self.journal, self._bench = project, journal, bench
        self.measurer, self.intake = measurer, Intake(project, journal)
        self._trees: dict[int, ProposerTree] = {}
        self.halted: Stopped | None = None  # set if the budget ends while a proposer is asked

    def tree(self, slot: int = 0) -> ProposerTree:
        if slot not in self._trees:
            path = self.project.folder.trees / (f"proposer-{slot}" if slot else "proposer")
            self._trees[slot] = ProposerTree(self.project, path)
        self._trees[slot].sealed = self.journal.now.sealed  # decides how trees.setup runs in it
        return self._trees[slot]

    @property
    def dollars_left(self) -> float | None:
        """What is left of `max_cost_usd`. None if that is not set."""
        most, cost = self.project.config.budget.max_cost_usd, self.journal.history.whole_cost
        spent = cost.usd if cost and cost.usd else 0
        return most - spent if most else most

    @property
    def out_of_money(self) -> bool:
        return self.dollars_left is not None and self.dollars_left <= 0

    def ask(
        self,
        proposer: Proposer,
        draft: Proposal,
        slot: int,
        brief: str = "",
        purpose: Purpose = "change",
        start: str = "",
        remake: Reply | None = None,
    ) -> Proposal | None:
        """Let the proposer edit a tree, and record its change.

        The tree holds `start`, or else the draft's parent. Returns None if the proposer has no
        ideas left, or if the budget ended first, which sets `halted`.
        """
        start = start or draft.parent
        project, config, tree = self.project, self.project.config, self.tree(slot)
        label = _label(draft)
        request = Request(
            tree=tree,
            parent=draft.parent,
            scope=project.scope,
            files=project.editable(draft.parent) if brief else [],
            brief=redact(brief),
            goal=config.goal,
            purpose=purpose,
            direction=config.benchmark.direction,
            tried=self._tried(),
            remake=remake,
            edited=lambda: tree.snapshot(start) != project.repository.tree_of(start),
            base=self.journal.now.segment.base_commit,
            start=start,
            stones=lambda: each_on(project.repository, self.journal.now.stones, draft.parent),
            workbench=tree.workbench,
            sealed=tree.confines,
        )
        # A seal holds in a proposer that runs programs. With none, it may only touch the scope.
        confined = proposer.reach <= (Reach.PROGRAM if tree.confines else Reach.SCOPE)
        exposure = project.hiding.exposure if confined and config.benchmark.holdout else None
        draft = draft.but(unsealed=not confined, exposure=exposure)
        if brief:
            write_file(project.folder.briefs / f"{label}.md", request.brief)
        attempt = partial(self._attempt, proposer, request, draft, label, tree)
        outcome = patiently(attempt, config, project.folder, self.journal)
        if isinstance(outcome, Stopped):
            self.halted = outcome
            return None
        return outcome

    def _attempt(
        self,
        proposer: Proposer,
        request: Request,
        draft: Proposal,
        label: str,
        tree: ProposerTree,
    ) -> Proposal | None:
        """Ask once, in a fresh checkout. None if it has no ideas left and made no edit."""
        journal, started = self.journal, self.journal.clock.at_work()
        journal.doing(label)
        journal.progress("proposing")
        watch = Watch(self.project, journal, self._bench, label)

        def measure(profile: bool) -> Glance:
            journal.doing(f"{label}, measuring for the proposer")
            with watch.measuring():
                return self.glance(tree, draft, profile)

        with nullcontext() if proposer.instant else watch.on():
            tree.is_for_repair = request.purpose == "repair"
            tree.checkout(request.start)
            with nullcontext() if proposer.instant else serving(tree.path, measure):
                reply = proposer.propose(replace(request, dollars_left=self.dollars_left))
            draft = draft.but(seconds=round(journal.clock.at_work() - started, 3), time=time.time())
            if reply.complete and not draft.step and not request.edited():
                if reply.cost:
                    journal.record(Notice(cost=reply.cost))
                return None
            proposal = self.record(self.intake.committed(tree, draft, reply, proposer.instant))
        if reply.refused:
            names = ", ".join(name.removeprefix(f"{tree.root}/") for name in reply.refused)
            who = f"Experiment {draft.number}" if draft.number else "Distill"
            journal.warn(f"{who}: the agent's edit of {one_line(names)} was refused.")
        return proposal

    def glance(self, tree: ProposerTree, draft: Proposal, profile: bool) -> Glance:
        """Answer `autoresearch-nb measure` for the edits that are in the tree now."""
        if not (edited := tree.snapshot(draft.parent)):
            return Glance(False, "Git cannot read the edited tree.")
        commit = self.project.repository.commit(edited, draft.parent, "Measure")
        edits = self.intake.inspected(draft, Reply(flags=draft.reply.flags), commit)
        found = look_at(self.project, self.journal, self.measurer, edits, profile)
        return found._replace(text=redact(found.text))

    def record(self, proposal: Proposal) -> Proposal:
        """Record a proposal. Returns it as the history has it, with earlier attempts' cost."""
        stored = self.journal.record(proposal)
        return stored if stored.step else self.journal.now.pending[stored.number]

    def _tried(self) -> list[Tried]:
        """The changes that a proposer should not make again, with their values where known."""
        with self.journal.lock:
            now, values = self.journal.now, self.journal.now.comparable_values()
            tried = [
                Tried(e.reply, values[e.number])
                for e in now.experiments
                if not self._now_allowed(e)
            ]
            in_the_base = [e for past in self.journal.history.segments[:-1] for e in past.kept]
            others: list[Experiment | Proposal] = [*in_the_base, *now.pending.values()]
            return tried + [Tried(each.reply, None) for each in others]

    def _now_allowed(self, e: Experiment) -> bool:
        """Whether the experiment was rejected for a scope that the user has since corrected."""
        refused = e.reply.rejected_for == "scope" and bool(e.change.files)
        return refused and not any(map(self.project.scope.objection, e.change.files))
