"""demo, lab, init and adopt: commands that create a campaign."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import InputError
from .app import CheckFlag, DirectionFlag, MetricFlag, ScopeFlag, app, given, say


@app.command()
def demo(
    place: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="A new folder.")] = None,
    example: Annotated[str, typer.Option(help="logs, digits or eloquent.")] = "logs",
) -> None:
    """Create a sample repository and campaign, and run it."""
    from ..campaign.setup.demo import create_example, free_place
    from ..config.file import load_config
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
def init(
    place: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Default: autoresearch/NAME.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="Names the folder and the branches.")] = None,
    goal: Annotated[str | None, typer.Option(help="What should get better.")] = None,
    scope: ScopeFlag = None,
    command: Annotated[
        str | None, typer.Option("--command", "--benchmark", help="The benchmark.")
    ] = None,
    template: Annotated[
        str | None, typer.Option(help="Write a benchmark: python, node, php, shell or laravel.")
    ] = None,
    metric: MetricFlag = None,
    unit: Annotated[str | None, typer.Option(help="The metric's unit.")] = None,
    direction: DirectionFlag = None,
    holdout: Annotated[
        bool, typer.Option("--holdout", help="The benchmark has a holdout.")
    ] = False,
    check: CheckFlag = None,
    guard: Annotated[
        list[str] | None, typer.Option(help="Such as 'memory_mb < 512'. Repeatable.")
    ] = None,
    proposer: Annotated[
        str | None, typer.Option(help="Its kind. Default: what other flags imply, or manual.")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(help="claude, codex, cursor, gemini, opencode, pi or aider.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="For an agent, or for the llm proposer.")
    ] = None,
    proposer_command: Annotated[
        str | None, typer.Option(help="A program that edits the tree.")
    ] = None,
    patches: Annotated[Path | None, typer.Option(help="A folder of patches to try.")] = None,
    max_iterations: Annotated[
        int | None, typer.Option(help="Stop after so many experiments.")
    ] = None,
    max_cost_usd: Annotated[float | None, typer.Option(help="Stop at this cost.")] = None,
) -> None:
    """Write a campaign from flags."""
    import os

    from ..campaign.setup import create
    from ..config.folder import Folder
    from ..core.git.repository import Repository
    from ..importers.claims import HIGHER, LOWER

    repository = Repository(Path.cwd(), project=True)
    folder = Folder(place) if place else create.default_folder(repository, name or "campaign")
    if folder.config.exists():
        raise InputError(f"{folder.config} exists already. Edit it, or choose another --name.")
    if not scope or not (command or template):
        raise InputError(
            "Say what may be edited with --scope, and how to measure with --command or --template."
        )
    if not direction and HIGHER.search(metric or "") and not LOWER.search(metric or ""):
        direction = "higher"
    implied = {"agent": agent, "llm": model, "command": proposer_command, "patches": patches}
    settings = given({"name": name, "goal": goal, "scope": scope, "checks": check, "guards": guard})
    settings |= given(create.template_settings(template)) if template else {}
    settings |= given(
        {
            "benchmark.command": command,
            "benchmark.metric": metric,
            "benchmark.unit": unit,
            "benchmark.direction": direction,
            "benchmark.holdout": holdout or None,
            "proposer.kind": proposer
            or next((kind for kind, flag in implied.items() if flag), "manual"),
            "proposer.agent": agent,
            "proposer.model": model,
            "proposer.command": proposer_command,
            "proposer.path": patches and os.path.relpath(patches.resolve(), folder.path),
            "budget.max_iterations": max_iterations,
            "budget.max_cost_usd": max_cost_usd,
        }
    )
    if not template and not create.measures_time(metric, unit or "", direction or "lower"):
        settings |= create.SCORE_THRESHOLDS
    create.create(repository, folder, settings)
    say(f"Wrote {folder.config}, in which {direction or 'lower'} is better.")
    if template:
        say(f"Fill in the marked places of {create.copy_template(template, folder)}")
    say(f"Next: autoresearch-nb run {os.path.relpath(folder.path)}")


@app.command()
def adopt(
    into: Annotated[Path, typer.Option(help="The campaign's folder.")] = Path(
        "autoresearch/adopted"
    ),
    scope: ScopeFlag = None,
    metric: MetricFlag = None,
    direction: DirectionFlag = None,
) -> None:
    """Write a campaign from another tool's setup in this project."""
    from ..config.folder import Folder
    from ..core.git.repository import Repository
    from ..importers import adopt as adopting

    folder = Folder(into)
    flags = given({"scope": scope, "benchmark.metric": metric, "benchmark.direction": direction})
    lost = adopting.adopt(Repository(Path.cwd(), project=True), folder, flags)
    say("\n  ".join([f"Wrote {folder.config}. Not carried over:", *lost]))
