"""Distill's decisions. Each reads only draws, in which the base is the tree without the change."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from ..config.settings import Config
from ..core import text
from ..core.settings import MOST_SECONDARY_LOSS_PCT, parse_guard
from ..core.stats.draws import Seeded
from ..core.stats.gate import Answer
from ..core.stats.guards import breach_of_seed, find_breach
from ..core.stats.judge import Judge
from ..core.stats.runs import Comparison
from ..ledger.records import Change, Experiment, Fate, Fault, Finding, Outcome, Question
from .verdict import decide, judge_of, required_gain, too_much_loss

DrawsOf = Callable[[str], Seeded]  # for "main", "holdout" or "serial"
REPLAYS = 20  # of a seed, since a failure need not come every time
FRUGAL_REPLAYS = 2
NO_LIMIT = 1e9
TIP_IS_BETTER = "The tip is better than the base."
MAIN_ONLY = "Its gain does not carry over to the holdout, so it may learn from main's data."
FIRST_PAIRS = 5
CROSS_CHECK_PAIRS = range(3, 21)
CROSS_CHECK_USUAL = 6  # with fewer pairs, the whole interval must agree


class Inquiry(NamedTuple):
    question: Question
    change: Change
    strong: bool = False  # the loop's verdict on the change was `keep`
    fault: Fault | None = None  # one to look for


def find(config: Config, inquiry: Inquiry, draws: DrawsOf) -> Finding:
    question, change, strong, fault = inquiry
    if fault:
        return _fault(config, fault, draws("main"))
    if question == "gain":
        return _gain(config, draws)
    if question == "total":
        return _total(config, draws)
    if question in ("harmless", "simplify"):
        return _simplification(question, config, change, draws)
    required = required_gain(config, change)
    return _removal(config, required, strong, draws)


def _gain(config: Config, draws: DrawsOf) -> Finding:
    # A workload that has lost too much is for a later step to blame on a change.
    judge = judge_of(
        config, draws("main"), allowances=dict.fromkeys(draws("main").method.workloads, NO_LIMIT)
    )
    if (found := judge.compare()).verdict == "better":
        return Finding.of(True, TIP_IS_BETTER, main=found)
    if judge.summarize().verdict == "better":
        return Finding.of(True, TIP_IS_BETTER, main=judge.summarize())
    reason = "Measured afresh, the tip is not better than the base."
    return Finding.of(False, reason, main=judge.summarize())


def _removal(config: Config, required: float, strong: bool, draws: DrawsOf) -> Finding:
    draws("main").solo(0)
    if guarded := _by_guards(config, draws("main")):
        return guarded
    judges, harm = {"main": judge_of(config, draws("main"))}, ""
    if config.benchmark.holdout:
        judges["holdout"] = judge_of(config, draws("holdout"))
        harm = _harm_to_holdout(config, draws("holdout"))
    if harm and config.benchmark.name not in draws("main").method.exact:
        return Finding.of(False, harm, holdout=_on_the_side(judges["holdout"]))  # spares main
    answers = _earnings({"main": judges["main"]} if harm else judges, required)
    by_holdout = answers.get("holdout") == "yes" and judges["main"].is_plain
    found = {"main": (_on_the_side if by_holdout else Judge.compare)(judges["main"])}
    main_only = False
    if config.benchmark.holdout:
        main_only = not by_holdout and _gains_on_main_only(config, found["main"], judges["holdout"])
        found["holdout"] = _on_the_side(judges["holdout"])
    if guarded := _by_guards(config, draws("main")):
        return guarded
    if config.benchmark.holdout:
        harm = harm or _breach_on_holdout(config, draws("holdout"))

    def finding(outcome: Outcome, stays: bool, reason: str, small: bool = False) -> Finding:
        made = Finding(outcome=outcome, stays=stays, reason=reason, small=small)
        return made.but(by_holdout=by_holdout, **found)

    if harm := harm or too_much_loss(config, found["main"]):
        return finding("dropped", False, harm)
    if main_only:
        return finding("dropped", False, MAIN_ONLY).but(main_only=True)
    if "yes" in answers.values():
        on_main = answers.get("main")
        where = "on main" if on_main == "yes" else "on the holdout" + " only" * (on_main == "no")
        earned = found["main" if on_main == "yes" else "holdout"].best_pct
        how = "earns" if earned is None or earned >= required else "has a real gain of about"
        return finding("kept", True, f"It {how} the required {required:g}% {where}.")
    small = found["main"].verdict == "better"
    if "unresolved" in answers.values():
        then = "It was a keep, so it stays." if strong else "It was tentative, so it goes."
        reason = f"The data cannot tell whether it earns {required:g}%. {then}"
        return finding("unresolved", strong, reason, small and not strong)
    gives = "Its gain is real, but under" if small else "It does not earn"
    return finding("dropped", False, f"{gives} the required {required:g}%.", small)


def _gains_on_main_only(config: Config, main: Comparison, holdout: Judge) -> bool:
    """Whether a score gains on main, and on the holdout shows no gain and surely under half of it.

    A time may well gain on one kind of input alone. A score that does has learnt that input.
    """
    is_score = config.benchmark.is_score and not holdout.draws.method.clocked
    if not (is_score and main.verdict == "better" and main.low_pct and main.low_pct > 0):
        return False
    return not main.counts and holdout.loses(-main.low_pct / 2) and not holdout.series.gains()


def _earnings(judges: dict[str, Judge], required: float) -> dict[str, Answer]:
    """Either input's yes is enough, so main is spared where the holdout is likelier to decide."""
    main, order = judges["main"], [*judges]
    may_reorder = "holdout" in judges and main.is_plain
    if may_reorder and _least_gain(main) < required <= _least_gain(judges["holdout"]):
        order.reverse()
    answers: dict[str, Answer] = {}
    for name in order:
        if "yes" not in answers.values():
            answers[name] = judges[name].earns(required)
    return answers


