"""What we need to know of an agent."""

import json
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..trouble import Trouble
from ..usage import Usage

Event = dict[str, Any]


@dataclass(frozen=True)
class Said:
    """What was read from an agent's output."""

    text: str = ""
    trouble: Trouble | None = None
    usd: float | None = None
    usage: Usage | None = None  # None is unknown
    refused: list[str] = field(default_factory=list)  # files that it was not allowed to edit


class Call(NamedTuple):
    """One start of an agent."""

    tree: Path
    checkout: Path  # the user's
    private: Path  # a folder for this start alone
    metered: bool  # its tokens have prices
    sealed: bool = False  # so that it may have a shell
    folders: Sequence[Path] = ()  # beside the tree: its workbench, and linked dependencies


class Extras(NamedTuple):
    """What one start adds to an agent's command line and environment."""

    words: list[str] = []
    env: dict[str, str] = {}


@dataclass(frozen=True)
class Preset:
    title: str
    line: str  # the start of its command line; the brief arrives on standard input
    read: Callable[[str, str], Said]  # given its standard output and standard error
    state: str  # where it may keep its login, with $VARIABLES
    prepare: Callable[[Call], Extras] = lambda _: Extras()
    recover_usage: Callable[[str], Usage | None] = lambda _: None  # of a run that printed none
    last: str = ""  # the end of its command line
    budget_flag: str = ""  # the option that limits what it spends, in dollars
    names_files: bool = False  # the files to edit go on its command line
    reports_dollars: bool = True
    confined: bool = True  # it refuses to write outside its tree
    shell: Literal["never", "sealed", "always"] = "sealed"
    has_own_sandbox: bool = False
    tested: tuple[int, ...] = ()  # a version that is known to work
    needs: str = ""  # the flags that an older version must list in its help

    @property
    def program(self) -> str:
        return self.line.split()[0]

    @property
    def installed(self) -> bool:
        return shutil.which(self.program) is not None


def events(output: str) -> list[Event]:
    """The JSON objects that start a line, or stand in an array that does."""
    found, decoder = [], json.JSONDecoder()
    for start in re.finditer(r"(?m)^(?:\{|\[\s*\{)", output):
        with suppress(ValueError, RecursionError):
            value = decoder.raw_decode(output, start.start())[0]
            found += value if isinstance(value, list) else [value]
    return [event for event in found if isinstance(event, dict)]


def of_type(all_events: list[Event], kind: str) -> list[Event]:
    return [event for event in all_events if event.get("type") == kind]


def last_complaint(output: str) -> Trouble:
    """Take the last error line, or else the last line, of output that is not in a known format."""
    lines = [line.strip() for line in output.splitlines() if re.search(r"\w", line)]
    lines = [line for line in lines if not line.startswith("at ")] or ["It printed nothing."]
    errors = [line for line in lines if re.match(r"(?i)\W*error\b", line)]
    return Trouble.of((errors or lines)[-1][:2000])
