"""Timing passes over some inputs, in whichever process this is called."""

import resource
import sys
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ..common.imports import import_inside
from .inputs import Arguments, copied

LONGEST_ITERATOR = 10**6
MOST_COPIES = 200  # of the inputs, at a time
Clock = Callable[[], float]


class Passes:
    """Calls a function with each input in turn. It uses a lazy result up, which is its work."""

    def __init__(
        self, function: Callable[..., Any], inputs: Sequence[Arguments], copies: bool, clock: Clock
    ) -> None:
        """With `copies`, each call gets a copy of its input, which is made off the clock."""
        self._function, self._inputs, self._copies, self._clock = function, inputs, copies, clock
        self._awaited, self._is_lazy = import_inside("values").awaited, False

    def _calls(self, passes: int) -> list[Arguments]:
        calls = [*self._inputs] * passes
        return [*map(copied, calls)] if self._copies else calls

    def _finished(self, result: object) -> None:
        if isinstance(result, Iterator | Awaitable | AsyncIterator):
            self._is_lazy = True
            if isinstance(result := self._awaited(result), Iterator):
                deque(islice(result, LONGEST_ITERATOR), maxlen=0)

    def first(self) -> float:
        """The seconds of the first pass."""
        calls, start = self._calls(1), self._clock()
        for arguments in calls:
            self._finished(self._function(*arguments))
        return self._clock() - start

    def further(self, passes: int) -> float:
        """The seconds of so many more passes."""
        function, calls, start = self._function, self._calls(passes), self._clock()
        if self._is_lazy:
            for arguments in calls:
                self._finished(function(*arguments))
        else:
            for arguments in calls:
                function(*arguments)
        return self._clock() - start

    def for_about(self, seconds: float) -> float:
        """The seconds of one pass, from as many as take about this long."""
        passes, took, until = 1, self.further(1), time.perf_counter() + 20 * seconds
        while took < seconds and time.perf_counter() < until:  # Copying may take far longer.
            wanted = (seconds - took) * passes / max(took, 1e-7)
            more = max(min(round(wanted), 10 * passes, MOST_COPIES if self._copies else 10**6), 1)
            passes, took = passes + more, took + self.further(more)
        return took / passes


def usage() -> tuple[float, float, float, float]:
    """Seconds so far: of the clock, of all CPUs, of this thread's, and in the queue for one."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    all_cpus_s = time.process_time() + children.ru_utime + children.ru_stime
    queued_ns = 0
    if sys.platform == "linux":
        queued_ns = int(Path("/proc/thread-self/schedstat").read_text().split()[1])
    return time.perf_counter(), all_cpus_s, time.thread_time(), queued_ns / 1e9
