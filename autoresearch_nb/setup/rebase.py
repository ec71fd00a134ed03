"""A new segment on a later commit, with the changes that are to be carried there."""

from ..campaign.journal import Journal
from ..campaign.measurer import Measurer
from ..campaign.project import Project
from ..common.errors import InputError
from ..ledger.history import History
from ..ledger.records import Carried, Experiment, Fate
from .plan import begin_segment


def begin_rebase(project: Project, journal: Journal, measurer: Measurer, ref: str) -> None:
    """Begin a segment on `ref`, and note the changes that are to be carried there.

    If the campaign is on that commit already, nothing begins, so that an interrupted rebase
    resumes.
    """
    history, repository = journal.history, project.repository
    if not history.planned:
        raise InputError("Nothing has been measured yet, so there is nothing to rebase.")
    now, onto = history.now, repository.resolve(ref)
    unmended = [
        e.lineage.carries
        for e in now.left_behind
        if e.lineage.carries and e.status != "discard" and e.reply.rejected_for != "upstream"
    ]
    if onto == history.origin and not (unmended and now.distilled):
        journal.say(f"It stands on {onto[:12]} already.")
        return
    starting_points = {s.segment.onto or s.segment.base_commit for s in history.segments}
    if onto != history.origin and onto in history.our_commits - starting_points:
        raise InputError(f"{ref} is at the campaign's own work. Name your branch with --onto.")
    if now.pending:
        raise InputError(
            f"An experiment is unfinished. First: autoresearch-nb run {project.folder.path}"
        )
    standing: list[Fate] | list[Experiment] = now.distilled.survivors if now.distilled else now.line
    carries = [
        Carried(number=c.number, description=c.description, parent=c.parent, commit=c.commit)
        for c in standing
    ]
    base = _with_earlier_segments(project, history, onto)
    begin_segment(project, journal, measurer, base, onto, [*carries, *unmended, *now.uncarried])
    for name in project.branches.retire(history.our_commits):
        journal.say(f"The branch from before the rebase now stands as {name}.")


def _with_earlier_segments(project: Project, history: History, onto: str) -> str:
    """Replay the changes of earlier segments on `onto`, and return the resulting commit.

    They were judged by another benchmark, so they stay part of the base.
    """
    repository = project.repository
    for commit in repository.commits_between(history.origin, history.now.segment.base_commit):
        message = repository.git("log", "-1", "--no-show-signature", "--format=%B", commit).strip()
        moved = repository.replay(f"{commit}^", commit, onto, message, closely=True)
        if not moved:
            raise InputError(
                f'"{message.splitlines()[0]}" of an earlier segment conflicts with the new base. '
                "Merge the final branch by hand, and start a new campaign."
            )
        if repository.tree_of(moved) != repository.tree_of(onto):  # else it is there already
            onto = moved
    return onto
