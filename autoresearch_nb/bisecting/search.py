"""Which commits of a line lose. It only asks for comparisons, so it can be tested on plain data."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import NamedTuple

from ..common.frozen import Frozen
from ..core.stats.runs import Comparison

TRIES = 3  # at the halves of a range, while they do not account for its loss
ACCOUNTED = 0.6  # the share of a range's loss that its halves must show
STRETCHES = 16  # how finely the parts of a range that seem level are searched


class Step(Frozen):
    """One comparison of a commit with an earlier one."""

    comparison: Comparison | None = None  # None if one of them could not be measured
    loses: bool = False
    broken: str = ""  # that commit
    why: str = ""

    @property
    def loss_pct(self) -> float:
        """The loss of the metric, or a larger one of a workload that is shown worse."""
        assert self.comparison
        worse = [row.gain_pct for row in self.comparison.workloads if row.verdict == "worse"]
        return -min([self.comparison.gain_pct or 0, *worse])


class Question(NamedTuple):
    old: str
    new: str
    attempt: int = 0  # Each attempt has fresh runs.
    confirms: bool = False  # It draws until the interval is narrow, whatever the pairs show.


class Loss(NamedTuple):
    """A loss from `old` to `new`. If those are no neighbours, `commits` may each have a part."""

    old: str
    new: str
    commits: list[str]
    step: Step


@dataclass
class Findings:
    whole: Step
    culprits: list[Loss] = field(default_factory=list)
    spread: list[Loss] = field(default_factory=list)  # No one commit loses enough.
    lesser: list[Loss] = field(default_factory=list)  # Commits that are shown to lose, but less.
    skipped: dict[str, str] = field(default_factory=dict)  # why, by commit
    gains: dict[tuple[str, str], float] = field(default_factory=dict)  # between commits, in percent


class Search:
    def __init__(
        self,
        ask: Callable[[Question], Step],
        least_pct: float,
        code_commits: Collection[str],
        merged_line: Callable[[str], Sequence[str]] = lambda _: (),
    ) -> None:
        """`code_commits` are those that change source code, and not just tests or docs.

        `merged_line` gives the commits that a merge brought in, after where they branched.
        """
        self._ask, self._least_pct, self._merged_line = ask, least_pct, merged_line
        self._code_commits = code_commits
        self._stretch = 1  # how many of them a line may hold and still be judged by its ends
        self.found = Findings(Step())

    def run(self, line: Sequence[str]) -> Findings:
        """Search a line of commits, from the good one to the bad one."""
        whole = self._step(Question(line[0], line[-1]))
        self.found.whole = whole
        self._stretch = max(ceil(len(self._places_of_code(line)) / STRETCHES), 1)
        if whole.comparison:  # The user suspects a loss, so its halves are compared in any case.
            self._narrow(list(line), whole)
        return self.found

    def _follow(self, line: list[str], step: Step) -> None:
        """Search a line further, given how its ends compare. A gain in it may cover a loss."""
        assert step.comparison
        gains = (step.comparison.low_pct or 0) > self._least_pct / 2
        if self._leans_to_a_loss(step) or (gains and len(line) > 2):
            self._narrow(line, step)
        else:
            self._sweep(line)

    def _sweep(self, line: list[str]) -> None:
        """Compare a level line stretch by stretch, since a gain and a loss may cancel in it."""
        cuts = self._places_of_code(line)[self._stretch - 1 : -1 : self._stretch]
        if not cuts:
            return
        start = 0
        for end in [*cuts, len(line) - 1]:
            if (step := self._step(Question(line[start], line[end]))).comparison:
                self._follow(line[start : end + 1], step)
                start = end

    def _places_of_code(self, line: Sequence[str]) -> list[int]:
        return [
            place
            for place, commit in enumerate(line[1:], 1)
            if commit in self._code_commits and commit not in self.found.skipped
        ]

    def _leans_to_a_loss(self, step: Step) -> bool:
        return step.loses or step.loss_pct > self._least_pct / 2

    def _step(self, question: Question) -> Step:
        step = self._ask(question)
        if step.comparison:
            self.found.gains[question.old, question.new] = step.comparison.gain_pct or 0
        else:
            self.found.skipped[step.broken] = step.why
        return step

    def _narrow(self, line: list[str], whole: Step) -> None:
        """Find where in a line its loss lies."""
        while inner := [commit for commit in line[1:-1] if commit not in self.found.skipped]:
            middle = line.index(inner[len(inner) // 2])
            parts = [line[: middle + 1], line[middle:]]
            if (steps := self._of_halves(parts, whole)) is None:
                if {line[0], line[-1]} & self.found.skipped.keys():  # It ran before.
                    break
                continue
            culprits, spread = len(self.found.culprits), len(self.found.spread)
            for part, step in zip(parts, steps, strict=True):
                self._follow(part, step)
            unexplained = self._leans_to_a_loss(whole) and len(self.found.culprits) == culprits
            if unexplained and self._note_if_real(line, self.found.spread):
                del self.found.spread[spread:-1]  # They are parts of this one.
            return
        self._note_culprit(line)

    def _of_halves(self, parts: list[list[str]], whole: Step) -> list[Step] | None:
        """Compare each half's ends, again if need be. None if a commit cannot be measured."""
        steps = [Step(), Step()]
        for attempt in range(TRIES):
            for index, part in enumerate(parts):
                if not steps[index].loses:
                    steps[index] = self._step(Question(part[0], part[-1], attempt))
                    if not steps[index].comparison:
                        return None
            shown_pct = sum(step.loss_pct for step in steps if step.loses)
            if not whole.loses or shown_pct >= ACCOUNTED * whole.loss_pct:
                break
        return steps

    def _note_culprit(self, line: list[str]) -> None:
        """The line is one commit after its parent, or has only skipped commits between its ends."""
        if len(line) == 2 and (merged := list(self._merged_line(line[1]))):
            before = len(self.found.culprits)
            if (step := self._step(Question(merged[0], merged[-1]))).loses:
                self._narrow(merged, step)
            if len(self.found.culprits) > before:
                return
        self._note_if_real(line, self.found.culprits)

    def _note_if_real(self, line: list[str], losses: list[Loss]) -> bool:
        """Confirm a loss on fresh runs, since those that found it lean high."""
        step = self._step(Question(line[0], line[-1], confirms=True))
        if is_real := step.loses and step.loss_pct >= self._least_pct:
            losses.append(Loss(line[0], line[-1], line[1:], step))
        elif step.loses and len(line) == 2:
            self.found.lesser.append(Loss(line[0], line[-1], line[1:], step))
        return is_real
