"""`autoresearch-nb measure` for a proposer at work.

A sealed proposer cannot see the benchmark. So it leaves a file in a mailbox folder, and the
campaign measures and writes the answer beside that file.
"""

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
    """Answer the proposer's requests from a thread while the block runs.

    `answer` is told whether a profile is wanted. If it raises, that is raised after the block.
    """
    box, closed, failures = mailbox(tree), threading.Event(), list[BaseException]()
    shutil.rmtree(box, ignore_errors=True)
    script = (INSIDE / "measure.sh").read_text()
    write_file(box / PROGRAM, script.replace("PYTHON", shlex.quote(sys.executable)))
    (box / PROGRAM).chmod(0o755)

    def serve() -> None:
        while not closed.wait(POLL_S):
            for ask in (*box.glob("compare-????????"), *box.glob("profile-????????")):
                try:
                    if failures or closed.is_set():
                        said = Glance(False, "The campaign has stopped.")
                    else:
                        said = answer(ask.name.startswith("profile-"))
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
    """Write the answer to a request: the exit code on the first line, and then the text.

    It goes through a new file, so that no link that the proposer left there is followed.
    """
    handle, draft = tempfile.mkstemp(dir=ask.parent)
    with os.fdopen(handle, "w", errors="replace") as file:
        file.write(f"{0 if said.ok else 1}\n{said.text}\n")
    os.replace(draft, f"{ask}.answer")
    ask.unlink(missing_ok=True)
