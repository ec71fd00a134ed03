"""Where the time is: what preflight says of it, and how the final tree has changed it."""

from ..common import text
from ..ledger.records import Profile
from ..ledger.segment import SegmentHistory

SHOWN = 6
MOSTLY_OUTSIDE_PCT = 50
Bars = dict[str, tuple[float, float]]  # by label, the share of the base's time before and after


def ceiling(profile: Profile) -> str:
    """How much could be gained at most. Empty if the profile does not tell."""
    if (inside := profile.scope_pct) is None:
        return ""
    if inside >= 99:
        return "All of the time is in the code in scope, and in what it calls."
    most = f"{inside:.0f}% of the time is in the code in scope, and in what it calls."
    most += " No change can gain more."
    if inside >= MOSTLY_OUTSIDE_PCT:
        return most
    return (
        f"Most of the time lies outside the scope, above all in {profile.outside}. Only {most} "
        "Widen the scope, or give the benchmark more work for that code."
    )


def profile_lines(profile: Profile) -> list[str]:
    rows = [(function.share_pct, str(function)) for function in profile.functions]
    rows = rows or [(spot.share_pct, spot.name) for spot in profile.hotspots]
    lines = [f"{share:5.1f}%  {text.one_line(name, 110)}" for share, name in rows[:SHOWN]]
    if not lines:
        said = text.one_line(profile.output, 200)
        said = f"not known. {said}" if profile.failed else said
        return [f"Where the time is: {said}"] if said else []
    return list(filter(None, ["Where the time is:", *lines, ceiling(profile), profile.caveat]))


def before_and_after(now: SegmentHistory) -> Bars:
    """The hottest functions of the base and of the final tree. Empty unless both were profiled."""
    total = now.distilled.total if now.distilled else None
    profiles = {profile.commit: profile for profile in now.profiles if profile.functions}
    if not (now.distilled and total and total.main and total.main.gain_pct is not None):
        return {}
    ends = [profiles.get(now.segment.base_commit), profiles.get(now.distilled.commit)]
    gain = total.main.gain_pct / 100
    left = 1 - gain if now.segment.direction == "lower" else 1 / (1 + gain)
    shares = [
        {str(f): scale * f.share_pct for f in profile.functions}
        for profile, scale in zip(ends, (1, left), strict=True)
        if profile
    ]
    if len(shares) < 2:
        return {}
    before, after = shares
    bars = {name: (before.get(name, 0), after.get(name, 0)) for name in before | after}
    bars = dict(sorted(bars.items(), key=lambda bar: -max(bar[1]))[: 2 * SHOWN])
    rest = [
        whole - sum(bar[side] for bar in bars.values())
        for side, whole in enumerate((100, 100 * left))
    ]
    return bars | {"everything else": (max(rest[0], 0), max(rest[1], 0))}
