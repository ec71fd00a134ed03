"""compare: two refs, with no campaign."""

import json
from contextlib import nullcontext
from pathlib import Path

from typer import Option

from ..core.errors import ConfigError, InputError
from .app import AsJson, Better, Metric, app, given, progress_line, say


@app.command()
def compare(
    base: str,
    candidate: str,
    command: str = Option(..., help="The benchmark, run in a tree of each ref."),
    metric: Metric = None,
    direction: Better = None,
    pairing: str = Option("auto", help="auto, duet or serial."),
    pattern: str | None = Option(None, help="A regular expression for the value."),
    build: str | None = Option(None, help="Run once in each tree, untimed."),
    timeout_s: float | None = Option(None, help="For one run."),
    as_json: AsJson = False,
) -> None:
    """Compare two refs of this repository, with no campaign."""
    from ..config.file import checked
    from ..core.compare import compare_refs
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
