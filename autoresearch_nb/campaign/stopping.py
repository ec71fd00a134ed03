"""When a campaign is stuck, and when it stops."""

from collections.abc import Callable, Sequence
from itertools import takewhile

from ..config import Config
from ..facts import Cost
from ..history import Stretch
from ..records import Experiment

STUCK = 5
WINDOW = 5
DEFAULTS = {"max_iterations": 30, "max_misses": 10, "max_crashes": 3, "max_rejections": 3}


def in_a_row(experiments: Sequence[Experiment], test: Callable[[Experiment], bool]) -> int:
    return sum(1 for _ in takewhile(test, reversed(experiments)))


def misses(experiments: Sequence[Experiment]) -> int:
    return in_a_row(experiments, lambda experiment: not experiment.kept)


def limit(config: Config, name: str) -> int | None:
    kind, chosen = config.proposer.kind, getattr(config.budget, name)
    exempt = kind == "patches" or (kind in ("search", "manual") and name != "max_iterations")
    return chosen or (None if exempt else DEFAULTS[name])


def stop_reason(config: Config, now: Stretch, cost: Cost | None, in_flight: int = 0) -> str | None:
    budget, done, latest = config.budget, now.experiments, now.experiments[now.answered :]
    if budget.target is not None and now.best is not None:
        sign = 1 if config.benchmark.direction == "lower" else -1
        if sign * now.best <= sign * budget.target:
            return f"Reached the target of {budget.target:g}."
    counts = {
        "max_iterations": (len(done) + in_flight, "experiments"),
        "max_crashes": (in_a_row(latest, lambda e: e.status == "crash"), "crashes in a row"),
        "max_rejections": (
            in_a_row(latest, lambda e: e.status == "rejected"),
            "rejected in a row",
        ),
        "max_misses": (misses(latest), "misses in a row"),
    }
    for name, (reached, what) in counts.items():
        if (most := limit(config, name)) and reached >= most:
            return f"Reached {name}: {most} {what}."
    if budget.max_minutes and now.seconds >= 60 * budget.max_minutes:
        return f"Reached max_minutes: {budget.max_minutes:g}."
    if budget.max_cost_usd and cost:
        if cost.usd is None:
            return "The cost is unknown, so max_cost_usd cannot be kept. Set proposer.prices."
        if cost.usd * (1 + in_flight / max(len(done), 1)) >= budget.max_cost_usd:
            return f"Reached max_cost_usd: ${cost.usd:.2f} of ${budget.max_cost_usd:.2f}."
    return _levelled(config, now) if _tried_unsticking(done) else None


def _tried_unsticking(done: Sequence[Experiment]) -> bool:
    """Whether one of the latest experiments was proposed while the campaign was stuck."""
    latest = range(max(len(done) - WINDOW, 0), len(done))
    return any(misses(done[:index]) >= STUCK for index in latest)


def _levelled(config: Config, now: Stretch) -> str | None:
    budget, last, best = config.budget, now.experiments[-WINDOW:], now.best
    net = sum(experiment.gain_pct or 0 for experiment in last if experiment.kept)
    if budget.plateau_pct and net < budget.plateau_pct:
        return f"Plateau: the last {WINDOW} experiments gained under {budget.plateau_pct:g}%."
    if budget.converged_pct and best is not None:
        near = abs(best) * budget.converged_pct / 100
        if all(e.value is not None and abs(e.value - best) <= near for e in last):
            return f"Converged: the last {WINDOW} are within {budget.converged_pct:g}% of the best."
    return None
