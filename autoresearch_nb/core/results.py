"""What running a check or the canary showed."""

from .frozen import Frozen


class Check(Frozen):
    command: str
    passed: bool
    seconds: float
    output: str = ""
    timed_out: bool = False


class Canary(Frozen):
    subject: str
    noticed: bool
    detail: str
    of_check: bool = False
