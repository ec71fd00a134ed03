"""The same experiments, with a person or an outside agent editing between two calls."""

import os
from functools import partial
from pathlib import Path

from ..campaign.journal import Journal
from ..campaign.limits.stopping import why_stop
from ..campaign.project import Project
from ..common.errors import InputError
from ..common.files import write_file
from ..common.keys import redact
from ..knowledge.brief import write_brief
from ..ledger.records import Experiment, Proposal, Reply, Stopped
from ..proposing import hand_edits
from ..proposing.asking import Proposing
from ..proposing.glance import Glance
from . import hooks
from .experiment import Experimenter


class ByHand:
    """The loop's steps, one call at a time: open the tree, read the brief, measure, try."""

    def __init__(
        self, project: Project, journal: Journal, proposing: Proposing, experimenter: Experimenter
    ) -> None:
        self.project, self.journal, self.now = project, journal, journal.now
        self.proposing, self.experimenter, self.tree = proposing, experimenter, proposing.tree()

    def stop(self) -> Stopped | None:
        return why_stop(self.project.config, self.journal.history)

    def open_tree(self) -> Path:
        """The tree to edit, at the tip. Edits that have not been tried yet stay."""
        tree, folder = self.tree, self.project.folder
        edits = hand_edits.untried_edits(self.project, folder)
        if not edits:
            tree.checkout(self.now.tip)
        elif tree.open() is None:  # [trees] has changed, so it is made anew
            patch = hand_edits.save_edits(self.project, edits)
            tree.checkout(self.now.tip)
            carried = tree.worktree.git.attempt("apply", stdin=edits) is not None
            where = "are in it again" if carried else "no longer apply"
            self.journal.say(
                f"The tree was made anew. Your edits {where}, and are saved as {patch}"
            )
        write_file(folder.by_hand, os.fsencode(folder.path))
        self._link_tree()
        return tree.root

    def _link_tree(self) -> None:
        """Make the tree reachable as `tree` in the campaign's folder."""
        tree, folder = self.tree, self.project.folder
        link = folder.path / "tree"
        if not link.exists() or link.resolve() != tree.root:
            link.unlink(missing_ok=True)
            link.symlink_to(tree.root)
        guard = folder.path / "conftest.py"
        if not guard.exists():  # or the user's own pytest would collect the tree's tests as well
            write_file(guard, 'collect_ignore = ["tree"]\n')

    def next_brief(self) -> str:
        number = self.experimenter.scheduler.next_number()
        if not any(h.event == "before" and h.number == number for h in self.journal.history.hooks):
            # In a tree of its own, because the one being edited may hold untried work.
            hooks.before(self.project, self.journal, number, self.proposing.tree(1))
        draft = self.experimenter.proposals.moves.on_tip(number).draft
        brief, _ = write_brief(self.project, self.journal, draft, shell=True)
        write_file(self.project.folder.briefs / f"{number:03}.md", redact(brief))
        return redact(brief)

    def measure(self, profile: bool = False) -> Glance:
        """Take a quick look at the edits in the tree, without making an experiment of them."""
        self.open_tree()
        draft = Proposal(number=0, parent=self.tree.open() or self.now.tip, reply=Reply())
        return self.proposing.glance(self.tree, draft, profile)

    def try_change(self, reply: Reply) -> Experiment:
        """Judge the edits in the tree as an experiment, after finishing any interrupted one."""
        self.open_tree()
        for interrupted in sorted(self.now.pending):
            experiment, newer_edits = self._judge(self.now.pending[interrupted])
            if not newer_edits:
                return experiment
        if stop := self.stop():
            raise InputError(f"{stop.reason} Raise the budget in campaign.toml, or distill.")
        number, parent = self.experimenter.scheduler.next_number(), self.tree.open() or self.now.tip
        draft = Proposal(number=number, parent=parent, reply=reply)
        edited = self.tree.snapshot(parent)
        proposal = self.proposing.intake.committed(self.tree, draft, reply)
        if proposal.reply.rejected_for == "stone":
            raise InputError(f"{proposal.reply.rejection} Your edits are still in the tree.")
        experiment, _ = self._judge(self.proposing.record(proposal), edited)
        return experiment

    def _judge(self, proposal: Proposal, edited: str | None = None) -> tuple[Experiment, bool]:
        """Judge and land a proposal. Returns the experiment, and whether the tree has newer edits.

        Without newer edits, the tree goes back to the tip. `edited` is the snapshot of the tree
        that the proposal was made from.
        """
        snapshot = partial(self.tree.snapshot, self.tree.open() or proposal.parent)
        commit = proposal.commit
        judged = edited or (self.project.repository.tree_of(commit) if commit else snapshot())
        experiment = self.experimenter.finish(proposal.number)
        if not proposal.change.files:
            self.journal.say(f"Edits count only in {self.tree.root}")
        if newer_edits := snapshot() != judged:
            self.journal.say("The tree holds newer edits, so it was left as it is.")
            self.project.folder.unreset.touch()
        else:
            self.project.folder.unreset.unlink(missing_ok=True)
            self.tree.checkout(self.now.tip)
            if experiment.patch and not experiment.kept:
                saved = self.project.folder.patches / experiment.patch
                self.journal.say(f"The tree was reset. Your edit is saved as {saved}")
        self.experimenter.follow_up(experiment, slot=1)
        if stop := self.stop():
            self.journal.record(stop)
        return experiment, newer_edits
