"""From a commit to its verdict, on one host: build, checks, probe, compare."""

import platform
from collections.abc import Callable
from typing import Any

from ..behaviour.probing import ProbingBench
from ..bench.bench import failed
from ..bench.pairs.runner import RunFailed
from ..bench.results import Difference
from ..bench.workspace import CommandFailed
from ..common.errors import base_is_broken
from ..core.stats.draws import Seeded
from ..core.verdict import Status, Verdict
from ..ledger.records import Trial


def run_trial(
    bench: ProbingBench,
    base: str,
    candidate: str,
    rule: Callable[[Seeded], Verdict],
    seed: int | None,
    known: list[Difference] | None,
    counts: bool = True,
) -> Trial:
    """Build, check, probe and compare a candidate. `rule` gives the verdict on the pairs.

    `known` are the probe's cases that have differed, or None if there is no probe. Unless the trial
    `counts`, its artifacts are not kept and no later comparison reuses its runs.
    """

    def ended(status: Status, reason: str, seed: int | None = None, **more: Any) -> Trial:
        verdict = Verdict(status=status, reason=reason, seed=seed)
        return Trial(verdict=verdict, host=platform.node(), **more)

    try:
        checks = bench.check_fairly(base, candidate)
    except CommandFailed as failure:
        _require_build(bench, base, candidate)
        return ended("crash", str(failure), output=failure.output)
    if not failed(checks):
        _require_build(bench, base, candidate)
        checks = bench.count_against(base, candidate, checks)
    if check := failed(checks):
        what = check.failure if check.fewer_than else "failed"
        return ended("checks_failed", f"`{check.command}` {what}.", checks=checks)
    probed = None if known is None else bench.probe(base, candidate, known)
    if probed and probed.difference:
        return ended("checks_failed", probed.difference.reason, checks=checks, probed=probed)
    draws = bench.draws(base, candidate, reuse=True, seed=seed)
    if counts:
        draws.runner.keep[draws.candidate] = bench.arrivals(candidate)
    try:
        verdict = draws.ask(rule)
    except RunFailed as failure:
        if failure.side is draws.base:
            raise base_is_broken(str(failure), failure.output) from None
        seen = {"checks": checks, "probed": probed, "output": failure.output}
        return ended("crash", draws.explain(failure), failure.seed, **seen)
    if counts:
        bench.remember((base, candidate), draws.runs())
    return Trial(
        verdict=verdict,
        checks=checks,
        probed=probed,
        runs=draws.runs(),
        miss_report=draws.runner.miss_reports.get(draws.candidate, ""),
        host=platform.node(),
        sealed=bench.sealed,
    )


def _require_build(bench: ProbingBench, base: str, candidate: str) -> None:
    """Build the base, and stop the campaign if that fails, so that no change is blamed for it."""
    try:
        bench.hold(base, beside=candidate)
    except CommandFailed as failure:
        raise base_is_broken(str(failure), failure.output) from None
