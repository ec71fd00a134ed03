"""One writer per campaign, and one measurement per host. The system frees a dead holder's lock."""

import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from .errors import InputError
from .folder import Folder

# `run` covers a command from start to end; `write` covers the kernel that works for it.
LOCKS = ("run", "write")


def _lock(folder: Folder, name: str) -> FileLock:
    return FileLock(folder.state / f"{name}.lock", thread_local=False)


@contextmanager
def campaign_lock(folder: Folder, name: str) -> Iterator[None]:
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
        since = time.strftime("%Y-%m-%d %H:%M")
        holder.write_text(f"process {os.getpid()} on {socket.gethostname()}, since {since}")
        yield
    finally:
        lock.release()


def is_running(folder: Folder) -> bool:
    for name in LOCKS:
        if (folder.state / f"{name}.holder").exists():
            try:
                # A folder that cannot be written is not being run from here.
                with suppress(PermissionError), _lock(folder, name).acquire(timeout=0.1):
                    pass
            except Timeout:
                return True
    return False


@contextmanager
def host_lock(waiting: Callable[[str], None]) -> Iterator[None]:
    # Not under TMPDIR, which differs between the jobs of one user on a cluster.
    default = f"/tmp/autoresearch-nb-{os.getuid()}.lock"
    lock = FileLock(Path(os.environ.get("AUTORESEARCH_LOCK") or default))
    while not lock.is_locked:
        try:
            lock.acquire(timeout=1, poll_interval=0.02)
        except Timeout:
            waiting("waiting for another measurement on this host")
    try:
        yield
    finally:
        lock.release()