def _least_gain(judge: Judge) -> float:
    """At first sight, which only orders the questions."""
    if judge.is_plain:
        judge.draws.pair(FIRST_PAIRS - 1)
    return judge.series.estimate().low


def _on_the_side(judge: Judge) -> Comparison:
    """A figure that decides nothing, and so gets few pairs of its own."""
    if judge.draws.method.noise:
        return judge.compare()
    if judge.draws.used:
        judge.draws.pair(FIRST_PAIRS - 1)
    return judge.summarize(fill=False)


def _by_guards(config: Config, draws: Seeded) -> Finding | None:
    if breach := find_breach(config.guards, draws, newly=True, swapped=True):
        return Finding.of(True, f"Without it: {breach.message}")
    if breach := find_breach(config.guards, draws, newly=True):
        return Finding.of(False, breach.message)
    return None


def _breach_on_holdout(config: Config, draws: Seeded) -> str:
    breach = find_breach(config.guards, draws, newly=True)
    return f"On the holdout: {breach.message}" if breach else ""


def _harm_to_holdout(config: Config, draws: Seeded) -> str:
    limit = config.thresholds.min_gain_pct
    draws.solo(0)
    if breach := _breach_on_holdout(config, draws):
        return breach
    loses = judge_of(config, draws).loses(limit)
    return _breach_on_holdout(config, draws) or f"It costs the holdout over {limit:g}%." * loses


def _simplification(question: Question, config: Config, change: Change, draws: DrawsOf) -> Finding:
    limit, judge = config.thresholds.min_gain_pct, judge_of(config, draws("main"))
    if question == "simplify":
        verdict = decide(config, change, draws("main"))
        harm = "" if verdict.status == "keep" else verdict.reason
    else:
        harm = f"Together the simplifications lose over {limit:g}%." if judge.loses(limit) else ""
    if config.benchmark.holdout:
        harm = harm or _harm_to_holdout(config, draws("holdout"))
    reason = harm or "A simplification, which is not shown to lose."
    figure = _on_the_side if question == "harmless" else Judge.compare
    main = figure(judge) if draws("main").used or not harm else None
    return Finding.of(not harm, reason, main=main)


def _total(config: Config, draws: DrawsOf) -> Finding:
    benchmark, on_main = config.benchmark, draws("main")
    main = judge_of(config, on_main).summarize()
    cold = _beside(judge_of(config, on_main, cold=True)) if benchmark.cold_metric else None
    serial = None if main.pairing == "serial" else _cross_check(config, main, draws("serial"))
    secondary = {
        name: _beside(Judge(on_main, name, way)) for name, way in benchmark.secondary.items()
    }
    measured = [on_main, draws("serial")] if serial else [on_main]
    if faulty := _new_fault(config, measured):
        return faulty
    if breach := find_breach(config.guards, on_main):  # allowances add up
        warnings = [*main.warnings, f"From base to final: {breach.message}"]
        main = main.but(warnings=warnings)
    holdout, harm = None, ""
    if benchmark.holdout:
        holdout = judge_of(config, draws("holdout")).summarize()
        harm = _harm_to_holdout(config, draws("holdout"))
    reason = harm or "Base against final, on fresh runs."
    found = Finding.of(not harm, reason, main=main, holdout=holdout, cold=cold, serial=serial)
    return found.but(secondary=secondary)


def _beside(judge: Judge) -> Comparison:
    """On the headline's pairs, if it took any."""
    return judge.summarize(fill=not judge.draws.used or bool(judge.draws.method.noise))


