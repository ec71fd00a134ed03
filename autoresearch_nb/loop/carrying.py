"""After a rebase: making each surviving change again on the new tip, and judging it there."""

from ..common.text import one_line
from ..knowledge.brief import conflict_brief
from ..ledger.records import Carried, Experiment, Lineage, Proposal, Reply
from ..proposing.stones import each_on
from .experiment import Experimenter
from .rulings import overrule


def carry_over(experimenter: Experimenter) -> None:
    """Judge each change that is yet to be carried. One that the user accepted is accepted again."""
    project, journal, now = experimenter.project, experimenter.journal, experimenter.journal.now
    for change in now.uncarried:
        number = experimenter.scheduler.next_number()
        if number not in now.pending:
            _propose(experimenter, number, change)
        landed = experimenter.finish(number)
        earlier = journal.history.segments[-2].rulings.get(change.number)
        if earlier and earlier.accepted and (landed.kept or landed.status == "discard"):
            overrule(project, journal, number, accepted=True, why=earlier.why)


def _propose(experimenter: Experimenter, number: int, change: Carried) -> None:
    """Record a proposal for the change: replayed by git, repaired by the proposer, or rejected."""
    draft = _draft(experimenter, number, change)
    if replayed := _replayed(experimenter, draft, change):
        experimenter.proposing.record(replayed)
    elif not _ask_for_repair(experimenter, draft, change):
        experimenter.proposing.record(_rejected_for_conflict(experimenter, draft, change))


def _draft(experimenter: Experimenter, number: int, change: Carried) -> Proposal:
    """A proposal on the tip, with what was said of the change when it was first made."""
    first, tip = _first_form(experimenter, change), experimenter.journal.now.tip
    kept = first.reply.model_dump(include={"hypothesis", "flags", "parameters"}) if first else {}
    reply = Reply(description=change.description, **kept)
    lineage = Lineage(carries=change)
    # No proposer has a hand in it, unless it conflicts.
    return Proposal(
        number=number, parent=tip, reply=reply, lineage=lineage, unsealed=False, exposure=""
    )


def _replayed(experimenter: Experimenter, draft: Proposal, change: Carried) -> Proposal | None:
    """The change on the tip, or else on a stepping stone. None if it conflicts with them all."""
    repository, now = experimenter.project.repository, experimenter.journal.now
    for stone, start in [(None, now.tip), *each_on(repository, now.stones, now.tip)]:
        moved = repository.replay(change.parent, change.commit, start, "", closely=True)
        if not moved:
            continue
        commit = repository.commit(repository.tree_of(moved), now.tip, change.description)
        if stone:
            draft = draft.but(lineage=draft.lineage.but(move="stone", builds_on=[stone]))
        made = experimenter.proposing.intake.inspected(draft, draft.reply, commit)
        if made.commit:
            return made
        reason = "The new base holds it already."
        return made.but(reply=draft.reply.but(rejection=reason, rejected_for="upstream"))
    return None


def _ask_for_repair(experimenter: Experimenter, draft: Proposal, change: Carried) -> bool:
    """Ask the proposer to resolve the conflict. Returns whether that gave a proposal."""
    project, now, proposing = experimenter.project, experimenter.journal.now, experimenter.proposing
    proposer = experimenter.proposals.proposer
    if not (proposer and proposer.takes_brief) or proposing.out_of_money:
        return False
    diff = project.repository.diff(change.parent, change.commit)
    brief = conflict_brief(project.config, now, change.description, diff)
    return bool(proposing.ask(proposer, draft.but(repairs=1), 0, brief, "repair"))


def _rejected_for_conflict(
    experimenter: Experimenter, draft: Proposal, change: Carried
) -> Proposal:
    repository, tip = experimenter.project.repository, experimenter.journal.now.tip
    files = set(repository.changed(change.parent, change.commit))
    changed_by_both = files & set(repository.changed(change.parent, tip))
    where = one_line(", ".join(sorted(changed_by_both or files)))
    reason = f"It conflicts with the new base in {where}."
    return draft.but(reply=draft.reply.but(rejection=reason, rejected_for="conflict"))


def _first_form(experimenter: Experimenter, change: Carried) -> Experiment | None:
    """The experiment that this change was before the rebase."""
    return next(
        (e for e in experimenter.journal.history.experiments if e.number == change.number), None
    )
