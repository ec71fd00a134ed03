"""Which commands notice when the files that may be edited are broken."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from ...common.cells import is_notebook
from ...common.errors import InputError, Unnoticed
from ...common.file_kinds import is_source, needs_compiling, suffix_of
from ...core.stats.contest import Contest
from ...core.stats.runs import Scenario
from ..bench import Bench
from ..extensions import extensions_of
from ..pairs.contrast import differ
from ..pairs.live import Live, new_seed
from ..pairs.runner import RunFailed, Side
from ..results import Canary
from ..workspace import Workspace
from .breaking import CHANGED, FAILED, PASSED, benchmark_fails, broken, builds, canary_of_check

UNCLEAR = "gave a result that we could not tell from noise"
USUAL_VARIABLES = ("PWD", "PATH", "SHELL", "TMPDIR", "AUTORESEARCH_CAMPAIGN")
MARGIN_PCT = 5  # so that noise alone does not pass for a change
MOST_BROKEN_ALONE = 30


def canaries(
    bench: Bench,
    base: str,
    editable: list[str],
    checks: bool = True,
    within: Workspace | None = None,
) -> list[Canary]:
    """Break all that may be edited, and refuse a benchmark that goes on as before.

    `within` is the tree to break, if that matters.
    """
    if not editable or not bench.benchmark.canary:
        return []
    bench.progress("canary")
    intact, tree = bench.hold_both(base, base)
    if within is intact:
        intact, tree = tree, intact
    found = _canaries_of_benchmarks(bench, base, editable, intact, tree)
    if checks and bench.recipe.checks:
        with broken(tree, base, editable):
            found += [
                canary_of_check(bench, tree, base, command) for command in bench.recipe.checks
            ]
    return found


def _canaries_of_benchmarks(
    bench: Bench, base: str, editable: list[str], intact: Workspace, tree: Workspace
) -> list[Canary]:
    """Break the files in `tree`, and raise unless the build or every scenario may have noticed."""
    products = tree.products()

    def benchmarks() -> list[Canary]:
        return [_benchmark(bench, each, intact, tree, editable) for each in bench.scenarios]

    # The files look old at first, so that a build folder shared with another tree seems up to date.
    with broken(tree, base, editable, backdated=True) as built:
        found = benchmarks()
        has_own_build = False
        if _unmoved(found) and products:
            # It may be running a build that lies in this tree. If so, it notices when that is gone.
            tree.strip(products)
            builds(tree)
            has_own_build = not _unmoved(benchmarks())
            tree.remove()
    if has_own_build:
        # That build came from setup or a commit. Building the broken files must replace it.
        with broken(tree, base, editable) as built:
            found = benchmarks() if built else []
    if subject := _unmoved(found):
        raise Unnoticed(_refusal(bench, subject, editable))
    return found if built else [Canary(subject="the build", noticed=True, detail=FAILED)]


def require_compiled_code_runs(bench: Bench, base: str, editable: list[str]) -> None:
    """Refuse a scope with a compiled language that no command compiles or reads.

    Each language is broken alone, since other broken files would hide that it is passed over.
    """
    if not bench.benchmark.canary:
        return
    languages = defaultdict(list)
    for name in filter(needs_compiling, editable):
        languages[suffix_of(name)].append(name)
    for files in languages.values():
        if files == editable:  # `canaries` breaks exactly these
            continue
        tree = bench.hold(base)
        extensions = extensions_of(tree)
        with broken(tree, base, files) as built:
            checks = (
                canary_of_check(bench, tree, base, command) for command in bench.recipe.checks
            )
            if not built or extensions - extensions_of(tree):
                continue
            if any(check.noticed for check in checks) or benchmark_fails(bench, tree):
                continue
        raise InputError(
            f"{files[0]} is in scope, but no command compiles or reads it, so a change to it could "
            "not be judged. Set trees.build (--build) to what compiles it, or narrow the scope."
        )


def unchecked_files(bench: Bench, base: str, final: str) -> list[str]:
    """The changed files that can be broken without any check noticing."""
    repository, recipe = bench.repository, bench.recipe
    changed = set(repository.changed(base, final))
    files = [name for name in repository.files(final) if repository.prefix + name in changed]
    tree = bench.hold(final, beside=base)

    def notices(command: str, names: list[str]) -> bool:
        bench.progress(f"canary: {command}")
        with broken(tree, final, names):
            return canary_of_check(bench, tree, final, command).noticed

    for command in dict.fromkeys([*recipe.checks, *recipe.final_checks]):
        if len(files) == 1:
            files = [] if notices(command, files) else files
        elif files and notices(command, files):
            tried, untried = files[:MOST_BROKEN_ALONE], files[MOST_BROKEN_ALONE:]
            files = [name for name in tried if not notices(command, [name])] + untried
    return files


def _benchmark(
    bench: Bench, scenario: Scenario, intact: Workspace, tree: Workspace, files: list[str]
) -> Canary:
    """Whether one scenario fails, or gives another result, in the broken `tree`."""
    subject = "the benchmark" if scenario == "main" else "the holdout"
    runner, benchmark, method = bench.runner(scenario), bench.benchmark, bench.methods[scenario]
    sound, spoilt = Side(intact.executor, intact.tidy), Side(tree.executor)
    try:
        runner.run([spoilt], new_seed())
        draws = Live(runner, sound, spoilt, method, progress=bench.progress, identical=True)
        margin = 0 if benchmark.name in method.exact else MARGIN_PCT
        series = Contest.of(draws, replace(benchmark.criteria, min_gain_pct=margin)).series
        if draws.ask(lambda _: series.gains(margin) or series.loses(margin)):
            return Canary(subject=subject, noticed=True, detail=CHANGED)
        # Broken code cannot run at all. A broken prompt or table may only score a little less.
        answer = "no"
        if not any(is_source(name) or is_notebook(name) for name in files):
            answer = differ(
                benchmark,
                lambda seed: runner.run([sound], seed)[0],
                lambda seed: runner.run([spoilt], seed)[0],
            )
    except RunFailed:
        return Canary(subject=subject, noticed=True, detail=FAILED)
    if answer == "unresolved":
        return Canary(subject=subject, noticed=False, detail=UNCLEAR, unclear=True)
    if answer == "yes":
        return Canary(subject=subject, noticed=True, detail=CHANGED)
    return Canary(subject=subject, noticed=False, detail=PASSED)


def _unmoved(found: list[Canary]) -> str:
    """The first subject that plainly did not notice."""
    return next((each.subject for each in found if not (each.noticed or each.unclear)), "")


def _refusal(bench: Bench, subject: str, editable: list[str]) -> str:
    """The message for a benchmark that did not notice, with any variable that may be why."""
    commands = f"{bench.benchmark.command} {bench.recipe.trees.build or ''}"
    with suppress(OSError):
        commands += (bench.trees[0].root / "Makefile").read_text(errors="replace")
    named = dict.fromkeys(re.findall(r"\$[{(]?(\w+)", commands))
    outside = [
        n for n in named if os.environ.get(n, "").startswith("/") and n not in USUAL_VARIABLES
    ]
    hint = f" {', '.join(outside)} points outside the tree." if outside else ""
    if not bench.recipe.trees.build and all(map(needs_compiling, editable)):
        return (
            f"{subject.capitalize()} still passed with {', '.join(editable[:3])} broken, so it is "
            "not running this tree's code. Set trees.build (--build) to the command that compiles "
            f"it.{hint}"
        )
    return (
        f"{subject.capitalize()} still passed with {', '.join(editable[:3])} broken, so it is not "
        "running this tree's code. The usual causes are an absolute path, an installed copy, and "
        f"a build folder that all trees share.{hint}"
    )
