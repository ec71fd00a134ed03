"""hooks/before.sh and hooks/after.sh, under pi-autoresearch's contract. A hook cannot veto."""

import json
import os
import shlex
from collections.abc import Mapping
from typing import Literal

from ..bench.run.role import Role
from ..bench.workspace import Workspace
from ..campaign.journal import Journal
from ..campaign.project import Project
from ..common.keys import redact
from ..common.text import first_part, one_line, plain
from ..ledger.history import History
from ..ledger.records import Experiment, Hook

TIMEOUT_S = 30
LARGEST_OUTPUT = 8 * 1024
STATUSES = {"tentative": "keep", "rejected": "discard"}  # pi-autoresearch has neither status


def before(project: Project, journal: Journal, number: int, tree: Workspace) -> None:
    done = journal.now.experiments
    fields = {"next_run": number, "last_run": _row(journal.history, done[-1]) if done else None}
    _fire(project, journal, "before", number, tree, fields)


def after(project: Project, journal: Journal, experiment: Experiment, tree: Workspace) -> None:
    fields = {"run_entry": _row(journal.history, experiment)}
    _fire(project, journal, "after", experiment.number, tree, fields)


def _row(history: History, experiment: Experiment) -> dict[str, object]:
    """An experiment as a row of pi-autoresearch's log."""
    notes = {"hypothesis": experiment.reply.hypothesis, "reason": experiment.reason}
    return {
        "run": experiment.number,
        "status": STATUSES.get(experiment.status, experiment.status),
        "metric": experiment.value or 0,
        "description": experiment.description,
        "asi": notes | {"learned": history.lessons.get(experiment.number, "")},
    }


def _fire(
    project: Project,
    journal: Journal,
    event: Literal["before", "after"],
    number: int,
    tree: Workspace,
    fields: Mapping[str, object],
) -> None:
    """Run the event's hook, if the user has one, in a tree at the tip, and record its output."""
    script, now = project.folder.hooks / f"{event}.sh", journal.now
    if not (script.is_file() and os.access(script, os.X_OK)):
        return
    tree.checkout(now.tip)
    summary = {
        "metric_name": now.segment.metric,
        "metric_unit": now.segment.unit,
        "direction": now.segment.direction,
        "baseline_metric": now.segment.baseline,
        "best_metric": now.best,
        "run_count": len(now.experiments),
        "goal": project.config.goal,
    }
    payload = json.dumps({"event": event, "cwd": str(tree.root), **fields, "session": summary})
    line, keep = shlex.quote(str(script)), 128 * LARGEST_OUTPUT
    result = tree.executor.run(Role.HOOK, line, TIMEOUT_S, stdin=payload + "\n", keep=keep)
    problem = ""
    if not result.ok:
        problem = f"{result.ending} {one_line(redact(result.stderr)[-200:])}".strip()
    elif len(result.stdout.encode()) > LARGEST_OUTPUT:
        problem = "printed over 8 KB, and was cut"
    output, seconds = first_part(plain(result.stdout), LARGEST_OUTPUT), round(result.wall_s, 3)
    journal.record(
        Hook(event=event, number=number, output=output, problem=problem, seconds=seconds)
    )
