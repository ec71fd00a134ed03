"""Changed lines that neither the probe nor a check runs."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..bench.results import LinesRun
from ..bench.run.role import Role
from ..bench.workspace import Workspace
from ..common.file_kinds import is_prose
from .changed import changed_lines, statements
from .probe import ProbeSeed
from .probing import ProbingBench
from .tracing import Tracer, read_lcov

SLOWER_WHEN_TRACED = 10


def lines_run(bench: ProbingBench, base: str, final: str, seeds: Sequence[ProbeSeed]) -> LinesRun:
    """Run the checks and the probe on `final`, and find the changed lines that none of them runs.

    `seeds` are those on which the probe has compared the two commits.
    """
    changed = changed_lines(bench.repository, base, final)
    changed = {name: lines for name, lines in changed.items() if not is_prose(name)}
    if not (bench.recipe.lcov or any(name.endswith(".py") for name in changed)):
        return LinesRun(other_files=[*changed])
    tree = bench.hold(final, beside=base)
    parsed = {n: statements((tree.root / n).read_bytes()) for n in changed if n.endswith(".py")}
    python = {name: spans for name, spans in parsed.items() if spans is not None}
    lcov = tree.root / bench.recipe.lcov if bench.recipe.lcov else None
    if lcov:
        lcov.unlink(missing_ok=True)  # A file that was committed tells of other code.
    found: dict[str, dict[int, bool]] = {}  # by file and changed line, whether it ran
    followed: dict[str, bool] = {}  # by command, whether any Python was traced in it
    with tempfile.TemporaryDirectory(prefix="lines-") as scratch:
        wanted = {
            name: {line for changed_line in changed[name] for line in spans.get(changed_line, ())}
            for name, spans in python.items()
        }
        tracer = Tracer(Path(scratch), tree, wanted)
        env = tracer.env if python else {}
        kept = [Path(scratch), tree.path]  # where writes must outlast the sandbox
        for command in _run_each(bench, base, tree, seeds, env, kept):
            followed[command] = tracer.collect()
            listed = read_lcov(lcov, tree.root) if lcov else {}
            for name, lines in changed.items():
                if name in python and any(followed.values()):
                    spans = {n: python[name][n] for n in lines & python[name].keys()}
                    # A line has run if any line of its statement has.
                    seen = {n: not tracer.ran[name].isdisjoint(s) for n, s in spans.items()}
                elif name in listed:
                    seen = {n: ran for n, ran in listed[name].items() if n in lines}
                else:
                    continue
                found[name] = seen | {n: True for n, ran in found.get(name, {}).items() if ran}
            to_follow = changed if lcov else python
            if all(name in found and all(found[name].values()) for name in to_follow):
                break
    tree.commit = None  # to be checked out afresh
    blind = [command for command, traced in followed.items() if python and not traced]
    return _summary(found, [*changed], blind)


def _summary(found: dict[str, dict[int, bool]], changed: list[str], blind: list[str]) -> LinesRun:
    never = {name: sorted(n for n, ran in seen.items() if not ran) for name, seen in found.items()}
    return LinesRun(
        followed=sum(map(len, found.values())),
        never={name: lines for name, lines in never.items() if lines},
        other_files=[name for name in changed if name not in found],
        blind_commands=blind,
    )


def _run_each(
    bench: ProbingBench,
    base: str,
    tree: Workspace,
    seeds: Sequence[ProbeSeed],
    env: dict[str, str],
    kept: list[Path],
) -> Iterator[str]:
    """Run the checks, the probe and then the slow final checks. Yield each command after it."""
    recipe, differ = bench.recipe, bench.differ

    def checks(commands: list[str]) -> Iterator[str]:
        for command in commands:
            bench.progress(f"following: {command}")
            timeout_s = SLOWER_WHEN_TRACED * recipe.timeout_of(command)
            tree.executor.run(Role.CHECK, command, timeout_s, env, scratch=kept)
            yield command

    yield from checks(recipe.checks)
    if differ:
        for seed in seeds:
            bench.progress("following the probe")
            cases = differ.cases_of(bench.hold(base, beside=tree.commit), seed)
            usual_s = SLOWER_WHEN_TRACED * cases.seconds
            differ.probe.replay(tree.executor, seed, cases.inputs, usual_s, env, kept)
            yield differ.probe.command
    yield from checks([command for command in recipe.final_checks if command not in recipe.checks])
