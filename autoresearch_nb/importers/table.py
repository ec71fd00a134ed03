"""Tables: karpathy-style TSV and CSV, and the Markdown progress table."""

import csv
import re
from collections.abc import Iterator

from ..common.errors import InputError
from .claims import Claim, Log, LogSegment, choose_metric, key, read_direction
from .numbers import parts, read_column

STATUS = ("status", "decision", "result", "outcome", "verdict")
DESCRIPTION = ("description", "desc", "change", "notes", "note", "summary", "hypothesis", "idea")
COMMIT = ("commit", "commithash", "hash", "sha")
NOT_METRICS = {"", "δ", "delta", "deltapct", "conf", "confidence", "cost", "costusd", "learned"}
NOT_METRICS |= {
    "iteration",
    "iter",
    "run",
    "experiment",
    "id",
    "no",
    "segment",
    "timestamp",
    "date",
}
NOT_METRICS |= {"time", "guard", "memorygb", *STATUS, *DESCRIPTION, *COMMIT}
SEPARATORS = ("\t", "|", ";", ",", "  ", " ")
HEADER_WITHIN = 300  # lines

Row = tuple[int, list[str]]  # the number of its line, and its cells


def recognizes(text: str) -> bool:
    return _header(text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]) is not None


def _split(line: str, separator: str) -> list[str]:
    if separator == "|":
        cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
        return [cell.replace("\\|", "|").strip() for cell in cells]
    if separator.startswith(" "):
        return re.split(f"{separator}+", line.strip())
    try:
        cells = next(
            csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True), []
        )
    except csv.Error:  # a quote that a script wrote without escaping it
        cells = line.split(separator)
    return [cell.strip() for cell in cells]


def _header(lines: list[str]) -> tuple[int, str] | None:
    """Find the heading row. Returns the index of its line and its separator, or None."""
    for separator in SEPARATORS:
        for index, line in enumerate(lines):
            names = [key(cell) for cell in _split(line, separator)]
            known = set(names) & {*DESCRIPTION, *COMMIT, "metric"}
            if set(names) & set(STATUS) and len(names) > 1 and (known or separator.strip(" ")):
                below = (_split(other, separator) for other in lines[index + 1 : index + 30])
                if known or any(Claim(cell, None).status for row in below for cell in row):
                    return index, separator
    return None


def _rows(lines: list[str], start: int, separator: str) -> Iterator[Row]:
    """Split the lines from `start` into rows. A quoted cell may run over several lines."""
    opens, index = re.compile(rf'(?:^|{re.escape(separator)})"(?:[^"]|"")*$'), start
    closes = re.compile(rf'(?:[^"]|"")*"(?:$|{re.escape(separator)})')
    while index < len(lines):
        line, first = lines[index], index
        if separator in "\t;," and line.count('"') % 2 and opens.search(line):
            ahead = range(index + 1, min(index + 20, len(lines)))
            end = next((i for i in ahead if lines[i].count('"') % 2), None)
            if end and closes.match(lines[end]):
                line, index = " ".join(lines[index : end + 1]), end
        yield first + 1, _split(line, separator)
        index += 1


def read(text: str, metric: str | None) -> Log:
    lines = text.split("\n")
    start, separator = _header(lines[:HEADER_WITHIN]) or (0, "")
    names = _split(lines[start], separator)
    keys = [key(name) for name in names]
    log = Log("Markdown table" if separator == "|" else "results table")
    log.skipped = [
        (n, line) for n, line in enumerate(lines[:start], 1) if line.strip(f"{separator} ")
    ]
    status = next(keys.index(name) for name in STATUS if name in keys)
    rows = []
    for number, cells in _rows(lines, start + 1, separator):
        if not re.search(r"\w", "".join(cells)):
            continue
        known = [i for i, cell in enumerate(cells) if " " not in cell and Claim(cell, None).status]
        if known and status not in known and len(cells) != len(names) and any(map(parts, cells)):
            raise InputError(
                f"On line {number}, the cells are not under their headings. Correct it."
            )
        if len(cells) > len(names) and keys[-1] in DESCRIPTION:  # separators inside the last cell
            last = len(names) - 1
            cells[last:] = [f"{separator.strip()} ".join(filter(None, cells[last:]))]
        while len(cells) < len(names):
            cells.append("")
        said = cells[status]
        comment = cells[0].startswith("#") and not cells[0][1:].isdigit()
        repeated = [key(cell) for cell in cells] == keys
        prose = not Claim(said, None).status and not any(parts(cell) for cell in cells)
        if comment or repeated or prose or not said:
            log.skipped.append((number, lines[number - 1]))
        else:
            rows.append(cells)
    log.segments = [_series(text, names, rows, status, metric)]
    return log


def _series(
    text: str, names: list[str], rows: list[list[str]], status: int, wanted: str | None
) -> LogSegment:
    """Turn the rows into claims. `status` is the index of the status column."""
    keys = [key(name) for name in names]

    def column(*choices: str) -> list[str]:
        """The cells of the first of these columns that exists, or else empty ones."""
        index = next((keys.index(name) for name in choices if name in keys), None)
        return ["" if index is None else row[index] for row in rows]

    heading, renames = _metric_column(names, rows, wanted)
    values = read_column(heading, [row[names.index(heading)] for row in rows])
    fields = zip(
        rows,
        values,
        column(*DESCRIPTION),
        column(*COMMIT),
        column("learned"),
        column("cost"),
        strict=True,
    )
    claims = [
        Claim(
            said=row[status],
            value=value,
            description=description,
            commit=commit.strip("`'"),
            learned=learned,
            cost_usd=_dollars(cost),
        )
        for row, value, description, commit, learned, cost in fields
    ]
    stated = re.search(r"(?im)^\W*(?:metric[_ ])?direction\W+(\w+)", text)
    name, unit = heading, ""
    if bracketed := re.search(r"\((.{1,8})\)$", heading):  # as in "time (ms)"
        name, unit = heading[: bracketed.start()].strip(), bracketed[1]
    return LogSegment(
        metric=wanted if wanted and renames else name,
        unit=unit,
        direction=read_direction(stated and stated[1]),
        claims=claims,
    )


def _metric_column(names: list[str], rows: list[list[str]], wanted: str | None) -> tuple[str, bool]:
    """The heading of the metric's column, and whether `wanted` is to be a new name for it."""
    numeric = [
        name
        for index, name in enumerate(names)
        if not rows or _mostly_numbers([row[index] for row in rows])
    ]
    likely = [name for name in numeric if key(name) not in NOT_METRICS]
    likely = [name for name in likely if key(name) == "metric"] or likely
    likely = likely or [name for name in numeric if key(name) in ("time", "cost", "memorygb")]
    # --metric also gives a name to a column that is only called `metric`.
    if [key(name) for name in likely] == ["metric"] and key(wanted) not in map(key, names):
        return choose_metric(likely, None), True
    return choose_metric(numeric if wanted else likely, wanted), False


def _mostly_numbers(cells: list[str]) -> bool:
    """Whether some cells are filled in, and at least half as many hold numbers."""
    numbers = [cell for cell in cells if parts(cell)]
    filled = [cell for cell in cells if re.search(r"\w", cell.replace("N/A", ""))]
    return 0 < len(filled) <= 2 * len(numbers)


def _dollars(cell: str) -> float | None:
    match = re.fullmatch(r"\$(\d+\.?\d*)", cell)
    return float(match[1]) if match else None
