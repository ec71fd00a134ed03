"""The verdict on a measured change. It reads only the draws, so it can be reached again."""

from collections.abc import Mapping, Sequence
from statistics import median

from ..config.settings import Config
from ..core.settings import MOST_SECONDARY_LOSS_PCT
from ..core.stats.draws import Draws, Seeded
from ..core.stats.guards import find_breach
from ..core.stats.judge import Judge, series_of
from ..core.stats.runs import Comparison
from ..ledger.records import KEPT, Change, Experiment, Proposal, Status, Verdict

SUSPECT_GAIN_PCT = 25
COLD_START = 1.05
SOLO_PAIRS_AFTER_A_COLD_START = 3
PAIRS_OF_A_GLANCE = 6


def required_gain(config: Config, change: Change) -> float:
    limits = config.thresholds
    growth = max(change.growth, change.code.lines) if change.code else change.growth
    is_complex = change.flags or growth > limits.complex_lines
    return limits.complex_min_gain_pct if is_complex else limits.min_gain_pct


def is_simpler(change: Change) -> bool:
    if change.flags or change.code is None:
        return False
    return change.code.lines < 0 and change.code.words < 0 and change.code.notices >= 0


def judge_of(
    config: Config, draws: Draws, cold: bool = False, allowances: Mapping[str, float] | None = None
) -> Judge:
    limits = config.thresholds
    return Judge.of(
        draws, config.benchmark, limits.min_gain_pct, cold, limits.max_loss_pct, allowances
    )


def too_much_loss(config: Config, found: Comparison) -> str:
    """Empty unless a workload is shown to lose more than it may."""
    if not (row := found.over_limit):
        return ""
    most = config.thresholds.max_loss_pct
    added_up = ", with the changes kept so far" * (row.max_loss_pct < most)
    return f"A workload loses over {most:g}%{added_up}: {row}."


def verdict_without_runs(proposal: Proposal, earlier: Sequence[Experiment]) -> Verdict | None:
    reply = proposal.reply
    if reply.failure or reply.rejection:
        return Verdict(
            status="crash" if reply.failure else "rejected", reason=reply.failure or reply.rejection
        )
    for e in earlier:
        # What lost on the tip is another idea on the base, and the other way round.
        alike = (
            e.kept
            or e.parent == proposal.parent
            or bool(e.lineage.against) == bool(proposal.lineage.against)
        )
        if (
            e.change.identity == proposal.change.identity
            and e.number != proposal.number
            and alike
            and e.status != "rejected"
            and not e.reply.failure
        ):
            return Verdict(
                status="rejected", reason=f"It repeats the patch of experiment {e.number}."
            )
    return None


def decide(
    config: Config, change: Change, draws: Seeded, allowances: Mapping[str, float] | None = None
) -> Verdict:
    """`allowances` are what each secondary metric and workload may still lose."""
    draws.solo(0)
    if objected := _objection(config, draws):
        return objected
    left = allowances or {}
    verdict = _secondary_loss(config, draws, left) or _by_gain(config, change, draws, left)
    if verdict.status in KEPT and _began_cold(draws):
        draws.solo(SOLO_PAIRS_AFTER_A_COLD_START - 1)  # the tip's value rests on these
    return _objection(config, draws) or verdict


def _began_cold(draws: Draws) -> bool:
    """Whether the candidate's first run did more work than its runs beside a twin."""
    if draws.method.pairing == "serial":
        return False
    later = [draws.pair(index)[1]["_cpu_s"] for index in range(draws.used)]
    return not later or draws.solo(0)[1]["_cpu_s"] > COLD_START * median(later)


def glance(config: Config, draws: Seeded) -> Verdict:
    """A few pairs for a proposer to steer by. Its status decides nothing."""
    draws.solo(0)
    if not (draws.method.noise or config.benchmark.name in draws.method.exact):
        draws.pair(PAIRS_OF_A_GLANCE - 1)
    found = judge_of(config, draws).so_far()
    return _objection(config, draws) or Verdict(status="discard", reason="", comparison=found)


