"""Time at work: without the time that the machine slept, or that a thread waited for the host."""

import threading
import time

TICK_S = 0.5
PAUSE_S = 3  # a longer gap between two ticks means that this process did not run


class Clock:
    def __init__(self) -> None:
        self._ticked, self._asleep_s, self._unrecorded_s = time.time(), 0.0, 0.0
        self._lock, self._stopped, self._own = (
            threading.Lock(),
            threading.Event(),
            threading.local(),
        )
        threading.Thread(target=self._keep_ticking, daemon=True).start()

    def at_work(self) -> float:
        """For differences within one thread."""
        return self._tick() - self._asleep_s - getattr(self._own, "waited_s", 0.0)

    def waited(self, seconds: float, alone: bool) -> None:
        """`alone`: no other experiment could be at work meanwhile."""
        self._own.waited_s = getattr(self._own, "waited_s", 0.0) + seconds
        with self._lock:
            self._unrecorded_s += seconds * alone

    def take_idle(self) -> float:
        """Since it was last taken."""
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
