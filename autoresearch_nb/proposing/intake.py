"""From an edited tree to a commit, with what it costs and whether it is allowed."""

from ..campaign.journal import Journal
from ..campaign.project import Project
from ..changes.diff import Diff
from ..changes.inspection import inspect
from ..changes.shortcuts import look_for_shortcuts
from ..common.keys import redact
from ..core.change import Change
from ..git.paired_scripts import OutOfStep, with_scripts_in_step
from ..ledger.records import Lineage, Proposal, Reply
from .proposer_tree import ProposerTree
from .stones import together_with


class Intake:
    def __init__(self, project: Project, journal: Journal) -> None:
        self.project, self.journal = project, journal

    def committed(
        self, tree: ProposerTree, draft: Proposal, reply: Reply, whole: bool = False
    ) -> Proposal:
        """Commit what is in the tree, and return the draft with that commit or with a rejection.

        Whatever the proposer did with git, its change is the difference in the files. `whole` says
        that the tree already holds any stepping stone that the reply names.
        """
        first, now = draft.reply, self.journal.now
        reply = reply.but(flags=sorted({*reply.flags, *first.flags}))
        if draft.repairs:  # a repair is still the same experiment
            same = first.model_dump(include={"description", "hypothesis", "builds_on", "prepares"})
            reply = reply.but(**same)
        reply = reply.but(description=reply.description or "A change without a description")
        if reply.fresh and draft.parent != now.segment.base_commit:
            lineage = Lineage(move="fresh", against=draft.rival)
            draft = draft.but(parent=now.segment.base_commit, lineage=lineage)
        if not reply.rejection:
            if tree.root.is_dir() and (edited := tree.snapshot(draft.parent)):
                commit = self.project.repository.commit(edited, draft.parent, commit_message(reply))
                if reply.builds_on and not (draft.repairs or draft.step):
                    return self._on_its_stone(draft, reply, commit, whole)
                return self.inspected(draft, reply, commit)
            tree.remove()
            reply = reply.but(rejection="Git cannot read the edited tree.")
        return draft.but(reply=reply, commit="", change=Change())

    def _on_its_stone(self, draft: Proposal, reply: Reply, commit: str, whole: bool) -> Proposal:
        """Add the stepping stone that the reply builds on to the commit, unless it is there."""
        now, repository, number = self.journal.now, self.project.repository, reply.builds_on
        under = list(filter(None, map(now.experiment, draft.lineage.builds_on)))
        held = [each.number for e in (*under, *now.line) for each in (e, *now.stones_of(e))]
        stone = next((e for e in now.stones if e.number == number), None)
        # A fresh start begins on the base, so it lacks a stone that only the tip holds.
        lacks_it = stone and draft.lineage.against and stone not in under
        if number in held and not lacks_it:
            return self.inspected(draft, reply, commit)
        tree = None
        if stone:
            tree = repository.tree_of(commit) if whole else together_with(repository, stone, commit)
        if not (stone and tree):
            why = (
                "conflicts with that" if stone else "no experiment of that number passed the checks"
            )
            rejection = f"It builds on {number}, but {why}."
            made = self.inspected(draft, reply, commit)
            return made.but(reply=reply.but(rejection=rejection, rejected_for="stone"))
        move = "fresh" if draft.lineage.against else "stone"
        lineage = draft.lineage.but(move=move, builds_on=[*draft.lineage.builds_on, stone.number])
        reply = reply.but(flags=sorted({*reply.flags, *stone.reply.flags}))
        commit = repository.commit(tree, draft.parent, commit_message(reply))
        return self.inspected(draft.but(lineage=lineage), reply, commit)

    def inspected(self, draft: Proposal, reply: Reply, commit: str) -> Proposal:
        """Return the draft with its commit and what that changes, rejected if it breaks a rule."""
        project, repository = self.project, self.project.repository
        try:
            tree, paired = with_scripts_in_step(repository, draft.parent, commit)
        except OutOfStep as problem:
            return draft.but(reply=reply.but(rejection=str(problem)), commit="", change=Change())
        if paired:
            commit = repository.commit(tree, draft.parent, commit_message(reply))
        found = inspect(repository, project.scope, draft.parent, commit, reply.flags, paired)
        if not found.objection:
            scripts = self.journal.now.scripts.sources if self.journal.now.scripts else {}
            diff = Diff(project.repository, draft.parent, commit)
            objection, suspicions = look_for_shortcuts(project.config, project.scope, scripts, diff)
            found = found._replace(
                change=found.change.but(suspicions=suspicions), objection=objection
            )
        if found.patch:
            self.project.branches.keep(commit)
        if found.objection:
            cause = "scope" if found.out_of_scope else ""
            reply = reply.but(rejection=found.objection, rejected_for=cause)
        return draft.but(reply=reply, commit=commit if found.patch else "", change=found.change)


def commit_message(reply: Reply) -> str:
    return redact(f"{reply.description}\n\n{reply.hypothesis}".strip())
