"""One writer for each campaign. The system frees a dead holder's lock."""

import os
import re
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from ..common.errors import InputError
from ..config.folder import Folder


def _lock(folder: Folder, name: str) -> FileLock:
    return FileLock(folder.state / f"{name}.lock", thread_local=False)


@contextmanager
def campaign_lock(folder: Folder, name: str) -> Iterator[None]:
    """Hold the campaign's lock of this name, or say who does.

    `run` covers a command from start to end, and `write` the kernel that works for it.
    """
    lock, holder = _lock(folder, name), folder.state / f"{name}.holder"
    try:
        lock.acquire(timeout=3)  # the kernel of a killed run needs a moment to go
    except Timeout:
        who = holder.read_text() if holder.exists() else "another process"
        raise InputError(
            f"This campaign is already being run by {who}. Wait for it, or end it with: "
            f"autoresearch-nb stop {folder.path}"
        ) from None
    try:
        if name == "run" or not _is_held(folder, "run"):
            folder.stop_request.unlink(missing_ok=True)  # it was meant for an earlier run
            folder.ending.unlink(missing_ok=True)
        since = time.strftime("%Y-%m-%d %H:%M")
        holder.write_text(f"process {os.getpid()} on {socket.gethostname()}, since {since}")
        yield
    finally:
        lock.release()


def _is_held(folder: Folder, name: str) -> bool:
    if not (folder.state / f"{name}.holder").exists():
        return False
    try:
        with _lock(folder, name).acquire(timeout=0.05, poll_interval=0.01):
            return False
    except Timeout:
        return True
    except OSError:  # a folder that cannot be written is not being run from here
        return False


def is_running(folder: Folder) -> bool:
    return _is_held(folder, "run") or _is_held(folder, "write")


def interrupt_holder(folder: Folder) -> None:
    """Interrupt the command that runs the campaign on this host, as Ctrl-C would."""
    if _is_held(folder, "run"):
        holder = (folder.state / "run.holder").read_text()
        if found := re.match(rf"process (\d+) on {re.escape(socket.gethostname())},", holder):
            os.kill(int(found[1]), signal.SIGINT)
