"""One distill step on one host: the checks, then the runs that its finding asks for."""

import platform
from collections.abc import Sequence
from typing import NamedTuple

from ...config.settings import Config
from ...core.behaviour.probe import Draw
from ...core.bench import Bench, failed
from ...core.canary import unchecked_files
from ...core.errors import base_is_broken
from ...core.lines import lines_run
from ...core.measure.live import DuetFailed, Live
from ...core.measure.runner import RunFailed
from ...core.results import Check, Difference, LinesRun, Probed
from ...core.stats.runs import Runs
from ...core.workspace import CommandFailed
from ...ledger.records import Fault, Finding, Outcome
from ...rules.assurance import lines_detail, same_results
from ...rules.findings import Inquiry, find

WHOLE_TREE = ("gain", "total", "fault")  # against the base, and not about one change


class Measured(NamedTuple):
    finding: Finding
    checks: list[Check] = []
    runs: dict[str, Runs] = {}
    host: str = ""
    sealed: bool = False
    probed: Probed | None = None
    lines: LinesRun | None = None
    unchecked: list[str] = []


def measure_step(
    bench: Bench, base: str, candidate: str, config: Config, inquiry: Inquiry
) -> Measured:
    question, _, _, fault = inquiry
    # The side that distill has just made; the other is known to work.
    adds = question in ("together", "simplify")
    new, known = (candidate, base) if adds else (base, candidate)
    checks: list[Check] = []
    draws: dict[str, Live] = {}

    def ended(outcome: Outcome, stays: bool, reason: str, fault: Fault | None = None) -> Measured:
        finding = Finding(outcome=outcome, stays=stays, reason=reason, fault=fault)
        return Measured(finding, checks, host=platform.node())

    def draws_of(name: str) -> Live:
        if name not in draws:
            draws[name] = bench.draws(base, candidate, "holdout" if name == "holdout" else "main")
            if (question, name) == ("total", "main"):
                draws[name].runner.keep[draws[name].candidate] = bench.arrivals(candidate)
            if name == "serial":
                draws[name].go_serial("this is the cross-check")
        return draws[name]

    def check_new_side() -> Measured | None:
        checks[:] = bench.check_fairly(known, new)
        if adds:
            checks[:] = bench.count_against(known, new, checks)
        if not (check := failed(checks)):
            return None
        reason = f"{'With' if adds else 'Without'} it, `{check.command}` {check.failure}."
        return ended("dropped" if adds else "kept", not adds, reason)

    # The tree without a change is checked only if it is to be used, or if it crashes.
    removes = not adds and question not in WHOLE_TREE
    try:
        if adds and (refused := check_new_side()):
            return refused
        while True:
            try:
                finding = find(config, inquiry, draws_of)
                break
            except DuetFailed:  # those draws are serial from now on
                for drawn in draws.values():
                    drawn.used = drawn.solos_used = 0
        if removes and not finding.stays and (refused := check_new_side()):
            return refused
    except (CommandFailed, RunFailed) as failure:
        if removes and isinstance(failure, RunFailed) and (refused := check_new_side()):
            return refused
        blamed = [n for n, d in draws.items() if getattr(failure, "side", None) is d.candidate]
        if "holdout" in blamed:
            return ended("dropped", False, f"With it, the holdout crashes: {failure}")
        if blamed and isinstance(failure, RunFailed):
            reason = f"The benchmark {failure.what} under AUTORESEARCH_SEED={failure.seed}."
            # The tree with the change holds others too, so distill must find the one at fault.
            stays = question in ("removal", "harmless")
            outcome: Outcome = "unmeasured" if stays else "dropped"
            reason = f"With the kept changes: {reason}" if stays else reason
            return ended(outcome, stays, reason, fault or Fault(seed=failure.seed))
        if question == "fault" and isinstance(failure, CommandFailed):
            return ended("dropped", False, str(failure), fault)
        if question in WHOLE_TREE:
            raise base_is_broken(str(failure), failure.output) from None
        return ended("dropped" if adds else "unmeasured", not adds, f"Not measured. {failure}")
    runs = {name: drawn.runs() for name, drawn in draws.items()}
    return Measured(finding, checks, runs, platform.node(), bench.sealed)


def run_all_checks(bench: Bench, base: str, commit: str, passed: Sequence[Check] = ()) -> Measured:
    """`passed` have just run on this tree. A final check may need what they write, though."""
    commands = list(dict.fromkeys([*bench.recipe.checks, *bench.recipe.final_checks]))
    try:
        complete = [check.command for check in passed] == commands
        checks = [*passed] if complete else bench.check(commit, commands, beside=base)
        if failed(checks):  # a failure counts only if it repeats
            checks = bench.check(commit, commands, beside=base)
        checks = bench.count_against(base, commit, checks)
        problem = f"`{check.command}` {check.failure}." if (check := failed(checks)) else ""
    except CommandFailed as failure:
        checks, problem = [], str(failure)
    reason = problem or "Every check passes."
    finding = Finding.of(not problem, reason)
    return Measured(finding, checks, host=platform.node())


def compare_behaviour(
    bench: Bench, base: str, commit: str, known: list[Difference], draws: list[Draw]
) -> Measured:
    try:
        probed = bench.probe(base, commit, known, draws)
    except CommandFailed as failure:
        return Measured(Finding.of(False, str(failure)), host=platform.node())
    reason = probed.difference.reason if probed.difference else same_results(probed)
    return Measured(Finding.of(not probed.difference, reason), host=platform.node(), probed=probed)


def follow_lines(bench: Bench, base: str, final: str, draws: list[Draw]) -> Measured:
    lines = lines_run(bench, base, final, draws)
    unchecked = unchecked_files(bench, base, final) if bench.benchmark.canary else []
    finding = Finding.of(True, lines_detail(lines))
    return Measured(finding, host=platform.node(), lines=lines, unchecked=unchecked)
