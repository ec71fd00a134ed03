"""The one door to the measured trees."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from ..behaviour.probing import ProbingBench
from ..bench.bench import Priors
from ..common.lock import host_lock
from .journal import Journal
from .priors import priors
from .project import Project

T = TypeVar("T")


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
        with self.journal.lock:
            known = priors(self.journal.history, self.project.repository)
        return self._measure(partial(work, **arguments), commits, known)

    def _measure(self, work: Callable[..., T], commits: Sequence[str], known: Priors | None) -> T:
        if known:
            self.bench.learn(known)
        with host_lock(self.journal.progress, self.journal.say) as waited_s:
            self.journal.clock.waited(waited_s, alone=True)
            return work(self.bench, *commits)
