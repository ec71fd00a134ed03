"""Running experiments: in place when there is one at a time, and otherwise on threads."""

import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

from ..bench.run import process
from ..campaign.journal import Journal


class Scheduler:
    def __init__(self, journal: Journal, width: int = 1) -> None:
        self._journal, self._width = journal, width
        # The experiment that runs in each slot. A slot has a proposer's tree of its own.
        self._numbers: dict[int, int] = {}
        self._ended: queue.Queue[tuple[int, BaseException | None]] = queue.Queue()
        self._landing = threading.Condition()

    @property
    def busy(self) -> bool:
        return bool(self._numbers)

    @property
    def free_slot(self) -> int | None:
        return next((slot for slot in range(self._width) if slot not in self._numbers), None)

    @property
    def in_flight(self) -> set[int]:
        """The numbers of the experiments that have started on a thread and not yet landed."""
        with self._journal.lock:
            return {*self._numbers.values()} - {e.number for e in self._journal.now.experiments}

    def next_number(self) -> int:
        """The next experiment's number: that of a waiting proposal, or else the first unused."""
        with self._journal.lock:
            waiting = self._journal.now.pending.keys() - self.in_flight
            taken = self.in_flight | {e.number for e in self._journal.history.experiments}
        return min(waiting) if waiting else next(n for n in count(1) if n not in taken)

    def start(self, work: Callable[[int, int], object], number: int, slot: int) -> None:
        def run() -> None:
            try:
                work(number, slot)
                self._ended.put((slot, None))
            except BaseException as error:
                self._ended.put((slot, error))

        if self._width == 1:
            work(number, slot)
        else:
            self._numbers[slot] = number
            threading.Thread(target=run, daemon=True).start()

    def wait(self) -> None:
        """Wait until an experiment ends, and free its slot or raise its error."""
        slot, error = self._ended.get()
        if error:  # it stays in flight, so that none that must follow it can land
            raise error
        with self._journal.lock:
            del self._numbers[slot]

    @contextmanager
    def turn(self, number: int, in_order: bool) -> Iterator[None]:
        """Hold the right to move the tip. With `in_order`, all lower numbers land first."""
        with self._landing:
            while in_order and number > min(self.in_flight, default=number):
                self._journal.progress("waiting for its turn")
                self._landing.wait(0.2)
            yield

    def abandon(self) -> None:
        """End the experiments that are still running, without recording them."""
        if self.busy:
            self._journal.close()
            process.end_running()
