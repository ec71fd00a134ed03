"""One place in a file that is dear to maintain."""

from typing import NamedTuple

from ...core.change import Flag


class Burden(NamedTuple):
    flag: Flag
    line: int  # from 1
    name: str  # what makes it the same one before and after a change
    # A branch on a type is counted either way, but raises the flag only if it skips the rest.
    raises_flag: bool = True
