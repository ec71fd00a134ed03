"""hooks/before.sh and hooks/after.sh, under pi-autoresearch's contract. A hook cannot veto."""

import json
import os
import shlex
from collections.abc import Mapping
from typing import Literal

from ...core.run import process
from ...core.text import first_part, one_line, plain
from ...core.workspace import Tree
from ...ledger.records import Experiment, Hook
from ..session import Session

TIMEOUT_S = 30
LARGEST_OUTPUT = 8 * 1024
STATUSES = {"tentative": "keep", "rejected": "discard"}  # pi has neither


def before(session: Session, number: int, tree: Tree, tip: str) -> None:
    done = session.history.now.experiments
    fields = {"next_run": number, "last_run": _row(session, done[-1]) if done else None}
    _fire(session, "before", number, tree, tip, fields)


def after(session: Session, experiment: Experiment, tree: Tree) -> None:
    fields = {"run_entry": _row(session, experiment)}
    _fire(session, "after", experiment.number, tree, session.history.now.tip, fields)


def _row(session: Session, experiment: Experiment) -> dict[str, object]:
    notes = {"hypothesis": experiment.reply.hypothesis, "reason": experiment.reason}
    return {
        "run": experiment.number,
        "status": STATUSES.get(experiment.status, experiment.status),
        "metric": experiment.value or 0,
        "description": experiment.description,
        "asi": notes | {"learned": session.history.lessons.get(experiment.number, "")},
    }


def _fire(
    session: Session,
    event: Literal["before", "after"],
    number: int,
    tree: Tree,
    tip: str,
    fields: Mapping[str, object],
) -> None:
    script, now = session.folder.hooks / f"{event}.sh", session.history.now
    if not (script.is_file() and os.access(script, os.X_OK)):
        return
    tree.checkout(tip)
    summary = {
        "metric_name": now.segment.metric,
        "metric_unit": now.segment.unit,
        "direction": now.segment.direction,
        "baseline_metric": now.segment.baseline,
        "best_metric": now.best,
        "run_count": len(now.experiments),
        "goal": session.config.goal,
    }
    payload = json.dumps({"event": event, "cwd": str(tree.root), **fields, "session": summary})
    line, keep = shlex.quote(str(script)), 128 * LARGEST_OUTPUT
    result = process.run(
        process.Command(line, tree.root, tree.env, TIMEOUT_S, payload + "\n", keep)
    )
    problem = ""
    if not result.ok:
        problem = f"{result.ending} {one_line(result.stderr[-200:])}".strip()
    elif len(result.stdout.encode()) > LARGEST_OUTPUT:
        problem = "printed over 8 KB, and was cut"
    output, seconds = first_part(plain(result.stdout), LARGEST_OUTPUT), round(result.wall_s, 3)
    session.record(
        Hook(event=event, number=number, output=output, problem=problem, seconds=seconds)
    )
