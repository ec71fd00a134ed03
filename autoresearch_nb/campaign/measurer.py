"""The one door to the measured trees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any, TypeVar

from ..behaviour.probing import ProbingBench
from ..bench.bench import Priors
from ..bench.meter import Allowance, Meter, OutOfBudget, Price
from ..bench.results import Spent
from ..common.errors import InputError
from ..common.lock import host_lock
from .journal import Journal
from .limits import budget
from .limits.effort import least_runs
from .priors import priors
from .project import Project

T = TypeVar("T")


@dataclass(frozen=True)
class Metered:
    """Work on the measured trees, with what it may spend."""

    work: Callable[..., Any]
    left: Allowance
    price: Price | None
    least_runs: float = 0

    def __call__(
        self, bench: ProbingBench, *commits: str, tell: Callable[[Spent], None] = lambda _: None
    ) -> tuple[Any, Spent]:
        """Returns the result, or the refusal of a run that the work did not deal with."""
        bench.meter = Meter(self.left, self.price, self.least_runs, tell)
        try:
            return self.work(bench, *commits), bench.meter.spent
        except OutOfBudget as refusal:
            return refusal, bench.meter.spent


class Measurer:
    """Runs work on the measured trees of this host. A `Cluster` does so on its workers."""

    def __init__(self, project: Project, journal: Journal) -> None:
        self.project, self.journal, folder = project, journal, project.folder
        recipe = project.config.recipe
        self.bench = ProbingBench(
            project.repository, recipe, folder.path, folder.trees, journal.progress
        )

    @property
    def width(self) -> int:
        """How many experiments may be in flight."""
        return 1

    def measure(self, work: Callable[..., T], /, *commits: str, **arguments: Any) -> T:
        """Call `work(bench, *commits)` with a host to itself: this one, or a worker's."""
        return self.measure_leaving(0, work, *commits, **arguments)

    def measure_leaving(
        self, runs: float, work: Callable[..., T], /, *commits: str, **arguments: Any
    ) -> T:
        """Like `measure`, but what this many runs take is left of the budget."""
        left, price = self.left(runs), budget.price_of(self.journal.history)
        result: T | OutOfBudget = self._metered(
            Metered(partial(work, **arguments), left, price), commits
        )
        if isinstance(result, OutOfBudget):
            raise InputError(f"Too little is left of {result.limit}. Raise it under [budget].")
        return result

    def preflight(self, work: Callable[..., T], base: str) -> T:
        """Like `measure`, but give up as soon as the budget is seen not to reach a verdict."""
        config = self.project.config
        left = self.left()._replace(max_minutes=config.budget.max_minutes or inf)  # a segment's own
        result: T | OutOfBudget = self._metered(
            Metered(work, left, None, least_runs(config.benchmark)), [base]
        )
        if isinstance(result, OutOfBudget):
            raise InputError(budget.too_small(config, result.limit, result.price))
        return result

    def left(self, leaving_runs: float = 0) -> Allowance:
        journal = self.journal
        with journal.lock:
            whole = budget.left(self.project.config, journal.history, journal.unrecorded)
            kept = (budget.price_of(journal.history) or Price()).of(leaving_runs)
        runs, usd, minutes = (there - share for there, share in zip(whole, kept, strict=True))
        # Minutes are for the night. What the user asks for after it takes its time.
        is_over = journal.history.planned and journal.now.was_distilled
        return Allowance(runs, max(usd, 0), inf if is_over else minutes)

    def _metered(self, work: Metered, commits: Sequence[str]) -> Any:
        with self.journal.lock:
            known = priors(self.journal.history, self.project.repository)
        tell = partial(self.journal.spend, durably=min(work.left) < inf)
        return self._measure(work, commits, known, tell)

    def _measure(
        self,
        work: Metered,
        commits: Sequence[str],
        known: Priors | None,
        tell: Callable[[Spent], None],
    ) -> Any:
        if known:
            self.bench.learn(known)
        with host_lock(self.journal.progress, self.journal.say) as waited_s:
            self.journal.clock.waited(waited_s, alone=True)
            result, _ = work(self.bench, *commits, tell=tell)
            return result
