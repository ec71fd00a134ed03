"""The tree that distill has reached, and what has become of each kept change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ..core.change import Change
from ..ledger.records import Experiment, Fate, Finding, Proposal, Ruling, Step
from .questions.question import Question
from .questions.removal import Removal


class Asks(Protocol):
    """The examiner, as far as distill's decisions need it."""

    def ask(
        self,
        question: Question,
        title: str,
        base: str,
        candidate: str,
        about: Sequence[int] = (),
        made: Proposal | None = None,
        attempt: int = 0,
    ) -> Step: ...

    def is_new(self, step: Step) -> bool: ...

    def can_ask(self, question: Question, base: str, candidate: str) -> bool: ...


@dataclass
class Standing:
    """It runs nothing itself: `examiner` measures trees, and `shift` makes them."""

    examiner: Asks
    shift: Callable[[Sequence[Fate], str, bool], str | None]  # as `core.ratchet.shift`
    base: str
    current: str
    line: list[Experiment]  # the changes that the tip held, oldest first
    fates: dict[str, Fate]  # by commit, or "gone 7" for one that had left the tip already
    accepted: dict[int, Ruling] = field(default_factory=dict)  # whatever distill finds
    noise_pct: float = 0  # of a pair, over all of the loop's comparisons
    explored: bool = False  # one run decided each experiment

    @property
    def winners(self) -> list[Experiment]:
        """The changes whose gains the loop has plainly shown."""
        return [e for e in self.line if e.status == "keep" and not e.trial.verdict.simplification]

    @property
    def survivors(self) -> list[Fate]:
        return [fate for fate in self.fates.values() if fate.finding.stays]

    def applied(self, fates: Sequence[Fate], onto: str) -> str | None:
        """A tree with these changes applied. None if they conflict."""
        return self.shift(fates, onto, False)

    def without(self, fates: Sequence[Fate], tree: str) -> str | None:
        """A tree with these changes taken out. None if others are in the way."""
        return self.shift(fates, tree, True)

    def removal(self, fates: Sequence[Fate]) -> Removal:
        """The question whether these changes earn their place, as one."""
        numbers = [fate.number for fate in fates]
        strong = any(e.status == "keep" and e.number in numbers for e in self.line)
        change = fates[0].change if len(fates) == 1 else Change()
        is_winner = len(fates) == 1 and any(e.number in numbers for e in self.winners)
        return Removal(change, strong, noise_pct=self.noise_pct if is_winner else 0)

    def settle(self, fate: Fate, finding: Finding) -> None:
        self.fates[fate.commit] = self.fates[fate.commit].but(finding=finding)

    def as_ruled(self, fate: Fate, finding: Finding) -> Finding:
        if not (ruling := self.accepted.get(fate.number)):
            return finding
        reason = f"{ruling} Distill found: {finding.reason}"
        return finding.but(outcome="kept", stays=True, small=False, reason=reason)
