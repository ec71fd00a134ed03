"""clear, restore, archive and memory: commands that put away, bring back or remove."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ..common.errors import InputError
from ..config.folder import Folder
from .app import AsJson, Dir, app, say

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


def confirm(question: str, yes: bool) -> None:
    if not yes:
        print(f"{question} [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise InputError("Nothing was removed. Answer y, or pass --yes.")


@app.command()
def clear(place: Dir, yes: Yes = False) -> None:
    """Remove the ledger and the trees. The config, documents and branches stay."""
    from ..session import lifecycle

    folder = Folder.existing(place)
    if folder.has_begun:
        for line in lifecycle.settle(folder):
            say(line)
    confirm(f"Remove the ledger, saved patches, notebooks and trees of {folder.name}?", yes)
    said = lifecycle.clear(folder)
    say("\n".join([*said, "Cleared. The config, documents and branches are still there."]))


@app.command()
def restore(place: Dir) -> None:
    """Bring back a campaign's folder that was deleted, as by `git clean`."""
    from ..campaign import backup
    from ..campaign.locks import is_running

    if is_running(folder := Folder(place)):
        raise InputError(f"{folder.path} is being run. Stop it first.")
    say("\n".join([*backup.restore(folder), f"Next: autoresearch-nb run {place}"]))


@app.command()
def archive(
    place: Dir,
    to: Path | None = Option(None, "--to", help="Default: `archive` beside DIR."),
) -> None:
    """Copy a campaign and its learnings to the archive, and remove its trees."""
    from ..api import Campaign
    from ..campaign.locks import campaign_lock
    from ..report import archive as archiving
    from ..report.page import read_for_report
    from ..session.lifecycle import remove_trees, require_no_untried_edits

    folder = Folder.existing(place)
    with campaign_lock(folder, "run"), campaign_lock(folder, "write"):
        require_no_untried_edits(folder)
        Campaign(folder).report()
        target = archiving.archive(
            folder, read_for_report(folder), to or folder.path.parent / "archive"
        )
        remove_trees(folder)
    say(f"Archived in {target}")


@app.command()
def memory(
    everywhere: bool = Option(False, "--all", help="Of every repository."),
    erase: bool = Option(False, "--erase", help="Erase instead of listing."),
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """List or erase what this repository's campaigns remember."""
    from ..common import text
    from ..git.repository import Repository
    from ..knowledge import store

    here = None if everywhere else str(Repository(Path.cwd()).common)
    if erase:
        confirm(f"Erase the memory of {'every' if everywhere else 'this'} repository?", yes)
        say(f"Erased {text.count(store.erase(here), 'experiment')}.")
    elif as_json:
        say(json.dumps([memo._asdict() for memo in store.load(here)]))
    else:
        lines = [
            f"{m.name:20} {m.status:13} {text.gain(m.gain_pct):8} {m.description}"
            for m in store.load(here)
        ]
        say("\n".join(lines) or "Nothing is remembered.")
