"""Pairs on demand. A decision that reads only these can be made again from the ledger."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from .runs import Method, Pair, Pairs, Runs, Sample, Scores


class SeededPair(NamedTuple):
    seed: int
    pair: Pair
    together: bool = False  # its runs shared the machine, as a duet or in turns


class Draws(ABC):
    """The source of pairs. Asking for the same index again gives the same pair."""

    method: Method
    tables: Mapping[int, Scores] = {}
    made = 0  # runs so far
    used = 0  # pairs that have been looked at

    @cached_property
    def samples(self) -> dict[int, Sample]:
        """What has been read from the tables, by the number of pairs that had been used."""
        return {}

    @abstractmethod
    def solo(self, index: int) -> Pair:
        """A pair in which each side ran alone, under one seed. The first is also the warm-up."""

    def run_alone(self, pairs: int = 1) -> None:
        """Make sure that this many solo pairs have run."""
        self.solo(pairs - 1)

    @abstractmethod
    def _pair(self, index: int) -> Pair: ...

    def pair(self, index: int) -> Pair:
        pair = self._pair(index)
        self.used = max(self.used, index + 1)
        return pair


class Seeded(Draws):
    """Draws whose every run is on record, and can be made again."""

    solos_used = 0

    @abstractmethod
    def runs(self) -> Runs: ...

    @abstractmethod
    def again(self, seed: int, index: int) -> Pair:
        """Run each side alone under a seed that was used before. `index` counts the repeats."""

    @abstractmethod
    def _solo_pair(self, index: int) -> Pair: ...

    def solo(self, index: int) -> Pair:
        pair = self._solo_pair(index)
        self.solos_used = max(self.solos_used, index + 1)
        return pair

    def drawn(self) -> list[SeededPair]:
        """The pairs that had run by this point of the decision, whether it is live or replayed."""
        runs = self.runs()
        if not self.used:
            return _listed(runs.solo)[: self.solos_used]
        solo = _listed(runs.solo)[: max(self.solos_used, runs.prepared)]
        # The next pair has run already if it ran beside the last one that was used.
        made = self.used + 1 if self.used in runs.doubled else self.used
        pairs = _listed(runs.pairs, together=runs.method.pairing != "serial")[:made]
        return solo + pairs + _listed(runs.void, together=True)


class TooFewRuns(Exception):
    """There are no more runs: the stored ones end here, or the budget does."""


class Stored(Seeded):
    """Draws that replay the runs of a ledger record."""

    def __init__(self, runs: Runs) -> None:
        self._runs, self.method, self.made = runs, runs.method, runs.made
        self.tables = runs.tables
        self.samples.update(runs.samples)

    def runs(self) -> Runs:
        return self._runs

    def _solo_pair(self, index: int) -> Pair:
        return _at(self._runs.solo, index)

    def _pair(self, index: int) -> Pair:
        return _at(self._runs.pairs, index)

    def again(self, seed: int, index: int) -> Pair:
        repeats = [drawn.pair for drawn in _listed(self._runs.again) if drawn.seed == seed]
        if index >= len(repeats):
            raise TooFewRuns
        return repeats[index]


def _at(pairs: Pairs, index: int) -> Pair:
    if index >= len(pairs.seeds):
        raise TooFewRuns
    return pairs.at(index)


def _listed(pairs: Pairs, together: bool = False) -> list[SeededPair]:
    return [SeededPair(seed, pairs.at(index), together) for index, seed in enumerate(pairs.seeds)]
