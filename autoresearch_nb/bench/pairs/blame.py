"""Whose fault a failed run is. The failing seed is run on both sides until that is plain."""

from collections.abc import Callable
from math import comb

from .runner import RunFailed, RunOrFailure

PairAttempt = tuple[RunOrFailure, RunOrFailure]  # of the base and of the candidate, under one seed
BASE_CHANCES = 20  # to show that it, too, fails now and then
MOST_RETRIES = 80
MOST_LONE_FAILURES = 25
BY_CHANCE = 0.01
SURE_STREAK = 8


class Blame:
    """For one comparison. Failures add up over all of its seeds."""

    def __init__(self, flaky: bool, frugal: bool) -> None:
        self.flaky, self.frugal = flaky, frugal
        self.base_only = self.candidate_only = self._retries = 0

    def settle(self, attempt: PairAttempt, retry: Callable[[], PairAttempt]) -> None:
        """Raise the candidate's failure, unless the base fails about as often."""
        if not (failure := self._count(attempt)):
            return
        if self.frugal or failure.timed_out:  # every retry is dear
            if not self.flaky or self._count(retry()):
                raise failure
            return
        for chance in range(BASE_CHANCES):
            if self.flaky:
                break
            if self._count(retry()) or chance == BASE_CHANCES - 1 and not self.flaky:
                raise failure
        streak = 1  # a seed that the candidate always fails, whatever the base did on others
        while streak or self.candidate_only > self.base_only:
            if self._chance() <= BY_CHANCE or streak >= SURE_STREAK:
                raise failure
            lone = self.candidate_only + self.base_only
            if not streak and (self._retries >= MOST_RETRIES or lone >= MOST_LONE_FAILURES):
                return
            self._retries += 1
            self._count(again := retry())
            streak = streak + 1 if streak and isinstance(again[1], RunFailed) else 0

    def _count(self, attempt: PairAttempt) -> RunFailed | None:
        """Returns the candidate's failure, if the base passed."""
        base, candidate = attempt
        if isinstance(base, RunFailed):
            self.flaky = True
            self.base_only += not isinstance(candidate, RunFailed)
        elif isinstance(candidate, RunFailed):
            self.candidate_only += 1
            return candidate
        return None

    def _chance(self) -> float:
        """That equally flaky sides would fail so unevenly: a sign test."""
        lone = self.candidate_only + self.base_only
        return float(sum(comb(lone, count) for count in range(self.base_only + 1)) / 2**lone)
