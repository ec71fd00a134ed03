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
    """Call the hook when the run inside this block ends, however it ends.

    It is not called while the campaign is still running: this run was then refused, or is part
    of a longer one.
    """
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
    """What the hook reads as JSON. `error` is what ended the run, if anything did."""
    history = History()
    with suppress(CampaignError):
        history = History.read(folder.ledger)
    found = as_json.status(folder, history)
    name, reason = "finished", found["stop_reason"] or ""
    if isinstance(error, Paused):
        name, reason = "stopped", str(error)
    elif isinstance(error, Exception):
        name, reason = "failed", str(error)
    elif error:
        name, reason = "interrupted", "Interrupted."
    elif found["state"] != "finished" and not _loop_has_ended(history):
        name = "stopped"
    sentences = [f"{found['name']} {name}.", one_line(reason, 300)]
    if history.segments:
        sentences += [status.summary_line(history) + ".", status.headline(history.now)]
    return {
        "event": "finished",
        "outcome": name,
        "reason": reason,
        "summary": " ".join(filter(None, sentences)),
        "campaign": str(folder.path),
        "final_branch": found["distill"] and found["distill"]["final_branch"],
        "report": str(folder.report) if folder.report.exists() and not error else None,
        "status": found,
    }


def _loop_has_ended(history: History) -> bool:
    stopped = history.now.stopped
    return stopped is not None and not stopped.resumable
