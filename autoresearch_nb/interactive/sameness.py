"""Whether two functions give the same results, on the given inputs and their neighbours."""

import json
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from ..behaviour.cases import parting
from ..behaviour.difference import excerpts
from ..behaviour.snippet import readable
from ..common.errors import InputError
from ..common.imports import import_inside
from ..common.text import one_line
from .apart import Ended, apart, can_fork, seed_generators
from .inputs import (
    Arguments,
    Inputs,
    copied,
    described_as_text,
    has_tables,
    shown,
    with_other_labels,
)

MOST_INPUTS = 2000
NEIGHBOURS_S = 1.0
FEWEST_NEIGHBOURS, LONGEST_NEIGHBOURS_S = 40, 10  # A slow function gets longer, for that many.
MOST_REPEATS = 200  # neighbours in a row that are not new
DRAWN_S = 0.3  # of calls, after which no further input is drawn to be timed
ANY_SIZE = 2**62
Function = Callable[..., Any]


class Case(NamedTuple):
    """What one input has shown."""

    seconds: float = 0  # of the old function
    left_out: bool = False  # The input is not new, or the old function's result for it varies.
    shows_nothing: bool = False  # It returns None, or what cannot be read.
    rounded: bool = False
    alters_input: bool = False
    difference: str = ""


@dataclass
class Sameness:
    same: bool | None = None
    compared: int = 0  # inputs
    rounded: bool = False
    why_unknown: str = ""
    difference: str = ""
    seed: int | None = None  # of the input that differs
    timed: int = 0  # how many of the given inputs are to be timed
    alters_input: bool = False


