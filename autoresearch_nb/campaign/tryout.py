"""Running a benchmark once, to see what it prints."""

from ..config.folder import Folder
from ..config.settings import Config
from ..core.compare import temporary_bench
from ..core.errors import InputError
from ..core.git.repository import Repository
from ..core.measure.runner import RunFailed, Runner, Side
from ..core.workspace import CommandFailed
from .locks import host_lock


def try_benchmark(repository: Repository, config: Config, folder: Folder) -> dict[str, float]:
    """In a tree of the base, so that the checkout is not written to."""
    try:
        with temporary_bench(repository, config, folder.path) as bench, host_lock(bench.progress):
            tree = bench.hold(repository.resolve(config.base))
            run = Runner(config.benchmark, [], "main").run([Side(tree.root, tree.env)], seed=1)[0]
    except (CommandFailed, RunFailed) as failure:
        raise InputError(f"{failure}\n{failure.output[-1500:]}") from None
    return {name: value for name, value in run.items() if not name.startswith("_")}
