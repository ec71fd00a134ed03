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
    from ..proposing.workbench import PROGRAM, mailbox
    from ..report.narrator import Narrator
    from ..session.opening import open_session

    for tree in [] if place else (Path.cwd(), *Path.cwd().parents)[:-1]:
        if (program := mailbox(tree) / PROGRAM).exists():  # a proposer is at work here
            os.execv(program, [str(program), "measure", *["--profile"] * profile])
        if tree.name == "proposer" and (mark := tree.with_name("by-hand")).is_file():
            place = Path(os.fsdecode(mark.read_bytes()))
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


@app.command()
def drop(place: Dir, number: int, why: str = Option("", help="For the report.")) -> None:
    """Take a kept change out, on the record."""
    _overrule(place, number, False, why)


@app.command()
def accept(place: Dir, number: int, why: str = Option(..., help="For the report.")) -> None:
    """Keep a change whatever its gain, on the record."""
    _overrule(place, number, True, why)


def _overrule(place: Path, number: int, accepted: bool, why: str) -> None:
    """A final branch that no longer stands is not left to be merged."""
    folder = Folder.existing(place)
    history = history_of(folder)
    with working_on(place) as campaign:
        (campaign.accept if accepted else campaign.drop)(number, why)
    if history.now.distilled:
        run_everything(folder, loop=False)
