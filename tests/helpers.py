import shutil
import socket
import sys
import time
from pathlib import Path

import pytest

DATA = Path(__file__).with_name("data")
ROOT = Path(__file__).parent.parent


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {', '.join(missing)}")


NBVAL = [sys.executable, *"-m pytest -q -p nbval.plugin --nbval-lax --nbval-current-env".split()]


def wait_for(condition, seconds=120):
    until = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < until, "waited in vain"
        time.sleep(0.05)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
