"""Is a tree sound? These questions run its checks and its cases, and no benchmark."""

from ...behaviour.growth import growth_of
from ...behaviour.lines import lines_run
from ...behaviour.planted.planting import plant_faults
from ...behaviour.probing import ProbingBench
from ...behaviour.wording import growth_detail, lines_detail, planted_detail, same_results
from ...bench.bench import failed
from ...bench.canary.scope import unchecked_files
from ...bench.workspace import CommandFailed
from ...ledger.records import Finding
from .question import Context, Evidence, Question


class AllChecks(Question):
    """Do the checks and the final checks pass?"""

    kind, failure_may_be_mended = "checks", True

    def answer(self, bench: ProbingBench, base: str, candidate: str, context: Context) -> Evidence:
        commands = list(dict.fromkeys([*bench.recipe.checks, *bench.recipe.final_checks]))
        try:
            # All of them run or none, since a final check may need what the others write.
            if [check.command for check in context.passed] == commands:
                checks = context.passed
            else:
                checks = bench.check(candidate, commands, beside=base)
            if failed(checks):  # a failure counts only if it repeats
                checks = bench.check(candidate, commands, beside=base)
            checks = bench.count_against(base, candidate, checks)
        except CommandFailed as failure:
            return Evidence(Finding.of(False, str(failure)))
        if check := failed(checks):
            return Evidence(Finding.of(False, f"`{check.command}` {check.failure}."), checks)
        said = "Every check passes." if checks else "There are none."
        return Evidence(Finding.of(True, said), checks)


class SameResults(Question):
    """Are the results the base's, on the known cases and on fresh ones?"""

    kind = "behaviour"

    def answer(self, bench: ProbingBench, base: str, candidate: str, context: Context) -> Evidence:
        try:
            probed = bench.probe(base, candidate, context.differences, context.seeds)
        except CommandFailed as failure:
            return Evidence(Finding.of(False, str(failure)))
        if probed.difference:
            return Evidence(Finding.of(False, probed.difference.reason), probed=probed)
        return Evidence(Finding.of(True, same_results(probed)), probed=probed)


class GainLasts(Question):
    """Does it stay as fast as the base, in as little memory, when the input is far larger?"""

    kind = "growth"

    def answer(self, bench: ProbingBench, base: str, candidate: str, context: Context) -> Evidence:
        growth = growth_of(bench, base, candidate, context.seeds)
        return Evidence(Finding.of(not growth.loss, growth_detail(growth)), growth=growth)


class PlantedFaults(Question):
    """Would a mistake in the changed lines have been noticed? It only informs the report."""

    kind = "planted"

    def answer(self, bench: ProbingBench, base: str, candidate: str, context: Context) -> Evidence:
        planted = plant_faults(bench, base, candidate, context.seeds)
        return Evidence(Finding.of(True, planted_detail(planted)), planted=planted)


class ChangedLines(Question):
    """Which changed lines does nothing run? It only informs the report."""

    kind = "lines"

    def answer(self, bench: ProbingBench, base: str, candidate: str, context: Context) -> Evidence:
        lines = lines_run(bench, base, candidate, context.seeds)
        unchecked = unchecked_files(bench, base, candidate) if bench.benchmark.canary else []
        return Evidence(Finding.of(True, lines_detail(lines)), lines=lines, unchecked=unchecked)
