"""Before any change is judged: does the base work, is its code what runs, and how noisy is it?"""

import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ..behaviour.probing import ProbingBench
from ..bench.bench import failed
from ..bench.canary.breaking import broken
from ..bench.canary.scope import canaries, require_compiled_code_runs
from ..bench.extensions import require_checkouts_extensions
from ..bench.output.units import Units
from ..bench.pairs.calibrate import calibrate
from ..bench.pairs.live import ATTEMPTS, new_seed
from ..bench.pairs.runner import RunFailed, Side
from ..bench.results import Canary, Check
from ..bench.workspace import CommandFailed
from ..campaign.limits.effort import effort_of
from ..common.commands import scripts_of
from ..common.errors import InputError, Unnoticed
from ..common.file_kinds import is_source, is_test
from ..common.text import some
from ..core.stats.frugal import explores
from ..core.stats.runs import Calibration, Scenario
from ..git.repository import Repository
from ..ledger.records import Preflight, Program
from .holdout import holdout_differs
from .programs import borrowed_warnings, find_programs

MEND = "Mend it and commit; if it needs ignored files, see trees.link and trees.setup."
# How dash, bash and hyperfine say that a program, given by its path in the tree, does not exist.
MISSING_PROGRAM = re.compile(
    r"(?m)(?:^|[: '])((?:[\w.-]+/)+[\w-]+)"
    r"(?::\s(?:not found|No such file or directory)$|[^'\n]*': No such file)"
)


class Rehearsal(NamedTuple):
    programs: list[Program]
    checks: list[Check]


def rehearse(bench: ProbingBench, base: str) -> Rehearsal:
    """Find out quickly whether the base works, and raise InputError if it does not.

    It runs the checks. Where calibration would be slow to reach a failure, it also runs each
    scenario once.
    """
    bench.units, programs = {}, list[Program]()
    with _on_the_base(bench, programs):
        programs += find_programs(bench.recipe, bench.hold(base))
        require_checkouts_extensions(bench.hold(base))
        checks = bench.check(base, bench.recipe.checks)
        if (check := failed(checks)) and check.ran_no_tests:
            raise InputError(
                f"The check `{check.command}` finds no tests on the base. Correct its path, or "
                f"use the runner that the project uses.\n{check.output}"
            )
        if check:
            raise InputError(
                f"The check `{check.command}` fails on the base. "
                f"{_missing_program_remedy(bench, check.output) or MEND}\n{check.output}"
                + _programs_note(programs)
            )
    if bench.benchmark.effort == "normal" and (bench.benchmark.holdout or bench.differ):
        for scenario in bench.scenarios:
            with _on_the_base(bench, programs, scenario):
                _run_once(bench, base, scenario)
    return Rehearsal(programs, checks)


def _run_once(bench: ProbingBench, base: str, scenario: Scenario) -> None:
    """Run a scenario until it passes once. One that fails now and then is left to calibration."""
    side = bench.sides(base, base)[0]
    for tries_left in reversed(range(ATTEMPTS)):
        try:
            bench.runner(scenario).run([side], new_seed())
            return
        except RunFailed as failure:
            if failure.timed_out or not tries_left:
                raise
        finally:
            side.tidy()


def _uncommitted_hint(repository: Repository, output: str) -> str:
    """Name an edited file, or else a new one that the failure mentions."""
    edited = repository.uncommitted("--untracked-files=no")
    named = [path for path in repository.uncommitted() if path.strip("/") in output]
    likeliest = [path for path in edited if path in named] or edited or named
    return f" {likeliest[0]} has uncommitted work." if likeliest else ""


@contextmanager
def _on_the_base(
    bench: ProbingBench, programs: list[Program], scenario: str = "main"
) -> Iterator[None]:
    """Turn a command's failure on the base into an InputError that names a remedy."""
    try:
        yield
    except (CommandFailed, RunFailed) as failure:
        where = "the holdout of the base" if scenario == "holdout" else "the base"
        hint = _uncommitted_hint(bench.repository, failure.output)
        what = "the command" if isinstance(failure, CommandFailed) else "the benchmark"
        remedy = (
            _missing_program_remedy(bench, failure.output)
            or f"Correct {what}, or commit what it needs."
        )
        raise InputError(
            f"{failure} This is {where}, as committed. {remedy}{hint}\n"
            f"{failure.output}{_programs_note(programs)}"
        ) from None


