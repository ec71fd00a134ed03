"""`measure` for a proposer at work. Sealed, it cannot see the benchmark, so it asks us by file."""

import os
import shlex
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..bench.run import process
from ..common.files import write_file
from ..common.package import INSIDE
from .glance import Glance

POLL_S = 0.05
PROGRAM = "bin/autoresearch-nb"


def mailbox(tree: Path) -> Path:
    return tree.with_suffix(".workbench")


@contextmanager
def serving(tree: Path, answer: Callable[[bool], Glance]) -> Iterator[None]:
    """`answer` is told whether a profile is wanted. Its failure ends the campaign afterwards."""
    box, closed, failures = mailbox(tree), threading.Event(), list[BaseException]()
    shutil.rmtree(box, ignore_errors=True)
    script = (INSIDE / "measure.sh").read_text()
    write_file(box / PROGRAM, script.replace("PYTHON", shlex.quote(sys.executable)))
    (box / PROGRAM).chmod(0o755)

    def serve() -> None:
        while not closed.wait(POLL_S):
            for ask in (*box.glob("compare-????????"), *box.glob("profile-????????")):
                try:
                    said = (
                        Glance(False, "The campaign has stopped.")
                        if failures or closed.is_set()
                        else answer(ask.name[0] == "p")
                    )
                except Exception as error:
                    failures.append(error)
                    said = Glance(False, "The campaign cannot measure, and will stop.")
                _reply(ask, said)

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield
    except KeyboardInterrupt:
        process.end_running()
        raise
    finally:
        closed.set()
        thread.join()
        shutil.rmtree(box, ignore_errors=True)
    if failures:
        raise failures[0]


def _reply(ask: Path, said: Glance) -> None:
    """Through a new file, so that no link that the proposer left there is followed."""
    handle, draft = tempfile.mkstemp(dir=ask.parent)
    with os.fdopen(handle, "w", errors="replace") as file:
        file.write(f"{int(not said.ok)}\n{said.text}\n")
    os.replace(draft, f"{ask}.answer")
    ask.unlink(missing_ok=True)
