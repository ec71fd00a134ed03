"""Pairs of timed runs of two functions, for the gate. Each run is a fresh fork of the kernel."""

import os
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing.connection import wait
from typing import Any

from ..bench.pairs.fairness import obstacle
from ..core.criteria import FIRST_CALL
from ..core.stats.draws import Draws, TooFewRuns
from ..core.stats.runs import Method, Pair, Run
from .apart import Fork, apart, can_fork
from .inputs import Arguments
from .timing import Clock, Passes, usage

METRIC = "ms"  # of one call
RUN_S = 0.03
LONG_PASS_S = 0.5  # from which on a run is one pass, with no warm-up
LONGEST_DUET_S = 5
DUET_TURN_S = 0.001
FEWEST_PAIRS = 2


class Timed(Draws):
    def __init__(
        self,
        functions: Sequence[Callable[..., Any]],
        inputs: Sequence[Arguments],
        copies: bool,
        seconds: float,
    ) -> None:
        """After `seconds`, it draws no more pairs than an interval needs."""
        self._functions, self._inputs, self._copies = functions, inputs, copies
        self._until, self._coin = time.monotonic() + seconds, random.Random()
        self._solo, self._pairs, self.method = list[Pair](), list[Pair](), Method()
        if can_fork():
            self._choose_pairing()

    def _choose_pairing(self) -> None:
        for tries in range(1, 4):
            found = obstacle([self.solo(index) for index in range(tries)], LONGEST_DUET_S)
            longest_s = max(run["_wall_s"] for run in self._solo[0])
            if not found or found.lasting or longest_s > LONGEST_DUET_S:
                break
        if not found and longest_s <= LONGEST_DUET_S:
            self.method = Method(pairing="duet")

    def _run(self, side: int, clock: Clock) -> Iterator[Run]:
        passes = Passes(self._functions[side], self._inputs, self._copies, clock)
        before, first_s = usage(), passes.first()
        pass_s = first_s
        if first_s < LONG_PASS_S:
            before, pass_s = usage(), passes.for_about(RUN_S)
        wall_s, cpu_s, thread_s, queued_s = (b - a for a, b in zip(before, usage(), strict=True))
        to_ms = 1000 / len(self._inputs)
        yield {
            METRIC: max(pass_s * to_ms, 1e-9),
            METRIC + FIRST_CALL: max(first_s * to_ms, 1e-9),
            "_wall_s": wall_s,
            "_cpu_s": cpu_s,
            "_parallel_s": max(cpu_s - thread_s, 0),
            "_waiting_s": max(wall_s - cpu_s - queued_s, 0),
        }

    def solo(self, index: int) -> Pair:
        while len(self._solo) <= index:
            runs = {}
            for side in self._coin.sample(range(2), 2):
                with apart(partial(self._run, side, time.perf_counter), self._functions) as worker:
                    runs[side] = worker.next()
            self._solo.append((runs[0], runs[1]))
            self.made += 2
        return self._solo[index]

    def _duet(self) -> Pair:
        """Both at once on one CPU, so that both meet the same noise. Each counts its CPU time."""
        with _on_one_cpu(self._coin), ExitStack() as stack:
            forks = {
                side: stack.enter_context(Fork(partial(self._run, side, time.process_time), True))
                for side in self._coin.sample(range(2), 2)
            }
            waiting = [fork.connection for fork in forks.values()]
            while waiting:  # Each time that we wake, Linux gives the CPU to the one that is behind.
                done = wait(waiting, DUET_TURN_S)
                waiting = [connection for connection in waiting if connection not in done]
            self.made += 2
            return forks[0].next(), forks[1].next()

    def _pair(self, index: int) -> Pair:
        while len(self._pairs) <= index:
            if len(self._pairs) >= FEWEST_PAIRS and time.monotonic() > self._until:
                raise TooFewRuns
            is_duet = self.method.pairing == "duet"
            self._pairs.append(self._duet() if is_duet else self.solo(len(self._pairs)))
        return self._pairs[index]


@contextmanager
def _on_one_cpu(coin: random.Random) -> Iterator[None]:
    """Keep this thread to one CPU, and so the processes that it forks."""
    allowed = os.sched_getaffinity(0)
    try:
        os.sched_setaffinity(0, {coin.choice(sorted(allowed))})
        yield
    finally:
        os.sched_setaffinity(0, allowed)
