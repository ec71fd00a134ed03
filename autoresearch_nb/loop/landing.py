"""Landing: a verdict enters the ledger, the ratchet moves with it, and the branch follows."""

from ..campaign import artifacts
from ..campaign.journal import Journal
from ..campaign.project import Project
from ..common.text import likeness
from ..knowledge import ideas, memory
from ..ledger.patch_files import save_patch
from ..ledger.records import Experiment, Lesson, Proposal, Reply, Trial, measured_value

SAME_HYPOTHESIS = 0.8  # how alike two must read
SHARED_FIELDS = ("number", "reply", "parent", "commit", "change", "strategy", "repairs", "lineage")


def land(
    project: Project,
    journal: Journal,
    proposal: Proposal,
    trial: Trial,
    seconds: float,
    again: bool = False,
) -> Experiment:
    """`seconds` is how long it was judged. `again` marks a second measurement."""
    with journal.lock:  # so that no other experiment lands between these
        # `SegmentHistory.land` takes in the record, and moves the ratchet if it is a keep.
        experiment = journal.record(_experiment(project, journal, proposal, trial, seconds, again))
        if experiment.kept:
            journal.move_branch_to_tip(project.branches)
        ideas.update(project.folder.ideas, journal, experiment)
        memory.remember(project, journal, experiment)
    journal.write_notebook(experiment)
    with journal.lock:  # only now, since the notebook shows artifacts that may have to go
        artifacts.make_room(project, journal.now)
    return experiment


def record_lesson(journal: Journal, number: int, text: str) -> None:
    if journal.history.lessons.get(number) != text:
        journal.record(Lesson(number=number, text=text))


def _experiment(
    project: Project,
    journal: Journal,
    proposal: Proposal,
    trial: Trial,
    seconds: float,
    again: bool,
) -> Experiment:
    """Save the patch and the artifacts, and make the record that names them."""
    reply, earlier = proposal.reply, journal.now.experiments
    label = f"{'again' if again else ''}{proposal.number:03}-{trial.verdict.status}"
    patch, patch_hash = save_patch(project.folder.patches, project.repository, label, proposal)
    if proposal.commit and trial.host:
        place = artifacts.of_experiment(project.folder, proposal.number)
        artifacts.fetch(project, journal, proposal.commit, place, f"Experiment {proposal.number}")
    if reply.learned and earlier and not again:
        record_lesson(journal, earlier[-1].number, reply.learned)
    return Experiment(
        **{name: getattr(proposal, name) for name in SHARED_FIELDS},
        trial=trial,
        patch=patch,
        patch_hash=patch_hash,
        value=measured_value(trial),
        seconds=round(proposal.seconds + seconds, 3),
        repeats=None if again else _same_hypothesis(reply, earlier),
        again=again,
    )


def _same_hypothesis(reply: Reply, earlier: list[Experiment]) -> int | None:
    same = (e for e in earlier if likeness(e.reply.hypothesis, reply.hypothesis) >= SAME_HYPOTHESIS)
    return next((e.number for e in same), None)
