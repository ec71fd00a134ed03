"""All that one run of the benchmark printed or wrote, as text."""

import re
from pathlib import Path
from typing import NamedTuple

from ...common.text import plain
from ..run.process import Result
from ..run.supervisor.output import WHOLE, frames
from .units import Unreadable

PROGRESS = re.compile(r"(?m)^[ \t]*PROGRESS[ \t]+\.?\d.*$")  # which give no result
# The end of a tqdm bar, which shows running values and is drawn once more after the result.
BAR = re.compile(r"\[[\d:]+(?:<[\d:?]+)?, +[\d.?]+ ?(?:\w+/s|s/\w+)[^\]\n]{0,2000}\]")
LARGEST_FILE = 256 * 2**20


class Output(NamedTuple):
    lines: str  # of both streams in the order in which they came, and then of the file
    # Standard error, standard output, and the file AUTORESEARCH_OUTPUT if it was written. Each
    # is on its own, since a JSON document must not be interrupted.
    streams: list[str]


def read_output(result: Result, spool: Path, file: Path, whole: bool) -> Output:
    """Read a run's spool and output file. Raises `Unreadable` if there is too much.

    `whole` says that any line may matter, and not only those that name a metric.
    """
    written = file.stat().st_size if file.is_file() else None
    if result.overflowed or (result.thinned and whole and written is None):
        limit = (2 * WHOLE if result.overflowed else WHOLE) // 2**20
        raise Unreadable(f"printed more than the limit of {limit} MB. Make it print less")
    if (written or 0) > LARGEST_FILE:
        raise Unreadable(
            f"wrote more than the limit of {LARGEST_FILE // 2**20} MB to AUTORESEARCH_OUTPUT. "
            "Make it take fewer samples"
        )
    lines, stdout, stderr = _read_spool(spool)
    if written is not None:
        saved = _text(file.read_bytes())
        return Output(f"{lines}\n{saved}", [stderr, stdout, saved])
    if result.thinned:  # the spool lacks lines, but the result holds the end of the output whole
        stdout += f"\n{result.stdout}"
    return Output(lines, [stderr, stdout])


def _read_spool(spool: Path) -> tuple[str, str, str]:
    """Both streams merged by whole lines, then standard output, then standard error."""
    lines, stdout, stderr = bytearray(), bytearray(), bytearray()
    streams = {False: stdout, True: stderr}
    taken = {False: 0, True: 0}  # how much of each stream is in `lines`
    for is_error, chunk in frames(str(spool)):
        stream = streams[is_error]
        stream += chunk
        if (end := max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))) >= 0:
            end += len(stream) - len(chunk) + 1
            lines += stream[taken[is_error] : end]
            taken[is_error] = end
    for is_error, stream in streams.items():
        lines += stream[taken[is_error] :] + b"\n"
    return _text(lines), _text(stdout), _text(stderr)


def _text(data: bytes | bytearray) -> str:
    text = plain(data.decode(errors="replace")).replace("\ufeff", "")
    return PROGRESS.sub("", BAR.sub("", text))
