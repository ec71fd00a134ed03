"""Changed and removed lines that neither the probe nor a check runs."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..bench.results import LinesRun
from ..bench.run.role import Role
from ..bench.workspace import Workspace
from ..common.file_kinds import is_prose
from ..git.repository import Repository
from .changed import Hunk, hunks_by_file, statements
from .probe import ProbeSeed
from .probing import ProbingBench, Source
from .tracing import Tracer, read_lcov

SLOWER_WHEN_TRACED = 10


def lines_run(bench: ProbingBench, base: str, final: str, seeds: Sequence[ProbeSeed]) -> LinesRun:
    """Find the changed lines that nothing runs in `final`, and the removed ones in `base`.

    `seeds` are those on which the probe has compared the two commits.
    """
    repository = bench.repository
    hunks = {
        n: found for n, found in hunks_by_file(repository, base, final).items() if not is_prose(n)
    }
    added = {name: {line for hunk in found for line in hunk.new} for name, found in hunks.items()}
    sources = list(bench.sources(base, final, seeds))
    in_final = _follow(bench, base, final, added, sources)
    removed = _removed(repository, base, final, hunks, in_final.never)
    return in_final.but(removed=_follow(bench, base, base, removed, sources).never)


def _removed(
    repository: Repository,
    base: str,
    final: str,
    hunks: dict[str, list[Hunk]],
    named: dict[str, list[int]],
) -> dict[str, set[int]]:
    """The base's lines that are gone, but for those that moved or whose successors are `named`."""
    texts = {name: repository.read(final, name).split(b"\n") for name in hunks}
    added = {texts[n][line - 1].strip() for n in hunks for hunk in hunks[n] for line in hunk.new}
    removed = {}
    for name, found in hunks.items():
        before = repository.read(base, name).split(b"\n")
        unnamed = (hunk for hunk in found if set(hunk.new).isdisjoint(named.get(name, ())))
        gone = (line for hunk in unnamed for line in hunk.old)
        removed[name] = {line for line in gone if before[line - 1].strip() not in added}
    return removed


def _follow(
    bench: ProbingBench,
    base: str,
    commit: str,
    wanted_lines: dict[str, set[int]],
    sources: list[Source],
) -> LinesRun:
    """Run the checks and the probe on a commit, and see which of these lines they run."""
    changed = {name: lines for name, lines in wanted_lines.items() if lines}
    if not (bench.recipe.lcov or any(name.endswith(".py") for name in changed)):
        return LinesRun(other_files=[*changed])
    tree = bench.hold(commit, beside=None if commit == base else base)
    by_line = {n: statements((tree.root / n).read_bytes()) for n in changed if n.endswith(".py")}
    python = {name: spans for name, spans in by_line.items() if spans is not None}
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
        for command in _run_each(bench, base, tree, sources, env, Path(scratch)):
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
    sources: list[Source],
    env: dict[str, str],
    scratch: Path,
) -> Iterator[str]:
    """Run the checks, the cases and then the slow final checks. Yield each command after it."""
    recipe = bench.recipe
    kept = [scratch, tree.path]  # where writes must outlast the sandbox, as an LCOV file must

    def checks(commands: list[str]) -> Iterator[str]:
        for command in commands:
            bench.progress(f"following: {command}")
            timeout_s = SLOWER_WHEN_TRACED * recipe.timeout_of(command)
            tree.executor.run(Role.CHECK, command, timeout_s, env, scratch=kept)
            yield command

    yield from checks(recipe.checks)
    for differ, seeds in sources:
        is_probe = differ.probe.source == "probe"
        for seed in seeds:
            bench.progress("following the cases")
            cases = differ.cases_of(bench.hold(base, beside=tree.commit), seed)
            usual_s = SLOWER_WHEN_TRACED * cases.seconds
            differ.probe.replay(
                tree, seed, cases.inputs, usual_s, env, kept if is_probe else [scratch]
            )
            yield differ.probe.command if is_probe else "the tests' calls"
    yield from checks([command for command in recipe.final_checks if command not in recipe.checks])
