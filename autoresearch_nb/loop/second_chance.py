"""Before the loop stops: measuring again the best discards that could not be told from noise."""

from ..ledger.records import Experiment, Proposal
from ..proposing.stones import stacked
from .experiment import Experimenter
from .landing import SHARED_FIELDS, land

RETRIALS = 3


def measure_again(experimenter: Experimenter) -> bool:
    """Give the most promising one a second measurement, on the tip. False if there is none."""
    project, journal, now = experimenter.project, experimenter.journal, experimenter.journal.now
    if now.retrials >= RETRIALS:
        return False
    for e in sorted(filter(_deserves_one, now.stones), key=lambda e: -(e.gain_pct or 0)):
        if commit := stacked(project.repository, [e], now.tip):
            fields = {name: getattr(e, name) for name in SHARED_FIELDS}
            draft = Proposal(**fields, seconds=e.seconds).but(parent=now.tip)
            proposal = experimenter.proposing.intake.inspected(draft, e.reply, commit)
            started = journal.clock.at_work()
            trial = experimenter.judge(proposal)
            land(project, journal, proposal, trial, journal.clock.at_work() - started, again=True)
            return True
    return False


def _deserves_one(e: Experiment) -> bool:
    if not e.undecided or e.again or e.lineage.against:
        return False
    # Another run of the same examples would show nothing new.
    return (e.gain_pct or 0) > 0 and not (e.comparison and e.comparison.examples)
