"""compare: two refs, with no campaign."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import InputError
from .app import AsJson, DirectionFlag, MetricFlag, app, given, progress_line, say


@app.command()
def compare(
    base: str,
    candidate: str,
    command: Annotated[str, typer.Option(help="The benchmark, run in a tree of each ref.")],
    metric: MetricFlag = None,
    direction: DirectionFlag = None,
    pairing: Annotated[str, typer.Option(help="auto, duet or serial.")] = "auto",
    pattern: Annotated[str | None, typer.Option(help="A regular expression for the value.")] = None,
    build: Annotated[str | None, typer.Option(help="Run once in each tree, untimed.")] = None,
    timeout_s: Annotated[float | None, typer.Option(help="For one run.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compare two refs of this repository, with no campaign."""
    from contextlib import nullcontext

    from ..config.file import checked
    from ..core.compare import compare_refs
    from ..core.errors import ConfigError
    from ..core.settings import Recipe

    flags = {"command": command, "metric": metric, "direction": direction, "pairing": pairing}
    benchmark = given(flags | {"pattern": pattern, "timeout_s": timeout_s})
    settings = {"benchmark": benchmark, "trees": given({"build": build})}
    try:
        recipe = checked(Recipe, settings)
    except ConfigError as error:
        name, problem = next(iter(error.problems.items()))
        raise InputError(f"--{name.rpartition('.')[2].replace('_', '-')} {problem}") from None
    doing = [""]
    with nullcontext() if as_json else progress_line(lambda: doing[-1]):
        found = compare_refs(
            Path.cwd(), base, candidate, recipe, lambda text, fleeting=False: doing.append(text)
        )
    what = metric or ("the pattern's value" if pattern else "the whole command's time")
    legend = f"Compared: {what}, where {recipe.benchmark.direction} is better."
    say(json.dumps(found.model_dump()) if as_json else f"{found}\n{legend}")
