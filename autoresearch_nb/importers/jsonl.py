"""JSON Lines: pi-autoresearch, claude-autoresearch, interlab and their lookalikes."""

import json
from contextlib import suppress
from typing import Any

from .claims import Claim, Log, LogSegment, choose_metric, key, read_direction
from .numbers import read_column


def recognizes(text: str) -> bool:
    first = [line.strip() for line in text[:20_000].split("\n") if line.strip()][:5]
    return any(line.startswith(("{", "[{")) for line in first)


def read(text: str, metric: str | None) -> Log:
    log = Log("JSON Lines log")
    marker = None  # the latest `segment` field; a change in it starts a new segment
    lines = text.split("\n")
    if text.lstrip().startswith("["):  # saved as one array
        with suppress(ValueError, RecursionError):
            lines = [json.dumps(item) for item in json.loads(text)]
    for number, line in enumerate(lines, 1):
        row = _fields(line)
        kind = key(row.get("type", ""))
        said = row.get("status") or row.get("decision")
        if kind == "config":
            log.segments.append(_opened(row))
            marker = None
        elif isinstance(said, str) and kind not in ("hook", "campaignclosed"):
            if not log.segments:
                log.segments.append(LogSegment(""))
            series = log.segments[-1]
            if marker is not None and row.get("segment", marker) != marker:
                series = LogSegment(series.metric, series.name, series.unit, series.direction)
                log.segments.append(series)
            marker = row.get("segment", marker)
            series.claims.append(_claim(row, said, series, metric))
        elif line.strip():
            log.skipped.append((number, line))
    for series in log.segments:
        if metric and key(metric) != key(series.metric):
            # The log's unit and direction are those of another metric. But if that is only
            # called `metric`, the user may just be naming it, so its direction stays.
            if series.metric != "metric":
                series.direction = None
            series.metric, series.unit = metric, ""
    return log


def _fields(line: str) -> dict[str, Any]:
    """The fields of the line's JSON object, by their `key`. Empty if it holds none."""
    try:
        found = json.loads(line.strip().rstrip(","))
    except (ValueError, RecursionError):
        return {}
    return {key(name): value for name, value in found.items()} if isinstance(found, dict) else {}


def _opened(row: dict[str, Any]) -> LogSegment:
    """The segment that a config line begins."""
    return LogSegment(
        metric=str(row.get("metricname") or ""),
        name=str(row.get("name") or ""),
        unit=str(row.get("metricunit") or ""),
        direction=read_direction(row.get("bestdirection") or row.get("direction")),
    )


def _value(row: dict[str, Any], series: LogSegment, wanted: str | None) -> object:
    """The row's value for the metric, as written. It also names the metric of a nameless series."""
    others = row.get("metrics") or row.get("secondarymetrics")
    others = others if isinstance(others, dict) else {}
    own = [row[name] for name in ("metric", "metricvalue", "value") if name in row]
    if "decision" in row and not own:
        own = [0]  # interlab leaves a value of 0 out
    if not series.metric and (own or others):
        series.metric = "metric" if own else choose_metric(list(others), wanted)
    value = own[0] if own else others.get(series.metric, row.get(key(series.metric)))
    if wanted and series.metric != "metric" and key(wanted) != key(series.metric):
        if others and not series.claims:
            choose_metric([series.metric, *others], wanted)  # raises if the first row lacks it
        value = next((v for name, v in others.items() if key(name) == key(wanted)), None)
    elif wanted in others:
        value = others[wanted]
    return value


def _claim(row: dict[str, Any], said: str, series: LogSegment, wanted: str | None) -> Claim:
    value = _value(row, series, wanted)
    notes = row["asi"] if isinstance(row.get("asi"), dict) else {}
    usable = isinstance(value, int | float | str) and not isinstance(value, bool)
    return Claim(
        said=said,
        value=read_column(series.metric, [str(value)])[0] if usable else None,
        description=str(row.get("description") or ""),
        commit=str(row.get("commit") or row.get("commithash") or ""),
        hypothesis=str(notes.get("hypothesis") or ""),
        learned=str(notes.get("learned") or notes.get("insight") or ""),
    )
