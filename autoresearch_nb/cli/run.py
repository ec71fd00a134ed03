"""plan, run, distill, rebase, finalize, stop and mcp: commands that drive a campaign."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from ..common.errors import InputError
from ..config.folder import Folder
from .app import TheCampaign, app, history_of, progress_line, say

if TYPE_CHECKING:
    from ..api import Campaign

NewSegment = Annotated[bool, typer.Option("--new-segment", help="Take a new baseline.")]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a setting. Repeatable."),
]
Accept = Annotated[
    bool,
    typer.Option("--accept-holdout-regression", help="Build the final branch even so."),
]


@contextmanager
def working_on(
    place: Path, overrides: dict[str, Any] | None = None, may_refuse: bool = False
) -> Iterator["Campaign"]:
    """Give the campaign under its lock, with a line of progress and a note of any early end."""
    from ..api import Campaign
    from ..campaign.ending import noting_its_end
    from ..campaign.locks import campaign_lock
    from ..config.file import open_repository
    from ..config.overrides import load_with

    folder = Folder.existing(place)
    # Refuse bad input before a kernel starts.
    open_repository(folder, load_with(folder, overrides or {}))
    with (
        campaign_lock(folder, "run"),
        noting_its_end(folder, may_refuse),
        progress_line(folder.doing),
    ):
        yield Campaign(folder, overrides=overrides)


def run_everything(
    folder: Folder,
    new_segment: bool = False,
    accept: bool = False,
    loop: bool = True,
    settings: dict[str, Any] | None = None,
) -> None:
    """Run the loop, distill and the report. Distill is skipped if the loop has only paused.

    `accept` builds the final branch even if the holdout got worse.
    """
    from ..jupyter.launcher import one_kernel, run_notebook
    from ..report.finished_hook import announcing
    from ..report.status import closing_lines

    with announcing(folder, say), working_on(folder.path, settings) as campaign, one_kernel():
        if loop:
            run_notebook("loop", folder, say, new_segment=new_segment, settings=settings)
        if not loop or _loop_has_ended(folder):
            run_notebook(
                "distill", folder, say, accept_holdout_regression=accept, settings=settings
            )
        report = campaign.report()
    say("\n".join([*closing_lines(history_of(folder)), f"Report: {report}"]))


def _loop_has_ended(folder: Folder) -> bool:
    stopped = history_of(folder).now.stopped
    return stopped is not None and not stopped.resumable


@app.command()
def plan(place: TheCampaign, new_segment: NewSegment = False) -> None:
    """Preflight, calibration and profile."""
    from ..report.markdown import calibration_lines
    from ..report.profiles import profile_lines

    with working_on(place) as campaign:
        before = history_of(Folder.existing(place)).segments
        campaign.plan(new_segment=new_segment)
    history = history_of(Folder.existing(place))
    if before and history.now.segment.time == before[-1].segment.time:
        # No new segment was recorded, so nothing has printed these yet.
        hot = [line for profile in history.now.profiles[:1] for line in profile_lines(profile)]
        say("\n".join([*calibration_lines(history.now.segment), *history.now.warnings, *hot]))


@app.command()
def run(
    place: TheCampaign,
    new_segment: NewSegment = False,
    accept: Accept = False,
    assignments: Set = None,
    into: Path | None = Option(None, help="Run them as a fresh campaign, in this folder."),
) -> None:
    """Do whatever is left of plan, loop, distill and report."""
    from ..config.overrides import parse_assignments
    from ..setup.copies import make_variant

    folder, settings = Folder.existing(place), parse_assignments(assignments or [])
    if into:
        make_variant(folder, Folder(into), settings)
    run_everything(Folder(into) if into else folder, new_segment, accept, settings=settings)


@app.command()
def distill(place: TheCampaign, accept: Accept = False, assignments: Set = None) -> None:
    """Judge every kept change again, and build the final branch."""

    from ..config.overrides import parse_assignments

    settings = parse_assignments(assignments or [])
    run_everything(Folder.existing(place), accept=accept, loop=False, settings=settings)


@app.command()
def rebase(place: TheCampaign, onto: str = Option("HEAD", help="The new base.")) -> None:
    """Carry the survivors to a later commit, and distill them again."""
    with working_on(place) as campaign:
        campaign.rebase(onto)
    run_everything(Folder.existing(place), loop=False)


@app.command()
def finalize(
    place: TheCampaign,
    split: bool = Option(False, "--split", help="Also make independent branches."),
    preview: bool = Option(False, "--preview", help="Only show the groups."),
    group: list[str] | None = Option(None, help="Experiments to keep together: 1,4."),
    accept: Accept = False,
) -> None:
    """Build the final branch, and print the commands that merge it."""
    from ..report.status import closing_lines, headline

    try:
        groups = [[int(number) for number in each.split(",")] for each in group or []]
    except ValueError:
        raise InputError("--group takes experiment numbers, as in: --group 1,4") from None
    folder = Folder.existing(place)
    if preview:
        _preview_parts(folder, groups)
        return
    with working_on(place, may_refuse=True) as campaign:
        campaign.finalize(split=split, groups=groups, accept_holdout_regression=accept)
        if folder.report.exists():  # it names the branches, and says whether they merge
            campaign.report()
    history = history_of(folder)
    say("\n".join([headline(history.now), *closing_lines(history)]))


def _preview_parts(folder: Folder, groups: list[list[int]]) -> None:
    from ..campaign.journal import Listener
    from ..distill.finalize import require_distilled
    from ..distill.split import propose_groups
    from ..session.opening import open_session

    with open_session(folder, Listener()) as session:
        survivors = require_distilled(session.project, session.journal.history).survivors
        for index, fates in enumerate(propose_groups(survivors, groups), 1):
            files = sorted({file for fate in fates for file in fate.change.files})
            say(f"Part {index}: {', '.join(files)}")
            say("\n".join(f"  {fate.number:3} {fate.description}" for fate in fates))


@app.command()
def stop(place: TheCampaign) -> None:
    """Stop after the current experiment."""
    from ..session.lifecycle import request_stop

    running = request_stop(Folder.existing(place))
    say("It will stop after the current experiment." if running else "It is not running.")


@app.command()
def mcp() -> None:
    """Serve the loop to an outside agent, over standard I/O."""
    from ..mcp import serve

    serve()
