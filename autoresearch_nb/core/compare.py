"""Measuring refs of a repository, with no campaign."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .bench import Bench
from .canary import canaries
from .errors import InputError, Unnoticed
from .git.fixtures import gather
from .git.repository import Repository
from .git.worktree import forget_worktrees
from .measure.runner import RunFailed, Side
from .progress import Progress, silent
from .run.lock import host_lock
from .settings import Recipe
from .stats.judge import Judge
from .stats.runs import Comparison, Method, Run
from .workspace import CommandFailed


@contextmanager
def _temporary_bench(
    repository: Repository, recipe: Recipe, campaign: Path, progress: Progress
) -> Iterator[Bench]:
    home = Path(tempfile.mkdtemp(prefix="autoresearch-nb-")).resolve()
    try:
        gather(repository, home / "fixtures", skip=[])
        with host_lock(progress):
            yield Bench(repository, recipe, campaign, home, progress)
    except (CommandFailed, RunFailed) as failure:
        raise InputError(f"{failure}\n{failure.output}") from None
    finally:
        shutil.rmtree(home, ignore_errors=True)
        forget_worktrees(repository, home)


def compare_refs(
    where: Path, base: str, candidate: str, recipe: Recipe, progress: Progress = silent
) -> Comparison:
    repository, benchmark = Repository(where, project=True), recipe.benchmark
    first, second = repository.resolve(base), repository.resolve(candidate)
    with _temporary_bench(repository, recipe, where, progress) as bench:
        bench.methods["main"] = Method(
            pairing="serial" if benchmark.pairing == "serial" else "duet"
        )
        draws = bench.draws(first, second)
        try:
            found = draws.ask(lambda drawn: Judge.of(drawn, benchmark).compare_both_ways())
        except RunFailed as failure:
            ref = base if failure.side is draws.base else candidate
            raise InputError(f"At {ref}: {draws.explain(failure)}\n{failure.output}") from None
        notes = [f"Measured serially, because {draws.method.why}."] if draws.method.why else []
        if found.verdict in ("no_effect", "unresolved"):
            notes += _unrun_code(bench, first, second)
    if (found.gain_pct or 0) > 90:
        notes.append("The gain is over 90%. Check that the work is still being done.")
    return found.but(warnings=[*found.warnings, *notes])


def _unrun_code(bench: Bench, base: str, candidate: str) -> list[str]:
    """No difference is also what two trees show when they run one and the same code."""
    repository = bench.repository
    changed = repository.git.names("diff-tree", "-r", "--name-only", base, candidate)
    files = [name for name in repository.files(candidate) if repository.prefix + name in changed]
    try:
        canaries(bench, candidate, files)
    except Unnoticed as refusal:
        return [refusal.finding]
    return []


def run_once(repository: Repository, recipe: Recipe, campaign: Path) -> Run:
    """What the benchmark prints in a tree of HEAD, so that the checkout is not written to."""
    with _temporary_bench(repository, recipe, campaign, silent) as bench:
        tree = bench.hold(repository.resolve("HEAD"))
        run = bench.runner().run([Side(tree.executor)], seed=1)[0]
    return {name: value for name, value in run.items() if not name.startswith("_")}
