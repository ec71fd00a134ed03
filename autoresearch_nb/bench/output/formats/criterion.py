"""What criterion prints, and the bencher form that it shares with Rust's own `cargo bench`"""

import re
from collections.abc import Iterator, Sequence

from ..units import SECONDS
from .suite import Row

WORDS = ["time:   [", "Benchmarking ", "ns/iter", " ... "]
TIME = r"(\d+(?:\.\d+)?) ([pnuµm]?s)"
RESULT = re.compile(rf"time: +\[{TIME} {TIME} {TIME}\]")
ANNOUNCEMENT = re.compile(r"(?m)Benchmarking (.{1,300}): Analyzing$")
NAME_COLUMN = 24  # in bytes; a name that would fill it gets a line to itself
NO_NAME = (" ", "Benchmarking ", "Criterion.rs ", "Found ")  # how criterion's other lines start

BENCHER_RESULT = re.compile(r"bench: +(\d[\d,]*(?:\.\d+)?) ns/iter")
BENCHER_NAME = re.compile(r"(?m)test (.{1,300}?) +\.\.\.(?: |$)")
UNINTERRUPTED_NAME = re.compile(r"test (.{1,300}?) +\.\.\. ")
# What follows the name of a test or benchmark that will have no result.
NO_RESULT = re.compile(r"(?m)\A(?:ok|FAILED|ignored(?:, .*)?)$|ERROR: At least one measurement ")


def read(output: str, wanted: Sequence[str]) -> list[Row]:
    """Read both forms. Errors and the benchmark's own output may part a name from its result."""
    rows = []
    announced = set(ANNOUNCEMENT.findall(output))
    for before, result in _with_text_before(RESULT, output):
        if name := _name(before, announced):
            estimate, unit = result.group(3, 4)  # between the lower and the upper bound
            rows.append(Row(name, float(estimate) * SECONDS[unit]))
    for before, result in _with_text_before(BENCHER_RESULT, output):
        if name := _bencher_name(before):
            rows.append(Row(name, float(result[1].replace(",", "")) / 1e9))
    return rows


def _with_text_before(pattern: re.Pattern[str], output: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Pair each result with the text since the last one, so that no name is used twice."""
    start = 0
    for result in pattern.finditer(output):
        yield output[start : result.start()], result
        start = result.end()


def _name(before: str, announced: set[str]) -> str | None:
    """Find the name for `time: [...]`: on its own line, or for a long name on one above."""
    above, _, own_line = before.rpartition("\n")
    if own_line.strip():
        # A benchmark that prints no newline leaves its text in front of the column.
        in_column = own_line.encode()[-NAME_COLUMN:].decode(errors="ignore").strip()
        return in_column if in_column in announced else own_line.strip()
    lines = [line for line in above.split("\n") if not line.startswith(NO_NAME)]
    confirmed = [line for line in lines if line in announced]
    # In rising order of trust. Announcements come on the other stream, so they may be out of turn.
    candidates = [*lines, *ANNOUNCEMENT.findall(above), *confirmed]
    long_names = [name for name in candidates if len(name.encode()) >= NAME_COLUMN]
    return long_names[-1].strip() if long_names else None


def _bencher_name(before: str) -> str | None:
    """Find the name for `bench: ...`, or none if the result could belong to either of two."""
    own_line = before.rpartition("\n")[2]
    if uninterrupted := UNINTERRUPTED_NAME.fullmatch(own_line):
        return uninterrupted[1]
    parts = BENCHER_NAME.split(before)
    names, texts_after = parts[1::2], parts[2::2]
    if not names or NO_RESULT.search(texts_after[-1]):
        return None
    others_ended = all(NO_RESULT.search(text) for text in texts_after[:-1])
    on_own_line = len(BENCHER_NAME.findall(own_line)) == 1
    return names[-1] if others_ended or on_own_line else None
