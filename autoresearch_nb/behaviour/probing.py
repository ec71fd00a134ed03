"""A bench that can also compare what its two trees do."""

from collections.abc import Sequence
from functools import cached_property

from ..bench.bench import Bench
from ..bench.canary.breaking import broken
from ..bench.results import Difference, Probed
from ..common.errors import Unnoticed
from .differ import Differ
from .probe import Probe, ProbeSeed


class ProbingBench(Bench):
    @cached_property
    def differ(self) -> Differ | None:
        """What compares the trees' results, or None if the campaign has no probe."""
        if not (wanted := self.recipe.behaviour):
            return None
        probe = Probe(wanted.command, self.recipe.timeout_of(wanted.command))
        return Differ(probe, wanted.tolerance, self.progress)

    def probe(
        self,
        base: str,
        candidate: str,
        known: Sequence[Difference],
        seeds: Sequence[ProbeSeed] = (),
    ) -> Probed:
        assert self.differ
        return self.differ.compare(*self.hold_both(base, candidate), known, seeds)


def require_probe_notices(bench: ProbingBench, base: str, editable: list[str]) -> None:
    """Break the editable files, and raise Unnoticed if the probe's results stay the same."""
    if not (editable and bench.benchmark.canary and (differ := bench.differ)):
        return
    intact, tree = bench.hold_both(base, base)
    expected = differ.cases_of(intact, differ.usual)
    with broken(tree, base, editable) as built:
        if not built:
            return
        actual = differ.probe.replay(tree.executor, differ.usual, expected.inputs, expected.seconds)
    if not actual.failure and not differ.suspects(expected, actual):
        raise Unnoticed(
            f"The probe gave the same results with {', '.join(editable[:3])} broken, so it is not "
            "running this tree's code."
        )
