"""Proof that the commands run a tree's own code: with that code broken, they must notice."""

import os
import re
from contextlib import suppress

from .bench import Bench
from .errors import Unnoticed
from .measure.live import Live, new_seed
from .measure.runner import RunFailed, Side
from .results import Canary
from .stats.judge import Judge
from .stats.runs import Scenario
from .workspace import LONG_AGO, CommandFailed, Workspace

# Not valid in any language that we know of. PHP needs its opening tag to notice.
BROKEN = b"<?php ) ] } broken by the canary \" '\n"
FAILED = "failed, as it should"
USUAL = ("PWD", "PATH", "SHELL", "TMPDIR", "AUTORESEARCH_CAMPAIGN")


def canaries(
    bench: Bench,
    base: str,
    editable: list[str],
    checks: bool = True,
    within: Workspace | None = None,
) -> list[Canary]:
    """`within` is the tree to break, if that matters."""
    if not editable or not bench.benchmark.canary:
        return []
    bench.progress("canary")
    held = bench.hold_both(base, base)
    other, tree = held[::-1] if within is held[0] else held
    intact = Side(other.executor, other.tidy)
    products = tree.products()
    try:
        # First with files that look old, which only a build from another tree can pass for built.
        built = _break(bench, tree, base, editable, backdated=True)
        found = _benchmarks(bench, intact, tree)
        if not all(canary.noticed for canary in found) and products:
            tree.strip(products)  # they may hold a build of the tree's own
            built = _builds(tree)
            found = _benchmarks(bench, intact, tree)
            tree.remove()
            if all(canary.noticed for canary in found):
                built = _break(bench, tree, base, editable, backdated=False)
                found = _benchmarks(bench, intact, tree) if built else found
        if unmoved := [canary.subject for canary in found if not canary.noticed]:
            raise Unnoticed(_refusal(bench, unmoved[0], editable))
        if not built:
            return [Canary(subject="the build", noticed=True, detail=FAILED)]
        for name in editable:
            (tree.root / name).touch()
        for command in bench.recipe.checks if checks else []:
            check = bench.run_check(tree, command)
            usual = bench.tallies.get((bench.repository.tree_of(base), command))
            # A runner that finds no tests still fails, as it imports the broken files to look.
            idle = usual is not None and not usual.ran
            noticed = not check.passed and not idle
            detail = "ran no tests" if idle else FAILED if noticed else "still passed"
            found.append(
                Canary(subject=f"`{command}`", noticed=noticed, detail=detail, of_check=True)
            )
    finally:
        tree.checkout(base)
    return found


def fails_when_broken(bench: Bench, tree: Workspace, commit: str, files: list[str]) -> bool:
    """The quick proof, which needs no second tree. If it fails, `canaries` looks closer."""
    bench.progress("canary")
    runner = bench.runner()
    runner.expect(bench.methods["main"].workloads)
    _break(bench, tree, commit, files, backdated=False)
    outcome = runner.attempt([Side(tree.executor)], new_seed())[0]
    tree.prepare(commit)  # or the other tree could fail by running this one's code
    return isinstance(outcome, RunFailed)


def require_probe_notices(bench: Bench, base: str, editable: list[str]) -> None:
    if not (editable and bench.benchmark.canary and (differ := bench.differ)):
        return
    intact, tree = bench.hold_both(base, base)
    expected = differ.cases_of(intact, differ.usual)
    try:
        if not _break(bench, tree, base, editable, backdated=False):
            return
        actual = differ.probe.replay(tree.executor, differ.usual, expected.inputs, expected.seconds)
    finally:
        tree.checkout(base)
    if not actual.failure and not differ.suspects(expected, actual):
        raise Unnoticed(
            f"The probe gave the same results with {', '.join(editable[:3])} broken, so it is not "
            "running this tree's code."
        )


def _break(bench: Bench, tree: Workspace, base: str, editable: list[str], backdated: bool) -> bool:
    """Returns whether the build passed."""
    tree.checkout(base)
    tree.forget_builds()
    for name in editable:
        (tree.root / name).write_bytes(BROKEN)
    for name in bench.repository.files(base) if backdated else []:
        with suppress(OSError):
            os.utime(tree.root / name, LONG_AGO)
    return _builds(tree)


def _builds(tree: Workspace) -> bool:
    with suppress(CommandFailed):
        tree.build()
        return True
    return False


def _benchmarks(bench: Bench, intact: Side, tree: Workspace) -> list[Canary]:
    broken = Side(tree.executor)
    return [_benchmark(bench, scenario, intact, broken) for scenario in bench.scenarios]


def _benchmark(bench: Bench, scenario: Scenario, intact: Side, broken: Side) -> Canary:
    subject = "the benchmark" if scenario == "main" else "the holdout"
    runner, benchmark = bench.runner(scenario), bench.benchmark
    with suppress(RunFailed):
        runner.run([broken], new_seed())
        method = bench.methods[scenario]
        draws = Live(runner, intact, broken, method, progress=bench.progress, identical=True)
        # A margin, so that noise alone does not pass for a change.
        margin = 0 if benchmark.name in draws.method.exact else 5
        series = Judge.of(draws, benchmark, margin).series
        changed = draws.ask(lambda _: series.gains(margin) or series.loses(margin))
        return Canary(subject=subject, noticed=changed, detail="gave another result")
    return Canary(subject=subject, noticed=True, detail=FAILED)


def _refusal(bench: Bench, subject: str, editable: list[str]) -> str:
    commands = f"{bench.benchmark.command} {bench.recipe.trees.build or ''}"
    with suppress(OSError):
        commands += (bench.trees[0].root / "Makefile").read_text(errors="replace")
    named = dict.fromkeys(re.findall(r"\$[{(]?(\w+)", commands))
    outside = [n for n in named if os.environ.get(n, "").startswith("/") and n not in USUAL]
    hint = f" {', '.join(outside)} points outside the tree." if outside else ""
    return (
        f"{subject.capitalize()} still passed with {', '.join(editable[:3])} broken, so it is not "
        "running this tree's code. The usual causes are an absolute path, an installed copy, and "
        f"a build folder that all trees share.{hint}"
    )
