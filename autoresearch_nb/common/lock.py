"""One timing at a time on a host, and one run on a device. A dead holder's lock is freed."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from .files import digest
from .progress import Progress, silent

POLL_S = 0.02


def lock_file() -> str:
    # Not under TMPDIR, which differs between the jobs of one user on a cluster.
    return os.environ.get("AUTORESEARCH_LOCK") or f"/tmp/autoresearch-nb-{os.getuid()}.lock"


@contextmanager
def host_lock(
    waiting: Progress, say: Callable[[str], None] = silent, shared: bool = False
) -> Iterator[float]:
    """Hold this host's lock, and yield the seconds spent waiting for it.

    Work that times nothing may hold it `shared` with its like. A wait is announced once through
    `say`, and every second through `waiting`.
    """

    def each_second(waited_s: int) -> None:
        if waited_s == 1:
            say(f"Waiting for another measurement on this host, which holds {lock_file()}.")
        waiting("waiting for another measurement on this host")

    with _first_free(
        [lock_file()], fcntl.LOCK_SH if shared else fcntl.LOCK_EX, each_second
    ) as held:
        yield held[1]


@contextmanager
def free_device(devices: Sequence[str]) -> Iterator[str]:
    """Hold the first of these devices that nothing on this host uses. "" if there are none."""
    if not devices:
        yield ""
        return
    files = [f"{lock_file()}.device-{digest(device)[:12]}" for device in devices]
    with _first_free(files, fcntl.LOCK_EX, lambda _: None) as (place, _):
        yield devices[place]


@contextmanager
def _first_free(
    paths: Sequence[str], mode: int, each_second: Callable[[int], None]
) -> Iterator[tuple[int, float]]:
    """Lock one of the files, and yield its place and the seconds spent waiting."""
    for path in paths:
        os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    files = [os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o644) for path in paths]
    try:
        polls = 0  # Counted, and not read from a clock, so that time asleep is left out.
        while (
            place := next((at for at, file in enumerate(files) if _takes(file, mode)), None)
        ) is None:
            time.sleep(POLL_S)
            polls += 1
            if polls % round(1 / POLL_S) == 0:
                each_second(round(polls * POLL_S))
        yield place, polls * POLL_S
    finally:
        for file in files:
            os.close(file)


def _takes(file: int, mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
