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
    """`seeds` are those on which the probe has compared the two."""
    changed = changed_lines(bench.repository, base, final)
    changed = {name: lines for name, lines in changed.items() if not is_prose(name)}
    if not (bench.recipe.lcov or any(name.endswith(".py") for name in changed)):
        return LinesRun(other_files=[*changed])
    tree = bench.hold(final, beside=base)
    parsed = {n: statements((tree.root / n).read_bytes()) for n in changed if n.endswith(".py")}
    python = {name: spans for name, spans in parsed.items() if spans is not None}
    lcov = tree.root / bench.recipe.lcov if bench.recipe.lcov else None
    if lcov:
        lcov.unlink(missing_ok=True)  # one that was committed tells of other code
    found: dict[str, dict[int, bool]] = {}
    followed: dict[str, bool] = {}
    with tempfile.TemporaryDirectory(prefix="lines-") as scratch:
        wanted = {
            name: {line for changed_line in changed[name] for line in spans.get(changed_line, ())}
            for name, spans in python.items()
        }
        tracer = Tracer(Path(scratch), tree, wanted)
        env, kept = tracer.env if python else {}, [Path(scratch), tree.path]
        for command in _run_each(bench, base, tree, seeds, env, kept):
            followed[command] = tracer.collect()
            listed = read_lcov(lcov, tree.root) if lcov else {}
            for name, lines in changed.items():
                seen = {n: ran for n, ran in listed.get(name, {}).items() if n in lines}
                if name in python and any(followed.values()):
                    spans = {n: python[name][n] for n in lines & python[name].keys()}
                    seen = {n: not tracer.ran[name].isdisjoint(s) for n, s in spans.items()}
                elif name not in listed:
                    continue
                found[name] = seen | {n: True for n, ran in found.get(name, {}).items() if ran}
            to_follow = changed if lcov else python
            if all(name in found and all(found[name].values()) for name in to_follow):
                break
    tree.commit = None  # to be checked out afresh
    never = {name: sorted(n for n, ran in seen.items() if not ran) for name, seen in found.items()}
    return LinesRun(
        followed=sum(map(len, found.values())),
        never={name: lines for name, lines in never.items() if lines},
        other_files=[name for name in changed if name not in found],
        blind_commands=[command for command, seen in followed.items() if python and not seen],
    )


def _run_each(
    bench: ProbingBench,
    base: str,
    tree: Workspace,
    seeds: Sequence[ProbeSeed],
    env: dict[str, str],
    kept: list[Path],
) -> Iterator[str]:
    """The quick ones first. Yields each command once it has run."""
    recipe, differ = bench.recipe, bench.differ

    def checks(commands: list[str]) -> Iterator[str]:
        for command in commands:
            bench.progress(f"following: {command}")
            timeout_s = SLOWER_WHEN_TRACED * recipe.timeout_of(command)
            tree.executor.run(Role.CHECK, command, timeout_s, env, scratch=kept)
            yield command

    yield from checks(recipe.checks)
    for seed in seeds if differ else ():
        assert differ
        bench.progress("following the probe")
        cases = differ.cases_of(bench.hold(base, beside=tree.commit), seed)
        usual_s = SLOWER_WHEN_TRACED * cases.seconds
        differ.probe.replay(tree.executor, seed, cases.inputs, usual_s, env, kept)
        yield differ.probe.command
    yield from checks([command for command in recipe.final_checks if command not in recipe.checks])
