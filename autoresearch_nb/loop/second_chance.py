"""Before the loop stops: measuring again the best discards that could not be told from noise."""

from ..bench.pairs.live import new_seed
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
            # Under the seed of the tip's stored run, it could only repeat its first result.
            trial = experimenter.judge(proposal, new_seed())
            land(project, journal, proposal, trial, journal.clock.at_work() - started, again=True)
            return True
    return False


def _deserves_one(e: Experiment) -> bool:
    if not e.undecided or e.again or e.lineage.against:
        return False
    if e.trial.verdict.cut_short:
        return e.trial.verdict.cut_short != "behind"
    # Another run of the same examples would show nothing new.
    return (e.gain_pct or 0) > 0 and not (e.comparison and e.comparison.examples)
