"""The loop: start experiments while no stop rule objects, and see each one to its end."""

from ...config.overrides import described
from ...core.errors import InputError, Paused
from ...core.files import digest
from ...ledger.records import Answered, Stopped
from ...ledger.segment import SegmentHistory
from ...rules.stopping import stop_rule
from ..journal import Journal
from ..project import Project
from .carrying import carry_over
from .scheduler import Scheduler
from .steps import Experiments


def run_loop(project: Project, journal: Journal, experiments: Experiments) -> Stopped:
    now, scheduler = journal.now, experiments.scheduler
    if now.stopped and now.stopped.inputs != _inputs(project):
        journal.record(Answered())
    # A proposer that is paid is not asked again until the user has changed what it is given.
    gave_up = now.stopped is not None and now.stopped.cause == "out_of_ideas"
    experiments.out_of_ideas = gave_up and not experiments.are_instant
    try:
        carry_over(experiments)
        while True:
            stop = _why_stop(project, journal, scheduler, experiments)
            number, slot = scheduler.next_number(), scheduler.free_slot
            if slot is None or (stop and scheduler.busy):
                scheduler.wait()
            elif stop:
                if not (_has_time(project, now, stop) and experiments.measure_again()):
                    return _stop(project, journal, stop)
            elif experiments.are_instant and number not in now.pending:
                # Asked here, to keep their order.
                experiments.out_of_ideas |= experiments.propose(number, slot) is None
            else:
                scheduler.start(experiments.run_and_follow_up, number, slot)
    except (Paused, InputError) as error:
        _stop(project, journal, Stopped(reason=str(error), resumable=True))
        raise
    finally:
        scheduler.abandon()


def finish_rebase(experiments: Experiments) -> None:
    """No new change is asked for. A later `run` goes on from here."""
    journal = experiments.journal
    if journal.now.uncarried:
        carry_over(experiments)
        while experiments.measure_again():
            pass
        _stop(
            experiments.project,
            journal,
            Stopped(reason=f"Rebased onto {journal.now.segment.onto[:12]}."),
        )


def _why_stop(
    project: Project, journal: Journal, scheduler: Scheduler, experiments: Experiments
) -> Stopped | None:
    if project.folder.stop_request.exists():
        return Stopped(reason="Stopped by the user.", cause="user", resumable=True)
    with journal.lock:
        if journal.now.pending.keys() - scheduler.in_flight:
            return None  # already paid for
        stop = stop_rule(
            project.config, journal.now, journal.history.cost, len(scheduler.in_flight)
        )
        if not stop and experiments.out_of_ideas:
            stop = experiments.proposing.halted
            if not (stop or experiments.can_pair()):
                return Stopped(reason="The proposer has no ideas left.", cause="out_of_ideas")
    return stop


def _has_time(project: Project, now: SegmentHistory, stop: Stopped) -> bool:
    """For a second measurement, which costs no money."""
    most = project.config.budget.max_minutes
    return not (now.stopped or stop.cause == "user" or (most and now.seconds >= 60 * most))


def _inputs(project: Project) -> str:
    """What the user can change to make it worth asking a proposer again."""
    folder, given = project.folder, described(project.overrides).encode()
    files = (folder.config, folder.steer, folder.ideas, folder.extra_brief)
    return digest(b"\0".join(path.read_bytes() for path in files if path.is_file()) + given)[:16]


def _stop(project: Project, journal: Journal, stop: Stopped) -> Stopped:
    project.folder.stop_request.unlink(missing_ok=True)
    return journal.record(stop.but(inputs=_inputs(project)))
