"""Branches to merge: the surviving commits on the base, whole or in independent parts."""

from ..campaign.journal import Journal
from ..campaign.project import Project
from ..common.errors import InputError
from ..common.text import count
from ..ledger.history import History
from ..ledger.records import Distilled, Fate, Finalized
from ..ledger.segment import SegmentHistory
from .distill import is_distill_current

Group = list[Fate]


def finalize(
    project: Project, journal: Journal, accept_holdout_regression: bool = False
) -> Finalized | None:
    """Make the final branch. None if no change survived, or if the holdout is worse."""
    history, branches = journal.history, project.branches
    distilled, now = require_distilled(project, history), history.now
    blocked = distilled.blocked and not (accept_holdout_regression or now.finalized)
    if blocked:
        journal.say(
            "There is no final branch, because the holdout is worse. To have it anyway: "
            f"autoresearch-nb finalize {project.folder.path} --accept-holdout-regression"
        )
    if blocked or not distilled.survivors:
        _delete_outdated_branches(project, history)
        return None
    final = now.finalized or Finalized(
        branch=branches.final, commit=final_commit(project, now, distilled)
    )
    branches.keep(final.commit)
    branches.move({final.branch: final.commit}, history.our_commits)
    return now.finalized or journal.record(final)


def _delete_outdated_branches(project: Project, history: History) -> None:
    """Delete the branches of an earlier distill, unless the user has them checked out."""
    branches = project.branches
    # A branch at this segment's base is the result of an earlier segment, which still stands.
    ours = history.our_commits - {history.now.segment.base_commit}
    outdated = [
        name
        for name, head in branches.existing().items()
        if name != branches.main and head in ours and not branches.checked_out(name)
    ]
    branches.move(dict.fromkeys(outdated), ours)


def require_distilled(project: Project, history: History) -> Distilled:
    now, remedy = history.planned and history.now, f"autoresearch-nb distill {project.folder.path}"
    if not (now and now.distilled and now.distilling):
        raise InputError(f"Distill first: {remedy}")
    if not is_distill_current(project, now):
        raise InputError(f"The settings that judge a change have changed. Distill again: {remedy}")
    return now.distilled


def final_commit(project: Project, now: SegmentHistory, distilled: Distilled) -> str:
    tree = project.repository.tree_of(distilled.with_outputs or distilled.commit)
    return commits_for(project, now, distilled.survivors, tree)


def commits_for(project: Project, now: SegmentHistory, fates: Group, tree: str) -> str:
    """Commit `tree` on the base, and return the last commit.

    Each change gets a commit of its own if together they give this tree. Otherwise one holds all.
    """
    repository = project.repository
    assert now.distilled
    base, time = now.segment.base_commit, now.distilled.time
    commit: str | None = base
    for fate in fates:
        parent, message = commit, f"{fate.description}\n\n{_contribution(now, fate)}"
        commit = commit and repository.replay(
            fate.parent, fate.commit, commit, message, time, closely=True
        )
    if commit and not repository.diff(commit, tree):
        # The last commit is made again from `tree`, which also holds the notebooks' outputs.
        return repository.commit(tree, parent, message, time)
    title = project.config.goal.partition("\n")[0] or count(len(fates), "measured change")
    body = "\n\n".join(f"* {fate.description}\n{_contribution(now, fate)}" for fate in fates)
    return repository.commit(tree, base, f"{title}\n\n{body}", time)


def _contribution(now: SegmentHistory, fate: Fate) -> str:
    """The body of a change's commit message: what it gains, and why it stays."""
    finding, metric = fate.finding, now.segment.metric
    found = {"main": finding.main, "the holdout": finding.holdout}
    lines = [f"Gain in {metric} on {where}: {c.gain}" for where, c in found.items() if c]
    method = ["Measured by taking this change out of the others."] if lines and fate.number else []
    return "\n".join([*lines, *method, finding.reason])
