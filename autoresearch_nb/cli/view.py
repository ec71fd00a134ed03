"""status, report, artifacts, verify and export: commands that only read the ledger."""

import json
import sys
from pathlib import Path

from typer import Argument, Option

from ..common.errors import InputError
from ..common.files import write_file
from ..config.folder import Folder, campaigns_nearby
from .app import AsJson, Dir, TheCampaign, app, history_of, say


@app.command()
def status(
    place: Path | None = Argument(None, metavar="[DIR]", help="Left out: list all."),
    as_json: AsJson = False,
) -> None:
    """Show a campaign, or list this repository's."""
    from ..report import status as views
    from ..report.data.as_json import status as status_json

    if place:
        folder = Folder.existing(place)
        history = history_of(folder)
        if as_json:
            say(json.dumps(status_json(folder, history)))
        else:
            say(views.status_text(folder, history))
        return
    folders = campaigns_nearby()
    found = [(folder, history_of(folder)) for folder in folders]
    if as_json:
        say(json.dumps([status_json(f, history) | {"folder": str(f.path)} for f, history in found]))
        return
    for folder, history in found:
        summary = views.summary_line(history) if history.segments else ""
        say(f"{folder.name:24} {views.state_of(folder, history):9} {summary}")
    if not found:
        say("There is no campaign here. Create one with `autoresearch-nb lab` or `init`.")


@app.command()
def report(place: TheCampaign) -> None:
    """Write report.html and report.md."""
    from ..api import Campaign

    say(f"Report: {Campaign.open(place).report()}")


@app.command()
def artifacts(
    place: Dir,
    number: int | None = Argument(None, metavar="[N]", help="0: the base. Left out: the best."),
) -> None:
    """Print the folder with an experiment's log and files."""
    from ..campaign.artifacts import find

    folder = Folder.existing(place)
    say(str(find(folder, history_of(folder), number)))


@app.command()
def verify(place: TheCampaign) -> None:
    """Check the hash chain, recompute every verdict, and match patches to commits."""
    from ..assurance import verify as verifying

    say(verifying.verify(Folder.existing(place)))


@app.command()
def export(
    place: Dir,
    form: str = Option("", "--format", help="csv, or tsv for results.tsv."),
    output: Path | None = Option(None, "--output", "-o", help="Default: print it."),
) -> None:
    """Write the experiments as CSV or as results.tsv."""
    from ..report.data.export import as_csv, as_results_tsv

    form = form or ("tsv" if output and output.suffix == ".tsv" else "csv")
    history = history_of(Folder.existing(place))
    if form not in ("csv", "tsv"):
        raise InputError(f"There is no format `{form}`. Choose csv or tsv.")
    if not history.segments:
        raise InputError("Nothing has been measured yet. Run the campaign first.")
    if output and output.exists() and output.suffix not in (".csv", ".tsv"):
        raise InputError(f"{output} exists, and is no table. Name a .csv or .tsv file.")
    table = as_csv(history) if form == "csv" else as_results_tsv(history)
    if output:
        mark = "\ufeff" if form == "csv" else ""  # it tells Excel that the file is UTF-8
        write_file(output, mark + table)
    else:
        sys.stdout.write(table)
