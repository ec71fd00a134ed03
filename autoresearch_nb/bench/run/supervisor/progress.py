"""Reading a run's `PROGRESS` lines as they come, and telling when it is hopeless."""

import re
from collections.abc import Sequence
from contextlib import suppress
from math import isfinite
from typing import Any

Point = tuple[float, float]  # the share of the run that is done, and the metric's value there
LINE = rb"(?m)^[ \t]*PROGRESS[ \t]+(\d*\.?\d+(?:[eE]-\d+)?)(%?)\s(?:.*[\s,])?NAME[=:] ?([^\s,]+)"
ANY_LINE = re.compile(rb"(?m)^[ \t]*PROGRESS[ \t]")
LOOKS = (0.3, 0.6)  # Each look may end a good run by chance, so there are few.
NEAR = 0.02  # A curve is taken to hold this far beyond its ends.
LONGEST_LINE = 4096
SLOTS = 20  # of a run, in each of which one point is kept


def value_at(curve: Sequence[Point], share: float) -> float | None:
    """The curve's value, on a straight line between its points. None beyond its ends."""
    if not curve or not curve[0][0] - NEAR <= share <= curve[-1][0] + NEAR:
        return None
    left = max((point for point in curve if point[0] <= share), default=curve[0])
    right = min((point for point in curve if point[0] >= share), default=curve[-1])
    if left[0] == right[0]:
        return left[1]
    return left[1] + (right[1] - left[1]) * (share - left[0]) / (right[0] - left[0])


class Progress:
    """One run's curve so far.

    `expected` is the curve of a run that will end level with the tip. `margin` is how far behind
    that a run may lie. With neither, a run is ended only for a value that is no number.
    """

    def __init__(
        self,
        metric: str,
        sign: int = 0,
        expected: Sequence[Point] = (),
        margin: Sequence[Point] = (),
        file: str = "",
    ) -> None:
        """`sign` is 1 if lower is better, -1 if higher is, and 0 to never end the run.

        The curve is also written to `file`, for whoever watches.
        """
        self.sign, self.expected, self.margin, self.file = sign, expected, margin, file
        self.curve: list[Point] = []
        self.ended_at: float | None = None
        self.has_lines = False  # whether it printed any, even if none could be read
        self.behind = 0.0  # how many margins, where it was ended
        self._looks = list(LOOKS)
        self._line = re.compile(LINE.replace(b"NAME", re.escape(metric.encode())))
        self._open_lines = {False: b"", True: b""}  # of each stream

    def read(self, is_error: bool, chunk: bytes) -> None:
        lines, _, rest = (
            (self._open_lines[is_error] + chunk).replace(b"\r", b"\n").rpartition(b"\n")
        )
        self._open_lines[is_error] = rest[-LONGEST_LINE:]
        if b"PROGRESS" not in lines:
            return
        self.has_lines |= bool(ANY_LINE.search(lines))
        for share, percent, value in self._line.findall(lines):
            with suppress(ValueError):
                self.add(float(share) / (100 if percent else 1), float(value))

    def add(self, share: float, value: float) -> None:
        if self.ended_at is not None or not 0 <= share <= 1:
            return
        if not isfinite(value):
            # A score may start as "not yet known". Where the tip has one, it has diverged.
            if self.sign and (self.curve or value_at(self.expected, share) is not None):
                self.ended_at, self.behind = share, float("inf")
            return
        if not self.curve or int(SLOTS * share) > int(SLOTS * self.curve[-1][0]):
            self.curve.append((share, value))
            if self.file:
                with suppress(OSError), open(self.file, "a") as file:
                    file.write(f"{share} {value}\n")
        if self._looks and share >= self._looks[0] and share < 0.9:
            self._looks = [look for look in self._looks if look > share]
            self._look(share, value)

    def _look(self, share: float, value: float) -> None:
        gap, margin = self._gap(share, value), value_at(self.margin, share)
        if gap is None or not margin or gap <= margin or self._catches_up(share, gap, margin):
            return
        self.ended_at, self.behind = share, gap / margin

    def _gap(self, share: float, value: float) -> float | None:
        expected = value_at(self.expected, share)
        return None if expected is None else self.sign * (value - expected)

    def _catches_up(self, share: float, gap: float, margin: float) -> bool:
        """Whether it gains on the tip so fast that it may draw level, as a slow starter does."""
        earlier = [point for point in self.curve if point[0] <= 0.7 * share]
        before = self._gap(*earlier[-1]) if earlier else None
        if before is None or before - gap <= margin:
            return False
        return gap - (before - gap) * (1 - share) / (share - earlier[-1][0]) <= margin

    def answer(self) -> dict[str, Any]:
        ending = {"ended_at": self.ended_at, "behind": self.behind}
        return {"curve": self.curve, "unread_progress": self.has_lines and not self.curve, **ending}
