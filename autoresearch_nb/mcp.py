"""The MCP server. An outside agent makes the edits, and they are judged like any others."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from .api import Campaign
from .common.errors import CampaignError, InputError, require_extra
from .common.text import one_line
from .config.folder import Folder
from .core.change import Flag
from .git.repository import Repository
from .jupyter.launcher import run_notebook
from .ledger.history import History
from .ledger.records import Reply, Stopped
from .loop.landing import record_lesson
from .report import status as views
from .report.data.as_json import experiment_row
from .report.narrator import Narrator
from .report.warnings import warnings_of
from .session.lifecycle import request_stop
from .session.opening import Session, open_session
from .setup import create

require_extra("mcp", "mcp")

from mcp.server import MCPServer  # noqa: E402
from mcp.server.mcpserver.exceptions import ToolError  # noqa: E402

LONGEST_WAIT_S = 45  # some hosts give up on a call after 60
INSTRUCTIONS = """Call init_experiment, edit only inside the tree that it returns, then call
run_experiment and log_experiment in turn. Whenever a state is "running", repeat that same call.
When a stop_reason appears, call distill. Never commit; to measure, call measure."""


class Answer(BaseModel):
    state: Literal["running", "done"] = "done"
    progress: str = ""
    campaign: str = ""
    tree: str = ""
    brief: str = ""
    experiment: dict[str, Any] | None = None
    stop_reason: str | None = None
    summary: str = ""
    final_branch: str | None = None
    report: str = ""


class Job(NamedTuple):
    name: str  # of the tool that started it
    answer: Future[Answer]


class Jobs:
    """One job at a time. A repeated or simultaneous call joins the job instead of doubling it."""

    def __init__(self) -> None:
        self.folder: Folder | None = None
        self._job: Job | None = None
        self._lock = threading.Lock()

    def campaign(self) -> Folder:
        if self.folder is None:
            raise ToolError("Call init_experiment first.")
        return self.folder

    def do(self, name: str, work: Callable[[], Answer], wait_s: float) -> Answer:
        """Start or join the job, and wait for its answer. After `wait_s`, answer "running"."""
        with self._lock:
            if self._job and self._job.name != name and not self._job.answer.done():
                raise ToolError(f"{self._job.name} is still running. Call it again to wait for it.")
            if self._job is None or self._job.name != name:
                self._job = Job(name, Future())
                threading.Thread(target=_fulfil, args=(self._job.answer, work), daemon=True).start()
            job = self._job
        try:
            error = job.answer.exception(timeout=min(max(wait_s, 0), LONGEST_WAIT_S))
        except TimeoutError:
            return Answer(state="running", progress=self.folder.doing() if self.folder else "")
        with self._lock:
            if self._job is job:
                self._job = None
        if isinstance(error, CampaignError):
            raise ToolError(str(error))
        return job.answer.result()

    def in_session(self, name: str, work: Callable[[Session], Answer], wait_s: float) -> Answer:
        def job() -> Answer:
            with open_session(self.campaign(), Narrator(self.campaign(), quiet=True)) as session:
                session.plan()
                return work(session)

        self.campaign()  # refuses the call at once if no campaign is open
        return self.do(name, job, wait_s)


def _fulfil(future: Future[Answer], work: Callable[[], Answer]) -> None:
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)


def _next_turn(session: Session) -> Answer:
    by_hand, history = session.by_hand(), session.journal.history
    stop = by_hand.stop()
    return Answer(
        campaign=str(jobs.campaign().path),
        tree=str(by_hand.open_tree()),
        brief="" if stop else by_hand.next_brief(),
        stop_reason=stop.reason if stop else None,
        summary="\n".join([views.summary_line(history), *warnings_of(history)]),
    )


jobs, server = Jobs(), MCPServer("autoresearch-nb", instructions=INSTRUCTIONS, log_level="WARNING")


@server.tool()
def init_experiment(
    campaign: str,
    goal: str = "",
    scope: list[str] | None = None,
    command: str = "",
    metric: str = "",
    direction: Literal["lower", "higher"] | None = None,
    checks: list[str] | None = None,
    wait_s: float = LONGEST_WAIT_S,
) -> Answer:
    """Open the campaign in this folder, such as autoresearch/faster, and get the tree and brief.

    A new campaign also needs scope and command. An existing one keeps its own settings.
    Give direction unless the metric's name makes it plain, as `loss` or `accuracy` does.
    """

    def work() -> Answer:
        folder = Folder(campaign)
        if not folder.config.exists():
            if not (scope and command):
                raise InputError(f"{folder.path} holds no campaign. Give scope and command.")
            benchmark = {"command": command, "metric": metric or None, "direction": direction}
            settings = {"goal": goal, "scope": scope, "checks": checks, "proposer.kind": "manual"}
            settings |= {f"benchmark.{name}": value for name, value in benchmark.items()}
            settings |= create.implied_settings(settings)
            create.create(Repository(Path.cwd(), project=True), folder, settings)
        jobs.folder = folder
        with open_session(folder, Narrator(folder, quiet=True)) as session:
            session.plan()
            return _next_turn(session)

    return jobs.do("init_experiment", work, wait_s)


@server.tool()
def run_experiment(
    description: str,
    hypothesis: str = "",
    flags: list[Flag] | None = None,
    ideas: list[str] | None = None,
    builds_on: int | None = None,
    wait_s: float = LONGEST_WAIT_S,
) -> Answer:
    """Judge the edit in the tree. The tree then holds the tip. While it is running, call again.

    builds_on is a discarded experiment whose change is added to the edit.
    """
    reply = Reply(
        description=one_line(description),
        hypothesis=one_line(hypothesis, 400),
        flags=flags or [],
        ideas=[one_line(idea) for idea in ideas or []][:5],
        builds_on=builds_on,
    )

    def work(session: Session) -> Answer:
        by_hand = session.by_hand()
        row = experiment_row(by_hand.try_change(reply), session.journal.history)
        stop = by_hand.stop()
        return Answer(experiment=row, stop_reason=stop.reason if stop else None)

    return jobs.in_session("run_experiment", work, wait_s)


@server.tool()
def measure(profile: bool = False, wait_s: float = LONGEST_WAIT_S) -> Answer:
    """Check the edit in the tree and compare it quickly with the tip, or profile it. No verdict."""
    return jobs.in_session(
        "measure", lambda session: Answer(summary=session.by_hand().measure(profile).text), wait_s
    )


@server.tool()
def log_experiment(learned: str, wait_s: float = LONGEST_WAIT_S) -> Answer:
    """Record what the last result taught, and get the next brief. It sets no metric or verdict."""

    def work(session: Session) -> Answer:
        if not (done := session.journal.now.experiments):
            raise InputError("There is no result yet. Call run_experiment first.")
        record_lesson(session.journal, done[-1].number, one_line(learned, 400))
        return _next_turn(session)

    return jobs.in_session("log_experiment", work, wait_s)


@server.tool()
def status() -> dict[str, Any]:
    """The campaign's state, with its last 30 experiments."""
    found = Campaign(jobs.campaign()).status()
    return found | {"experiments": found["experiments"][-30:]}


@server.tool()
def stop() -> Answer:
    """Stop the campaign. A measurement that is under way is finished first."""
    if request_stop(jobs.campaign()):
        return Answer(summary="It will stop after the current step.")

    def work(session: Session) -> Answer:
        stopped = session.journal.record(Stopped(reason="Stopped by the agent.", resumable=True))
        return Answer(stop_reason=stopped.reason)

    return jobs.in_session("stop", work, LONGEST_WAIT_S)


@server.tool()
def distill(wait_s: float = LONGEST_WAIT_S) -> Answer:
    """Judge the kept changes again, and build the final branch and the report."""
    folder = jobs.campaign()

    def work() -> Answer:
        run_notebook("distill", folder, lambda _: None)
        report, history = Campaign(folder, quiet=True).report(), History.read(folder.ledger)
        now = history.now
        lines = [*warnings_of(history), views.headline(now), *views.merge_commands(history)]
        branch = now.finalized.branch if now.finalized else None
        return Answer(summary="\n".join(lines), final_branch=branch, report=os.fspath(report))

    return jobs.do("distill", work, wait_s)


def serve() -> None:
    server.run("stdio")