def _cross_check(config: Config, main: Comparison, draws: Seeded) -> Comparison:
    """Serial runs are noisy, so go on only while they seem to contradict the headline."""
    judge, least = judge_of(config, draws), _least_agreeing(config, main)
    for pairs in CROSS_CHECK_PAIRS:
        draws.pair(pairs - 1)
        found = judge.summarize(fill=False)
        agreeing = found.low_pct if pairs < CROSS_CHECK_USUAL else found.gain_pct
        if agreeing is None or agreeing >= least:
            break
    return found


def _least_agreeing(config: Config, main: Comparison) -> float:
    low = main.low_pct or 0
    return low - max(config.thresholds.min_gain_pct, low / 4)


def _new_fault(config: Config, measured: list[Seeded]) -> Finding | None:
    for name in (*config.benchmark.secondary, *measured[0].method.workloads):
        if not (found := _fault(config, Fault(secondary=name), measured[0])).stays:
            return found
    for draws in measured:
        if breach := find_breach(_lasting_guards(config), draws, newly=True):
            fault = Fault(seed=breach.seed)
            return Finding.of(False, breach.message, fault=fault)
    return None


def _lasting_guards(config: Config) -> list[str]:
    """Those that hold from base to final if they hold at each step. `base * 1.1` does not."""
    guards = {written: parse_guard(written) for written in config.guards}
    return [written for written, g in guards.items() if not g.of_base or g.number == 1]


def _fault(config: Config, fault: Fault, draws: Seeded) -> Finding:
    """A crash under the fault's seed is raised by the draws."""
    problem, name = "", fault.secondary
    if name:
        workloads, benchmark = draws.method.workloads, config.benchmark
        most = config.thresholds.max_loss_pct if name in workloads else MOST_SECONDARY_LOSS_PCT
        direction = benchmark.secondary.get(name, benchmark.direction)
        if Judge(draws, name, direction, tests=len(workloads) or 1).loses(most):
            problem = f"{name} is over {most:g}% worse than on the base."
    if fault.seed:
        repeats = FRUGAL_REPLAYS if draws.method.noise else REPLAYS
        problem = breach_of_seed(_lasting_guards(config), draws, fault.seed, repeats)
    if problem:
        return Finding.of(False, problem, fault=fault)
    return Finding.of(True, "The fault does not show here.")


def was_keep(experiments: list[Experiment], numbers: list[int]) -> bool:
    return any(e.status == "keep" and e.number in numbers for e in experiments)


def total_warnings(config: Config, total: Finding | None) -> list[str]:
    if total is None:
        return []
    warnings = [] if total.stays else [f"The holdout is worse than on the base. {total.reason}"]
    if total.main is None or total.main.gain_pct is None:
        return warnings
    warnings += [*total.main.warnings, *gain_doubts(config, total)]
    if total.stays and total.holdout and holdout_lags(total):
        warnings.append(
            f"The holdout gains only {text.gain(total.holdout.gain_pct)}, far less than the main "
            "input. The changes may fit the benchmark better than they fit real work."
        )
    return warnings


def main_only_warnings(config: Config, fates: list[Fate]) -> list[str]:
    """For scores that stay because the user accepted them, or because the holdout is too noisy."""
    return [
        f"Experiment {fate.number} gains {main.gain} on the main input, and nothing that shows "
        f"on the holdout: {holdout.gain}. Check that it does not learn from main's data."
        for fate in fates
        if fate.finding.stays and fate.number and not config.benchmark.is_clocked
        if (main := fate.finding.main) and (holdout := fate.finding.holdout)
        if main.verdict == "better" and holdout.verdict != "better"
        if (holdout.gain_pct or 0) < (main.gain_pct or inf) / 2
    ]


def gain_doubts(config: Config, total: Finding) -> list[str]:
    main, serial, doubts = total.main, total.serial, []
    if main is None or main.gain_pct is None or main.low_pct is None:
        return []
    if main.verdict == "worse" and main.gain_pct < -config.thresholds.min_gain_pct:
        doubts.append(f"The final tree is worse than the base, {main.gain}. Do not merge it.")
    if main.gain_pct > 90:
        doubts.append("The gain is over 90%. Check in the diff that the work is still being done.")
    if serial and serial.high_pct is not None and serial.high_pct < _least_agreeing(config, main):
        doubts.append(
            f"Serial runs contradict the {main.pairing}: they show a gain of {serial.gain}."
        )
    return doubts


def holdout_lags(total: Finding) -> bool:
    least = total.main.low_pct if total.main else None
    most = total.holdout.high_pct if total.holdout else None
    return least is not None and least > 0 and most is not None and most < least / 2
