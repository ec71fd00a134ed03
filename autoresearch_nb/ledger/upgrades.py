"""Bringing records of earlier formats up to today's, as they are read. No file is rewritten."""

from statistics import median
from typing import Any

Fields = dict[str, Any]
FIGURES = ("main", "holdout", "cold", "serial")  # the comparisons of a finding


def upgraded(fields: Fields, version: int) -> Fields:
    """One record's JSON, as today's format would hold it."""
    if version < 2:
        _from_version_1(fields)
    if version < 3:
        _from_version_2(fields, version)
    return fields


def _from_version_1(fields: Fields) -> None:
    """Fill in the causes that format 1 gave only in words, and replace its scaled values."""
    if fields["kind"] == "stopped" and fields["reason"] == "The proposer has no ideas left.":
        fields["cause"] = "out_of_ideas"
    reply = fields.get("reply", {})
    if reply.get("rejection", "").endswith("the scope."):
        reply["rejected_for"] = "scope"
    if fields["kind"] == "experiment" and fields["trial"].get("runs"):
        fields["value"] = _measured_value(fields["trial"])


def _measured_value(trial: Fields) -> float | None:
    comparison, runs = trial["verdict"].get("comparison"), trial["runs"]
    if not comparison:
        return None
    serial = runs["method"].get("pairing", "serial") == "serial" and runs["pairs"].get("seeds")
    return float(median(runs["pairs" if serial else "solo"]["candidate"][comparison["metric"]]))


def _from_version_2(fields: Fields, version: int) -> None:
    """Add what format 2 lacked, and rename its move `pair`.

    It had one version number for the format and the rules, and no sandbox by default.
    """
    fields["rules"] = version
    if fields.get("config"):
        fields["config"].setdefault("sandbox", {"mode": "off"})
    if fields.get("lineage", {}).get("move") == "pair":
        fields["lineage"]["move"] = "combination"
    if fields["kind"] == "step":
        _note_estimates(fields)
    if fields["kind"] == "distilled" and fields.get("total"):
        for name in FIGURES:
            if fields["total"].get(name):
                fields["total"][name]["basis"] = "estimate"


def _note_estimates(step: Fields) -> None:
    """Mark the comparisons of a step that were estimates. That followed from its question."""
    question, finding = step["question"], step["finding"]
    headline = question == "total" or (question == "gain" and not finding["stays"])
    for name in FIGURES:
        runs = step.get("runs", {}).get("main" if name == "cold" else name)
        if not (finding.get(name) and runs):
            continue
        decided_nothing = name == "holdout" or question == "harmless" or finding.get("by_holdout")
        if headline or (decided_nothing and not runs["method"].get("noise")):
            finding[name]["basis"] = "estimate"
