"""demo, lab, notebook and adopt: commands that create a campaign."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer
from typer import Argument, Option

from ..common.errors import InputError
from ..config.folder import Folder
from .app import Better, InScope, Metric, app, given, say

if TYPE_CHECKING:
    pass


@app.command()
def demo(
    place: Path | None = Argument(None, metavar="[DIR]", help="A new folder."),
    example: str = Option("logs", help="logs, notebook, training, digits or eloquent."),
) -> None:
    """Create a sample repository and campaign, and run it."""
    from ..config.file import load_config
    from ..setup.demo import create_example, free_place
    from .run import run_everything

    folder = create_example(example, place or free_place())
    say(f"A sample campaign is in {folder.path}.")
    if load_config(folder.config).proposer.kind == "patches":
        say("Its patches are prepared, so it needs no key or network. The measurements are real.")
    run_everything(folder)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(context: typer.Context) -> None:
    """Open the plan notebook in JupyterLab. Other options go to JupyterLab."""
    from ..jupyter.lab import open_lab

    open_lab(context.args)


@app.command()
def notebook(
    names: list[str] = Argument(metavar="NAME...", help="loop, distill, report or analysis."),
) -> None:
    """Copy our notebooks to the current folder, to run with papermill or to change."""
    from ..common.files import copy_file
    from ..jupyter.launcher import notebook_path

    sources = [notebook_path(name.removesuffix(".ipynb")) for name in names]
    if missing := next((source for source in sources if not source.is_file()), None):
        raise InputError(f"There is no {missing.name}. Choose loop, distill, report or analysis.")
    for source in sources:
        if Path(source.name).exists():
            say(f"{source.name} is here already, and is left as it is.")
        else:
            copy_file(source, source.name)
            say(f"Wrote {source.name}.")


@app.command()
def adopt(
    into: Path = Option(Path("autoresearch/adopted"), help="The campaign's folder."),
    scope: InScope = None,
    metric: Metric = None,
    direction: Better = None,
) -> None:
    """Write a campaign from another tool's setup in this project."""
    from ..git.repository import Repository
    from ..importers import adopt as adopting

    folder = Folder(into)
    flags = given({"scope": scope, "benchmark.metric": metric, "benchmark.direction": direction})
    lost = adopting.adopt(Repository(Path.cwd(), project=True), folder, flags)
    say("\n  ".join([f"Wrote {folder.config}. Not carried over:", *lost]))
