"""demo, lab, notebook, init and adopt: commands that create a campaign."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

import typer
from typer import Argument, Option

from ..common.errors import ConfigError, InputError
from ..config.folder import Folder
from .app import Better, Build, Checks, Guards, InScope, Metric, Setup, Workloads, app, given, say

if TYPE_CHECKING:
    from ..git.repository import Repository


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
def init(
    place: Path | None = Argument(None, metavar="[DIR]", help="Default: autoresearch/NAME."),
    name: str | None = Option(None, help="Names the folder and the branches."),
    goal: str | None = Option(None, help="What should get better."),
    scope: InScope = None,
    command: str | None = Option(None, "--command", help="The benchmark."),
    notebook: Path | None = Option(None, help="In place of a command. It is the default scope."),
    template: str | None = Option(
        None, help="Write a benchmark: python, node, php, shell or laravel."
    ),
    metric: Metric = None,
    workload: Workloads = None,
    unit: str | None = Option(None, help="The metric's unit."),
    direction: Better = None,
    holdout: bool = Option(False, "--holdout", help="The benchmark has a holdout."),
    frugal: bool = Option(False, "--frugal", help="A run takes minutes, so make few."),
    check: Checks = None,
    final_check: list[str] | None = Option(
        None, help="Must pass before the final branch. Repeatable."
    ),
    guard: Guards = None,
    setup: Setup = None,
    build: Build = None,
    proposer: str | None = Option(
        None, help="Its kind. Default: what other flags imply, or manual."
    ),
    agent: str | None = Option(None, help="claude, codex, cursor, gemini, opencode, pi or aider."),
    model: str | None = Option(None, help="For an agent, or for the llm proposer."),
    proposer_command: str | None = Option(None, help="A program that edits the tree."),
    patches: Path | None = Option(None, help="A folder of patches to try."),
    max_iterations: int | None = Option(None, help="Stop after so many experiments."),
    max_runs: int | None = Option(None, help="Stop at this many benchmark runs, in all."),
    max_cost_usd: float | None = Option(None, help="Stop at this cost."),
) -> None:
    """Write a campaign from flags."""
    from ..git.repository import Repository, literal_pattern
    from ..setup import create
    from ..setup.suggestions import suggest

    repository = Repository(Path.cwd(), project=True)
    folder = Folder(place) if place else create.default_folder(repository, name or "campaign")
    if folder.config.exists():
        raise InputError(f"{folder.config} exists already. Edit it, or choose another --name.")
    if notebook and (command or template):
        raise InputError("--notebook takes the place of --command and --template. Remove one.")
    path = notebook and create.committed_notebook(repository, notebook)
    scope = scope or ([literal_pattern(path)] if path else None)
    if not scope or not (command or template or notebook):
        raise InputError(
            "Say what may be edited with --scope, and how to measure with --command or --template. "
            "Or give a --notebook."
        )
    if notebook and not (metric or workload):
        raise InputError("Name the --metric that the notebook prints, or wall_ms for its time.")
    implied = {"agent": agent, "llm": model, "command": proposer_command, "patches": patches}
    kind = proposer or next((kind for kind, flag in implied.items() if flag), "manual")
    settings = given({"name": name, "goal": goal, "scope": scope, "checks": check, "guards": guard})
    if template:
        settings |= given(create.template_settings(template, guard or []))
    settings |= given(
        {
            "benchmark.command": command,
            "benchmark.notebook": path,
            "final_checks": final_check,
            "trees.setup": setup,
            "trees.build": build,
            "benchmark.metric": metric,
            "benchmark.workloads": workload,
            "benchmark.unit": unit,
            "benchmark.direction": direction,
            "benchmark.holdout": holdout or None,
            "benchmark.effort": "frugal" if frugal else None,
            "proposer.kind": kind,
            "proposer.agent": agent,
            "proposer.model": model,
            "proposer.command": proposer_command,
            "proposer.path": patches and os.path.relpath(patches.resolve(), folder.path),
            "budget.max_iterations": max_iterations,
            "budget.max_runs": max_runs,
            "budget.max_cost_usd": max_cost_usd,
        }
    )
    if workload and not metric:
        settings.pop("benchmark.metric", None)  # the workloads replace a template's metric
    settings |= create.implied_settings(settings)
    _write_campaign(repository, folder, settings, template)
    if not check and (found := suggest(repository.root).checks):
        say(f"It has no checks. This project seems to use: checks = {json.dumps(found[:1])}")
    say(f"Next: autoresearch-nb run {os.path.relpath(folder.path)}")


def _write_campaign(
    repository: "Repository", folder: Folder, settings: dict[str, object], template: str | None
) -> None:
    """Write campaign.toml and the template's files, and say so."""
    from ..campaign.backup import Backup
    from ..setup import create

    try:
        create.create(repository, folder, settings)
    except ConfigError as error:
        problems = "".join(f"\n  {key}: {problem}" for key, problem in error.problems.items())
        raise InputError(
            f"Nothing was written:{problems}\nCorrect the flag. If there is none for a key, "
            "write the campaign without that part, and then add it to campaign.toml."
        ) from None
    if better := settings.get("benchmark.direction"):
        say(f"Wrote {folder.config}, in which {better} is better.")
    else:
        say(f"Wrote {folder.config}.")
    if template:
        say(f"Fill in the marked places of {create.copy_template(template, folder)}")
        Backup.of(folder, repository).update(folder)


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
