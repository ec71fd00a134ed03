"""How long a command waits, and how much of its work overlaps, whatever else the machine does.

Clocks cannot tell: on a busy machine a queue looks like waiting, and two threads look like one.
So the state of every thread under the command is sampled, from Linux's /proc.
"""

import os
import time
from contextlib import suppress

INTERVAL_S = 0.001
REST = 8  # we rest this many times as long as a sample took, to stay light among many threads


class Activity:
    def __init__(self) -> None:
        self.due = self._sampled = self._began = time.perf_counter()
        self.waiting_s = 0.0  # with no thread ready to run
        self.parallel_s = 0.0  # CPU time that a second CPU could have taken
        self._was_waiting, self._interval_s = False, INTERVAL_S
        self._together: dict[str, tuple[int, int]] = {}  # each thread's first and last CPU time
        self._on_one_cpu = len(os.sched_getaffinity(0)) == 1  # as the command is, since we are
        self._used: dict[str, float] = {}  # by the threads that were ready at the last sample

    def sample(self) -> None:
        began = time.process_time()
        # Twice, because a process can hand over to its parent between our two looks at them.
        ready = _ready_threads() or _ready_threads()
        now = time.perf_counter()
        if not ready and self._was_waiting:
            self.waiting_s += now - self._sampled
        elif not ready or self._was_waiting:
            # It waited for part of the gap. Count half, and no more if our sample came late.
            self.waiting_s += min(now - self._sampled, self._interval_s) / 2
        if self._on_one_cpu:
            self._add_even_overlap(ready)
        else:
            self._add_overlap(ready)
        rest_s = REST * (time.process_time() - began)
        self._interval_s = max(INTERVAL_S, rest_s, (now - self._began) / 1000)
        self._was_waiting, self._sampled, self.due = not ready, now, now + self._interval_s

    def _add_overlap(self, ready: list[str]) -> None:
        """Note the CPU time of threads that are ready together.

        The clock will not do, because under load a thread can queue for long to do next to nothing.
        """
        if len(ready) < 2:
            self.finish()
            return
        for thread in ready:
            if stat := _read(f"{thread}/schedstat"):
                used = int(stat.split()[0])
                first, _ = self._together.get(thread, (used, used))
                self._together[thread] = first, used

    def _add_even_overlap(self, ready: list[str]) -> None:
        """On one CPU, ready threads advance evenly. Each could have had a CPU of its own."""
        before, self._used = self._used, {thread: cpu_seconds(thread) for thread in ready}
        if len(before) > 1:
            work_s = sum(max(self._used.get(t, used) - used, 0) for t, used in before.items())
            self.parallel_s += work_s * (1 - 1 / min(len(before), max(os.cpu_count() or 2, 2)))

    def finish(self) -> None:
        """End a stretch of overlap. All but the busiest thread's CPU time counts as parallel."""
        used = [last - first for first, last in self._together.values()]
        self.parallel_s += (sum(used) - max(used, default=0)) / 1e9
        self._together = {}


def children(thread: str) -> list[int]:
    return [int(pid) for pid in _read(f"{thread}/children").split()]


def cpu_seconds(thread: str) -> float:
    return int(_read(f"{thread}/schedstat").partition(b" ")[0] or 0) / 1e9


def own_children() -> list[int]:
    """The ids of our child processes: commands, and the orphans that they left to us."""
    return children(f"/proc/self/task/{os.getpid()}")


def descendants() -> list[int]:
    found = own_children()
    for pid in found:
        found += children(f"/proc/{pid}/task/{pid}")
    return found


def can_sample() -> bool:
    return all(os.path.exists(f"/proc/thread-self/{name}") for name in ("children", "schedstat"))


def _ready_threads() -> list[str]:
    ready, processes = [], own_children()
    for pid in processes:
        with suppress(OSError):
            for number in os.listdir(f"/proc/{pid}/task"):
                thread = f"/proc/{pid}/task/{number}"
                if _read(f"{thread}/stat").rpartition(b") ")[2].startswith(b"R"):
                    ready.append(thread)
                processes += children(thread)
    return ready


def _read(path: str) -> bytes:
    """Read a file of /proc. Empty if its thread has ended meanwhile."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read(1 << 16)
    return b""
