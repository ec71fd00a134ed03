"""A checksum that the benchmark prints, that a change alters, and that no guard holds."""

from ..bench.pairs.contrast import is_checksum
from ..config.settings import Config
from ..core.stats.guards import parse_guard
from ..core.stats.runs import Calibration, Runs


def altered_checksums(config: Config, base: Calibration, runs: Runs) -> list[str]:
    """Name the unguarded checksums that differ between base and candidate.

    One that differs even between two runs of the base says nothing, and is left out.
    """
    if config.behaviour.tolerance:
        return []  # rounding is allowed, and the probe judges it
    guarded = {parse_guard(guard).metric for guard in config.guards}
    watched = [
        name
        for name, values in base.serial.base.items()
        if is_checksum(name) and name not in guarded
        if values == base.serial.candidate.get(name, values)
    ]
    return [
        name
        for name in watched
        if any(p.base.get(name) != p.candidate.get(name) for p in (runs.solo, runs.pairs))
    ]
