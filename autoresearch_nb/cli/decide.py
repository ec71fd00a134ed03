"""try, measure, drop and accept: commands with which a person, or an agent, takes part."""

import os
from pathlib import Path

import typer
from typer import Argument, Option

from ..common.errors import InputError
from ..config.folder import Folder
from .app import Dir, app, history_of, say
from .run import run_everything, working_on


@app.command("try")
def try_change(
    place: Dir,
    description: str = Argument("", help="Left out: print the folder to edit."),
    builds_on: int | None = Option(None, help="A discarded experiment to add to the edit."),
) -> None:
    """Judge an edit made by hand."""
    with working_on(place) as campaign:
        if description:
            campaign.try_change(description, builds_on=builds_on)
        else:
            say(str(campaign.tree()))


@app.command()
def measure(
    place: Path | None = Argument(None, metavar="[DIR]", help="Left out: that of this tree."),
    profile: bool = Option(False, "--profile", help="Show where the time goes instead."),
) -> None:
    """Check the edits in a tree, and compare them quickly with the tip. It is no verdict."""
    from ..report.narrator import Narrator
    from ..session.opening import open_session

    if place is None:
        _hand_over_to_workbench(profile)
        place = _campaign_of_this_tree()
    if place is None:
        raise InputError(
            "Run this in the tree that `try DIR` prints, or name the campaign's folder."
        )
    folder = Folder.existing(place)
    with working_on(place), open_session(folder, Narrator(folder)) as session:
        session.plan()
        found = session.by_hand().measure(profile)
    say(found.text)
    raise typer.Exit(0 if found.ok else 1)


def _enclosing_folders() -> list[Path]:
    """The current folder and those above it, without the root."""
    return [Path.cwd(), *Path.cwd().parents][:-1]


def _hand_over_to_workbench(profile: bool) -> None:
    """If a proposer is at work in this tree, replace this process by its `measure` program."""
    from ..proposing.workbench import PROGRAM, mailbox

    options = ["--profile"] if profile else []
    for tree in _enclosing_folders():
        if (program := mailbox(tree) / PROGRAM).exists():
            os.execv(program, [str(program), "measure", *options])


def _campaign_of_this_tree() -> Path | None:
    """The campaign whose tree for edits by hand we are in. A file beside the tree names it."""
    for tree in reversed(_enclosing_folders()):
        if tree.name == "proposer" and (mark := tree.with_name("by-hand")).is_file():
            return Path(os.fsdecode(mark.read_bytes()))
    return None


@app.command()
def drop(place: Dir, number: int, why: str = Option("", help="For the report.")) -> None:
    """Take a kept change out, on the record."""
    _overrule(place, number, accepted=False, why=why)


@app.command()
def accept(place: Dir, number: int, why: str = Option(..., help="For the report.")) -> None:
    """Keep a change whatever its gain, on the record."""
    _overrule(place, number, accepted=True, why=why)


def _overrule(place: Path, number: int, accepted: bool, why: str) -> None:
    """Record a ruling. If there was a distill, redo it, so that no stale branch gets merged."""
    from ..campaign.ending import last_ending

    folder = Folder.existing(place)
    history = history_of(folder)
    now = history.now if history.planned else None
    earlier = now.rulings.get(number) if now else None
    # A command that was cut short after its ruling only has to finish.
    is_unfinished = last_ending(folder) or (now and now.was_distilled and not now.distilled)
    resumes = earlier and earlier.accepted == accepted and is_unfinished
    if not resumes:
        with working_on(place, may_refuse=True) as campaign:
            if accepted:
                campaign.accept(number, why)
            else:
                campaign.drop(number, why)
    if now and (now.distilled or (resumes and now.was_distilled)):
        run_everything(folder, loop=False)
