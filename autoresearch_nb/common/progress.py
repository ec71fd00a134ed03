"""Telling whoever watches what is going on."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, text: str, fleeting: bool = False) -> None:
        """Report what is going on. A `fleeting` text may be skipped, as another follows at once."""


def silent(text: str, fleeting: bool = False) -> None:
    pass
