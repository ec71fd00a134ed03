"""Keeping the views up to date as records arrive, and saying what happens."""

import threading

from ..campaign.journal import Listener
from ..common.errors import InputError
from ..common.keys import redact
from ..common.text import plain
from ..config.folder import Folder
from ..ledger import records as r
from ..ledger.history import History
from . import iteration, status
from .markdown import calibration_lines, probe_lines, write_research
from .profiles import profile_lines
from .warnings import cost_warning, decisive_warnings, sealing_warning

SUMMARY_EVERY = 5  # experiments
GO_ON = " To go on, raise it under [budget] and run again."


class Narrator(Listener):
    def __init__(self, folder: Folder, quiet: bool = False) -> None:
        self.folder, self.quiet = folder, quiet
        self._drawing = threading.Lock()  # matplotlib serves one thread at a time

    def say(self, text: str) -> None:
        if not self.quiet:
            print(redact(plain(text)), flush=True)

    def write_notebook(self, record: r.Experiment | r.Step, history: History) -> None:
        with self._drawing:
            if isinstance(record, r.Experiment):
                iteration.write_experiment(self.folder, history.now, record, history.config)
            else:
                iteration.write_step(self.folder, history, record, history.step_count)

    def recorded(self, record: r.AnyRecord, history: History) -> None:
        for line in _lines(record, history):
            self.say(line)
        if isinstance(record, r.Started):
            iteration.write_missing(self.folder, history)
        if isinstance(
            record,
            r.Segment
            | r.Profile
            | r.Experiment
            | r.Ruling
            | r.Lesson
            | r.Stopped
            | r.Distilled
            | r.Finalized,
        ):
            try:
                write_research(self.folder, history)
            except InputError as error:  # the user's notes cannot be read, so leave the file alone
                self.say(f"Warning: {error}")


def _experiment_lines(e: r.Experiment, history: History) -> list[str]:
    lines = [status.experiment_line(e, history.now)]
    runs, preflight = e.trial.runs, history.now.segment.preflight
    if runs and preflight and runs.method.pairing != preflight.calibration["main"].method.pairing:
        lines.append(f"    Measured {runs.method.pairing}, because {runs.method.why}.")
    if len(history.now.experiments) % SUMMARY_EVERY == 0 and not e.again:
        lines.append(f"So far: {status.summary_line(history)}")
    return lines


def _lines(record: r.AnyRecord, history: History) -> list[str]:
    """What to tell the user about a new record."""
    match record:
        case r.Proposal(reply=r.Reply(cost=r.Cost(usd=None))) | r.Notice(cost=r.Cost(usd=None)):
            return [f"Warning: {said}"] if (said := cost_warning(history)) else []
        case r.Segment():
            return calibration_lines(record) + [f"Warning: {w}" for w in record.warnings]
        case r.Experiment():
            return _experiment_lines(record, history)
        case r.Sealing() if record.obstacle:
            return [f"Warning: {sealing_warning(record)}"]
        case r.Sealing() if record.wanted:
            return ["Measured code is sealed."]
        case r.Scripts():
            return probe_lines(record) + ([f"Warning: {record.doubt}"] if record.doubt else [])
        case r.Profile(why="baseline"):
            return profile_lines(record)
        case r.Ruling():
            return [f"Experiment {record.number}: {record}"]
        case r.Step():
            return [status.step_line(record, history.now)]
        case r.Notice() if record.text:
            return [f"Warning: {record.text}"]
        case r.Hook() if record.problem:
            return [f"Warning: hooks/{record.event}.sh {record.problem}."]
        case r.Stopped() if not record.resumable or record.cause == "user":
            return [record.reason + GO_ON if record.cause == "budget" else record.reason]
        case r.Distilled():
            gone = history.now.dropped
            lines = [f"Dropped {f.number}, {f.description}. {f.finding.reason}" for f in gone]
            warnings = decisive_warnings(history)
            return [*lines, *(f"Warning: {w}" for w in warnings), status.headline(history.now)]
    return []
