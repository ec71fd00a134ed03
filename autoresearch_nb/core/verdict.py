"""The verdict on a measured change. It reads only the draws, so it can be reached again."""

from collections.abc import Mapping
from statistics import median
from typing import Literal

from ..common.frozen import Frozen
from .change import Change
from .criteria import FIRST_CALL, MOST_SECONDARY_LOSS_PCT, Criteria
from .stats.contest import Contest, series_of
from .stats.draws import Draws, Seeded
from .stats.frugal import Frugal, explores
from .stats.guards import find_breach
from .stats.runs import Comparison

Status = Literal["keep", "tentative", "discard", "crash", "checks_failed", "rejected", "baseline"]
KEPT = ("keep", "tentative")

COLD_START = 1.05  # times the CPU time of later runs
SOLO_PAIRS_AFTER_A_COLD_START = 3
PAIRS_OF_A_GLANCE = 6
LIKE_A_CACHE_PCT = 50  # a gain so large that even one noisy first call would show it


class Verdict(Frozen):
    status: Status
    reason: str
    comparison: Comparison | None = None
    cold: Comparison | None = None
    simplification: bool = False
    cut_short: Literal["", "behind", "just behind", "budget"] = ""  # why no run decided it
    seed: int | None = None  # under which it crashed or broke a guard


def decide(
    criteria: Criteria, change: Change, draws: Seeded, allowances: Mapping[str, float] | None = None
) -> Verdict:
    """Judge a change. `allowances` are what each secondary metric and workload may still lose."""
    draws.run_alone()
    if objected := _objection(criteria, draws):
        return objected
    left = allowances or {}
    if explores(criteria, draws.method):
        verdict = _by_one_run(criteria, change, draws)
        verdict = (verdict.status in KEPT and _secondary_loss(criteria, draws, left)) or verdict
    else:
        verdict = _secondary_loss(criteria, draws, left) or _by_gain(criteria, change, draws, left)
    if verdict.status in KEPT and _began_cold(draws):
        # The tip's value comes from the runs made alone, and the first of them is not typical.
        draws.run_alone(SOLO_PAIRS_AFTER_A_COLD_START)
    return _objection(criteria, draws) or verdict


def glance(criteria: Criteria, draws: Seeded) -> Verdict:
    """Draw a few pairs for a proposer to steer by. The status decides nothing."""
    draws.run_alone()
    if not (draws.method.noise or criteria.metric in draws.method.exact):
        draws.pair(PAIRS_OF_A_GLANCE - 1)
    found = Contest.of(draws, criteria).so_far()
    return _objection(criteria, draws) or Verdict(status="discard", reason="", comparison=found)


def too_much_loss(criteria: Criteria, found: Comparison) -> str:
    """Name a workload that is shown to lose more than it may. Empty if none is."""
    if not (row := found.over_limit):
        return ""
    if criteria.objectives:
        gains = [str(each) for each in found.workloads if each.verdict == "better"]
        if not gains:
            return f"An objective loses, and none gains: {row}."
        return f"A trade-off: {', '.join(gains)}, but {row}."
    most = criteria.max_loss_pct
    added_up = ", with the changes kept so far" if row.max_loss_pct < most else ""
    return f"A workload loses over {most:g}%{added_up}: {row}."


def _began_cold(draws: Draws) -> bool:
    """Whether the candidate's first run did more work than its later runs beside the base."""
    if draws.method.pairing == "serial":
        return False
    later = [draws.pair(index)[1]["_cpu_s"] for index in range(draws.used)]
    return not later or draws.solo(0)[1]["_cpu_s"] > COLD_START * median(later)


def _objection(criteria: Criteria, draws: Seeded) -> Verdict | None:
    """Apply the rules that must hold on every run so far, whatever the gain."""
    pairs = [drawn.pair for drawn in draws.drawn()]
    usual, printed = (max(pair[side]["_metric_lines"] for pair in pairs) for side in (0, 1))
    if printed > max(usual, draws.method.metric_lines):
        reason = f"The candidate printed {printed:.0f} METRIC lines, the base {usual:.0f}."
        return Verdict(status="rejected", reason=reason)
    if breach := find_breach(criteria.guards, draws):
        return Verdict(status="checks_failed", reason=breach.message, seed=breach.seed)
    return None


def _secondary_loss(
    criteria: Criteria, draws: Draws, allowances: Mapping[str, float]
) -> Verdict | None:
    for name, direction in criteria.secondary.items():
        allowed = allowances.get(name, MOST_SECONDARY_LOSS_PCT)
        secondary = series_of(draws, name, direction)
        before, after = secondary.solo()
        # Where one run decides the metric, spend no pairs on a secondary that looks fine.
        uses_under_half = after <= before + abs(before) * allowed / 200
        if uses_under_half and criteria.metric in draws.method.exact:
            continue
        if secondary.loses(allowed):
            reason = f"{name} is over {MOST_SECONDARY_LOSS_PCT}% worse"
            if allowed < MOST_SECONDARY_LOSS_PCT:
                reason += " than on the base, with the changes kept so far"
            return Verdict(status="discard", reason=f"{reason}.")
    return None


