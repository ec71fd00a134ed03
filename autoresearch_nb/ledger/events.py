"""Records of what happens around the experiments."""

from typing import Literal

from .experiments import Cost
from .record import Record


class Lesson(Record):
    kind: Literal["lesson"] = "lesson"
    number: int
    text: str


class Hook(Record):
    kind: Literal["hook"] = "hook"
    event: Literal["before", "after"]
    number: int
    output: str
    problem: str = ""
    seconds: float


class Notice(Record):
    """A warning, or a cost that belongs to no proposal."""

    kind: Literal["notice"] = "notice"
    text: str = ""
    cost: Cost | None = None


class Stopped(Record):
    kind: Literal["stopped"] = "stopped"
    reason: str
    cause: Literal["", "budget", "out_of_ideas", "user"] = ""
    resumable: bool = False
    inputs: str = ""  # for a proposer that gave up: a hash of what it had been given


class Answered(Record):
    """The user changed what a stopped campaign was given, so failures in a row count anew."""

    kind: Literal["answered"] = "answered"