def _objection(config: Config, draws: Seeded) -> Verdict | None:
    """The rules that hold on every run so far, whatever the gain."""
    pairs = [drawn.pair for drawn in draws.drawn()]
    usual, printed = (max(pair[side]["_metric_lines"] for pair in pairs) for side in (0, 1))
    if printed > max(usual, draws.method.metric_lines):
        reason = f"The candidate printed {printed:.0f} METRIC lines, the base {usual:.0f}."
        return Verdict(status="rejected", reason=reason)
    if breach := find_breach(config.guards, draws):
        return Verdict(status="checks_failed", reason=breach.message, seed=breach.seed)
    return None


def _secondary_loss(
    config: Config, draws: Draws, allowances: Mapping[str, float]
) -> Verdict | None:
    for name, direction in config.benchmark.secondary.items():
        allowed = allowances.get(name, MOST_SECONDARY_LOSS_PCT)
        secondary = series_of(draws, name, direction)
        before, after = secondary.solo()
        # Where one run decides the metric, spend no pairs on a secondary that looks fine.
        looks_fine = after <= before + abs(before) * allowed / 200
        if looks_fine and config.benchmark.name in draws.method.exact:
            continue
        if secondary.loses(allowed):
            added_up = " than on the base, with the changes kept so far" * (
                allowed < MOST_SECONDARY_LOSS_PCT
            )
            reason = f"{name} is over {MOST_SECONDARY_LOSS_PCT}% worse{added_up}."
            return Verdict(status="discard", reason=reason)
    return None


def _by_gain(
    config: Config, change: Change, draws: Draws, allowances: Mapping[str, float]
) -> Verdict:
    judge, required = judge_of(config, draws, allowances=allowances), required_gain(config, change)
    found, cold = judge.compare(), None
    better, gain = found.verdict == "better", found.best_pct
    suspect = "cache" in change.flags or (better and (gain or 0) > SUSPECT_GAIN_PCT)
    fresh, slow_start = config.benchmark.fresh_input, False
    if config.benchmark.cold_metric and suspect:
        first_call = judge_of(config, draws, cold=True)
        if fresh and better and "cache" in change.flags:
            slow_start = first_call.loses(config.thresholds.min_gain_pct)
        cold = first_call.compare()

    def verdict(status: Status, reason: str, simplification: bool = False) -> Verdict:
        return Verdict(
            status=status, reason=reason, comparison=found, cold=cold, simplification=simplification
        )

    if loss := too_much_loss(config, found):
        return verdict("discard", loss)
    if cold and slow_start:
        return verdict("discard", f"A cache that makes the first call worse, {cold.gain}.")
    if cold and cold.verdict != "better" and not fresh:
        warm_only = f"Warm only: the first call is not shown better, {cold.gain}."
        return verdict("discard", warm_only if better else _why_not(found, config))
    if better and (gain is None or gain >= required):
        return verdict("keep", f"Better by at least the required {required:g}%.")
    if is_simpler(change) and judge.holds(config.thresholds.min_gain_pct):
        found = judge.compare()  # on the further pairs that this took
        reason = "Simplification: less code, and shown to lose nothing that matters."
        return verdict("keep", reason, simplification=True)
    if better:
        return verdict("tentative", f"Better, but by less than the required {required:g}%.")
    return verdict("discard", _why_not(found, config))


def _why_not(found: Comparison, config: Config) -> str:
    if found.counts and found.counts[1] > found.counts[0]:
        return f"{config.benchmark.counter} rose from {found.counts[0]:g} to {found.counts[1]:g}."
    if found.verdict == "worse":
        return "Slower." if config.benchmark.is_time else "Worse."
    if found.verdict == "no_effect":
        return "No effect."
    if (changed := found.examples) and changed.fixed >= changed.broken:
        return "Its lead could be the chance of these examples, or of the seed."
    if found.flattered:
        return "It waits more, and is not shown faster once the busy machine's queue is left out."
    if (found.gain_pct or 0) < -config.thresholds.min_gain_pct:
        return "No gain. It may be worse, which was not worth more runs to find out."
    return "Could not tell it from noise."
