"""Why a proposer gave no answer, and so whether to wait, to try again or to call the user."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto
from zoneinfo import ZoneInfo

from ..common.errors import InputError
from ..common.keys import redact
from ..common.text import one_line
from ..ledger.records import Cost


class Cause(Enum):
    OUTAGE = auto()
    EXHAUSTED = auto()  # the agent used up its own turns, context or dollars
    UNKNOWN = auto()
    LOGIN = auto()
    QUOTA = auto()
    MODEL = auto()
    FLAG = auto()


REMEDIES = {
    Cause.LOGIN: "Log in or set its key",
    Cause.QUOTA: "Waiting will not help. Add credit or raise the quota",
    Cause.MODEL: "Check the model's name, under [proposer] and in the agent's own settings",
    Cause.FLAG: "Check proposer.args, or upgrade the agent",
}
BY_STATUS = {401: Cause.LOGIN, 402: Cause.QUOTA, 403: Cause.LOGIN, 404: Cause.MODEL}
# The cause by the words of the error that ended a run. The first that matches holds.
BY_WORDS = {
    Cause.QUOTA: r"quota exceeded\. check|insufficient[_ ](quota|credit|balance|funds)"
    r"|exceeded your current quota(?!.*retry in)|credit balance|out of credits",
    Cause.FLAG: r"(unknown|unexpected|unrecognized) (option|argument|flag)|error loading config",
    Cause.EXHAUSTED: r"reached max|prompt is too long|context (window|length)",
    Cause.OUTAGE: r"rate.?limit|(hit|reached) your .{0,30}limit|usage limit|overloaded|high demand"
    r"|at capacity|stream disconnected|timed out|server error|ECONN|ENOTFOUND"
    r"|connection ?(refused|failed|error|reset)|waiting for network",
    Cause.LOGIN: r"authenticat|unauthori[sz]ed|not logged in|API[_ ]KEY|/login|sign in again"
    r"|missing environment variable|not running in a trusted",
    Cause.MODEL: r"model[_ ]not[_ ]found|(unknown|invalid|selected|use this) model"
    r"|\bmodel\b.{0,80}(not exist|not found|not supported)",
}
STATUS = re.compile(r"(?i)(?:^|\bstatus:? |\bAPI Error: |\bHTTP )([45]\d\d)\b(?![.,]\d)")
RESET = re.compile(
    r"(?i)(?:resets|try again)(?: at| on)? (?:(?P<month>[a-z]{3})[a-z]* (?P<day>\d+)\w*,? "
    r"(?:\d{4},? )?(?:at )?)?(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)"
    r"(?: \((?P<zone>[\w/+-]+)\))?"
)
DELAY = re.compile(r"(?i)(?:try again|retry|resets) in ((?:[\d.]+ ?[dhms][a-z]*,? ?)+)")
MONTHS = "janfebmaraprmayjunjulaugsepoctnovdec"  # three letters each
SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}


@dataclass(frozen=True)
class Trouble:
    message: str
    cause: Cause
    reset: float | None = None  # when a limit is lifted

    @classmethod
    def of(cls, message: str, status: int | None = None) -> "Trouble":
        """Work out the cause from an error's words and its HTTP status.

        `message` must be one error. In a transcript, any number could be taken for a status.
        """
        message = " ".join(message.split())
        if status is None and (stated := STATUS.search(message)):
            status = int(stated[1])
        found = (c for c, words in BY_WORDS.items() if re.search(words, message, re.IGNORECASE))
        cause = next(found, Cause.UNKNOWN)
        if status and cause != Cause.QUOTA:
            busy = status in (408, 409, 429) or status >= 500
            cause = Cause.OUTAGE if busy else BY_STATUS.get(status, cause)
        if status and str(status) not in message:
            message = f"{message} ({status})"
        reset = stated_reset(message, time.time()) if cause == Cause.OUTAGE else None
        return cls(message, cause, reset)

    def __str__(self) -> str:
        return one_line(redact(self.message), 300)

    def raise_if_external(self, who: str, cost: Cost | None) -> None:
        """Raise Refused or Unavailable if the cause lies outside the proposer's own work.

        A bad login or an outage says nothing about an idea, whatever was edited before it.
        """
        if self.cause in REMEDIES:
            raise Refused(f"{who} refused: {self}\n{REMEDIES[self.cause]}, then run again.", cost)
        if self.cause == Cause.OUTAGE:
            raise Unavailable(f"{who} is unavailable: {self}", cost, self.reset)


class Unavailable(Exception):
    """The proposer gave no answer, and is worth another try.

    `fruitless` says that it did work, but reached a limit of its own before it made an edit.
    """

    def __init__(
        self,
        message: str,
        cost: Cost | None = None,
        reset: float | None = None,
        fruitless: bool = False,
    ) -> None:
        super().__init__(message)
        self.cost, self.reset, self.fruitless = cost, reset, fruitless


class Refused(InputError):
    """The proposer cannot work until the user acts, as by logging in."""

    def __init__(self, message: str, cost: Cost | None = None) -> None:
        super().__init__(message)
        self.cost = cost


def stated_reset(message: str, now: float) -> float | None:
    """The time at which the message says that a limit is lifted. None if it does not say.

    A time of day is local unless it names a zone, and means the end of that minute.
    """
    if delay := DELAY.search(message):
        parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|[dhms])", delay[1].lower())
        return now + sum(float(number) * SECONDS[unit] for number, unit in parts)
    if found := RESET.search(message):
        with suppress(ValueError, KeyError, OSError):
            today = datetime.fromtimestamp(now, ZoneInfo(found["zone"]) if found["zone"] else None)
            hour = int(found["hour"]) % 12
            if found["half"].lower() == "pm":
                hour += 12
            then = today.replace(hour=hour, minute=int(found["minute"] or 0), second=59)
            if found["month"]:
                month = MONTHS.index(found["month"].lower()) // 3 + 1
                year = today.year + 1 if month < today.month else today.year
                then = then.replace(year, month, int(found["day"]))
            elif then < today - timedelta(minutes=10):
                # A time long past means tomorrow. One just past means that a clock is off.
                then += timedelta(days=1)
            return then.timestamp()
    return None
