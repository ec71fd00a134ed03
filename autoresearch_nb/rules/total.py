"""What must be said of distill's last measurement."""

from ..config.settings import Config
from ..core import text
from ..ledger.distill import Finding


def total_warnings(config: Config, total: Finding | None) -> list[str]:
    if total is None:
        return []
    main, holdout, serial = total.main, total.holdout, total.serial
    warnings = [] if total.stays else [f"The holdout is worse than on the base. {total.reason}"]
    if main is None or main.gain_pct is None or main.low_pct is None:
        return warnings
    warnings += main.warnings
    if main.verdict == "worse" and main.gain_pct < -config.thresholds.min_gain_pct:
        warnings.append(f"The final tree is worse than the base, {main.gain}. Do not merge it.")
    if main.gain_pct > 90:
        warnings.append(
            "The gain is over 90%. Check in the diff that the work is still being done."
        )
    far = max(config.thresholds.min_gain_pct, main.low_pct / 4)
    if serial and serial.high_pct is not None and serial.high_pct < main.low_pct - far:
        warnings.append(f"Serial runs contradict the duet: they show a gain of {serial.gain}.")
    if (
        holdout
        and holdout.high_pct is not None
        and total.stays
        and holdout.high_pct < main.low_pct / 2
    ):
        warnings.append(
            f"The holdout gains only {text.gain(holdout.gain_pct)}, far less than main. The "
            "changes may fit the benchmark better than they fit real work."
        )
    return warnings
