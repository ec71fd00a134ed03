"""`drop` and `accept`: the user overrules a verdict, on the record."""

from ..campaign.journal import Journal
from ..campaign.project import Project
from ..common.errors import InputError
from ..common.text import one_line
from ..ledger.records import Experiment, Ruling
from ..ledger.segment import SegmentHistory


def overrule(project: Project, journal: Journal, number: int, accepted: bool, why: str) -> Ruling:
    """Accept or drop an experiment, record the ruling, and move the branch."""
    now = journal.now if journal.history.planned else None
    if not (now and (e := now.experiment(number))):
        later = [
            x.number
            for x in (now.experiments if now else [])
            if x.lineage.carries and x.lineage.carries.number == number
        ]
        hint = f"Since the rebase, it is {later[0]}." if later else "`status` lists them."
        raise InputError(f"This segment has no experiment {number}. {hint}")
    if accepted and not why.strip():
        raise InputError("Say why you accept it. The report shows that to the reviewer.")
    commit = _with(project, now, e) if accepted else _without(project, now, e)
    project.branches.keep(commit)
    name = project.repository.git.attempt("config", "user.name")
    who = f"the user ({one_line(name, 60)})" if name else "the user"
    ruling = Ruling(number=number, accepted=accepted, who=who, parent=now.tip, commit=commit)
    ruling = journal.record(ruling.but(why=one_line(why, 400)))
    journal.move_branch_to_tip(project.branches)
    return ruling


def _with(project: Project, now: SegmentHistory, e: Experiment) -> str:
    """The commit that is the tip with this experiment's change."""
    if (holder := now.ratchet.holder(e.number)) and holder.number != e.number:
        raise InputError(f"Experiment {holder.number} holds it already. Accept that one.")
    if holder:
        return now.tip
    if not (e.commit and (e.kept or e.status == "discard")):
        raise InputError(
            f"Experiment {e.number} is `{e.status}`: {e.reason} Only a change that passed the "
            "checks and was measured can be accepted. Mend it by hand with `try`."
        )
    repository = project.repository
    commit = now.ratchet.with_change(repository, e, e.description)
    if not commit and project.config.benchmark.objectives:
        # Each point of the front is a whole tree, so this one takes the tip's place.
        commit = repository.commit(repository.tree_of(e.commit), now.tip, e.description)
    if not commit:
        raise InputError(f"It conflicts with {_sharing(now.line, e)}. Drop that, or use `try`.")
    if repository.tree_of(commit) == repository.tree_of(now.tip):
        raise InputError(f"The tip holds the change of experiment {e.number} already.")
    return commit


def _without(project: Project, now: SegmentHistory, e: Experiment) -> str:
    """The commit that is the tip without this experiment's change."""
    if not (held := now.ratchet.holder(e.number)):
        raise InputError(
            f"The tip does not hold experiment {e.number}, so there is nothing to drop."
        )
    if held.number != e.number:
        raise InputError(f"It is one change with experiment {held.number}. Drop that one.")
    commit = now.ratchet.without(project.repository, held, f"Drop: {e.description}")
    if not commit:
        later = now.line[now.ratchet.line.index(held) + 1 :]
        raise InputError(
            f"It cannot be taken out from under {_sharing(later, e)}. Drop that first."
        )
    return commit


def _sharing(others: list[Experiment], e: Experiment) -> str:
    """Name the latest of the others that changes one of the same files."""
    numbers = [other.number for other in others if {*other.change.files} & {*e.change.files}]
    return f"experiment {numbers[-1]}" if numbers else "a later change"
