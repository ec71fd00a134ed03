"""The experiments as a table that is safe to open in a spreadsheet."""

import csv
import io
import re

from ...common.text import one_line
from ...ledger.history import History
from .as_json import experiment_rows

COLUMNS = """number segment status description reason value gain_pct low_pct high_pct runs
commit flags hypothesis learned cost_usd tokens seconds host builds_on fresh_start""".split()
# results.tsv knows only keep, crash and discard. Any status that is not here is a discard.
TSV_STATUSES = {"keep": "keep", "tentative": "keep", "baseline": "keep", "crash": "crash"}


def _cell(value: object) -> object:
    """Make a value safe for a spreadsheet.

    One would run text that starts like a formula, and turn the commit 1234e56 into a number.
    """
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    if not isinstance(value, str):
        return value
    line = one_line(value, 2000)
    return f"'{line}" if re.match(r"[=+\-@]|\d+e\d+$", line) else line


def _write(rows: list[list[object]], delimiter: str) -> str:
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows(
        [map(_cell, r) for r in rows]
    )
    return out.getvalue()


def as_csv(history: History) -> str:
    rows = [[row[column] for column in COLUMNS] for row in experiment_rows(history)]
    return _write([[*COLUMNS], *rows], ",")


def as_results_tsv(history: History) -> str:
    """The current segment in karpathy's form: the baseline first, and 0 for a failed run."""
    now, segment = history.now, history.now.segment
    rows: list[list[object]] = [["commit", segment.metric, "status", "description"]]
    if not segment.imported:
        rows.append([segment.base_commit[:7], segment.baseline, "keep", "baseline"])
    for e in now.experiments:
        state = TSV_STATUSES.get(e.status, "discard")
        rows.append([e.commit[:7], 0 if state == "crash" else e.value, state, e.description])
    return _write(rows, "\t")
