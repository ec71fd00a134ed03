"""Asking a proposer until it answers: through outages and limits, and within the budget."""

import time
from collections.abc import Callable
from typing import TypeVar

from ..campaign.journal import Journal
from ..campaign.limits.stopping import out_of_money
from ..common.errors import InputError, Paused
from ..common.text import duration
from ..config.folder import Folder
from ..config.settings import Config
from ..ledger.records import Notice, Stopped
from ..proposers.trouble import Refused, Unavailable

T = TypeVar("T")
LONGEST_WAIT_S = 24 * 3600
AFTER_RESET_S = 2
# A limit that is lifted sooner than this may be hit again at once, so it uses up one of `waits_s`.
FAR_RESET_S = 5
FRUITLESS_TRIES = 3


def patiently(
    ask: Callable[[], T], config: Config, folder: Folder, journal: Journal
) -> T | Stopped:
    """Call `ask` until it answers, and wait between tries.

    Returns Stopped if the budget ends first. Raises Paused once more waiting seems of no use.
    """
    waits, fruitless, resets = iter(config.proposer.waits_s), 0, 0
    while True:
        try:
            return ask()
        except (Unavailable, Refused) as error:
            journal.record(Notice(cost=error.cost))  # also brings the time at work up to date
            if isinstance(error, Refused):
                raise InputError(str(error)) from None
            trouble = error
        if stop := out_of_money(config.budget, journal.history.whole_cost):
            return stop
        if trouble.fruitless:
            fruitless += 1
        if fruitless == FRUITLESS_TRIES:
            raise Paused(f"{trouble}\nGive it a narrower goal or a higher limit, and run again.")
        to_reset = trouble.reset - time.time() + AFTER_RESET_S if trouble.reset else 0
        if trouble.fruitless:
            wait_s = 0.0
        elif to_reset > FAR_RESET_S and resets < len(config.proposer.waits_s) + 3:
            wait_s, resets = to_reset, resets + 1
        elif (usual := next(waits, None)) is not None:
            wait_s = max(usual, to_reset)
        else:
            raise Paused(f"{trouble}\nRun again later to resume.")
        when = time.strftime("%a %H:%M", time.localtime(time.time() + wait_s))
        if (most := config.budget.max_minutes) and journal.now.seconds + wait_s >= 60 * most:
            reason = f"{trouble}\nWaiting until {when} would pass max_minutes: {most:g}."
            return Stopped(reason=reason, cause="budget")
        if wait_s > LONGEST_WAIT_S:
            raise Paused(f"{trouble}\nThat is {duration(wait_s)} away. Run again after {when}.")
        journal.say(f"{trouble}\nWaiting {duration(wait_s)}, until {when}, to try again.")
        _wait(time.time() + wait_s, when, folder, journal)


def _wait(until: float, when: str, folder: Folder, journal: Journal) -> None:
    """Sleep until a time on the wall clock, which moves on while the machine is suspended."""
    while (left := until - time.time()) > 0:
        if folder.stop_request.exists():
            raise Paused("Stopped by the user while the proposer was unavailable.")
        journal.progress(f"the proposer is unavailable; waiting until {when}")
        time.sleep(min(left, 1))