def _missing_program_remedy(bench: ProbingBench, output: str) -> str:
    """What to do if the output says that a program is not in the tree. Otherwise empty."""
    if not (missing := MISSING_PROGRAM.search(output)):
        return ""
    if bench.recipe.trees.build:
        return f"trees.build does not make {missing[1]}. Correct one of them."
    return (
        f"A tree holds only what is committed, and {missing[1]} is not. Set trees.build (--build "
        "in `init`) to the command that builds it, or trees.setup if it is installed."
    )


def preflight(
    bench: ProbingBench, base: str, editable: list[str], rehearsal: Rehearsal | None = None
) -> Preflight:
    """Calibrate each scenario on the base, try the canaries, and return all that was found."""
    programs, checks = rehearsal or rehearse(bench, base)
    calibration: dict[Scenario, Calibration] = {}
    for scenario in bench.scenarios:
        with _on_the_base(bench, programs, scenario):
            runner, sides = bench.runner(scenario), bench.sides(base, base)
            runner.keep = {sides[0]: bench.arrivals(base)} if scenario == "main" else {}
            calibration[scenario] = calibrate(runner, sides, bench.progress)
        bench.methods[scenario] = calibration[scenario].method
        if scenario == "main":
            bench.units = dict(runner.units.known)
            miss_report = next(iter(runner.miss_reports.values()), "")
    main = calibration["main"]
    runs = effort_of(
        bench.benchmark, main.method, explores(bench.benchmark.criteria, main.method)
    ).experiment
    holdout = calibration.get("holdout")
    return Preflight(
        checks=checks,
        holdout_differs=holdout is not None and holdout_differs(bench, base, main, holdout),
        canaries=_canaries(bench, base, editable),
        calibration=calibration,
        experiment_s=sum(check.seconds for check in checks) + runs * main.run_s + 0.5,
        host=platform.node(),
        device=bench.device,
        miss_report=miss_report,
        programs=programs,
    )


def try_again(bench: ProbingBench, base: str, found: Preflight, editable: list[str]) -> Preflight:
    """Repeat preflight, but keep the calibration, on which the segment's experiments rest."""
    programs, checks = rehearse(bench, base)
    with _on_the_base(bench, programs):
        _run_once(bench, base, "main")
    with naming_a_wrong_scope(bench, base, editable):
        noticed = _canaries(bench, base, editable)
    return found.but(checks=checks, programs=programs, canaries=noticed, editable=editable[:500])


@contextmanager
def naming_a_wrong_scope(bench: ProbingBench, base: str, editable: list[str]) -> Iterator[None]:
    """If a canary goes unnoticed, find out whether the benchmark runs other code of the tree."""
    try:
        yield
    except Unnoticed:
        recipe, files = bench.recipe, bench.repository.files(base)
        scripts = scripts_of(recipe.benchmark.command) | {*editable}
        others = [n for n in files if is_source(n) and not is_test(n) and n not in scripts]
        if bench.benchmark.notebook or not others:
            raise
        with broken(tree := bench.hold(base), base, others) as built:
            side = Side(tree.executor)
            if not (built and isinstance(bench.runner().attempt([side], new_seed())[0], RunFailed)):
                raise
        raise Unnoticed(
            f"The benchmark runs code of this tree, but does not notice when {some(editable, 3)} "
            "is broken.",
            remedy=f"So `scope` seems to name the wrong files. Others are {some(others, 3)}.",
        ) from None


def _canaries(bench: ProbingBench, base: str, editable: list[str]) -> list[Canary]:
    found = canaries(bench, base, editable)
    require_compiled_code_runs(bench, base, editable)
    return found


def _programs_note(programs: list[Program]) -> str:
    """Lines for an error message that say which programs the commands ran on.

    A command that fails on the base often runs on another Python than its author's.
    """
    return "".join(f"\n{line}" for line in borrowed_warnings(programs) or map(str, programs))


def units_of(bench: ProbingBench, base: str) -> dict[str, str] | None:
    """The units that the base prints, for a segment whose preflight did not record them."""
    runner = bench.runner()
    runner.units = Units(as_printed=True)
    with suppress(CommandFailed, RunFailed):  # the next experiment will report the failure
        tree = bench.hold(base)
        runner.run([Side(tree.executor)], new_seed())
        tree.tidy()
        return runner.units.known
    return None
