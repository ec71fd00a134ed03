"""Reading another tool's log into a ledger. Its verdicts stay marked as its claims."""

import re
from collections import Counter
from pathlib import Path

from ..common.errors import InputError
from ..common.files import read_text, write_file
from ..common.text import count, one_line
from ..config.editing import save_settings
from ..config.folder import Folder
from ..core.meaning import Direction
from ..core.verdict import Verdict
from ..ledger.file import Ledger
from ..ledger.records import AnyRecord, Cost, Experiment, Lesson, Reply, Segment, Trial
from . import jsonl, table
from .claims import Claim, Log, LogSegment, evident_direction

LARGEST_LOG = 100 * 2**20
FORMATS = [jsonl, table]
SKELETON = """version = 1
# To audit this log or carry on from it, add `scope` and, under [benchmark], `command`.

[benchmark]

[proposer]
kind = "manual"
"""


def read_log(path: Path, metric: str | None) -> Log:
    text = read_text(path, LARGEST_LOG)
    reader = next((each for each in FORMATS if each.recognizes(text)), None)
    log: Log | None = reader.read(text, metric) if reader else None
    if log is None or not log.segments:
        raise InputError(
            f"{path} cannot be imported. It must be JSON Lines with a status on each "
            "line, or a table with a heading row that has a status column."
        )
    return log


def import_log(path: Path, into: Folder, metric: str | None, direction: Direction | None) -> None:
    into.require_unused()
    if into.has_begun:
        raise InputError(f"{into.path} already holds a ledger. Choose a new folder for --into.")
    log, records = read_log(path, metric), list[AnyRecord]()
    warnings, number = _warnings(log), 0
    for series in log.segments:
        series.metric = one_line(series.metric, 80) or "metric"
        _require_values(series)
        if not (direction or series.direction):
            series.direction = evident_direction(series)
            warnings.append(
                f"From its name, {series.direction} is taken as better for {series.metric}."
            )
    for series in log.segments:
        segment = Segment(
            name=one_line(series.name) or into.name,
            metric=series.metric,
            unit=one_line(series.unit, 20),
            direction=direction or series.direction or "lower",
            baseline=next(iter(series.standing), None),
            imported=log.format,
            warnings=warnings,
        )
        records.append(segment)
        for claim in series.claims:
            number += 1
            records.append(_experiment(number, claim))
            if claim.learned.strip(" —-"):
                records.append(Lesson(number=number, text=one_line(claim.learned, 400)))
    into.path.mkdir(parents=True, exist_ok=True)
    Ledger(into.ledger).write_whole(records)
    if not into.config.exists():
        write_file(into.config, SKELETON)
        stated = {"benchmark.metric": segment.metric, "benchmark.direction": segment.direction}
        save_settings(into.config, stated, complete=False)


def _require_values(series: LogSegment) -> None:
    begins_with_keep = series.claims and series.claims[0].status == "keep"
    if begins_with_keep and all(claim.measured is None for claim in series.claims):
        raise InputError(f"No row has a value for `{series.metric}`. Name another with --metric.")


def _experiment(number: int, claim: Claim) -> Experiment:
    reason = f"The other tool's claim: {one_line(claim.said, 40)}."
    return Experiment(
        number=number,
        reply=Reply(
            description=one_line(claim.description, 600) or "No description",
            hypothesis=one_line(claim.hypothesis, 400),
            cost=None if claim.cost_usd is None else Cost(usd=claim.cost_usd),
        ),
        trial=Trial(verdict=Verdict(status=claim.status or "discard", reason=reason)),
        commit=claim.commit.lower() if re.fullmatch(r"[0-9a-fA-F]{6,64}", claim.commit) else "",
        value=claim.measured,
    )


def _warnings(log: Log) -> list[str]:
    claims, warnings = [claim for series in log.segments for claim in series.claims], []
    if log.skipped:
        shown = "; ".join(f"line {n}: {one_line(line, 40)}" for n, line in log.skipped[:3])
        warnings.append(f"Skipped {count(len(log.skipped), 'line')} without a result ({shown}).")
    if unknown := Counter(one_line(claim.said, 20) for claim in claims if not claim.status):
        listed = ", ".join(f"{word} ({n})" for word, n in unknown.most_common(6))
        warnings.append(f"Unknown statuses count as discards: {listed}.")
    if blank := sum(c.status in ("keep", "baseline") and c.measured is None for c in claims):
        warnings.append(f"No number could be read in {count(blank, 'kept row')}.")
    if any(sum(claim.status == "baseline" for claim in s.claims) > 1 for s in log.segments):
        warnings.append("There are several baselines, so the values may not be comparable.")
    return warnings
