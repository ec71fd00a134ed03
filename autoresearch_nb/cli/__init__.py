"""The command line. Each command imports what it needs, so that the rest start quickly."""

import signal
import sys
from typing import NoReturn

from ..common.errors import CampaignError
from ..common.text import plain

from . import create, init, run, decide, compare, bisect, view, remeasure, remove  # isort: skip  # noqa: F401 (they add their commands)
from .app import app


def _interrupted(number: int, _: object) -> NoReturn:
    raise Interrupted


class Interrupted(BaseException):
    pass


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _interrupted)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    execute(sys.argv[1:])


def execute(arguments: list[str]) -> None:
    """Run one command, and exit with its code."""
    try:
        app(arguments, prog_name="autoresearch-nb")
    except (CampaignError, OSError) as error:
        print(plain(str(error)), file=sys.stderr)
        sys.exit(getattr(error, "exit_code", 1))
    except Interrupted:
        print("Interrupted. Nothing recorded is lost; run again to resume.", file=sys.stderr)
        sys.exit(1)
