"""What every proposer is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Literal, NamedTuple

from ..bench.workspace import Workspace
from ..config.scope import Scope
from ..git.repository import Repository
from ..ledger.records import Reply

Purpose = Literal["change", "repair", "simplify", "plan"]


class Reach(IntEnum):
    """What a proposer can read and write."""

    SCOPE = 0  # only the files that we give it
    PROGRAM = 1  # what its seal allows, or else all that the user can
    ANYTHING = 2  # a person, a function of the user's, or whoever wrote a patch


class Tried(NamedTuple):
    reply: Reply
    value: float | None  # None while it is in flight, or if it was not measured


@dataclass(frozen=True)
class Request:
    tree: Workspace
    parent: str
    scope: Scope
    files: Sequence[str]  # those that may be edited
    brief: str
    goal: str = ""
    purpose: Purpose = "change"
    direction: Literal["lower", "higher"] = "lower"
    tried: Sequence[Tried] = ()
    remake: Reply | None = None  # make this same change on a newer tip
    dollars_left: float | None = None
    edited: Callable[[], bool] = lambda: True
    base: str = ""
    start: str = ""  # what its tree holds: the parent, with any stepping stones
    # Gives the number of each stepping stone, and a commit of it on the parent.
    stones: Callable[[], Iterable[tuple[int, str]]] = tuple
    workbench: Sequence[Path] = ()  # what a proposer with a shell writes to, beside its tree
    sealed: bool = False


class Proposer(ABC):
    reach = Reach.ANYTHING
    takes_brief = True  # and so can simplify, and mend a conflict
    repairs = True  # if it takes briefs, a change of its own that fails goes back to it
    instant = False  # costs nothing, and can `remake` a change
    ordered = False  # its changes land in the order in which they were made

    def has_shell(self, sealed: bool) -> bool:
        """Whether it can run `autoresearch-nb measure`."""
        return False

    def check(self, repository: Repository, commit: str, scope: Scope) -> None:  # noqa: B027
        """Raise InputError if it is clear, before anything is measured, that this cannot work."""

    @abstractmethod
    def propose(self, request: Request) -> Reply: ...
