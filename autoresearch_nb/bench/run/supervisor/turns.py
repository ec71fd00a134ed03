"""Two commands that take the whole machine in turns, by SIGSTOP and SIGCONT."""

import os
import signal
import time
from contextlib import suppress

from .activity import descendants
from .child import Child

TURN_S = 0.002
LOOK_EVERY = 16  # in so many turns, we look for strays once after each side


class Turns:
    """Gives the turns, and sums each command's own time.

    A command that has ended keeps its turns, so that the other's clock stays as slow.
    """

    def __init__(self, children: list[Child]) -> None:
        self._children, self._taken = children, 0
        self._own_s = dict.fromkeys(children, 0.0)
        self._strayed = False
        self._begin()

    def _begin(self) -> None:
        self._current = self._children[self._taken % len(self._children)]
        self._since = time.perf_counter()
        self.due = self._since + TURN_S
        if self._current.result is None:
            self._current.send(signal.SIGCONT)

    def go_on(self) -> None:
        """Pass the turn on if it is over, or if both commands have ended."""
        child = self._current
        if time.perf_counter() < self.due and any(c.result is None for c in self._children):
            return
        if child.result is None:
            child.send(signal.SIGSTOP)
        ended = child.started + child.result["wall_s"] if child.result else time.perf_counter()
        self._own_s[child] += max(ended - self._since, 0)
        self._taken += 1
        if self._taken % LOOK_EVERY in (0, LOOK_EVERY // 2 - 1):  # after each side equally often
            self._look_for_strays()
        self._begin()

    def _look_for_strays(self) -> None:
        """Note any process in a group of its own, which runs on in the other side's turns."""
        groups = {child.process.pid for child in self._children}
        for pid in descendants():
            with suppress(ProcessLookupError):
                self._strayed |= os.getpgid(pid) not in groups

    def answer(self, child: Child) -> dict[str, object]:
        return {"turns_s": self._own_s[child], "strayed": self._strayed}
