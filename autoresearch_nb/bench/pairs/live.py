"""Pairs from real runs, with the duet's safeguards and patience for a flaky base."""

import os
import random
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from ...common.progress import Progress, silent
from ...common.text import one_line
from ...core.stats.draws import Seeded, SeededPair
from ...core.stats.load import were_busy
from ...core.stats.runs import EXAMPLES, Method, Pair, Pairs, Run, Runs
from ..output.examples import are_too_large, worst_and_best
from . import fairness as duet
from . import threads
from .blame import Blame, PairAttempt
from .doubling import can_double
from .runner import RunFailed, Runner, RunOrFailure, Side

T = TypeVar("T")
ATTEMPTS = 6  # at one pair, while its failures are excused
MOST_SOLO_PAIRS = 4
CLASH_RETRIES = 4


class DuetFailed(Exception):
    """The pairs so far are void and the next will be serial, so start the decision again."""


class Live(Seeded):
    def __init__(
        self,
        runner: Runner,
        base: Side,
        candidate: Side,
        method: Method,
        known: tuple[int, Run | None] | None = None,
        progress: Progress = silent,
        identical: bool = False,
    ) -> None:
        """`known` is the first solo pair's seed, with a stored run of the base if there is one.

        `identical` says that both sides hold the same code, so that neither can be at fault.
        """
        self.runner, self.base, self.candidate, self.method = runner, base, candidate, method
        self.known, self.progress, self.identical = known, progress, identical
        if method.workloads:
            runner.expect(method.workloads)
        self.tables = runner.tables
        self.doubts_base = True  # whether a stored run of it is repeated if the candidate fails
        self.wrote = False  # whether a run has written into its tree
        self._base_has_run = False
        self._busy: bool | None = None  # whether the machine is busy, which the solo runs tell
        self._prepared = 0  # how many solo pairs came before the first pair
        self.obstacle: duet.Obstacle | None = None  # to the pairing that was last tried
        self._blame = Blame(method.flaky, frugal=method.noise is not None)
        self._solo: list[SeededPair] = []
        self._pairs: list[SeededPair] = []
        self._again: list[SeededPair] = []  # seeds that were run once more, each side alone
        self._void: list[SeededPair] = []  # pairs from before the comparison went serial
        self._pinned: list[Pair] = []  # runs that only show how each side uses its threads
        self._may_double = False  # whether two duets may run at once
        self._doubled: list[int] = []  # the pairs that ran beside the one before

    def ask(self, decide: Callable[[Seeded], T]) -> T:
        """Decide, and start again serially if the duet turns out not to work."""
        before = self.used, self.solos_used
        try:
            found = decide(self)
            if not (self.method.threads and self._pairs):
                return found
            self._require_threads_alike()
            self.used, self.solos_used = before  # The same pairs decide, with all runs counted.
        except DuetFailed:
            self.used = self.solos_used = 0
        return decide(self)

    def _require_threads_alike(self) -> None:
        """Go serial unless further runs show that the duets' difference in work is one in time."""
        duets = [drawn.pair for drawn in self._pairs]
        try:
            doubt = threads.doubt_about(duets, self._on_one_cpu, self._solo_pair)
        except RunFailed:
            doubt = "a run failed on one CPU"
        if doubt:
            self.go_serial(doubt)
            raise DuetFailed

    def keeps_its_threads(self) -> bool:
        """Whether both sides use threads on one CPU too. Go and BLAS, for two, count the CPUs."""
        try:
            return threads.both_use_threads(self._on_one_cpu(0))
        except RunFailed:
            return False

    def _on_one_cpu(self, index: int) -> Pair:
        """Each side alone on one CPU, with its threads watched."""
        while len(self._pinned) <= index:
            seed, cpu, runs = new_seed(), random.choice(sorted(os.sched_getaffinity(0))), []
            for side in (self.base, self.candidate):
                self.made += 1
                (outcome,) = self.runner.attempt([side], seed, sampled=True, cpu=cpu)
                if self.wrote:
                    side.tidy()
                if isinstance(outcome, RunFailed):
                    raise outcome
                runs.append(outcome)
            self._pinned.append((runs[0], runs[1]))
        return self._pinned[index]

    def runs(self) -> Runs:
        kinds = {"solo": self._solo, "pairs": self._pairs, "again": self._again, "void": self._void}
        columns = {
            kind: Pairs.of([each.seed for each in drawn], [each.pair for each in drawn])
            for kind, drawn in kinds.items()
        }
        pairs = [each.pair for drawn in kinds.values() for each in drawn]
        scored = {int(run[EXAMPLES]) for pair in pairs for run in pair if EXAMPLES in run}
        tables, samples = {number: self.tables[number] for number in scored}, {}
        if are_too_large(tables):
            first = {int(run[EXAMPLES]) for run in pairs[0]}
            direction, samples = self.runner.benchmark.direction, dict(self.samples)
            tables = {number: worst_and_best(tables[number], direction) for number in first}
        return Runs(
            tables=tables,
            samples=samples,
            method=self.method,
            made=self.made,
            prepared=self._prepared,
            doubled=list(self._doubled),
            **columns,
        )

    def _solo_pair(self, index: int) -> Pair:
        while len(self._solo) <= index:
            self.progress(f"{self.runner.scenario}, run {len(self._solo) + 1}")
            seed, stored = self.known if self.known and not self._solo else (None, None)
            self._solo.append(self._draw(seed, stored=stored))
        return self._solo[index].pair

    def again(self, seed: int, index: int) -> Pair:
        while len(repeats := [each for each in self._again if each.seed == seed]) <= index:
            self.progress(f"{self.runner.scenario}, seed {seed} again")
            self._again.append(self._draw(seed, same_seed=True))
        return repeats[index].pair

    def _pair(self, index: int) -> Pair:
        if not self._pairs:
            self.prepare()
        while len(self._pairs) <= index:
            self.progress(f"{self.runner.scenario}, pair {len(self._pairs) + 1}", fleeting=True)
            if self._may_double:
                self._draw_two_duets()
                continue
            began = time.time_ns()
            self._pairs.append(self._draw(together=self.method.pairing != "serial"))
            if len(self._pairs) == 1 and self.method.pairing == "duet" and not self.wrote:
                self._may_double = can_double(
                    [self.base, self.candidate], self._pairs[0].pair, began
                )
        return self._pairs[index].pair

    def _draw_two_duets(self) -> None:
        """Run two duets at once. After any failure, duets run one at a time again."""
        seeds = [new_seed(), new_seed()]
        orders = [random.sample([self.base, self.candidate], 2) for _ in seeds]
        self.made += 4
        attempts = [
            self._checked(dict(zip(order, outcomes, strict=True)), seed)
            for order, outcomes, seed in zip(
                orders, self.runner.attempt_duets(orders, seeds), seeds, strict=True
            )
        ]
        self._may_double = not any(map(_failures, attempts))
        if any(isinstance(base, RunFailed) for base, _ in attempts):
            return  # its two copies may have clashed, and so may the candidate's
        drawn = [
            self._draw(seed, together=True, first=attempt)
            for seed, attempt in zip(seeds, attempts, strict=True)
        ]
        self._doubled.append(len(self._pairs) + 1)
        self._pairs += drawn

    def prepare(self) -> None:
        """Warm up, and settle whether the pairing is fair."""
        if self.method.noise is None:
            self.solo(0)
        if self.method.pairing != "serial":
            self._require_fair_duet()
        self._prepared = len(self._solo)
        self._busy = were_busy([drawn.pair for drawn in self._solo])

    def _require_fair_duet(self) -> None:
        """Go serial unless a few solo pairs show that running both sides at once is fair."""
        longest_s = float("inf") if self.runner.benchmark.pairing != "auto" else duet.LONGEST_RUN_S
        in_turns = self.method.pairing == "turns"
        for tries in range(1, MOST_SOLO_PAIRS + 1):
            solo = [self.solo(index) for index in range(tries)]
            found = duet.obstacle(solo, longest_s, self.identical, in_turns, self.method.threads)
            if found is None or found.lasting:
                break
        if found:
            self.go_serial(found.why)
        self.obstacle = found

    def explain(self, failure: RunFailed) -> str:
        """Describe a failure. After runs that worked, its seed is needed to understand it."""
        if not self._solo:
            return str(failure)
        return f"{failure} That was with AUTORESEARCH_SEED={failure.seed}; other runs had worked."

    def share_solo_runs(self, other: "Live") -> None:
        """Take over the solo runs of `other`, which has the same sides.

        A first run is cold and may look unfair by chance, so they are taken only if they look fair.
        """
        if not duet.obstacle([drawn.pair for drawn in other._solo]):
            self._solo, self.wrote = [*other._solo], other.wrote

    def pair_anew(self, method: Method) -> None:
        """Start the pairs afresh, paired as `method` says. The solo runs stay."""
        self.method = self.method.but(
            pairing=method.pairing, threads=method.threads, why=method.why
        )
        self._forget_pairs()

    def go_serial(self, why: str) -> None:
        self.method = self.method.but(pairing="serial", threads=False, why=why)
        self._void += self._pairs
        self._forget_pairs()

    def _forget_pairs(self) -> None:
        self._pairs, self._doubled, self._may_double, self.used = [], [], False, 0
        self.samples.clear()

    def _draw(
        self,
        seed: int | None = None,
        together: bool = False,
        stored: Run | None = None,
        same_seed: bool = False,
        first: PairAttempt | None = None,
    ) -> SeededPair:
        """Run a pair until both sides work. After a failure that is excused, try another seed.

        `stored` stands in for the base's first run, and `first` is a first attempt that is made
        already.
        """
        attempts = 0
        while True:
            seed = seed or new_seed()
            attempts += 1
            base, candidate = attempt = first or self._attempt(seed, together, stored)
            if not isinstance(base, RunFailed) and not isinstance(candidate, RunFailed):
                if "_strayed" in base:
                    self.go_serial("a process leaves its group, and so does not keep to turns")
                    raise DuetFailed
                return SeededPair(seed, (base, candidate), together)
            self._look_into(attempt, seed, together)
            failure = _failures(attempt)[0]
            if attempts >= (2 if failure.timed_out else ATTEMPTS):
                raise failure
            stored = first = None
            if not same_seed:
                seed = None

    def _look_into(self, attempt: PairAttempt, seed: int, together: bool) -> None:
        """Find the cause of a failed attempt, and return only if the failure is excused.

        Raises the candidate's failure if it is to blame, and `DuetFailed` if the sides clash.
        """
        if together:
            if _failures(alone := self._attempt(seed)):
                attempt, together = alone, False
            elif self._clashes(attempt, seed):
                failure = _failures(attempt)[0]
                said = one_line((failure.output.splitlines() or [str(failure)])[-1], 120)
                self.go_serial(f"two copies cannot run at once ({said})")
                raise DuetFailed
        if not self.identical:
            self._blame.settle(attempt, lambda: self._attempt(seed, together))
        self.method = self.method.but(flaky=True)

    def _clashes(self, first: PairAttempt, seed: int) -> bool:
        """Whether sides that both pass alone fail because they run at once.

        A clash comes back every time, or strikes a base that is not flaky.
        """
        if _failures(first)[0].timed_out:
            return True
        retries = 2 * CLASH_RETRIES if self._blame.flaky else CLASH_RETRIES
        attempts = [first, *(self._attempt(seed, together=True) for _ in range(retries))]
        base_failures = sum(isinstance(base, RunFailed) for base, _ in attempts)
        return all(map(_failures, attempts)) or (base_failures > 1 and not self._blame.flaky)

    def _attempt(self, seed: int, together: bool = False, stored: Run | None = None) -> PairAttempt:
        """Run both sides once under this seed: at once if `together`, or else one by one."""
        order = random.sample([self.base, self.candidate], 2)
        self.runner.meter.require(1 if stored else 2)  # Half of a pair would be wasted.
        found: dict[Side, RunOrFailure]
        if together:
            found = self._run(order, seed)
        elif stored:
            found = self._run([self.candidate], seed)
            if isinstance(found[self.candidate], RunFailed) and self.doubts_base:
                found |= self._run([self.base], seed)  # to see whether it, too, fails now
            else:
                found[self.base] = stored
        elif self._base_has_run:
            found = self._run(order[:1], seed) | self._run(order[1:], seed)
        else:  # the base sets the units, and if it is broken there is nothing to compare with
            found = self._run([self.base], seed)
            if isinstance(broken := found[self.base], RunFailed):
                return broken, broken
            found |= self._run([self.candidate], seed)
        return self._checked(found, seed)

    def _checked(self, found: dict[Side, RunOrFailure], seed: int) -> PairAttempt:
        """Order the outcomes, and fail a candidate that ran other benchmarks than the base."""
        base, candidate = found[self.base], found[self.candidate]
        if not isinstance(base, RunFailed) and not isinstance(candidate, RunFailed):
            unlike = self.runner.other_benchmarks(base, candidate)
            if unlike:
                candidate = RunFailed(self.candidate, unlike, seed)
        self._base_has_run |= not isinstance(base, RunFailed)
        self.method = self.method.but(
            workloads=self.runner.workloads, examples=bool(self.runner.scores_examples)
        )
        return base, candidate

    def _run(self, sides: Sequence[Side], seed: int) -> dict[Side, RunOrFailure]:
        self.made += len(sides)
        # Sampling takes a little CPU, so serial pairs go without it on an idle machine.
        sampled = self._busy is not False or self.method.pairing != "serial"
        in_turns = self.method.pairing == "turns" and len(sides) > 1
        outcomes = self.runner.attempt(sides, seed, sampled and len(sides) == 1, in_turns)
        # Asking git costs more than a short run does, so tidy later runs only if the first wrote.
        if self.wrote or not self._solo:
            self.wrote |= any([side.tidy() for side in sides])  # noqa: C419 (tidy both)
        return dict(zip(sides, outcomes, strict=True))


def _failures(attempt: PairAttempt) -> list[RunFailed]:
    return [outcome for outcome in attempt if isinstance(outcome, RunFailed)]


def new_seed() -> int:
    # Not from the shared generator, which a caller may have seeded.
    return random.SystemRandom().randrange(1, 2**31)
