"""The ratchet: the line of kept changes from the base to the tip, and what they have used up.

It moves only on a verdict (`keep`, `start_afresh`) or on the user's ruling (`drop`, `accept`).
Each move gives a new ratchet. The ledger records the move first, and the branch follows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from ..git.branches import Branches
from ..git.repository import Repository
from .criteria import MOST_SECONDARY_LOSS_PCT, Criteria
from .meaning import Direction
from .stats.contest import series_of
from .stats.draws import Stored
from .stats.gate import improved
from .stats.runs import Runs


class Edit(Protocol):
    """The step from one commit to another."""

    @property
    def parent(self) -> str: ...

    @property
    def commit(self) -> str: ...


@dataclass(frozen=True)
class Link:
    """One change in the line."""

    number: int
    parent: str
    commit: str
    stones: frozenset[int] = frozenset()  # experiments that it brought along
    runs: tuple[Runs, ...] = ()  # the comparisons that together measure what it changed


@dataclass(frozen=True)
class Ratchet:
    base: str
    tip: str
    line: tuple[Link, ...] = ()

    @classmethod
    def on(cls, base: str) -> "Ratchet":
        return cls(base, tip=base)

    @property
    def held(self) -> set[int]:
        """The experiments whose changes are in the tip."""
        return {number for link in self.line for number in (link.number, *link.stones)}

    @property
    def runs(self) -> tuple[Runs, ...]:
        """The comparisons that lead from the base to the tip."""
        return tuple(runs for link in self.line for runs in link.runs)

    def holder(self, number: int) -> Link | None:
        """The link that is this experiment, or that brought it along."""
        return next((link for link in self.line if number in (link.number, *link.stones)), None)

    def keep(self, link: Link) -> "Ratchet":
        """Add a change that was made on the tip: by a verdict, or because the user accepts it."""
        # Another tool's log may name no commit.
        return replace(self, tip=link.commit or self.tip, line=(*self.line, link))

    def start_afresh(self, link: Link) -> "Ratchet":
        """Replace the whole line by one change that was made on the base and beat the tip."""
        return Ratchet.on(self.base).keep(link)

    def drop(self, number: int, tip: str) -> "Ratchet":
        """Take a change out of the line. `tip` is the commit that `without` made."""
        line = tuple(link for link in self.line if link.number != number)
        return replace(self, tip=tip, line=line)

    def allowances(self, criteria: Criteria) -> dict[str, float]:
        """What each secondary metric and workload may still lose against the tip, in percent.

        The limits hold from the base. If memory may grow by 20% and the line has taken it from
        100 to 110, it may still grow by 10, which is 9.1% of the tip's value.
        """
        measured = self.runs
        left = {
            name: _left(measured, name, direction, MOST_SECONDARY_LOSS_PCT)
            for name, direction in criteria.secondary.items()
        }
        for name in measured[0].method.workloads if measured else ():
            left[name] = _left(measured, name, criteria.direction_of(name), criteria.max_loss_pct)
        return left

    def with_change(self, repository: Repository, edit: Edit, message: str) -> str | None:
        """Commit an edit on the tip. None if it conflicts."""
        return repository.replay(edit.parent, edit.commit, self.tip, message, closely=True)

    def without(self, repository: Repository, link: Link, message: str) -> str | None:
        """Commit the reverse of a link on the tip. None if later changes are in the way."""
        return repository.replay(link.commit, link.parent, self.tip, message, closely=True)

    def move_branch(self, branches: Branches, ours: set[str]) -> bool:
        """Point the campaign's branch at the tip. False if the user has it checked out.

        `ours` are the commits that we have pointed it at. At any other, it holds the user's work.
        """
        head = branches.head(branches.main)
        if head != self.tip and head in ours and branches.checked_out(branches.main):
            return False
        branches.move({branches.main: self.tip}, ours)
        return True


def shift(
    repository: Repository, edits: Sequence[Edit], onto: str, undo: bool = False
) -> str | None:
    """Apply edits in order, or undo them newest first. None if one conflicts.

    The commits carry no time, so the same call always gives the same commit.
    """
    commit: str | None = onto
    for edit in reversed(edits) if undo else edits:
        old, new = (edit.commit, edit.parent) if undo else (edit.parent, edit.commit)
        commit = commit and repository.replay(old, new, commit, "distill", 0, closely=True)
    return commit


def _left(measured: Sequence[Runs], name: str, direction: Direction, most_pct: float) -> float:
    """Follow a metric along the line by each change's gain, which does not drift as values do."""
    on_base = on_tip = 0.0
    for runs in measured:
        if name not in runs.solo.base:
            continue
        draws = Stored(runs)
        draws.used = len(runs.pairs.seeds)
        series = series_of(draws, name, direction)
        if not on_base:
            on_base = on_tip = series.solo()[0]
        if (step := series.estimate()).relative:
            on_tip = improved(on_tip, step.gain)
    if not on_tip:
        return float(most_pct)
    room = improved(on_base, -most_pct) - on_tip
    return round(min(max(100 * room / abs(on_tip), 0), most_pct), 9)
