"""After a rebase: making each surviving change again on the new tip, and judging it there."""

from ..common.text import one_line
from ..knowledge.brief import conflict_brief
from ..ledger.records import Carried, Experiment, Lineage, Proposal, Reply
from ..proposing.stones import each_on
from .experiment import Experimenter
from .rulings import overrule


def carry_over(experimenter: Experimenter) -> None:
    project, journal, now = experimenter.project, experimenter.journal, experimenter.journal.now
    for change in now.uncarried:
        number = experimenter.scheduler.next_number()
        if number not in now.pending:
            _propose(experimenter, number, change)
        landed = experimenter.finish(number)
        earlier = journal.history.segments[-2].rulings.get(change.number)
        if earlier and earlier.accepted and (landed.kept or landed.status == "discard"):
            overrule(project, journal, number, True, earlier.why)


def _propose(experimenter: Experimenter, number: int, change: Carried) -> None:
    project, now, proposing = experimenter.project, experimenter.journal.now, experimenter.proposing
    repository, first = project.repository, _first_form(experimenter, change)
    kept = first.reply.model_dump(include={"hypothesis", "flags", "parameters"}) if first else {}
    reply = Reply(description=change.description, **kept)
    lineage = Lineage(carries=change)
    # No proposer has a hand in it, unless it conflicts.
    draft = Proposal(
        number=number, parent=now.tip, reply=reply, lineage=lineage, unsealed=False, exposure=""
    )
    for stone, start in [(0, now.tip), *each_on(repository, now.stones, now.tip)]:
        if moved := repository.replay(change.parent, change.commit, start, "", closely=True):
            commit = repository.commit(repository.tree_of(moved), now.tip, change.description)
            if stone:
                draft = draft.but(lineage=lineage.but(move="stone", builds_on=[stone]))
            made = proposing.intake.inspected(draft, reply, commit)
            if not made.commit:
                made = made.but(
                    reply=reply.but(
                        rejection="The new base holds it already.", rejected_for="upstream"
                    )
                )
            proposing.record(made)
            return
    proposer, diff = experimenter.proposals.proposer, repository.diff(change.parent, change.commit)
    if proposer and proposer.takes_brief and not proposing.out_of_money:
        brief = conflict_brief(project.config, now, change.description, diff)
        if proposing.ask(proposer, draft.but(repairs=1), 0, brief, "repair"):
            return
    files = set(repository.changed(change.parent, change.commit))
    where = one_line(
        ", ".join(sorted(files & {*repository.changed(change.parent, now.tip)} or files))
    )
    reason = f"It conflicts with the new base in {where}."
    proposing.record(draft.but(reply=reply.but(rejection=reason, rejected_for="conflict")))


def _first_form(experimenter: Experimenter, change: Carried) -> Experiment | None:
    return next(
        (e for e in experimenter.journal.history.experiments if e.number == change.number), None
    )
