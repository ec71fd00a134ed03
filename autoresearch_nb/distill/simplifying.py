"""Asking the proposer to make the final diff shorter, at no loss."""

from ..campaign.project import Project
from ..common.errors import InputError, Paused
from ..common.text import one_line
from ..knowledge.brief import simplify_brief
from ..ledger.records import Fate, Proposal, Reply
from ..ledger.segment import SegmentHistory
from ..proposers.protocol import Proposer
from ..proposing.asking import Proposing
from .questions.simplification import Simpler
from .soundness import Soundness
from .standing import Standing

ROUNDS = 3


def simplify(
    project: Project,
    now: SegmentHistory,
    proposing: Proposing,
    proposer: Proposer,
    standing: Standing,
    soundness: Soundness,
) -> list[str]:
    """Add each simplification that holds to the current tree. Returns any warning."""
    # Each is held against the tree before the first, so that small losses cannot add up.
    before, refused = standing.current, list[str]()

    def propose(label: str) -> Proposal | None:
        if label in now.step_proposals or proposing.out_of_money:
            return now.step_proposals.get(label)
        diff = project.repository.diff(standing.base, standing.current)
        brief = simplify_brief(project.config, now, diff, refused)
        draft = Proposal(number=0, step=label, parent=standing.current, reply=Reply())
        return proposing.ask(proposer, draft, 0, brief, "simplify")

    for number in range(1, ROUNDS + 1):
        try:
            made = propose(f"simplify-{number}")
        except (InputError, Paused) as error:
            return [f"The diff was not simplified. {one_line(str(error))}"]
        if not made or made.reply.rejection or made.reply.failure or not made.change.is_simpler:
            break
        description = made.reply.description
        step = standing.examiner.ask(
            Simpler(made.change), f"Simplify: {description}", before, made.commit, made=made
        )
        finding = step.finding
        if finding.stays:
            finding = soundness.difference(made.commit, before) or finding
        undoes_everything = not project.repository.diff(standing.base, made.commit)
        if not finding.stays or undoes_everything:
            refused.append(f"{description}: {finding.reason}")
            continue
        standing.current = made.commit
        fields = made.model_dump(include={"number", "parent", "commit", "change"})
        standing.fates[made.commit] = Fate(
            **fields, description=description, patch=step.patch, finding=finding
        )
    return []
