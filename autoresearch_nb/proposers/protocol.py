"""What every proposer is given, and the ways in which it can be out of reach."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, NamedTuple

from ..config.scope import Scope
from ..core.errors import InputError
from ..core.text import one_line, redact
from ..core.workspace import Workspace
from ..ledger.records import Cost, Reply

REFUSED = re.compile(
    r"(?i)\b40[13]\b|authenticat|unauthori[sz]ed|not logged in|API[_ ]KEY|/login|credit balance"
    r"|missing environment variable|not running in a trusted|unknown (option|argument)"
)
BUSY = re.compile(
    r"(?i)\b(429|50[0234]|529)\b|rate.?limit|usage limit|overloaded|ECONN|ENOTFOUND"
    r"|connection ?(refused|failed|error|reset)|waiting for network"
)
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
    again: Reply | None = None  # make this same change on a newer tip
    dollars_left: float | None = None


class Proposer(ABC):
    reach = Reach.ANYTHING
    takes_brief = True  # and so can repair and simplify
    instant = False  # costs nothing, and can make a change `again`
    ordered = False  # its changes land in the order in which they were made

    @abstractmethod
    def propose(self, request: Request) -> Reply: ...


class Unavailable(Exception):
    """A rate limit or an outage: worth waiting for."""

    def __init__(self, message: str, cost: Cost | None = None) -> None:
        super().__init__(message)
        self.cost = cost


def raise_if_unreachable(who: str, error: str, cost: Cost | None = None) -> None:
    """A bad login or an outage says nothing about an idea, so it is no experiment."""
    for line in reversed(error.splitlines()):
        said = one_line(redact(line), 300)
        if line.lstrip().startswith("at "):  # a stack frame, whose numbers are no status codes
            continue
        if BUSY.search(line) and not re.search(r"\b40[13]\b", line):
            raise Unavailable(f"{who} is unavailable: {said}", cost)
        if REFUSED.search(line):
            raise InputError(f"{who} refused: {said}\nLog in or set its key, then run again.")
