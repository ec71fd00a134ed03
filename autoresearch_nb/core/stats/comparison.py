"""What is concluded from runs."""

from html import escape
from typing import Any, Literal

from .. import text
from ..frozen import Frozen
from .runs import Method, Pair, Pairing, Pairs


class Comparison(Frozen):
    verdict: Literal["better", "worse", "no_effect", "unresolved"]
    gain_pct: float | None
    low_pct: float | None
    high_pct: float | None
    runs: int
    pairing: Pairing
    metric: str = ""
    pairs: list[tuple[float, float]] = []
    counts: tuple[float, float] | None = None
    flattered: bool = False  # by a busy machine, which favours the side that waits more
    warnings: list[str] = []

    @property
    def gain(self) -> str:
        return text.gain(self.gain_pct, self.low_pct, self.high_pct)

    def __str__(self) -> str:
        finding = self.verdict.replace("_", " ")
        line = f"{finding}: {self.gain}, {text.count(self.runs, 'run')}, {self.pairing}"
        return "\n".join([line, *self.warnings])

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": str(self), "text/html": f"<pre><b>{escape(str(self))}</b></pre>"}


class Calibration(Frozen):
    """Identical code, compared with itself."""

    method: Method
    value: float
    noise_pct: float
    detectable_pct: float
    run_s: float
    serial: Pairs
    duet: Pairs
    units: dict[str, str] | None = None  # as the base prints them; version 1 has none
    warnings: list[str] = []

    def identical_pairs(self) -> list[Pair]:
        """The serial ones. Frugal effort runs one side only, which then stands for both."""
        return [
            (one, other or one) for one, other in map(self.serial.at, range(len(self.serial.seeds)))
        ]
