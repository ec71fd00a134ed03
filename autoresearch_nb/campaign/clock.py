"""Time at work: without the time that the machine slept, or that a thread waited for the host."""

import threading
import time

TICK_S = 0.5
PAUSE_S = 3  # a longer gap between two ticks means that this process did not run


class Clock:
    def __init__(self) -> None:
        self._ticked = time.time()
        self._asleep_s = 0.0
        self._unrecorded_s = 0.0  # idle time that no record holds yet
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._own = threading.local()  # how long each thread has waited
        threading.Thread(target=self._keep_ticking, daemon=True).start()

    def at_work(self) -> float:
        """The time in seconds, less sleep and waiting. Compare only readings of one thread."""
        return self._tick() - self._asleep_s - getattr(self._own, "waited_s", 0.0)

    def waited(self, seconds: float, alone: bool) -> None:
        """Take this thread's wait off its time at work.

        `alone` says that no other experiment could work meanwhile, so the campaign was idle too.
        """
        self._own.waited_s = getattr(self._own, "waited_s", 0.0) + seconds
        if alone:
            with self._lock:
                self._unrecorded_s += seconds

    def take_idle(self) -> float:
        """Return the seconds that the campaign has been idle since the last call."""
        self._tick()
        with self._lock:
            idle_s, self._unrecorded_s = self._unrecorded_s, 0.0
        return round(idle_s, 1)

    def stop(self) -> None:
        self._stopped.set()

    def _keep_ticking(self) -> None:
        while not self._stopped.wait(TICK_S):
            self._tick()

    def _tick(self) -> float:
        with self._lock:
            now = time.time()
            if (gap := now - self._ticked) > PAUSE_S:
                self._asleep_s += gap
                self._unrecorded_s += gap
            self._ticked = now
            return now
