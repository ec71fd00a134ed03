"""From a commit to its verdict, on one host: build, checks, compare."""

import platform
from collections.abc import Callable
from typing import Any

from ...core.bench import Bench, base_is_broken, failed
from ...core.measure.runner import RunFailed
from ...core.stats.draws import Seeded
from ...core.workspace import CommandFailed
from ...ledger.records import Judgement, Status, Verdict


def check_and_compare(
    bench: Bench, base: str, candidate: str, rule: Callable[[Seeded], Verdict], seed: int | None
) -> Judgement:
    def ended(status: Status, reason: str, seed: int | None = None, **more: Any) -> Judgement:
        verdict = Verdict(status=status, reason=reason, seed=seed)
        return Judgement(verdict=verdict, host=platform.node(), **more)

    try:
        checks = bench.check_fairly(base, candidate)
    except CommandFailed as failure:
        _require_build(bench, base, candidate)
        return ended("crash", str(failure), output=failure.output)
    if check := failed(checks):
        return ended("checks_failed", f"`{check.command}` failed.", checks=checks)
    _require_build(bench, base, candidate)
    draws = bench.draws(base, candidate, reuse=True, seed=seed)
    try:
        verdict = draws.ask(rule)
    except RunFailed as failure:
        if failure.side is draws.base:
            raise base_is_broken(str(failure), failure.output) from None
        return ended(
            "crash", draws.explain(failure), failure.seed, checks=checks, output=failure.output
        )
    bench.remember((base, candidate), draws.runs())
    return Judgement(
        verdict=verdict,
        checks=checks,
        runs=draws.runs(),
        miss_report=draws.runner.miss_reports.get(draws.candidate, ""),
        host=platform.node(),
    )


def _require_build(bench: Bench, base: str, candidate: str) -> None:
    try:
        bench.hold(base, beside=candidate)
    except CommandFailed as failure:
        raise base_is_broken(str(failure), failure.output) from None
