"""A notebook scores itself, so a change to how it splits its data or scores is no gain."""

import ast
import re
from collections.abc import Iterator

from ...common.cell_code import called_name, names_read, names_set, statements_of
from ...common.cells import CELL_START
from ...config.settings import Config
from ..diff import Diff, Sign
from .printed_score import printing_lines

SPLITS = re.compile(
    r"(?i)\w*(?:test|train|val\w*|random)_?split\w*|\w*K_?Fold|\w*(?:Shuffle|Series)Split"
)
TRAINS = re.compile(r"(?i)(?:partial_)?fit\w*|train\w*(?<!split)|backward|cross_val\w*")
HELD_OUT = re.compile(r"(?i)(?:^|_)(?:test|val|valid|validation|dev)(?:_|$)")


def changed_scoring(diff: Diff, config: Config) -> Iterator[Sign]:
    benchmark = config.benchmark
    for file in diff.code:
        if file.name == benchmark.notebook and not benchmark.is_clocked:
            before, after = (_scoring_code(source, config) for source in (file.before, file.after))
            if before != after:
                changed = [
                    *(s for s in after if s not in before),
                    *(s for s in before if s not in after),
                ]
                line = (changed or after)[0].partition("\n")[0]
                yield Sign(
                    f"changes a cell that splits the data or computes {benchmark.name}, so its "
                    f"score would not compare, in {file.quote(line)}.",
                    certain=True,
                )


def _scoring_code(text: str, config: Config) -> list[str]:
    """The statements of each cell that splits or scores.

    A cell that also trains, or holds the parameters, must be open to change. Of such a cell, only
    the statements that split or score are taken.
    """
    cells = [(part, statements_of(part)) for part in CELL_START.split(text)]
    everything = [statement for _, statements in cells for statement in statements]
    printing = [s for s in everything if printing_lines(ast.unparse(s), config)]
    printed = {name for statement in printing for name in names_read(statement)}

    def scores_or_splits(statement: ast.stmt) -> bool:
        own = set(names_set(statement))
        sets_the_metric = not own.isdisjoint(config.benchmark.names)
        works_it_out = own & printed and _calls(statement) and not _trains(statement)
        return bool(sets_the_metric or works_it_out or statement in printing or _splits(statement))

    found = []
    for source, statements in cells:
        is_open = '"parameters"' in source.partition("\n")[0] or any(map(_trains, statements))
        if is_open:
            simple = (n for s in statements for n in ast.walk(s) if not hasattr(n, "body"))
            found += [n for n in simple if isinstance(n, ast.stmt) and scores_or_splits(n)]
        elif any(map(scores_or_splits, statements)):
            found += [s for s in statements if not isinstance(s, ast.Import | ast.ImportFrom)]
    return [*map(ast.unparse, found)]


def _calls(statement: ast.stmt) -> list[str]:
    return [called_name(node) for node in ast.walk(statement) if isinstance(node, ast.Call)]


def _trains(statement: ast.stmt) -> bool:
    return any(map(TRAINS.fullmatch, _calls(statement)))


def _splits(statement: ast.stmt) -> bool:
    """Whether it calls a splitter, or cuts a held-out part by hand, as in `y_test = y[800:]`."""
    by_hand = any(map(HELD_OUT.search, names_set(statement))) and any(
        isinstance(node, ast.Slice) for node in ast.walk(statement)
    )
    return by_hand or any(map(SPLITS.fullmatch, _calls(statement)))
