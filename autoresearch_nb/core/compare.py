"""Comparing two refs of a repository, with no campaign."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..campaign.locks import host_lock
from ..config.settings import Config
from ..rules.verdict import judge_of
from .bench import Bench
from .canary import Unnoticed, canaries
from .errors import InputError
from .git.fixtures import gather
from .git.repository import Repository
from .measure.runner import RunFailed
from .stats.runs import Comparison, Method
from .workspace import CommandFailed, forget_worktrees


@contextmanager
def temporary_bench(repository: Repository, config: Config, campaign: Path) -> Iterator[Bench]:
    home = Path(tempfile.mkdtemp(prefix="autoresearch-nb-")).resolve()
    try:
        gather(repository, home / "fixtures", skip=[])
        yield Bench(repository, config, campaign, home)
    finally:
        shutil.rmtree(home, ignore_errors=True)
        forget_worktrees(repository, home)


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


def compare_refs(
    where: Path, base: str, candidate: str, config: Config, progress: Callable[[str], None]
) -> Comparison:
    repository = Repository(where, project=True)
    first, second = repository.resolve(base), repository.resolve(candidate)
    with temporary_bench(repository, config, where) as bench, host_lock(progress):
        bench.progress = progress
        serial = config.benchmark.pairing == "serial"
        bench.methods["main"] = Method(pairing="serial" if serial else "duet")
        try:
            draws = bench.draws(first, second)
            found = draws.ask(lambda drawn: judge_of(config, drawn).compare_both_ways())
        except CommandFailed as failure:
            raise InputError(f"{failure}\n{failure.output}") from None
        except RunFailed as failure:
            ref = base if failure.side is draws.base else candidate
            raise InputError(f"At {ref}: {draws.explain(failure)}\n{failure.output}") from None
        notes = [f"Measured serially, because {draws.method.why}."] if draws.method.why else []
        if found.verdict in ("no_effect", "unresolved"):
            notes += _unrun_code(bench, first, second)
    notes += ["The gain is over 90%. Check that the work is still being done."] * (
        (found.gain_pct or 0) > 90
    )
    return found.model_copy(update={"warnings": [*found.warnings, *notes]})
