"""What a reviewer should be told about distill's result."""

from math import inf

from ..common import text
from ..core.criteria import Criteria
from ..ledger.records import Fate, Finding
from .questions.total import least_agreeing


def total_warnings(criteria: Criteria, total: Finding | None) -> list[str]:
    if total is None:
        return []
    warnings = [] if total.stays else [f"The holdout is worse than on the base. {total.reason}"]
    if total.main is None or total.main.gain_pct is None:
        return warnings
    warnings += [*total.main.warnings, *gain_doubts(criteria, total)]
    if total.stays and total.holdout and holdout_lags(total):
        warnings.append(
            f"The holdout gains only {text.gain(total.holdout.gain_pct)}, far less than the main "
            "input. The changes may fit the benchmark better than they fit real work."
        )
    return warnings


def main_only_warnings(criteria: Criteria, fates: list[Fate]) -> list[str]:
    """For scores that stay because the user accepted them, or because the holdout is too noisy."""
    return [
        f"Experiment {fate.number} gains {main.gain} on the main input, and far less "
        f"on the holdout: {holdout.gain}. Check that it does not learn from main's data."
        for fate in fates
        if fate.finding.stays and fate.number and not criteria.is_clocked
        if (main := fate.finding.main) and (holdout := fate.finding.holdout)
        if main.verdict == "better"
        if holdout.verdict != "better" or holdout_lags(fate.finding)
        if (holdout.gain_pct or 0) < (main.gain_pct or inf) / 2
    ]


def gain_doubts(criteria: Criteria, total: Finding) -> list[str]:
    main, serial, doubts = total.main, total.serial, []
    if main is None or main.gain_pct is None or main.low_pct is None:
        return []
    if main.verdict == "worse" and main.gain_pct < -criteria.min_gain_pct:
        doubts.append(f"The final tree is worse than the base, {main.gain}. Do not merge it.")
    if main.gain_pct > 90:
        doubts.append("The gain is over 90%. Check in the diff that the work is still being done.")
    if serial and serial.high_pct is not None and serial.high_pct < least_agreeing(criteria, main):
        doubts.append(
            f"Serial runs contradict the {main.pairing}: they show a gain of {serial.gain}."
        )
    return doubts


def holdout_lags(total: Finding) -> bool:
    least = total.main.low_pct if total.main else None
    most = total.holdout.high_pct if total.holdout else None
    return least is not None and least > 0 and most is not None and most < least / 2