class Comparer:
    def __init__(
        self, old: Function, new: Function, inputs: Inputs, tolerance: float, names: Sequence[str]
    ) -> None:
        """`names` are those of the arguments, for messages."""
        self.old, self.new, self.inputs, self.tolerance = old, new, inputs, tolerance
        self.names, self._seen = names, set[int]()

    def _outcome(self, function: Function, arguments: Arguments) -> Any:
        """All that a call does, as a campaign's probe describes it."""
        seed_generators(0)
        outcome = import_inside("outcome").outcome
        return outcome(lambda given: function(*given), copied(arguments), ANY_SIZE)

    def _cases(self, first: int) -> Iterator[object]:
        """In the fork: for each seed, yield the old function's seconds and then the case."""
        for seed in count(first):
            arguments = self._new_input(seed)
            began = time.perf_counter()
            before = None if arguments is None else self._outcome(self.old, arguments)
            yield (seconds := time.perf_counter() - began)
            if arguments is None:
                yield Case(left_out=True)
            else:
                yield self._case(seed, arguments, before)._replace(seconds=seconds)

    def _new_input(self, seed: int) -> Arguments | None:
        if seed < self.inputs.count:
            arguments = self.inputs.given(seed)
        else:
            try:
                arguments = self.inputs.neighbour(seed)
            except Exception:  # It is too large to cut down, or a mutation has made it impossible.
                return None
        if not (has_tables(arguments) and seed < self.inputs.count):  # which may be very large
            key = zlib.crc32(described_as_text(arguments).encode())
            if key in self._seen and seed >= self.inputs.count:
                return None
            self._seen.add(key)
        return arguments

    def _case(self, seed: int, arguments: Arguments, before: Any) -> Case:
        if seed < self.inputs.count and _has_raised(before):
            self.old(*copied(arguments))  # for its whole error. It cannot be timed on this input.
        after, written = self._outcome(self.new, arguments), json.dumps(before)
        case = Case(
            shows_nothing=before is None or '"$unread"' in written,
            alters_input="left its input as" in _by_effect(before),
        )
        if written == json.dumps(after):
            return case._replace(difference=self._of_labels(seed, arguments, before))
        if not parting(before, after, self.tolerance, typed=True):
            return case._replace(rounded=True, difference=self._of_labels(seed, arguments, before))
        if parting(before, self._outcome(self.old, arguments), self.tolerance, typed=True):
            return case._replace(left_out=True)
        return case._replace(difference=self._where(before, after))

    def _of_labels(self, seed: int, arguments: Arguments, before: Any) -> str:
        """The difference under other row labels, if the old function follows those."""
        is_early = self.inputs.count <= seed < self.inputs.count + 3
        if not (is_early and (relabelled := with_other_labels(arguments))):
            return ""
        follows = self._outcome(self.old, relabelled)
        if _has_raised(follows) or json.dumps(follows) == json.dumps(before):
            return ""
        found = self._where(follows, self._outcome(self.new, relabelled))
        return found and f" once its rows have other labels,{found}"

    def _where(self, before: Any, after: Any) -> str:
        """The rest of a sentence on where two outcomes differ. Empty if they do not."""
        old, new = _by_effect(before), _by_effect(after)
        for effect in old | new:
            if effect not in old or effect not in new:
                whose, parts = ("new", new) if effect in new else ("old", old)
                return f": only the {whose} one {effect} {one_line(readable(parts[effect]), 300)}"
            if parted := parting(old[effect], new[effect], self.tolerance, typed=True):
                one, other = excerpts(readable(parted.one), readable(parted.other), 300)
                if one == other:
                    one, other = excerpts(json.dumps(parted.one), json.dumps(parted.other), 300)
                name = "result" if effect == "returned" else f"what it {effect}"
                place = one_line(parted.place.replace("result", name, 1))
                return (
                    f"{'' if place == 'result' else f' at {place}'}:\n  old: {one}\n  new: {other}"
                )
        return ""

    def _said(self, seed: int, difference: str) -> str:
        given = seed < self.inputs.count
        arguments = self.inputs.given(seed) if given else self.inputs.neighbour(seed)
        which = "your input" if given else "an input like yours"
        return f"For {which} ({shown(arguments, self.names)}), the results differ{difference}"

    def compare(self, with_neighbours: bool) -> Sameness:
        found, given = Sameness(), list[Case]()
        # Outside a fork, a call that hangs on an odd number could not be ended.
        with_neighbours &= can_fork() or has_tables(self.inputs.given(0))
        for seed, case in self._each_case(with_neighbours):
            if case.difference:
                return Sameness(False, difference=self._said(seed, case.difference), seed=seed)
            given += [case] if seed < self.inputs.count else []
            found.compared += not case.left_out
            found.rounded |= case.rounded
        found.timed, found.alters_input = len(given), any(case.alters_input for case in given)
        if all(case.left_out for case in given):
            found.why_unknown = "the old one does not repeat its own"
        elif all(case.left_out or case.shows_nothing for case in given):
            found.why_unknown = "the old one returns nothing that can be read whole"
        else:
            found.same = True
        return found

    def _each_case(self, with_neighbours: bool) -> Iterator[tuple[int, Case]]:
        """Yield the given inputs' cases, and then their neighbours' for about a second.

        After a call that hangs or crashes, it goes on in a new fork.
        """
        seed, given, clock = 0, self.inputs.count, _Clock()
        while True:
            with apart(partial(self._cases, seed), (self.old, self.new)) as worker:
                while True:
                    is_given, old_s = seed < given, None
                    if not is_given and (not with_neighbours or clock.is_over()):
                        return
                    try:
                        old_s = worker.next(None if is_given else clock.patience_s)
                        case = worker.next(None if is_given else 5 + 100 * old_s)
                    except Ended as end:
                        if old_s is not None:
                            yield seed, Case(difference=f": in the new one, {end}.")
                        elif is_given:
                            raise InputError(f"The old one cannot be timed, as {end}.") from None
                        seed += 1
                        break
                    clock.note(case, is_given)
                    yield seed, case
                    seed += 1
                    if is_given and self.inputs.draw and clock.given_s > DRAWN_S and seed < given:
                        seed = given
                        break


def _has_raised(outcome: Any) -> bool:
    return isinstance(outcome, dict) and [*outcome] in (["raised"], ["raised", "message"])


def _by_effect(outcome: Any) -> dict[str, Any]:
    """What a call returned, and all else that it did, such as "warned"."""
    has_effects = isinstance(outcome, dict) and len(outcome) > 1 and [*outcome][0] == "returned"
    return dict(outcome) if has_effects else {"returned": outcome}


class _Clock:
    """Decides how many neighbours are tried, and how long one may take."""

    def __init__(self) -> None:
        self.given_s = self.patience_s = 0.0
        self._began: float | None = None
        self._tried = self._repeats = 0

    def note(self, case: Case, is_given: bool) -> None:
        self._repeats = self._repeats + 1 if case.left_out else 0
        self._tried += not case.left_out
        if is_given:
            self.given_s += case.seconds
            self.patience_s = max(self.patience_s, 0.2 + 3 * case.seconds)

    def is_over(self) -> bool:
        self._began = self._began or time.monotonic()
        allowed_s = NEIGHBOURS_S
        if self._tried < FEWEST_NEIGHBOURS:
            allowed_s = min(
                max(NEIGHBOURS_S, FEWEST_NEIGHBOURS * self.given_s), LONGEST_NEIGHBOURS_S
            )
        is_late = time.monotonic() > self._began + allowed_s
        return is_late or self._tried >= MOST_INPUTS or self._repeats >= MOST_REPEATS
