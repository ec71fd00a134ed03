"""All that one run of the benchmark printed or wrote, as text."""

from pathlib import Path
from typing import NamedTuple

from ...common.text import plain
from ..run.process import Result
from ..run.supervisor.output import WHOLE, frames
from .units import Unreadable

LARGEST_FILE = 256 * 2**20


class Output(NamedTuple):
    lines: str  # of both streams in the order in which they came, and then of the file
    streams: list[str]  # each on its own, since a document must not be interrupted


def read_output(result: Result, spool: Path, file: Path, whole: bool) -> Output:
    """`whole` says that any line may matter, and not only those that name a metric."""
    written = file.stat().st_size if file.is_file() else None
    if result.overflowed or (result.thinned and whole and written is None):
        limit = WHOLE * (1 + result.overflowed) // 2**20
        raise Unreadable(f"printed more than the limit of {limit} MB. Make it print less")
    if (written or 0) > LARGEST_FILE:
        raise Unreadable(
            f"wrote more than the limit of {LARGEST_FILE // 2**20} MB to AUTORESEARCH_OUTPUT. "
            "Make it take fewer samples"
        )
    lines, streams, taken = bytearray(), (bytearray(), bytearray()), [0, 0]
    for is_error, chunk in frames(str(spool)):
        stream = streams[is_error]
        stream += chunk
        if (end := max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))) >= 0:
            end += len(stream) - len(chunk) + 1
            lines += stream[taken[is_error] : end]
            taken[is_error] = end
    for stream, start in zip(streams, taken, strict=True):
        lines += stream[start:] + b"\n"
    stdout, stderr = map(_text, streams)
    if written is None:
        return Output(_text(lines), [stderr, stdout + f"\n{result.stdout}" * result.thinned])
    saved = _text(file.read_bytes())
    return Output(f"{_text(lines)}\n{saved}", [stderr, stdout, saved])


def _text(data: bytes | bytearray) -> str:
    return plain(data.decode(errors="replace")).replace("\ufeff", "")
