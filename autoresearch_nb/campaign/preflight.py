"""Before any change is judged: does the base work, is its code what runs, and how noisy is it?"""

import platform
from contextlib import suppress

from ..errors import InputError
from ..evidence import Calibration, Scenario
from ..facts import Canary, Preflight
from ..measure.calibrate import calibrate
from ..measure.judge import Judge
from ..measure.live import Live, new_seed
from ..measure.runner import RunFailed, Side
from ..ratchet.tree import CommandFailed
from .bench import Bench, failed

# Not valid in any language that we know of. PHP needs its opening tag to notice.
BROKEN = b"<?php ) ] } broken by the canary \" '\n"
RUNS_PER_EXPERIMENT = {"exact": 1.5, "frugal": 3, "gate": 22}


def scenarios(bench: Bench) -> list[Scenario]:
    return ["main", "holdout"] if bench.config.benchmark.holdout else ["main"]


def preflight(bench: Bench, base: str, editable: list[str]) -> Preflight:
    try:
        checks = bench.check(base, bench.config.checks)
        if check := failed(checks):
            raise InputError(
                f"The check `{check.command}` fails on the base. Mend it and commit; if it needs "
                f"ignored files, see trees.link and trees.setup.\n{check.output}"
            )
        calibration: dict[Scenario, Calibration] = {}
        for scenario in scenarios(bench):
            calibration[scenario] = calibrate(
                runner := bench.runner(scenario), bench.sides(base, base), bench.progress
            )
            bench.methods[scenario] = calibration[scenario].method
            if scenario == "main":
                miss_report = next(iter(runner.miss_reports.values()), "")
    except (CommandFailed, RunFailed) as failure:
        raise InputError(
            f"{failure} This is the base, as committed: correct the command or commit what it "
            f"needs.\n{failure.output}"
        ) from None
    main = calibration["main"]
    exact = bench.config.benchmark.name in main.method.exact
    runs = RUNS_PER_EXPERIMENT["exact" if exact else "frugal" if main.method.noise else "gate"]
    return Preflight(
        checks=checks,
        canaries=canaries(bench, base, editable),
        calibration=calibration,
        experiment_s=sum(check.seconds for check in checks) + runs * main.run_s + 0.5,
        host=platform.node(),
        miss_report=miss_report,
    )


def canaries(bench: Bench, base: str, editable: list[str]) -> list[Canary]:
    """Break the editable files in one tree. A command that runs its code must notice."""
    if not editable or not bench.config.benchmark.canary:
        return []
    bench.progress("canary")
    intact, side = bench.sides(base, base)
    tree = next(tree for tree in bench.trees if tree.root == side.root)
    try:
        tree.checkout(base)
        for name in editable:
            (tree.root / name).write_bytes(BROKEN)
        if bench.config.trees.build and not tree.run(bench.config.trees.build).ok:
            return [Canary(subject="the build", noticed=True, detail="failed, as it should")]
        broken = Side(tree.root, tree.env)
        found = [_benchmark_canary(bench, each, intact, broken) for each in scenarios(bench)]
        for command in bench.config.checks:
            noticed = not tree.run(command, bench.check_timeout_s(command)).ok
            detail = "failed, as it should" if noticed else "still passed"
            found.append(Canary(subject=f"`{command}`", noticed=noticed, detail=detail))
    finally:
        tree.checkout(base)
    for canary in found[: len(scenarios(bench))]:
        if not canary.noticed:
            raise InputError(
                f"{canary.subject.capitalize()} still passed with {', '.join(editable[:3])} "
                "broken, so it is not running this tree's code. An absolute path or an installed "
                "copy is the usual cause: use relative paths, or set trees.setup or trees.build. "
                "To waive the canary, set benchmark.canary = false."
            )
    return found


def _benchmark_canary(bench: Bench, scenario: Scenario, intact: Side, broken: Side) -> Canary:
    subject = "the benchmark" if scenario == "main" else "the holdout"
    runner, benchmark = bench.runner(scenario), bench.config.benchmark
    with suppress(RunFailed):
        runner.run([broken], new_seed())
        draws = Live(runner, intact, broken, bench.methods[scenario], progress=bench.progress)
        # A margin, so that noise alone does not pass for a change.
        margin = 0 if benchmark.name in draws.method.exact else 5
        series = Judge.of(draws, benchmark, margin).series
        changed = draws.ask(lambda _: series.gains(margin) or series.loses(margin))
        return Canary(subject=subject, noticed=changed, detail="gave another result")
    return Canary(subject=subject, noticed=True, detail="failed, as it should")
