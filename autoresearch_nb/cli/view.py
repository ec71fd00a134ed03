"""status, report, verify and export: commands that only read the ledger."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import InputError
from .app import AsJson, Dir, app, say


@app.command()
def status(
    place: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Left out: list all.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show a campaign, or list this repository's."""
    from ..config.folder import Folder
    from ..ledger.history import History
    from ..report import status as views

    if place:
        folder = Folder.existing(place)
        history = History.read(folder.ledger)
        say(
            json.dumps(views.status(folder, history))
            if as_json
            else views.status_text(folder, history)
        )
        return
    folders = next(filter(None, map(views.campaigns_in, [Path.cwd(), *Path.cwd().parents])), [])
    found = [(folder, History.read(folder.ledger)) for folder in folders]
    if as_json:
        say(
            json.dumps([views.status(f, history) | {"folder": str(f.path)} for f, history in found])
        )
        return
    for folder, history in found:
        summary = views.summary_line(history) if history.segments else ""
        say(f"{folder.name:24} {views.state_of(folder, history):9} {summary}")
    if not found:
        say("There is no campaign here. Create one with `autoresearch-nb lab` or `init`.")


@app.command()
def report(place: Dir) -> None:
    """Write report.html and report.md."""
    from ..api import Campaign

    say(f"Report: {Campaign.open(place).report()}")


@app.command()
def verify(place: Dir) -> None:
    """Check the hash chain, recompute every verdict, and match patches to commits."""
    from ..config.folder import Folder
    from ..rules import verify as verifying

    say(verifying.verify(Folder.existing(place)))


@app.command()
def export(
    place: Dir,
    form: Annotated[str, typer.Option("--format", help="csv, or tsv for results.tsv.")] = "",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: print it.")
    ] = None,
) -> None:
    """Write the experiments as CSV or as results.tsv."""
    from ..config.folder import Folder
    from ..core.files import write_file
    from ..ledger.history import History
    from ..report.export import as_csv, as_results_tsv

    form = form or ("tsv" if output and output.suffix == ".tsv" else "csv")
    history = History.read(Folder.existing(place).ledger)
    if form not in ("csv", "tsv"):
        raise InputError(f"There is no format `{form}`. Choose csv or tsv.")
    if not history.segments:
        raise InputError("Nothing has been measured yet. Run the campaign first.")
    if output and output.exists() and output.suffix not in (".csv", ".tsv"):
        raise InputError(f"{output} exists, and is no table. Name a .csv or .tsv file.")
    table = as_csv(history) if form == "csv" else as_results_tsv(history)
    if output:
        write_file(output, "\ufeff" * (form == "csv") + table)  # the mark tells Excel it is UTF-8
    else:
        sys.stdout.write(table)
