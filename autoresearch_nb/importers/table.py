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

Row = tuple[int, list[str]]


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
    """A spreadsheet quotes a cell that holds a line break."""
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
            cells[len(names) - 1 :] = [
                f"{separator.strip()} ".join(filter(None, cells[len(names) - 1 :]))
            ]
        cells += [""] * (len(names) - len(cells))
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
    keys = [key(name) for name in names]

    def column(*choices: str) -> list[str]:
        index = next((keys.index(name) for name in choices if name in keys), None)
        return ["" if index is None else row[index] for row in rows]

    numeric = [
        name
        for index, name in enumerate(names)
        if not rows
        or 2 * sum(bool(parts(row[index])) for row in rows)
        >= sum(bool(re.search(r"\w", row[index].replace("N/A", ""))) for row in rows)
        > 0
    ]
    likely = [name for name in numeric if key(name) not in NOT_METRICS]
    likely = [name for name in likely if key(name) == "metric"] or likely
    likely = likely or [name for name in numeric if key(name) in ("time", "cost", "memorygb")]
    # --metric also gives a name to a column that is only called `metric`.
    renames = [key(name) for name in likely] == ["metric"] and key(wanted) not in keys
    heading = choose_metric(
        numeric if wanted and not renames else likely, None if renames else wanted
    )
    values = read_column(heading, [row[names.index(heading)] for row in rows])
    costs = [
        match and match[1] for match in (re.fullmatch(r"\$(\d+\.?\d*)", c) for c in column("cost"))
    ]
    fields = zip(
        rows, values, column(*DESCRIPTION), column(*COMMIT), column("learned"), costs, strict=True
    )
    claims = [
        Claim(
            row[status],
            value,
            description,
            commit.strip("`'"),
            "",
            learned,
            float(cost) if cost else None,
        )
        for row, value, description, commit, learned, cost in fields
    ]
    stated = re.search(r"(?im)^\W*(?:metric[_ ])?direction\W+(\w+)", text)
    unit = re.search(r"\((.{1,8})\)$", heading)
    name = wanted if wanted and renames else heading[: unit.start()].strip() if unit else heading
    return LogSegment(
        name, "", unit[1] if unit else "", read_direction(stated and stated[1]), claims
    )
