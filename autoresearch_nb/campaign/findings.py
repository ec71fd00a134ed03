"""Distill's decisions. Each reads only draws, in which the base is the tree without the change."""

from collections.abc import Callable

from ..config import Config
from ..evidence import Run
from ..facts import Change, Finding, Outcome, Question
from ..measure.draws import Draws
from ..measure.guards import broken_guard
from .verdict import decide, judge_of, required_gain

DrawsOf = Callable[[str], Draws]  # for "main", "holdout" or "serial"


def find(
    question: Question, config: Config, change: Change, strong: bool, draws: DrawsOf
) -> Finding:
    """`strong` says that the loop's verdict was `keep`."""
    if question == "gain":
        return _gain(config, draws)
    if question == "total":
        return _total(config, draws)
    if question in ("harmless", "simplify"):
        return _simplification(question, config, change, draws)
    required = required_gain(config, change)
    return _removal(config, required, strong, draws)


def _gain(config: Config, draws: DrawsOf) -> Finding:
    judge = judge_of(config, draws("main"))
    found = judge.summarize()
    if found.verdict == "better" or judge.compare().verdict == "better":
        reason = "The tip is better than the base."
        return Finding(outcome="kept", stays=True, reason=reason, main=judge.summarize())
    reason = "Measured afresh, the tip is not better than the base."
    return Finding(outcome="dropped", stays=False, reason=reason, main=judge.summarize())


def _removal(config: Config, required: float, strong: bool, draws: DrawsOf) -> Finding:
    without, present = draws("main").solo(0)
    if broken := _newly_broken(config, present, without):
        return Finding(outcome="kept", stays=True, reason=f"Without it: {broken}")
    if broken := _newly_broken(config, without, present):  # a guard that was added later
        return Finding(outcome="dropped", stays=False, reason=broken)
    judges = {"main": judge_of(config, draws("main"))}
    answers = {"main": judges["main"].earns(required)}
    harm = ""
    if config.benchmark.holdout:
        judges["holdout"] = judge_of(config, draws("holdout"))
        harm = _harm_to_holdout(config, draws("holdout"))
        if not harm and answers["main"] != "yes":
            answers["holdout"] = judges["holdout"].earns(required)
    found = {scenario: judge.compare() for scenario, judge in judges.items()}

    def finding(outcome: Outcome, stays: bool, reason: str, small: bool = False) -> Finding:
        return Finding(outcome=outcome, stays=stays, reason=reason, small=small, **found)

    if harm:
        return finding("dropped", False, harm)
    if "yes" in answers.values():
        where = "on main" if answers["main"] == "yes" else "on the holdout only"
        return finding("kept", True, f"It earns the required {required:g}% {where}.")
    small = found["main"].verdict == "better"
    if "unresolved" in answers.values():
        then = "It was a keep, so it stays." if strong else "It was tentative, so it goes."
        reason = f"The data cannot tell whether it earns {required:g}%. {then}"
        return finding("unresolved", strong, reason, small and not strong)
    gives = "Its gain is real, but under" if small else "It does not earn"
    return finding("dropped", False, f"{gives} the required {required:g}%.", small)


def _newly_broken(config: Config, before: Run, after: Run) -> str | None:
    held = [guard for guard in config.guards if not broken_guard([guard], (before, before))]
    return broken_guard(held, (before, after))


def _harm_to_holdout(config: Config, draws: Draws) -> str:
    limit = config.thresholds.min_gain_pct
    if broken := _newly_broken(config, *draws.solo(0)):
        return f"On the holdout: {broken}"
    return f"It costs the holdout over {limit:g}%." if judge_of(config, draws).loses(limit) else ""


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
    main = judge.compare() if draws("main").used or not harm else None
    return Finding(outcome="dropped" if harm else "kept", stays=not harm, reason=reason, main=main)


def _total(config: Config, draws: DrawsOf) -> Finding:
    found = {"main": judge_of(config, draws("main")).summarize()}
    if broken := broken_guard(config.guards, draws("main").solo(0)):  # allowances add up
        warnings = [*found["main"].warnings, f"From base to final: {broken}"]
        found["main"] = found["main"].model_copy(update={"warnings": warnings})
    if config.benchmark.cold_metric:
        found["cold"] = judge_of(config, draws("main"), cold=True).summarize()
    if found["main"].pairing == "duet":
        found["serial"] = judge_of(config, draws("serial")).summarize()
    harm = ""
    if config.benchmark.holdout:
        found["holdout"] = judge_of(config, draws("holdout")).summarize()
        harm = _harm_to_holdout(config, draws("holdout"))
    reason = harm or "Base against final, on fresh runs."
    return Finding(outcome="dropped" if harm else "kept", stays=not harm, reason=reason, **found)  # type: ignore[arg-type]
