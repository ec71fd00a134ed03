"""From a commit to its verdict, on one host: build, checks, probe, compare."""

import platform
from collections.abc import Callable
from math import inf
from typing import Any

from ..behaviour.probing import ProbingBench
from ..bench.bench import failed
from ..bench.meter import OutOfBudget
from ..bench.pairs.runner import RunEnded, RunFailed
from ..bench.results import Difference
from ..bench.workspace import CommandFailed
from ..common.errors import base_is_broken
from ..core.stats.draws import Seeded
from ..core.verdict import Status, Verdict
from ..ledger.records import Trial

CLOSE_CALL = 2  # margins behind the tip's curve


def run_trial(
    bench: ProbingBench,
    base: str,
    candidate: str,
    rule: Callable[[Seeded], Verdict],
    seed: int | None,
    known: list[Difference] | None,
    counts: bool = True,
    may_end: bool = False,
) -> Trial:
    """Build, check, probe and compare a candidate. `rule` gives the verdict on the pairs.

    `known` are the probe's cases that have differed, or None if there is no probe. Unless the trial
    `counts`, its artifacts are not kept and no later comparison reuses its runs. With `may_end`, a
    run that is far behind the tip's curve is ended.
    """

    def ended(status: Status, reason: str, seed: int | None = None, **more: Any) -> Trial:
        verdict = Verdict(status=status, reason=reason, seed=seed)
        return Trial(verdict=verdict, host=platform.node(), device=bench.device, **more)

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
    bench.follow(draws, base, candidate, may_end)
    try:
        verdict = draws.ask(rule)
    except RunEnded as end:
        return _ended_early(ended("discard", "", checks=checks, probed=probed), end)
    except OutOfBudget as refusal:
        trial = ended("discard", f"Not judged, as {refusal.limit} ran out.", checks=checks)
        return trial.but(verdict=trial.verdict.but(cut_short="budget"))
    except RunFailed as failure:
        if failure.side is draws.base:
            raise base_is_broken(str(failure), failure.output) from None
        seen = {"checks": checks, "probed": probed, "output": failure.output}
        return ended("crash", draws.explain(failure), failure.seed, **seen)
    finally:
        for file in draws.runner.curve_files.values():
            file.unlink(missing_ok=True)
    if counts:
        bench.remember((base, candidate), draws.runs())
    return Trial(
        verdict=verdict,
        checks=checks,
        probed=probed,
        runs=draws.runs(),
        miss_report=draws.runner.miss_reports.get(draws.candidate, ""),
        host=platform.node(),
        device=bench.device,
        sealed=bench.sealed,
    )


def _ended_early(trial: Trial, end: RunEnded) -> Trial:
    why = "it had diverged" if end.behind == inf else "it was far behind the tip's curve"
    reason = f"Ended at {end.share:.0%} of its run, as {why}."
    cut_short = "just behind" if end.behind < CLOSE_CALL else "behind"
    verdict = trial.verdict.but(reason=reason, cut_short=cut_short)
    return trial.but(verdict=verdict, ended_at=end.share, curve=end.curve)


def _require_build(bench: ProbingBench, base: str, candidate: str) -> None:
    """Build the base, and stop the campaign if that fails, so that no change is blamed for it."""
    try:
        bench.hold(base, beside=candidate)
    except CommandFailed as failure:
        raise base_is_broken(str(failure), failure.output) from None
