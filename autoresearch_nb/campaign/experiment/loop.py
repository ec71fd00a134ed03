"""The loop: start experiments while no stop rule objects, and see each one to its end."""

import queue
import threading
from collections.abc import Callable
from itertools import count

from ...core.errors import InputError
from ...core.files import digest
from ...core.run import process
from ...ledger.records import Answered, Stopped
from ...proposers.protocol import Proposer
from ...rules.stopping import stop_reason
from ..session import Session
from .proposing import Paused
from .steps import Experiments

OUT_OF_IDEAS = "The proposer has no ideas left."
USER_STOP = "Stopped by the user."


def run_loop(session: Session, proposer: Proposer) -> Stopped:
    experiments, now = Experiments(session, proposer), session.history.now
    crew = Crew(session.cluster.width if session.parallel else 1)
    if now.stopped and now.stopped.inputs != _inputs(session):
        session.record(Answered())
    gave_up = now.stopped and now.stopped.reason == OUT_OF_IDEAS
    out_of_ideas = bool(gave_up) and not proposer.instant

    def reason_to_stop() -> str | None:
        if session.folder.stop_request.exists():
            return USER_STOP
        if now.pending.keys() - experiments.in_flight:
            return None  # already paid for
        cost, in_flight = session.history.cost, len(experiments.in_flight)
        reason = stop_reason(session.config, now, cost, in_flight)
        return reason or (OUT_OF_IDEAS if out_of_ideas else None)

    def work(number: int, slot: int) -> None:
        nonlocal out_of_ideas
        if experiment := experiments.run(number, slot):
            experiments.follow_up(experiment, slot)
        else:
            out_of_ideas = True
            experiments.in_flight.discard(number)

    try:
        while True:
            with session.writing:
                reason = reason_to_stop()
                number = next_number(session, experiments.in_flight)
            if crew.busy and (reason or not crew.free):
                crew.wait()
            elif reason:
                return _stop(session, reason, resumable=reason == USER_STOP)
            elif proposer.instant and number not in now.pending:  # here, to keep their order
                out_of_ideas = not experiments.propose(number, crew.free[-1])
            else:
                experiments.in_flight.add(number)
                crew.start(work, number)
    except (Paused, InputError) as error:
        _stop(session, str(error), resumable=True)
        raise
    finally:
        if crew.busy:
            session.closed = True
            process.end_running()


def next_number(session: Session, in_flight: set[int]) -> int:
    waiting = session.history.now.pending.keys() - in_flight
    taken = in_flight | {experiment.number for experiment in session.history.experiments}
    return min(waiting) if waiting else next(n for n in count(1) if n not in taken)


def _inputs(session: Session) -> str:
    """What the user can change to make it worth asking a proposer again."""
    folder = session.folder
    files = (folder.config, folder.steer, folder.ideas, folder.extra_brief)
    return digest(b"\0".join(path.read_bytes() for path in files if path.is_file()))[:16]


def _stop(session: Session, reason: str, resumable: bool) -> Stopped:
    session.folder.stop_request.unlink(missing_ok=True)
    return session.record(Stopped(reason=reason, resumable=resumable, inputs=_inputs(session)))


class Crew:
    """Runs experiments: in place when there is one at a time, and otherwise on threads."""

    def __init__(self, width: int) -> None:
        self.width, self.free = width, list(reversed(range(width)))
        self._ended: queue.Queue[tuple[int, BaseException | None]] = queue.Queue()

    @property
    def busy(self) -> bool:
        return len(self.free) < self.width

    def start(self, work: Callable[[int, int], None], number: int) -> None:
        if self.width == 1:
            work(number, 0)
            return

        def run(slot: int) -> None:
            try:
                work(number, slot)
                self._ended.put((slot, None))
            except BaseException as error:
                self._ended.put((slot, error))

        threading.Thread(target=run, args=(self.free.pop(),), daemon=True).start()

    def wait(self) -> None:
        slot, error = self._ended.get()
        self.free.append(slot)
        if error:
            raise error
