"""One measurement at a time on a host. The system frees a dead holder's lock."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from .progress import Progress, silent


def lock_file() -> str:
    # Not under TMPDIR, which differs between the jobs of one user on a cluster.
    return os.environ.get("AUTORESEARCH_LOCK") or f"/tmp/autoresearch-nb-{os.getuid()}.lock"


@contextmanager
def host_lock(waiting: Progress, say: Callable[[str], None] = silent) -> Iterator[float]:
    """Hold this host's lock, and yield the seconds spent waiting for it.

    A wait is announced once through `say`, and every second through `waiting`.
    """
    lock = FileLock(lock_file())
    waited_s, asked = 0.0, time.monotonic()
    while not lock.is_locked:
        try:
            lock.acquire(timeout=1, poll_interval=0.02)
        except Timeout:
            if not waited_s:
                say(f"Waiting for another measurement on this host, which holds {lock.lock_file}.")
            waiting("waiting for another measurement on this host")
            waited_s += 1
    try:
        # The count of timeouts caps it, so that time in which the machine slept is left out.
        yield min(time.monotonic() - asked, waited_s + 1)
    finally:
        lock.release()
