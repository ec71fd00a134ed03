"""Comparing two refs of a repository, with no campaign."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from ..config import Config
from ..errors import InputError
from ..evidence import Comparison, Method
from ..locks import host_lock
from ..measure.judge import Judge
from ..measure.runner import RunFailed
from ..ratchet.fixtures import gather
from ..ratchet.repository import Repository
from ..ratchet.tree import CommandFailed
from .bench import Bench


def compare_refs(
    where: Path, base: str, candidate: str, config: Config, progress: Callable[[str], None]
) -> Comparison:
    repository = Repository(where)
    commits = [repository.resolve(ref) for ref in (base, candidate)]
    home = Path(tempfile.mkdtemp(prefix="autoresearch-nb-")).resolve()
    bench = Bench(repository, config, where, home, progress)
    serial = config.benchmark.pairing == "serial"
    bench.methods["main"] = Method(pairing="serial" if serial else "duet")
    min_gain_pct = config.thresholds.min_gain_pct
    try:
        gather(repository, home / "fixtures", skip=[])
        with host_lock(progress):
            draws = bench.draws(*commits)
            try:
                found = draws.ask(lambda d: Judge.of(d, config.benchmark, min_gain_pct).compare())
            except RunFailed as failure:
                ref = base if failure.side is draws.base else candidate
                raise InputError(f"At {ref}: {failure}\n{failure.output}") from None
    except CommandFailed as failure:
        raise InputError(f"{failure}\n{failure.output}") from None
    finally:
        for tree in bench.trees:
            tree.remove()
        shutil.rmtree(home, ignore_errors=True)
    notes = [f"Measured serially, because {draws.method.why}."] if draws.method.why else []
    return found.model_copy(update={"warnings": [*found.warnings, *notes]})
