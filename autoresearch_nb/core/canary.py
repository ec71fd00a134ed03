"""Proof that the commands run a tree's own code: with that code broken, they must notice."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from .bench import Bench
from .cells import is_notebook
from .errors import InputError, Unnoticed
from .extensions import extensions_of
from .file_kinds import is_source, needs_compiling, suffix_of
from .measure.contrast import differ
from .measure.live import Live, new_seed
from .measure.runner import RunFailed, Side
from .results import Canary
from .stats.judge import Judge
from .stats.runs import Scenario
from .tally import falls_short
from .workspace import LONG_AGO, CommandFailed, Workspace

# Not valid in any language that we know of. PHP needs its opening tag to notice.
BROKEN = b"<?php ) ] } broken by the canary \" '\n"
FAILED, PASSED, CHANGED = "failed, as it should", "still passed", "gave another result"
UNCLEAR = "gave a result that we could not tell from noise"
USUAL_VARIABLES = ("PWD", "PATH", "SHELL", "TMPDIR", "AUTORESEARCH_CAMPAIGN")
MARGIN_PCT = 5  # so that noise alone does not pass for a change
MOST_BROKEN_ALONE = 30


@contextmanager
def broken(
    tree: Workspace, commit: str, files: Sequence[str], backdated: bool = False
) -> Iterator[bool]:
    """Hold the commit with these files broken. Gives whether the build passed."""
    try:
        tree.checkout(commit)
        tree.forget_builds()
        for name in files:
            (tree.root / name).write_bytes(BROKEN)
        for name in tree.worktree.repository.files(commit) if backdated else []:
            with suppress(OSError):
                os.utime(tree.root / name, LONG_AGO)
        yield _builds(tree)
    finally:
        tree.checkout(commit)


def _builds(tree: Workspace) -> bool:
    with suppress(CommandFailed):
        tree.build()
        return True
    return False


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
    held = bench.hold_both(base, base)
    intact, tree = held[::-1] if within is held[0] else held
    products = tree.products()

    def benchmarks() -> list[Canary]:
        return [_benchmark(bench, each, intact, tree, editable) for each in bench.scenarios]

    # First with files that look old, which only a build from another tree can pass for built.
    with broken(tree, base, editable, backdated=True) as built:
        found = benchmarks()
        has_own_build = False
        if _unmoved(found) and products:
            tree.strip(products)
            _builds(tree)
            has_own_build = not _unmoved(benchmarks())
            tree.remove()
    if has_own_build:  # from setup or a commit, which a build of the broken files must replace
        with broken(tree, base, editable) as built:
            found = benchmarks() if built else []
    if subject := _unmoved(found):
        raise Unnoticed(_refusal(bench, subject, editable))
    found = found if built else [Canary(subject="the build", noticed=True, detail=FAILED)]
    if checks and bench.recipe.checks:
        with broken(tree, base, editable):
            found += [_check(bench, tree, base, command) for command in bench.recipe.checks]
    return found


def require_compiled_code_runs(bench: Bench, base: str, editable: list[str]) -> None:
    """Among other files, those of a compiled language may be passed over with no error."""
    languages = defaultdict(list)
    for name in filter(needs_compiling, editable if bench.benchmark.canary else []):
        languages[suffix_of(name)].append(name)
    for files in (files for files in languages.values() if files != editable):
        tree = bench.hold(base)
        extensions = extensions_of(tree)
        with broken(tree, base, files) as built:
            checks = (_check(bench, tree, base, command) for command in bench.recipe.checks)
            if not built or extensions - extensions_of(tree):
                continue
            if any(check.noticed for check in checks) or _benchmark_fails(bench, tree):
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
            return _check(bench, tree, final, command).noticed

    for command in dict.fromkeys([*recipe.checks, *recipe.final_checks]):
        if len(files) == 1:
            files = [] if notices(command, files) else files
        elif files and notices(command, files):
            tried, untried = files[:MOST_BROKEN_ALONE], files[MOST_BROKEN_ALONE:]
            files = [name for name in tried if not notices(command, [name])] + untried
    return files


def fails_when_broken(bench: Bench, tree: Workspace, commit: str, files: list[str]) -> bool:
    """The quick proof, which needs no second tree. If it fails, `canaries` looks closer."""
    bench.progress("canary")
    with broken(tree, commit, files):
        fails = _benchmark_fails(bench, tree)
    tree.prepare(commit)  # or the other tree could fail by running this one's code
    return fails


def require_probe_notices(bench: Bench, base: str, editable: list[str]) -> None:
    if not (editable and bench.benchmark.canary and (differ := bench.differ)):
        return
    intact, tree = bench.hold_both(base, base)
    expected = differ.cases_of(intact, differ.usual)
    with broken(tree, base, editable) as built:
        if not built:
            return
        actual = differ.probe.replay(tree.executor, differ.usual, expected.inputs, expected.seconds)
    if not actual.failure and not differ.suspects(expected, actual):
        raise Unnoticed(
            f"The probe gave the same results with {', '.join(editable[:3])} broken, so it is not "
            "running this tree's code."
        )


def _benchmark_fails(bench: Bench, tree: Workspace) -> bool:
    runner = bench.runner()
    runner.expect(bench.methods["main"].workloads)
    return isinstance(runner.attempt([Side(tree.executor)], new_seed())[0], RunFailed)


def _check(bench: Bench, tree: Workspace, commit: str, command: str) -> Canary:
    check = bench.run_check(tree, command)
    usual = bench.tallies.get((bench.repository.tree_of(commit), command))
    # A runner that finds no tests still fails, as it imports the broken files to look.
    if usual and not usual.ran:
        return Canary(subject=f"`{command}`", noticed=False, detail="ran no tests", of_check=True)
    noticed = not check.passed or falls_short(check.tests, usual)
    detail = FAILED if noticed else PASSED
    return Canary(subject=f"`{command}`", noticed=noticed, detail=detail, of_check=True)


def _benchmark(
    bench: Bench, scenario: Scenario, intact: Workspace, tree: Workspace, files: list[str]
) -> Canary:
    subject = "the benchmark" if scenario == "main" else "the holdout"
    runner, benchmark, method = bench.runner(scenario), bench.benchmark, bench.methods[scenario]
    sound, spoilt = Side(intact.executor, intact.tidy), Side(tree.executor)
    try:
        runner.run([spoilt], new_seed())
        draws = Live(runner, sound, spoilt, method, progress=bench.progress, identical=True)
        margin = 0 if benchmark.name in method.exact else MARGIN_PCT
        series = Judge.of(draws, benchmark, margin).series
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
    return Canary(
        subject=subject, noticed=answer == "yes", detail=CHANGED if answer == "yes" else PASSED
    )


def _unmoved(found: list[Canary]) -> str:
    """The first subject that plainly did not notice."""
    return next((each.subject for each in found if not (each.noticed or each.unclear)), "")


def _refusal(bench: Bench, subject: str, editable: list[str]) -> str:
    commands = f"{bench.benchmark.command} {bench.recipe.trees.build or ''}"
    with suppress(OSError):
        commands += (bench.trees[0].root / "Makefile").read_text(errors="replace")
    named = dict.fromkeys(re.findall(r"\$[{(]?(\w+)", commands))
    outside = [
        n for n in named if os.environ.get(n, "").startswith("/") and n not in USUAL_VARIABLES
    ]
    hint = f" {', '.join(outside)} points outside the tree." if outside else ""
    return (
        f"{subject.capitalize()} still passed with {', '.join(editable[:3])} broken, so it is not "
        "running this tree's code. The usual causes are an absolute path, an installed copy, and "
        f"a build folder that all trees share.{hint}"
    )
