"""A bench that can also compare what its two trees do."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..bench.bench import Bench
from ..bench.canary.breaking import broken
from ..bench.results import Difference, Probed
from ..common.errors import Unnoticed
from ..common.keys import redact
from ..common.text import last_line, one_line
from .cases import Cases
from .differ import Differ
from .focus import focus_of
from .probe import Probe, ProbeSeed
from .watching import Recorded, probe_of, recorded

MOST_SEEDS_OF_TESTS = 3


class Source(NamedTuple):
    """Where cases come from, and the seeds under which it is asked for them."""

    differ: Differ
    seeds: list[ProbeSeed]


class ProbingBench(Bench):
    _of_tests: tuple[tuple[str, str], Differ] | None = None  # the last, with its two commits

    @cached_property
    def differ(self) -> Differ | None:
        """What compares the probe's results, or None if the campaign has no probe."""
        if not (command := self.recipe.behaviour.command):
            return None
        return self._differ_for(
            Probe(command, self.recipe.timeout_of(command), self.recipe.behaviour.seconds)
        )

    def _differ_for(self, probe: Probe) -> Differ:
        return Differ(probe, self.recipe.behaviour.tolerance, self.progress)

    def watch_tests(self, base: str, beside: str | None = None) -> Recorded | None:
        """Record the tests' calls, once. None if they are not watched, or make none."""
        if not self.recipe.watched_checks:
            return None
        found = recorded(self.hold(base, beside), self._watching, self.progress)
        return found if found.calls else None

    @property
    def _watching(self) -> Path:
        return self.trees[0].path.with_name("watching")

    def differ_of_tests(self, base: str, candidate: str) -> Differ | None:
        """What compares the tests' calls that reach this change. None if there can be none."""
        if self._of_tests and self._of_tests[0] == (base, candidate):
            return self._of_tests[1]
        found = self.watch_tests(base, beside=candidate)
        if not found or (focus := focus_of(self.repository, base, candidate)).is_empty:
            return None
        for tree in self.hold_both(base, candidate):
            if not tree.sealed:
                tree.compile_python()
        probe = probe_of(found, self._watching, focus, self.recipe)
        self._of_tests = (base, candidate), self._differ_for(probe)
        return self._of_tests[1]

    def sources(self, base: str, candidate: str, seeds: Sequence[ProbeSeed]) -> Iterator[Source]:
        """The probe and the tests, as far as they give cases. No seeds stand for the usual one."""
        if self.differ and (not self.priors or self.priors.probe_prints_cases):
            yield Source(self.differ, [*seeds] or [self.differ.usual])
        if differ := self.differ_of_tests(base, candidate):
            yield Source(
                differ,
                [s for s in seeds if s.scenario == "main"][:MOST_SEEDS_OF_TESTS] or [differ.usual],
            )

    def probe(
        self,
        base: str,
        candidate: str,
        known: Sequence[Difference],
        seeds: Sequence[ProbeSeed] = (),
    ) -> Probed:
        """Compare the results of all cases, until one differs. `known` ones have before."""
        found = Probed(cases=0)
        for differ, its_seeds in self.sources(base, candidate, seeds):
            trees = self.hold_both(base, candidate)
            found = found.plus(differ.compare(*trees, known, its_seeds))
            if found.difference:
                break
            if differ.probe.source == "tests" and not found.of_tests:
                found = found.but(note=_why_none(differ.cases_of(trees[0], its_seeds[0])))
        return found


def _why_none(cases: Cases) -> str:
    """Why the tests' calls gave no case."""
    problem = last_line(cases.complaints).strip('"')
    if cases.failure or problem.startswith("`import"):
        cause = one_line(redact(problem), 200) or cases.failure
        return f"The tests' calls could not be made again: {cause}."
    return "No call of the tests that can be made again reaches the change."


def require_probe_notices(bench: ProbingBench, base: str, editable: list[str]) -> None:
    """Break the editable files, and raise Unnoticed if the probe's results stay the same."""
    if not (editable and bench.benchmark.canary and (differ := bench.differ)):
        return
    intact, tree = bench.hold_both(base, base)
    expected = differ.cases_of(intact, differ.usual)
    with broken(tree, base, editable) as built:
        if not built:
            return
        actual = differ.probe.replay(tree, differ.usual, expected.inputs, expected.seconds)
    if not actual.failure and not differ.suspects(expected, actual):
        raise Unnoticed(
            f"The probe gave the same results with {', '.join(editable[:3])} broken, so it is not "
            "running this tree's code."
        )
