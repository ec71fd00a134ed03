"""bisect: the commits that made a metric worse."""

import json
from pathlib import Path

import typer
from typer import Argument, Option

from ..common.files import write_file
from ..config.folder import Folder
from .app import AsJson, Better, Build, Checks, Metric, Setup, Workloads, app, given, say
from .measuring import (
    FAILED,
    Command,
    FromCampaign,
    NoCanary,
    Pairing,
    Pattern,
    Timeout,
    benchmark_flags,
    config_of_flags,
    require_percent,
    require_writable,
    showing_progress,
    terms_of,
)


@app.command()
def bisect(
    good: str = Argument(help="A commit from before the loss."),
    bad: str = Argument(help="A later one, or . for the working tree."),
    command: Command = None,
    metric: Metric = None,
    workload: Workloads = None,
    direction: Better = None,
    pairing: Pairing = "auto",
    pattern: Pattern = None,
    setup: Setup = None,
    build: Build = None,
    check: Checks = None,
    campaign: FromCampaign = None,
    timeout_s: Timeout = None,
    no_canary: NoCanary = False,
    fail_on_loss: float | None = Option(
        None, metavar="PCT", help="Look for losses of this size, not 2, and exit with 3 on one."
    ),
    html: Path | None = Option(None, metavar="FILE", help="Also write a page with the chart."),
    as_json: AsJson = False,
) -> None:
    """Find each commit that made a metric worse."""
    from ..bisecting import measuring
    from ..report import bisection

    require_percent(fail_on_loss)
    require_writable("--html", html)
    flags = {
        "benchmark": benchmark_flags(
            pairing,
            no_canary,
            command=command,
            metric=metric,
            workloads=workload,
            direction=direction,
            pattern=pattern,
            timeout_s=timeout_s,
        ),
        "trees": given({"setup": setup, "build": build}),
    }
    folder = Folder.existing(campaign) if campaign else None
    config, repository = config_of_flags(folder, flags)
    terms = terms_of(config, repository, folder, fail_on_loss)
    # A campaign's checks are for changes to its base. They need not have passed all along.
    recipe = config.recipe.but(checks=check or [])
    with showing_progress(as_json) as progress:
        result = measuring.bisect(
            repository, good, bad, recipe, terms, progress, (lambda _: None) if as_json else say
        )
    least_pct, metric = terms.max_loss_pct, config.benchmark.name
    if as_json:
        say(json.dumps(bisection.as_json(result)))
    else:
        lines = [bisection.headline(result, least_pct), *bisection.details(result, metric)]
        say("\n  ".join([*lines, f"The chart is in {html}."] if html else lines))
    if html:
        write_file(html.resolve(), bisection.page(result, least_pct, metric))
    has_loss = result.found.culprits or result.found.spread
    raise typer.Exit(FAILED if terms.gated and has_loss else 0)
