"""From a commit to its verdict, on one host: build, checks, compare."""

import platform
from typing import Any

from ...core.bench import Bench, base_is_broken, failed
from ...core.measure.runner import RunFailed
from ...core.workspace import CommandFailed
from ...ledger.facts import Change, Status, Trial, Verdict
from ...rules.verdict import decide


def run_trial(
    bench: Bench,
    base: str,
    candidate: str,
    change: Change,
    allowances: dict[str, float],
    seed: int | None,
) -> Trial:
    def ended(status: Status, reason: str, seed: int | None = None, **more: Any) -> Trial:
        verdict = Verdict(status=status, reason=reason, seed=seed)
        return Trial(verdict=verdict, host=platform.node(), **more)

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
        verdict = draws.ask(lambda drawn: decide(bench.config, change, drawn, allowances))
    except RunFailed as failure:
        if failure.side is draws.base:
            raise base_is_broken(str(failure), failure.output) from None
        return ended(
            "crash", draws.explain(failure), failure.seed, checks=checks, output=failure.output
        )
    bench.remember((base, candidate), draws.runs())
    return Trial(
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
