"""Load for the benchmarks that need a busy machine."""

import subprocess
from contextlib import contextmanager


@contextmanager
def burning(count):
    """Each in a session of its own, since Linux shares the CPU between sessions first."""
    spin = ["sh", "-c", "while kill -0 $PPID; do :; done"]
    burners = [subprocess.Popen(spin, start_new_session=True) for _ in range(count)]
    try:
        yield
    finally:
        for burner in burners:
            burner.kill()
            burner.wait()
