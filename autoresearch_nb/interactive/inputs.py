"""The arguments with which two functions are called, and other arguments like them."""

import copy
import inspect
import json
import random
import reprlib
import sys
from collections.abc import Callable, Sequence
from typing import Any

from ..common.errors import InputError
from ..common.imports import import_inside
from ..common.text import one_line

Arguments = tuple[Any, ...]
Given = Sequence[Any] | Callable[[random.Random], Any] | None
DRAWN = 8  # inputs that a function of a random.Random is asked for, to stand as the given ones
ROWS = (30, 200)  # of a piece of a table. In fewer, pandas may infer another dtype by chance.


class Inputs:
    def __init__(self, given: Given, edges: Sequence[float] = ()) -> None:
        """`edges` are numbers in the code, at which a comparison may tip."""
        self.edges = edges
        self.draw = given if callable(given) else None
        if not (given is None or self.draw or (isinstance(given, list | tuple) and given)):
            raise InputError(
                "`inputs` is a list of argument tuples, such as [(table,)], or a function that "
                "makes one from a random.Random."
            )
        self._listed = [] if callable(given) else [*map(_as_arguments, given or [()])]
        self.count = len(self._listed) or DRAWN

    def given(self, index: int) -> Arguments:
        """One of the user's inputs. It is their own object, so copy it before a call."""
        if self.draw:
            return _as_arguments(self.draw(random.Random(index)))
        return self._listed[index % self.count]

    def varied(self, seed: int) -> Arguments:
        """A new input if they are drawn, or else a given one, with other rows in its tables."""
        rng = random.Random(seed)
        arguments = self.given(rng.randrange(2**31))
        if seed < self.count or not has_tables(arguments):
            return self.given(seed)
        # One seed for all, so that tables of one length still fit together.
        rows_seed = rng.random()
        return tuple(
            _varied_table(each, random.Random(rows_seed), rng, self.edges)
            if _is_table(each)
            else each
            for each in arguments
        )

    def neighbour(self, seed: int) -> Arguments:
        """Like `varied`, but plain values are also cut down and mutated, as a campaign's are."""
        arguments, rng = self.varied(seed), random.Random(seed)
        if seed < self.count or has_tables(arguments) or (self.draw and rng.random() < 0.1):
            return arguments
        mutations, values = import_inside("mutations"), import_inside("values")
        mutations.forget_tries()  # so that the seed gives the same input in every process
        piece = json.loads(json.dumps(mutations.Cutter(rng).cut(arguments, [seed])))
        form = mutations.mutated(piece, rng)
        return tuple(values.revived(form, lambda _, *path: mutations.part_at(arguments, path)))


def _as_arguments(item: object) -> Arguments:
    return item if type(item) is tuple else (item,)


def _is_table(value: Any) -> bool:
    is_array = "numpy" in sys.modules and isinstance(value, sys.modules["numpy"].ndarray)
    return bool((is_array and value.ndim) or hasattr(type(value), "iloc")) and len(value) > 1


def has_tables(arguments: Arguments) -> bool:
    return any(map(_is_table, arguments))


def _varied_table(
    table: Any, for_rows: random.Random, rng: random.Random, edges: Sequence[float]
) -> Any:
    """Some of a table's rows, in another order or repeated, and now and then with an odd float."""

    def odd(floats: Any) -> float:
        within = [edge for edge in edges if floats.min() < edge < floats.max() and edge]
        return rng.choice(within) if within and rng.random() < 0.5 else float("nan")

    is_square = getattr(table, "ndim", 1) == 2 and len({*table.shape}) == 1
    size = len(table) if is_square else min(len(table), for_rows.randint(*ROWS))
    start = for_rows.randint(0, len(table) - size)
    in_order, everywhere = range(start, start + size), range(len(table))
    rows = for_rows.choice(
        [[*in_order], for_rows.sample(everywhere, size), for_rows.choices(in_order, k=size)]
    )
    if not hasattr(table, "iloc"):
        piece = table[rows]
        if piece.dtype.kind == "f" and piece.size and rng.random() < 0.5:
            piece.flat[rng.randrange(piece.size)] = odd(piece)
        return piece
    piece = table.iloc[rows].copy()
    piece.index = table.index[:size] if table.index[0] == 0 else table.index[start : start + size]
    kinds = [dtype.kind for dtype in (piece.dtypes if piece.ndim == 2 else [piece.dtype])]
    if (columns := [at for at, kind in enumerate(kinds) if kind == "f"]) and rng.random() < 0.6:
        row, column = rng.randrange(size), rng.choice(columns)
        floats = piece.iloc[:, column] if piece.ndim == 2 else piece
        piece.iloc[(row, column) if piece.ndim == 2 else row] = floats.dtype.type(odd(floats))
    return piece


def numbers_in(*functions: object) -> list[float]:
    """The numbers that are written in these functions or cells."""
    codes = [getattr(function, "__code__", None) for function in functions]
    found: list[float] = []
    for code in codes:
        constants = getattr(code, "co_consts", ())
        codes += filter(inspect.iscode, constants)
        found += [each for each in constants if type(each) in (int, float)]
    return sorted(set(found))


def with_other_labels(arguments: Arguments) -> Arguments | None:
    """The same rows under other labels, if any table has the default ones."""

    def is_default(value: Any) -> bool:
        return hasattr(type(value), "iloc") and type(value.index).__name__ == "RangeIndex"

    if not any(map(is_default, arguments)):
        return None
    return tuple(v.set_axis(v.index + 1000) if is_default(v) else v for v in arguments)


def copied(arguments: Arguments) -> Arguments:
    """A copy that a call may change. What cannot be copied, such as a connection, is shared."""
    memo: dict[int, Any] = {}

    def one(value: object) -> object:
        try:
            return copy.deepcopy(value, memo)
        except (TypeError, NotImplementedError):
            return value

    return tuple(map(one, arguments))


def shown(arguments: Arguments, names: Sequence[str] = ()) -> str:
    brief = reprlib.Repr()
    brief.maxlist = brief.maxdict = brief.maxset = brief.maxtuple = 12
    brief.maxstring = brief.maxother = 200

    def one(value: Any) -> str:
        if not _is_table(value):
            return one_line(brief.repr(value), 300)
        has_nan = (value.isna().to_numpy() if hasattr(value, "iloc") else value != value).any()
        return f"<{type(value).__name__} of {len(value):,} rows{', with a NaN' if has_nan else ''}>"

    labels = [f"{name}=" for name in names] or [""] * len(arguments)
    return ", ".join(label + one(value) for label, value in zip(labels, arguments, strict=True))


def described_as_text(value: object) -> str:
    values = import_inside("values")
    return json.dumps(values.described(value, values.Walk(most_items=0)))
