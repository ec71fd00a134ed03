"""`%%faster` and `%%optimize`."""

import argparse
import re
import shlex
from typing import Any, NoReturn

from ..common.errors import InputError
from ..config.overrides import parse_assignments
from .cell import Cell, variables_made, variables_read, variables_set

DIVIDER = re.compile(r"(?mi)^#?[ \t]*(?:-{3,}|vs\.?|new:?)[ \t]*$")
TIMING_MAGIC = re.compile(r"\A\s*%%time(?:it)?\b.*\n")


def register(shell: Any) -> None:
    def faster(line: str, cell: str) -> Any:
        """Is the code under a line of `# ---` faster than that above it, and still the same?

        With no such line, the cell is compared with the statement after `%%faster`, or else with
        the cell that ran last.
        """
        return _faster(shell, line, cell)

    def optimize(line: str, cell: str) -> Any:
        """Make this cell faster. Options: PROPOSER, --name NAME, --same X, --set KEY=VALUE"""
        return _optimize(shell, line, cell)

    for magic in (faster, optimize):
        shell.register_magic_function(magic, "cell")


def _sides(shell: Any, line: str, cell: str) -> list[str]:
    if len(parts := DIVIDER.split(cell)) == 2 and all(map(str.strip, parts)):
        return parts
    earlier = [each for each in shell.history_manager.input_hist_raw if "%faster" not in each]
    old = line.strip() or TIMING_MAGIC.sub("", earlier[-1])
    if len(parts) > 1 or not old or old.startswith("%"):
        raise InputError("Write the old code, then one line of `# ---`, and then the new code.")
    return [old, cell]


def _faster(shell: Any, line: str, cell: str) -> Any:
    from .faster import faster

    old, new = _sides(shell, line, cell)
    reads = variables_read([old, new], shell.user_ns)
    makes, its_own = variables_made(old), variables_made(new)
    in_both = [name for name in variables_set(old) if name in variables_set(new)]
    of_old = {name: name for name in [*makes, *in_both]}
    # As in `slow = …` and `fast = …`, each may have a name of its own for the one result.
    is_renamed = len(makes) == len(its_own) == 1
    of_new = of_old | {makes[0]: its_own[0]} if is_renamed else of_old
    cells = Cell(old, shell.user_ns, reads, of_old), Cell(new, shell.user_ns, reads, of_new)
    return faster(*cells, [tuple(shell.user_ns[name] for name in reads)], names=reads)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. {self.format_usage().strip()}")


def _optimize(shell: Any, line: str, cell: str) -> Any:
    from .optimize import optimize_subject
    from .subjects import of_cell

    parser = _Parser("%%%%optimize", add_help=False)
    parser.add_argument("named", nargs="?", metavar="PROPOSER")
    parser.add_argument("--proposer")
    parser.add_argument("--name")
    parser.add_argument("--same", action="append", default=[], metavar="VARIABLE")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args(shlex.split(line))
    proposer = options.proposer or options.named
    if callable(shell.user_ns.get(proposer)):
        proposer = shell.user_ns[proposer]
    subject = of_cell(cell, shell.user_ns, options.same)
    return optimize_subject(subject, proposer, options.name, parse_assignments(options.set))
