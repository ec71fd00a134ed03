"""Telling hooks/finished.sh how a run ended, so that it can notify the user."""

import json
import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ..bench.run import process
from ..bench.run.executor import Executor
from ..bench.run.role import Role
from ..campaign.locks import is_running
from ..common.errors import CampaignError, Paused
from ..common.text import one_line
from ..config.folder import Folder
from ..ledger.history import History
from ..loop.hooks import TIMEOUT_S
from . import status
from .data import as_json


@contextmanager
def announcing(folder: Folder, say: Callable[[str], None]) -> Iterator[None]:
    """Around a whole run. One that is refused, or is part of another, announces nothing."""
    script, error = folder.hooks / "finished.sh", None
    if script.is_file() and not os.access(script, os.X_OK) and not is_running(folder):
        say(f"Warning: hooks/finished.sh will not run until you: chmod +x {script}")
    try:
        yield
    except BaseException as raised:
        error = raised
        raise
    finally:
        if os.access(script, os.X_OK) and not is_running(folder):
            env = process.user_environment() | {"AUTORESEARCH_CAMPAIGN": str(folder.path)}
            payload = json.dumps(outcome(folder, error)) + "\n"
            result = Executor(folder.path, env).run(
                Role.HOOK, shlex.quote(str(script)), TIMEOUT_S, stdin=payload
            )
            if not result.ok:
                say(f"Warning: hooks/finished.sh {result.ending}. {one_line(result.tail(200))}")


def outcome(folder: Folder, error: BaseException | None) -> dict[str, object]:
    history = History()
    with suppress(CampaignError):
        history = History.read(folder.ledger)
    found = as_json.status(folder, history)
    name, reason = "finished", found["stop_reason"] or ""
    if isinstance(error, Exception):
        name, reason = "stopped" if isinstance(error, Paused) else "failed", str(error)
    elif error:
        name, reason = "interrupted", "Interrupted."
    elif found["state"] != "finished" and not (
        history.now.stopped and not history.now.stopped.resumable
    ):
        name = "stopped"
    facts = (
        [status.summary_line(history) + ".", status.headline(history.now)]
        if history.segments
        else []
    )
    return {
        "event": "finished",
        "outcome": name,
        "reason": reason,
        "summary": " ".join(
            filter(None, [f"{found['name']} {name}.", one_line(reason, 300), *facts])
        ),
        "campaign": str(folder.path),
        "final_branch": found["distill"] and found["distill"]["final_branch"],
        "report": str(folder.report) if folder.report.exists() and not error else None,
        "status": found,
    }
