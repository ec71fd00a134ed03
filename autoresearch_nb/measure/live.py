"""Pairs from real runs, with the duet's safeguards and patience for a flaky base."""

import random
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

from ..evidence import Method, Pair, Pairs, Run, Runs
from ..text import one_line
from .draws import Draws
from .runner import RunFailed, Runner, Side

T = TypeVar("T")
ATTEMPTS = 6
LONGEST_DUET_RUN_S = 30


class DuetFailed(Exception):
    """The pairs so far are void and the next will be serial, so start the decision again."""


def why_no_duet(pairs: Sequence[Pair], longest_s: float = LONGEST_DUET_RUN_S) -> str:
    """A duet is fair only while each side, run alone, keeps exactly one CPU busy."""
    if sys.platform != "linux":
        return "a duet needs Linux"
    if min(run["_wall_s"] for pair in pairs for run in pair) > longest_s:
        return f"a run takes over {longest_s:.0f} s"
    waits = []
    for name, runs in zip(("base", "candidate"), zip(*pairs, strict=True), strict=True):
        if max(run["_cpu_s"] / run["_wall_s"] for run in runs) > 1.05:
            return f"the {name} uses more than one CPU"
        # Interference only adds to waiting, so the least is the truest.
        waits.append(min(1 - (r["_cpu_s"] + 0) / r["_wall_s"] for r in runs))
        if waits[-1] > 0.1:
            return f"the {name} waits for {waits[-1]:.0%} of its time"
    if abs(max(waits[0], 0) - max(waits[1], 0)) > 0.02:
        return "one side waits more than the other"
    return ""


class Live(Draws):
    def __init__(
        self,
        runner: Runner,
        base: Side,
        candidate: Side,
        method: Method,
        known: tuple[int, Run] | None = None,
        progress: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`known` is a stored run of the base with its seed, which the first solo pair reuses."""
        self.runner, self.base, self.candidate, self.method = runner, base, candidate, method
        self.known, self.progress = known, progress
        self.wrote = False
        self._solo: list[tuple[int, Pair]] = []
        self._pairs: list[tuple[int, Pair]] = []

    def ask(self, decide: Callable[[Draws], T]) -> T:
        """Decide, and start again serially if the duet turns out not to work."""
        try:
            return decide(self)
        except DuetFailed:
            return decide(self)

    def runs(self) -> Runs:
        solo, pairs = (
            Pairs.of([seed for seed, _ in drawn], [pair for _, pair in drawn])
            for drawn in (self._solo, self._pairs)
        )
        return Runs(method=self.method, solo=solo, pairs=pairs, made=self.made)

    def solo(self, index: int) -> Pair:
        while len(self._solo) <= index:
            self.progress(f"{self.runner.scenario}, solo run {len(self._solo) + 1}")
            self._solo.append(self._serial(None if self._solo else self.known))
        return self._solo[index][1]

    def _pair(self, index: int) -> Pair:
        if not self._pairs:
            self._prepare()
        while len(self._pairs) <= index:
            self.progress(f"{self.runner.scenario}, pair {len(self._pairs) + 1}")
            self._pairs.append(self._duet() if self.method.pairing == "duet" else self._serial())
        return self._pairs[index][1]

    def _prepare(self) -> None:
        if self.method.noise is None:
            self.solo(0)
        if self.method.pairing == "duet":
            forced = self.runner.benchmark.pairing == "duet"
            longest_s = float("inf") if forced else LONGEST_DUET_RUN_S
            for tries in range(1, 5):
                why = why_no_duet([self.solo(index) for index in range(tries)], longest_s)
                if "wait" not in why:
                    break
            if why:
                self.go_serial(why)

    def go_serial(self, why: str) -> None:
        self.method = self.method.model_copy(update={"pairing": "serial", "why": why})
        self._pairs, self.used = [], 0

    def _run(self, sides: Sequence[Side], seed: int) -> dict[Side, Run]:
        self.made += len(sides)
        try:
            return dict(zip(sides, self.runner.run(sides, seed), strict=True))
        finally:
            # Asking git costs more than a short run does, so go on only if the first runs wrote.
            if self.wrote or not self._solo:
                self.wrote |= any([side.tidy() for side in sides])  # noqa: C419 (tidy both)

    def _in_any_order(self) -> list[Side]:
        return random.sample([self.base, self.candidate], 2)

    def _duet(self) -> tuple[int, Pair]:
        for _ in range(ATTEMPTS if self.method.flaky else 1):
            seed = new_seed()
            try:
                runs = self._run(self._in_any_order(), seed)
                return seed, (runs[self.base], runs[self.candidate])
            except RunFailed as failure:
                said = one_line((failure.output.splitlines() or [str(failure)])[-1], 120)
        self.go_serial(f"two copies cannot run at once ({said})")
        raise DuetFailed

    def _serial(self, known: tuple[int, Run] | None = None) -> tuple[int, Pair]:
        attempts = 0
        while True:
            seed, runs = (known[0], {self.base: known[1]}) if known else (new_seed(), {})
            try:
                for side in self._in_any_order():
                    if side not in runs:
                        runs |= self._run([side], seed)
                return seed, (runs[self.base], runs[self.candidate])
            except RunFailed as failure:
                attempts += 1
                blamed = failure.side is self.candidate and not self._base_fails_too(failure, seed)
                if blamed:
                    raise
                if attempts >= (2 if failure.timed_out else ATTEMPTS):
                    if failure.side is self.candidate and not self._base_works():
                        self._run([self.base], seed)  # raises the base's own failure
                    raise
                self.method = self.method.model_copy(update={"flaky": True})

    def _base_fails_too(self, failure: RunFailed, seed: int) -> bool:
        if self.method.flaky:
            return True
        # A failure that does not repeat may be the benchmark's own, so give the base many chances.
        erratic = not failure.timed_out and (bool(self._solo) or self._passes(self.candidate, seed))
        chances = 20 if erratic and self.method.noise is None else 1
        seeds = [seed, *(new_seed() for _ in range(chances - 1))]
        return not all(self._passes(self.base, each) for each in seeds)

    def _base_works(self) -> bool:
        return any(self._passes(self.base, new_seed()) for _ in range(3))

    def _passes(self, side: Side, seed: int) -> bool:
        try:
            return bool(self._run([side], seed))
        except RunFailed:
            return False


def new_seed() -> int:
    # Not from the shared generator, which a caller may have seeded.
    return random.SystemRandom().randrange(1, 2**31)
