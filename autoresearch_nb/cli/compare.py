"""compare and share: two refs with no campaign, also as a gate for pull requests."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

import typer
from typer import Argument, Option

from ..common.errors import InputError, Unnoticed
from ..common.files import write_file
from ..common.keys import redact
from ..config.folder import Folder
from .app import (
    AsJson,
    Better,
    Build,
    Checks,
    Dir,
    Guards,
    Metric,
    Setup,
    Workloads,
    app,
    given,
    say,
)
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

if TYPE_CHECKING:
    from ..config.settings import Config
    from ..git.repository import Repository
    from ..two_commits import Examined, Terms


@app.command()
def compare(
    base: str = Argument(help="A ref, or . for the working tree."),
    candidate: str = Argument(help="The same."),
    command: Command = None,
    metric: Metric = None,
    workload: Workloads = None,
    direction: Better = None,
    pairing: Pairing = "auto",
    pattern: Pattern = None,
    setup: Setup = None,
    build: Build = None,
    check: Checks = None,
    guard: Guards = None,
    probe: str | None = Option(None, help="Prints cases whose results must stay the same."),
    ignore: list[str] | None = Option(
        None, help="What may differ: messages, order, output or warnings. Repeatable."
    ),
    tolerance: float | None = Option(None, help="How much numbers in results may differ, as 1e-9."),
    no_test_cases: bool = Option(
        False, "--no-test-cases", help="Do not compare the calls that the checks' tests make."
    ),
    campaign: FromCampaign = None,
    timeout_s: Timeout = None,
    no_canary: NoCanary = False,
    fail_on_loss: float | None = Option(
        None, metavar="PCT", help="Exit with 3 if a larger loss is shown, or the candidate fails."
    ),
    markdown: Path | None = Option(None, metavar="FILE", help="Also write a table here."),
    as_json: AsJson = False,
) -> None:
    """Compare two refs of this repository, with no campaign."""
    require_percent(fail_on_loss)
    require_writable("--markdown", markdown)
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
        "behaviour": given(
            {
                "command": probe,
                "ignore": ignore,
                "tolerance": tolerance,
                "tests": False if no_test_cases else None,
            }
        ),
        **given({"checks": check, "guards": guard}),
    }
    folder = Folder.existing(campaign) if campaign else None
    config, repository = config_of_flags(folder, flags)
    terms = terms_of(config, repository, folder, fail_on_loss)
    found = _examine(repository, base, candidate, config, terms, quiet=as_json)
    _tell(found, terms, config, markdown, as_json)
    raise typer.Exit(FAILED if found.failure or found.loss else 0)


def _examine(
    repository: "Repository",
    base: str,
    candidate: str,
    config: "Config",
    terms: "Terms",
    quiet: bool,
) -> "Examined":
    """Compare the two refs, with a line of progress unless `quiet`."""
    from ..two_commits import examine

    with showing_progress(quiet) as progress:
        try:
            return examine(repository, base, candidate, config.recipe, terms, progress)
        except Unnoticed as refusal:
            remedy = "Use relative paths, --setup or --build. To waive this proof: --no-canary"
            raise InputError(f"{refusal.finding} {remedy}") from None


def _tell(
    found: "Examined", terms: "Terms", config: "Config", markdown: Path | None, as_json: bool
) -> None:
    """Print the result as text or JSON, and write it to the file `markdown` if one is named."""
    from ..report import pull_request

    benchmark, comparison = config.benchmark, found.comparison
    if markdown:
        summary = redact(pull_request.summary(found, terms, benchmark.direction))
        if markdown.exists() and not markdown.is_file():  # such as /dev/stdout
            markdown.write_text(summary, encoding="utf-8")
        else:
            write_file(markdown.resolve(), summary)
    if not (comparison or terms.gated):
        raise found.refusal
    if as_json:
        figures = comparison.model_dump() if comparison else {"verdict": "failed"}
        gate = {"passed": not (found.failure or found.loss), "reason": found.failure or found.loss}
        say(json.dumps(figures | (gate if terms.gated else {})))
        return
    lines = [found.output]
    if comparison:
        legend = f"Compared: {_what_is_compared(config)}, where {benchmark.direction} is better."
        if benchmark.is_time and (factor := comparison.factor()):
            legend += f" It is {factor}."
        lines = [str(comparison), *pull_request.what_passed(found, terms), legend]
    if terms.gated:
        lines.append(pull_request.outcome(found, terms))
    say("\n".join(filter(None, lines)))


def _what_is_compared(config: "Config") -> str:
    benchmark = config.benchmark
    if benchmark.objectives:
        return f"each objective, led by {benchmark.name}"
    if benchmark.workloads:
        return "each workload, under their geometric mean"
    if benchmark.metric:
        return benchmark.metric
    return "the pattern's value" if benchmark.pattern else "the whole command's time"


@app.command()
def share(place: Dir, to: Path = Argument(help="A new folder in the repository.")) -> None:
    """Copy a campaign's config and benchmark to a folder that can be committed."""
    import shlex

    from ..setup import sharing

    shared = sharing.share(Folder.existing(place), Folder(to))
    for warning in shared.warnings:
        say(f"Warning: {warning}")
    name = shlex.quote(os.path.relpath(to))
    say("\n  ".join([f"Wrote {name}, with:", *shared.files]))
    say(f"Commit it, and compare with it:\n  git add {name}")
    say(f"  autoresearch-nb compare main . --campaign {name} --fail-on-loss 2")
