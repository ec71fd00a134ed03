"""Bringing records of earlier formats up to today's, as they are read. No file is rewritten."""

from statistics import median
from typing import Any

Fields = dict[str, Any]


def upgraded(fields: Fields, version: int) -> Fields:
    """One record's JSON, as today's format would hold it."""
    if version < 2:
        _from_version_1(fields)
    if version < 3:
        _from_version_2(fields, version)
    return fields


def _from_version_1(fields: Fields) -> None:
    """It said some things only in words, and scaled its values instead of measuring them."""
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
    """The format's version was the rules' too, and a config with no [sandbox] was unsealed."""
    fields["rules"] = version
    if fields.get("config"):
        fields["config"].setdefault("sandbox", {"mode": "off"})
