"""One measurement at a time on a host. The system frees a dead holder's lock."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..progress import Progress


@contextmanager
def host_lock(waiting: Progress) -> Iterator[None]:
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
