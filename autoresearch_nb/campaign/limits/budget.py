"""One budget for preflight, the loop and distill: what is left, and what each phase must leave."""

import time
from math import inf
from statistics import median

from ...bench.meter import COST, Allowance, Price, exceeded
from ...bench.results import Spent
from ...common.text import count, dollars, duration
from ...config.settings import Config
from ...core.stats.frugal import explores
from ...ledger.history import History
from ...ledger.records import Preflight, Stopped
from ...ledger.segment import SegmentHistory
from .effort import Effort, effort_of, least_runs

MOST_FOR_PRUNING = 0.25  # of the budget, for judging kept changes one by one
A_LONG_EXPERIMENT = 4  # times the usual runs
STARTING_S, SLACK = 10, 1.2  # for distill to begin, and for runs that take longer than usual
RECENT = 5  # experiments, which tell how long the next will take
CHECKS_IN_DISTILL = 4  # about how often it runs them


def left(config: Config, history: History, unrecorded: Spent = Spent()) -> Allowance:  # noqa: B008
    """What all phases together may still spend."""
    budget, spent = config.budget, history.spent.plus(unrecorded)
    proposers = (history.cost and history.cost.usd) or 0
    minutes = history.now.seconds / 60 if history.planned else 0
    return Allowance(
        (budget.max_runs or inf) - spent.runs,
        # The proposer may pass the cap with its last call. That does not stop runs that are free.
        max((budget.max_cost_usd or inf) - spent.usd - proposers, 0),
        (budget.max_minutes or inf) - minutes,
    )


def price_of(history: History) -> Price | None:
    """What a run takes: on the base or, if that is more, on the tip. None before preflight."""
    if not (history.planned and (preflight := history.planned.preflight)):
        return None
    main, now = preflight.calibration["main"], history.now
    prices = [Price(median(main.serial.base.get(COST) or [0]), main.run_s)]
    for runs in (e.trial.runs for e in now.line[-1:] if e.trial.runs):
        seen = runs.solo.candidate
        prices.append(Price(median(seen.get(COST) or [0]), median(seen.get("_wall_s") or [0])))
    return Price(*map(max, zip(*prices, strict=True)))


def effort_in(config: Config, preflight: Preflight) -> Effort:
    method = preflight.calibration["main"].method
    return effort_of(config.benchmark, method, explores(config.criteria, method))


def headline_runs(config: Config, now: SegmentHistory) -> float:
    """What every phase leaves for measuring the final tree."""
    assert now.segment.preflight
    return effort_in(config, now.segment.preflight).headline


def _distills_share(config: Config, history: History, price: Price) -> Allowance:
    preflight, now = history.now.segment.preflight, history.now
    assert preflight
    effort = effort_in(config, preflight)
    pruning = effort.pruning + effort.each_change * len(now.line)
    whole = history.spent.runs + _runs_in(left(config, history), price)
    share = price.of(effort.headline + min(pruning, MOST_FOR_PRUNING * whole))
    checks_s = CHECKS_IN_DISTILL * sum(check.seconds for check in preflight.checks)
    cases_s = 10 * config.behaviour.seconds if now.known_cases is not None else 0
    others_s = STARTING_S + checks_s + cases_s
    return share._replace(max_minutes=SLACK * share.max_minutes + others_s / 60)


def _runs_in(allowance: Allowance, price: Price) -> float:
    return min(there / each for there, each in zip(allowance, price.of(1), strict=True) if each)


def _an_experiment(config: Config, history: History, price: Price) -> Allowance:
    """What the next experiment is expected to take, with its proposer."""
    now, preflight = history.now, history.now.segment.preflight
    assert preflight
    runs = price.of(effort_in(config, preflight).experiment)
    recent = now.experiments[-RECENT:]
    seconds = median([e.seconds for e in recent] or [preflight.experiment_s])
    # Where runs are free, nothing need be left of the money, and the proposer may spend it all.
    proposers = (history.cost and history.cost.usd) or 0
    paid = proposers / max(len(history.experiments), 1) if price.usd else 0
    return Allowance(
        runs.max_runs,
        runs.max_cost_usd + paid,
        max(runs.max_minutes, seconds / 60),
    )


def _for_the_loop(config: Config, history: History, price: Price) -> Allowance:
    shares = zip(left(config, history), _distills_share(config, history, price), strict=True)
    return Allowance(*(there - share for there, share in shares))


def out_of_budget(config: Config, history: History, in_flight: int = 0) -> Stopped | None:
    """A stop if one more experiment would not leave distill its share."""
    if not (price := price_of(history)):
        return None
    each, started = _an_experiment(config, history, price), in_flight + 1
    needed = Allowance(started * each.max_runs, started * each.max_cost_usd, each.max_minutes)
    if _was_cut_short(history.now):  # so the next needs more than the usual too
        needed = price.of(A_LONG_EXPERIMENT * each.max_runs)
    if not (limit := exceeded(needed, _for_the_loop(config, history, price))):
        return None
    most = getattr(config.budget, limit)
    shown = dollars(most) if limit == "max_cost_usd" else f"{most:g}"
    return Stopped(reason=f"Reached {limit}: {shown}, less distill's share.", cause="budget")


def _was_cut_short(now: SegmentHistory) -> bool:
    return any(e.trial.verdict.cut_short == "budget" for e in now.experiments[-1:])


def outlook(config: Config, history: History, most_experiments: int | None) -> str:
    """What the budget will buy, and when it should end. Empty if nothing limits it."""
    if not (price := price_of(history)):
        return ""
    each = _an_experiment(config, history, price)
    room = zip(_for_the_loop(config, history, price), each, strict=True)
    affordable = min(there / one for there, one in room if one)
    remaining = most_experiments - len(history.now.experiments) if most_experiments else inf
    if (experiments := min(affordable, remaining)) == inf or remaining <= 0:
        return ""
    experiments = int(max(experiments, 0))
    distill = _distills_share(config, history, price)
    runs, usd, minutes = (experiments * a + b for a, b in zip(each, distill, strict=True))
    paid = f", for {dollars(usd)}" if usd else ""
    end = time.strftime("%a %H:%M", time.localtime(time.time() + 60 * minutes))
    return (
        f"The budget buys about {count(experiments, 'experiment')}. With distill, that is "
        f"{runs:.0f} more runs{paid}, and should end in {duration(60 * minutes)} ({end}), plus "
        "what the proposer takes."
    )


def too_small(config: Config, limit: str, price: Price) -> str:
    """Why preflight gives up: the budget cannot pay for it and one verdict."""
    runs = least_runs(config.benchmark)
    needed = dict(zip(Allowance._fields, price.of(runs), strict=True))[limit]
    costs = {
        "max_runs": "",
        "max_cost_usd": f", which cost {dollars(needed)}",
        "max_minutes": f", which take {duration(60 * needed)}",
    }
    frugal = "" if config.benchmark.effort == "frugal" else ', or set effort = "frugal"'
    return (
        f"What is left of {limit} is too little. Preflight, one verdict and the final measurement "
        f"need at least {runs:.0f} runs{costs[limit]}. Raise it under [budget]{frugal}."
    )