def _by_gain(
    criteria: Criteria, change: Change, draws: Draws, allowances: Mapping[str, float]
) -> Verdict:
    contest = Contest.of(draws, criteria, allowances)
    found = contest.compare()
    better, required = found.verdict == "better", change.required_gain(criteria)
    cold, cold_objection = None, ""
    if criteria.cold_metric and better:
        cold, cold_objection = _first_call(criteria, change, draws)
    elif criteria.repeats_input and better:
        cold, cold_objection = _only_on_repeats(change, draws, found)

    def verdict(status: Status, reason: str) -> Verdict:
        return Verdict(status=status, reason=reason, comparison=found, cold=cold)

    if objection := too_much_loss(criteria, found):
        is_trade_off = criteria.objectives and any(r.verdict == "better" for r in found.workloads)
        return verdict("discard", f"{objection} `accept` takes it." if is_trade_off else objection)
    gain = found.best_pct
    if better and not cold_objection and (gain is None or gain >= required):
        return verdict("keep", f"Better by at least the required {required:g}%.")
    if change.is_simpler and contest.holds(criteria.min_gain_pct):
        reason = "Simplification: less code, and shown to lose nothing that matters."
        # Compared again, since that test drew further pairs.
        return verdict("keep", reason).but(simplification=True, comparison=contest.compare())
    if cold_objection:
        return verdict("discard", cold_objection)
    if better:
        reason = f"Better, but by less than the required {required:g}%."
        return verdict("tentative", f"{reason} {change.why_complex(criteria)}".strip())
    return verdict("discard", _why_not(found, criteria))


def _by_one_run(criteria: Criteria, change: Change, draws: Draws) -> Verdict:
    """Where runs are dear, a run buys more on a new idea than on being sure of the last one."""
    contest = Contest.of(draws, criteria)
    assert isinstance(contest.series, Frugal)
    leads = contest.series.leads()
    found, required = contest.summarize(fill=False), change.required_gain(criteria)
    shown = leads and found.verdict == "better"
    verdict = Verdict(status="tentative", reason="", comparison=found)
    if shown and (found.gain_pct is None or found.gain_pct >= required):
        return verdict.but(status="keep", reason=f"Better by at least the required {required:g}%.")
    if change.is_simpler and contest.series.keeps_level():
        reason = "Simplification: less code, and one run shows no loss."
        return verdict.but(status="keep", reason=reason, simplification=True)
    if shown:
        reason = f"Better, but by less than the required {required:g}%."
        return verdict.but(reason=f"{reason} {change.why_complex(criteria)}".strip())
    if leads:
        return verdict.but(reason="Ahead in one run, which does not show a gain by itself.")
    return verdict.but(status="discard", reason=_why_not(found, criteria))


def _first_call(criteria: Criteria, change: Change, draws: Draws) -> tuple[Comparison | None, str]:
    """Compare the first call, and object if the gain comes only from calls that repeat.

    The size of the gain plays no part, so a larger gain never fares worse than a smaller one.
    """
    is_cache = "cache" in change.flags
    if criteria.fresh_input and not is_cache:
        return None, ""
    first_call = Contest.of_first_call(draws, criteria)
    flagged = f" {change.why_complex(criteria)}" if is_cache else ""
    if criteria.fresh_input:
        starts_slower = first_call.loses(criteria.min_gain_pct)
        cold = first_call.compare()
        objection = f"A cache that makes the first call worse, {cold.gain}.{flagged}"
        return cold, objection if starts_slower else ""
    cold = first_call.compare()
    if cold.verdict == "better":
        return cold, ""
    # A cache must show that the first call gains. Any other change has the benefit of the doubt,
    # unless the first call is shown to gain under half of the least gain that counts.
    if is_cache or first_call.loses(-criteria.min_gain_pct / 2):
        return cold, f"Warm only: the first call is not shown better, {cold.gain}.{flagged}"
    return cold, ""


def _only_on_repeats(
    change: Change, draws: Draws, found: Comparison
) -> tuple[Comparison | None, str]:
    """Object to a gain that may come from remembering the answers to a repeated input."""
    if "cache" in change.flags:
        return None, (
            "It adds a cache, and the benchmark repeats its input, so the gain says nothing of "
            "real use. If yours repeats too, `accept` takes it."
        )
    gains = {row.name: row.gain_pct for row in found.workloads}
    for name, gain in (gains or {found.metric: found.gain_pct or 0}).items():
        is_timed = all(name + FIRST_CALL in run for run in draws.solo(0))
        if is_timed and gain >= LIKE_A_CACHE_PCT:
            cold = Contest(draws, name + FIRST_CALL, clocked=True).compare()
            if cold.verdict != "better":
                return (
                    cold,
                    f"Warm only: the first call of {name} is not shown better, {cold.gain}.",
                )
    return None, ""


def _why_not(found: Comparison, criteria: Criteria) -> str:
    if found.counts and found.counts[1] > found.counts[0]:
        return f"{criteria.counter} rose from {found.counts[0]:g} to {found.counts[1]:g}."
    if found.verdict == "worse":
        return "Slower." if criteria.is_time else "Worse."
    if found.verdict == "no_effect":
        return "No effect."
    if found.examples and (found.gain_pct or 0) >= 0:
        return "Its lead could be the chance of these examples, or of the seed."
    if found.flattered:
        return "It waits more, and is not shown faster once the busy machine's queue is left out."
    if (found.gain_pct or 0) < -criteria.min_gain_pct:
        return "No gain. It may be worse, which was not worth more runs to find out."
    return "Could not tell it from noise."
