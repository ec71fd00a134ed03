"""Telling whoever watches what is going on."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, text: str, fleeting: bool = False) -> None:
        """What is fleeting may be skipped, since the like follows at once."""


def silent(text: str, fleeting: bool = False) -> None:
    pass
