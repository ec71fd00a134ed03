"""The loop: start experiments while no stop rule objects, and see each one to its end."""

from collections.abc import Callable
from functools import partial

from ..campaign.journal import Journal
from ..campaign.limits.budget import out_of_budget
from ..campaign.limits.stopping import why_stop
from ..campaign.project import Project
from ..common.errors import InputError, Paused
from ..common.files import digest
from ..common.text import count
from ..config.overrides import described
from ..ledger.records import Answered, Stopped
from .carrying import carry_over
from .experiment import Experimenter, OpenExperiment, propose_judge_keep
from .proposals import Proposals
from .scheduler import Scheduler
from .second_chance import measure_again

Steps = Callable[[OpenExperiment], object]


def run_loop(
    experimenter: Experimenter, steps: Steps = propose_judge_keep, at_most: int | None = None
) -> Stopped:
    """`steps` sees one experiment through. `at_most` limits how many this call starts."""
    project, journal = experimenter.project, experimenter.journal
    proposals, scheduler, started = experimenter.proposals, experimenter.scheduler, 0
    _resume(project, journal, proposals)
    try:
        carry_over(experimenter)
        while True:
            stop = _why_stop(project, journal, scheduler, proposals) or _enough(started, at_most)
            number, slot = scheduler.next_number(), scheduler.free_slot
            if slot is None or (stop and scheduler.busy):
                scheduler.wait()
            elif stop:
                if not (_has_room(project, journal, stop) and measure_again(experimenter)):
                    return _stop(project, journal, stop)
            elif proposals.are_instant and number not in journal.now.pending:
                # Asked here and not on a thread, to keep their order. The next pass starts it.
                proposals.new(number, slot)
            else:
                started += 1
                scheduler.start(partial(_run_one, experimenter, steps), number, slot)
    except (Paused, InputError) as error:
        _stop(project, journal, Stopped(reason=str(error), resumable=True))
        raise
    finally:
        scheduler.abandon()


def finish_rebase(experimenter: Experimenter) -> None:
    """Judge the carried changes, and ask for no new one. A later `run` goes on from here."""
    journal = experimenter.journal
    if journal.now.uncarried:
        carry_over(experimenter)
        while measure_again(experimenter):
            pass
        stop = Stopped(reason=f"Rebased onto {journal.now.segment.onto[:12]}.")
        _stop(experimenter.project, journal, stop)


def _resume(project: Project, journal: Journal, proposals: Proposals) -> None:
    now = journal.now
    if now.stopped and now.stopped.inputs != _inputs(project):
        journal.record(Answered())
    # A proposer that is paid is not asked again until the user has changed what it is given.
    gave_up = now.stopped is not None and now.stopped.cause == "out_of_ideas"
    proposals.out_of_ideas = gave_up and not proposals.are_instant


def _run_one(experimenter: Experimenter, steps: Steps, number: int, slot: int) -> None:
    experiment = OpenExperiment(experimenter, number, slot)
    steps(experiment)
    if experiment.landed:
        experimenter.follow_up(experiment.landed, slot)
    elif not experiment.had_no_idea:  # the loop would start it again for ever
        raise InputError(
            f"Experiment {number} was left open. The function that runs an experiment must call "
            "`propose`, `judge` and `keep_or_discard`."
        )


def _enough(started: int, at_most: int | None) -> Stopped | None:
    if at_most is None or started < at_most:
        return None
    reason = f"Ran {count(at_most, 'experiment')}, as asked."
    return Stopped(reason=reason, cause="user", resumable=True)


def _why_stop(
    project: Project, journal: Journal, scheduler: Scheduler, proposals: Proposals
) -> Stopped | None:
    if project.folder.stop_request.exists():
        return Stopped(reason="Stopped by the user.", cause="user", resumable=True)
    with journal.lock:
        if journal.now.pending.keys() - scheduler.in_flight:
            return None  # a proposal that is paid for is always judged
        stop = why_stop(project.config, journal.history, len(scheduler.in_flight))
        if not stop and proposals.out_of_ideas:
            stop = proposals.proposing.halted
            if not (stop or proposals.can_combine()):
                return Stopped(reason="The proposer has no ideas left.", cause="out_of_ideas")
    return stop


def _has_room(project: Project, journal: Journal, stop: Stopped) -> bool:
    """Whether a second measurement may be made. It takes runs, but no proposer."""
    # It has had its chance if the campaign had stopped before this run.
    if journal.now.stopped or stop.cause == "user":
        return False
    return not out_of_budget(project.config, journal.history)


def _inputs(project: Project) -> str:
    """What the user can change to make it worth asking a proposer again."""
    folder, given = project.folder, described(project.overrides).encode()
    files = (folder.config, folder.steer, folder.ideas, folder.extra_brief)
    return digest(b"\0".join(path.read_bytes() for path in files if path.is_file()) + given)[:16]


def _stop(project: Project, journal: Journal, stop: Stopped) -> Stopped:
    project.folder.stop_request.unlink(missing_ok=True)
    return journal.record(stop.but(inputs=_inputs(project)))
