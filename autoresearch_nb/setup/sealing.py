"""Finding out whether the base works sealed, and going on without the seal if it does not."""

import re
from collections.abc import Callable
from typing import TypeVar

from ..behaviour.probing import ProbingBench
from ..bench.bench import failed
from ..bench.pairs.live import new_seed
from ..bench.pairs.runner import RunFailed, Side
from ..bench.run import bubblewrap
from ..bench.settings import Sandbox
from ..bench.workspace import CommandFailed
from ..campaign.journal import Journal
from ..campaign.measurer import Measurer
from ..common.errors import InputError, UnclearDirection
from ..common.files import digest
from ..common.text import one_line
from ..config.settings import Config
from ..ledger.records import Sealing

T = TypeVar("T")
NO_CONNECTION = re.compile(r"(?i)connection refused|unreachable|ECONN|resolution|can't connect")
READ_ONLY = re.compile(r"(?i)read-only file|EROFS")
NO_VARIABLE = re.compile(r"KeyError|(?i:variable|not set|authenticat|password)")
ANY_REMEDY = (
    "Allow what it needs under [sandbox]: the network, a folder, a socket or a variable. If one "
    "command uses what another builds, move that to trees.build."
)
TRIED_WITH = {"sandbox", "trees", "checks", "behaviour"}


def sealing_stamp(config: Config) -> str:
    """A digest of what decides whether the base works sealed. Empty if no seal is wanted."""
    if not config.recipe.wants_seal:
        return ""
    return digest(config.model_dump_json(include=TRIED_WITH) + bubblewrap.obstacle())[:16]


def sealed_if_possible(
    bench: ProbingBench, base: str, work: Callable[[ProbingBench, str], T]
) -> tuple[T, str]:
    """Do the work sealed, or unsealed if it fails only under the seal.

    `work` raises InputError if the base fails. Returns its result, and the obstacle to sealing, if
    there is one.
    """
    obstacle = bench.seal(bench.recipe.wants_seal)
    try:
        return work(bench, base), obstacle
    except InputError as error:
        if not bench.sealed or isinstance(error, UnclearDirection):
            raise
        said = _gist(str(error))
    bench.progress("trying without the sandbox")
    bench.seal(False)
    for tree in bench.trees:
        tree.remove()
    found = work(bench, base)
    old = " It may only need bubblewrap 0.11, under which it can write to its tree and /tmp."
    obstacle = f"The base fails only when sealed ({said}). {_remedy(said, bench.recipe.sandbox)}"
    if not bubblewrap.can_throw_away(bench.trees[0].path.parent):
        obstacle += old
    if bench.recipe.sandbox.mode == "required":
        raise InputError(f'sandbox.mode is "required". {obstacle}')
    return found, obstacle


def _remedy(failure: str, settings: Sandbox) -> str:
    if NO_CONNECTION.search(failure) and settings.network:
        return "If it uses a socket file, add that to `writable`, under [sandbox]."
    if NO_CONNECTION.search(failure):
        return "It seems to need `network = true`, under [sandbox]."
    if READ_ONLY.search(failure):
        return "It seems to need that folder in `writable`, under [sandbox]."
    if NO_VARIABLE.search(failure):
        return "It seems to need that name in `variables`, under [sandbox]."
    return ANY_REMEDY


def _gist(error: str) -> str:
    """Shorten an error to its first sentence and the last line that the command printed."""
    first, *rest = error.splitlines()
    printed = [
        line for line in rest if line.strip() and not line.startswith(("`", "(", "It must print"))
    ]
    parts = [re.split(r"\. (?=[A-Z])", first)[0], *printed[-1:]]
    return ": ".join(one_line(part).rstrip(".") for part in parts)


def record_sealing(config: Config, journal: Journal, obstacle: str) -> None:
    wanted = config.recipe.wants_seal
    if wanted or journal.now.sealing:
        journal.record(Sealing(stamp=sealing_stamp(config), obstacle=obstacle, wanted=wanted))


def reconsider_sealing(config: Config, journal: Journal, measurer: Measurer) -> None:
    """Try the seal again if the settings or the machine have changed since it was last tried."""
    earlier, base, obstacle = journal.now.sealing, journal.now.segment.base_commit, ""
    if (earlier.stamp if earlier else "") != sealing_stamp(config):
        if config.recipe.wants_seal:
            _, obstacle = measurer.measure(sealed_if_possible, base, work=_run_everything_once)
        record_sealing(config, journal, obstacle)


def _run_everything_once(bench: ProbingBench, base: str) -> None:
    try:
        if check := failed(bench.check(base, bench.recipe.checks)):
            raise InputError(f"The check `{check.command}` fails on the base.\n{check.output}")
        tree = bench.hold(base)
        for scenario in bench.scenarios:
            bench.runner(scenario).run([Side(tree.executor)], new_seed())
    except (CommandFailed, RunFailed) as failure:
        raise InputError(f"{failure} This is the base.\n{failure.output}") from None
    if bench.differ and (cases := bench.differ.explore(tree, bench.differ.usual)).failure:
        raise InputError(f"The probe {cases.failure} on the base.\n{cases.output}")
    tree.tidy()
