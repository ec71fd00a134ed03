"""The verdict on a measured change. It reads only the draws, so it can be reached again."""

from ..config import Config
from ..evidence import Comparison
from ..facts import Change, Status, Verdict
from ..measure.draws import Draws
from ..measure.guards import broken_guard
from ..measure.judge import Judge
from ..measure.series import series

SECONDARY_LOSS_PCT = 20
SUSPECT_GAIN_PCT = 25


def required_gain(config: Config, change: Change) -> float:
    limits = config.thresholds
    is_complex = change.flags or change.growth > limits.complex_lines
    return limits.complex_min_gain_pct if is_complex else limits.min_gain_pct


def is_simpler(change: Change) -> bool:
    return change.removed > change.added and not change.flags


def judge_of(config: Config, draws: Draws, cold: bool = False) -> Judge:
    return Judge.of(draws, config.benchmark, config.thresholds.min_gain_pct, cold)


def objection(config: Config, draws: Draws) -> Verdict | None:
    """The rules that come before any gain."""
    base, candidate = pair = draws.solo(0)
    if candidate["_metric_lines"] > base["_metric_lines"]:
        counts = (
            f"{candidate['_metric_lines']:.0f} METRIC lines, the base {base['_metric_lines']:.0f}"
        )
        return Verdict(status="rejected", reason=f"The candidate printed {counts}.")
    if broken := broken_guard(config.guards, pair):
        return Verdict(status="checks_failed", reason=broken)
    for name, direction in config.benchmark.secondary.items():
        secondary = series(draws, name, direction)
        before, after = secondary.solo()
        # Where one run decides the metric, spend no pairs on a secondary that looks fine.
        if config.benchmark.name in draws.method.exact and after <= before + abs(before) / 10:
            continue
        if secondary.loses(SECONDARY_LOSS_PCT):
            return Verdict(status="discard", reason=f"{name} is over {SECONDARY_LOSS_PCT}% worse.")
    return None


def decide(config: Config, change: Change, draws: Draws) -> Verdict:
    if objected := objection(config, draws):
        return objected
    judge, required = judge_of(config, draws), required_gain(config, change)
    found, cold = judge.compare(), None
    better, gain = found.verdict == "better", found.gain_pct
    suspect = "cache" in change.flags or (better and (gain or 0) > SUSPECT_GAIN_PCT)
    if config.benchmark.cold_metric and suspect:
        cold = judge_of(config, draws, cold=True).compare()

    def verdict(status: Status, reason: str, **more: bool) -> Verdict:
        return Verdict(status=status, reason=reason, comparison=found, cold=cold, **more)

    if cold and cold.verdict != "better":
        return verdict("discard", f"Warm only: the first call is not shown better, {cold.gain}.")
    if better and (gain is None or gain >= required):
        return verdict("keep", f"Better by at least the required {required:g}%.")
    if is_simpler(change) and judge.holds(config.thresholds.min_gain_pct):
        found = judge.compare()  # on the further pairs that this took
        reason = "Simplification: fewer lines, and shown to lose nothing that matters."
        return verdict("keep", reason, simplification=True)
    if better:
        return verdict("tentative", f"Better, but by less than the required {required:g}%.")
    return verdict("discard", _why_not(found, config))


def _why_not(found: Comparison, config: Config) -> str:
    if found.counts and found.counts[1] > found.counts[0]:
        return f"{config.benchmark.counter} rose from {found.counts[0]:g} to {found.counts[1]:g}."
    if found.verdict == "worse":
        return "Slower." if config.benchmark.is_time else "Worse."
    return "No effect." if found.verdict == "no_effect" else "Could not tell it from noise."
