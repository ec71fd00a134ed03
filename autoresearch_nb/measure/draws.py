"""Pairs on demand. A decision that reads only these can be made again from the ledger."""

from abc import ABC, abstractmethod

from ..evidence import Method, Pair, Pairs, Runs


class Draws(ABC):
    method: Method
    made = 0  # runs so far
    used = 0  # pairs that have been looked at

    @abstractmethod
    def solo(self, index: int) -> Pair:
        """Each side alone, under one seed. The first of these is also the warm-up."""

    @abstractmethod
    def _pair(self, index: int) -> Pair: ...

    def pair(self, index: int) -> Pair:
        pair = self._pair(index)
        self.used = max(self.used, index + 1)
        return pair


class TooFewRuns(Exception):
    """The stored runs end before the decision does."""


class Stored(Draws):
    def __init__(self, runs: Runs) -> None:
        self.runs, self.method, self.made = runs, runs.method, runs.made

    def solo(self, index: int) -> Pair:
        return _at(self.runs.solo, index)

    def _pair(self, index: int) -> Pair:
        return _at(self.runs.pairs, index)


def _at(pairs: Pairs, index: int) -> Pair:
    if index >= len(pairs.seeds):
        raise TooFewRuns
    return pairs.at(index)
