"""A campaign and its experiments, for programs."""

from typing import Any

from ...assurance.rows import assurance
from ...config.folder import Folder
from ...core.stats.runs import Comparison
from ...ledger.history import History
from ...ledger.records import Experiment
from ..status import state_of
from ..warnings import warnings_of


def status(folder: Folder, history: History) -> dict[str, Any]:
    now, cost = history.now if history.segments else None, history.cost
    return {
        "name": now.segment.name if now else folder.name,
        "state": state_of(folder, history),
        "stop_reason": now.stopped.reason if now and now.stopped else None,
        "cost_usd": cost.usd if cost else None,
        "cost_assumed_usd": cost.assumed_usd if cost else None,
        "tokens": cost.tokens if cost else None,
        "benchmark_cost_usd": history.spent.usd,
        "runs": history.spent.runs,
        "branch": (now.segment.branch or None) if now else None,
        "base_commit": (now.segment.base_commit or None) if now else None,
        "tip_commit": (now.tip or None) if now else None,
        "overrides": now.overrides if now else [],
        "warnings": warnings_of(history),
        "segments": [
            s.segment.model_dump(include={"metric", "unit", "direction", "baseline"})
            | {"best": s.best, "imported": s.segment.imported or None}
            for s in history.segments
        ],
        "experiments": experiment_rows(history),
        "distill": _distill(history) if now else None,
    }


def experiment_rows(history: History) -> list[dict[str, Any]]:
    return [
        experiment_row(e, history) | {"segment": index}
        for index, stretch in enumerate(history.segments, 1)
        for e in stretch.experiments
    ]


def experiment_row(e: Experiment, history: History) -> dict[str, Any]:
    found, cost, runs = e.comparison, e.reply.cost, e.trial.runs
    fates = (f for now in history.segments for f in now.fates if f.number == e.number)
    rulings = (now.rulings[e.number] for now in history.segments if e.number in now.rulings)
    return {
        "number": e.number,
        "status": e.status,
        "reason": e.reason,
        "description": e.description,
        "value": e.value,
        "gain_pct": e.gain_pct,
        "low_pct": found.low_pct if found else None,
        "high_pct": found.high_pct if found else None,
        "runs": runs.made if runs else e.trial.ended_at or 0,
        "commit": e.commit or None,
        "flags": e.change.flags,
        "hypothesis": e.reply.hypothesis,
        "learned": history.lessons.get(e.number, ""),
        "cost_usd": cost.usd if cost else None,
        "tokens": cost.tokens if cost else None,
        "seconds": e.seconds,
        "host": e.trial.host,
        "device": e.trial.device or None,
        "ended_at": e.trial.ended_at,
        "builds_on": e.lineage.builds_on,
        "fresh_start": bool(e.lineage.against),
        "workloads": _workload_rows(found),
        "metrics": {name: own for name, (_, own) in e.values.items()},
        "parameters": e.reply.parameters,
        "ruling": next(("accepted" if r.accepted else "dropped" for r in rulings), None),
        "distill": next((fate.finding.outcome for fate in fates), None),
        "examples": found.examples.model_dump() if found and found.examples else None,
    }


def _workload_rows(found: Comparison | None) -> list[dict[str, Any]]:
    fields = {"name", "verdict", "gain_pct", "low_pct", "high_pct"}
    return [row.model_dump(include=fields) for row in found.workloads] if found else []


def _distill(history: History) -> dict[str, Any] | None:
    now = history.now
    if not now.distilled:
        return None
    total = now.distilled.total
    changes = [fate for fate in now.fates if fate.number]  # not distill's own simplification
    fields = {"outcome", "stays", "reason"}
    base_value, final_value = now.measured_ends or (None, None)
    return {
        "assurance": [
            {"name": row.name, "state": row.state, "detail": row.detail, **row.figures}
            for row in assurance(history)
        ],
        "changes": [{"number": f.number, **f.finding.model_dump(include=fields)} for f in changes],
        "final_branch": now.finalized.branch if now.finalized else None,
        "gain_pct": total.main.gain_pct if total and total.main else None,
        "holdout_gain_pct": total.holdout.gain_pct if total and total.holdout else None,
        "base_value": base_value,
        "final_value": final_value,
        "workloads": _workload_rows(total.main if total else None),
        "parts": [part.branch for part in now.finalized.parts] if now.finalized else [],
    }
