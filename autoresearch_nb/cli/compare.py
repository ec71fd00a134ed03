"""compare and share: two refs with no campaign, also as a gate for pull requests."""

import json
import os
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer
from typer import Argument, Option

from ..common.errors import ConfigError, InputError, Unnoticed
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
    progress_line,
    say,
)

if TYPE_CHECKING:
    from ..config.settings import Config
    from ..git.repository import Repository
    from ..two_commits import Examined, Terms

FAILED = 3  # the exit code when the candidate fails or loses
# The flag for each setting whose flag is not simply named after it.
FLAGS = {
    "checks": "check",
    "guards": "guard",
    "benchmark": "workload",
    "benchmark.workloads": "workload",
    "behaviour.command": "probe",
    "behaviour.ignore": "ignore",
}


@app.command()
def compare(
    base: str = Argument(help="A ref, or . for the working tree."),
    candidate: str = Argument(help="The same."),
    command: str | None = Option(None, help="The benchmark, run in a tree of each ref."),
    metric: Metric = None,
    workload: Workloads = None,
    direction: Better = None,
    pairing: str = Option("auto", help="auto, duet, turns or serial."),
    pattern: str | None = Option(None, help="A regular expression for the value."),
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
    campaign: Path | None = Option(None, help="Take all of these from this folder. Flags win."),
    timeout_s: float | None = Option(None, help="For one run."),
    no_canary: bool = Option(
        False, "--no-canary", help="Do without the proof that each tree is run."
    ),
    fail_on_loss: float | None = Option(
        None, metavar="PCT", help="Exit with 3 if a larger loss is shown, or the candidate fails."
    ),
    markdown: Path | None = Option(None, metavar="FILE", help="Also write a table here."),
    as_json: AsJson = False,
) -> None:
    """Compare two refs of this repository, with no campaign."""
    if not (command or campaign):
        raise InputError("Say how to measure, with --command or --campaign.")
    if fail_on_loss is not None and not 0 <= fail_on_loss < float("inf"):
        raise InputError("--fail-on-loss takes a loss in percent, such as 2.")
    if markdown and (markdown.is_dir() or not markdown.resolve().parent.is_dir()):
        raise InputError(
            f"--markdown cannot write {markdown}. Name a file in a folder that exists."
        )
    benchmark: dict[str, object] = {
        "command": command,
        "metric": metric,
        "workloads": workload,
        "direction": direction,
        "canary": False if no_canary else None,
        "pairing": None if pairing == "auto" else pairing,
        "pattern": pattern,
        "timeout_s": timeout_s,
    }
    flags = {
        "benchmark": given(benchmark),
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
    config, repository = _config(folder, flags)
    terms = _terms(config, repository, folder, fail_on_loss)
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

    doing = ""

    def progress(text: str, fleeting: bool = False) -> None:
        nonlocal doing
        doing = text

    with nullcontext() if quiet else progress_line(lambda: doing):
        try:
            return examine(repository, base, candidate, config.recipe, terms, progress)
        except Unnoticed as refusal:
            remedy = "Use relative paths, --setup or --build. To waive this proof: --no-canary"
            raise InputError(f"{refusal.finding} {remedy}") from None


def _config(folder: Folder | None, flags: dict[str, Any]) -> tuple["Config", "Repository"]:
    """The config that the flags give, over the campaign's if there is one, and its repository."""
    from ..config.file import load_config, open_repository, read_settings, validate
    from ..git.repository import Repository

    settings: dict[str, Any] = {"scope": ["**"], "proposer": {"kind": "manual"}}
    if folder:
        own, settings = load_config(folder.config).benchmark, read_settings(folder.config)
        if flags["benchmark"].get("metric", own.name) != own.name:
            # The campaign's direction and unit belong to its own metric.
            for key in ("direction", "unit"):
                settings["benchmark"].pop(key, None)
        if flags["benchmark"].keys() & {"metric", "workloads"}:
            settings["benchmark"] |= {"metric": None, "workloads": [], "objectives": {}}
    for key, value in flags.items():
        if value and isinstance(value, dict):
            settings[key] = settings.get(key, {}) | value
        elif value:
            settings[key] = value
    try:
        config = validate(settings)
    except ConfigError as error:
        key, problem = next(iter(error.problems.items()))
        flag = FLAGS.get(key) or key.rpartition(".")[2].replace("_", "-")
        if key == "benchmark":
            problem = "takes the place of --metric. Give one of them."
        raise InputError(f"--{flag} {problem}") from None
    repository = open_repository(folder, config) if folder else Repository(Path.cwd(), project=True)
    return config, repository


def _terms(
    config: "Config", repository: "Repository", folder: Folder | None, fail_on_loss: float | None
) -> "Terms":
    from ..common.file_kinds import is_source
    from ..config.scope import Scope
    from ..two_commits import Terms

    place, limits = folder.path if folder else repository.root, config.criteria

    def code(commit: str) -> list[str]:
        files = repository.files(commit)
        editable = Scope.of(config, place, repository.root, files).editable(files)
        return editable if folder else list(filter(is_source, editable))

    gated = fail_on_loss is not None
    return Terms(
        guards=config.guards,
        min_gain_pct=limits.min_gain_pct,
        max_loss_pct=limits.max_loss_pct if fail_on_loss is None else fail_on_loss,
        gated=gated,
        code=code if gated or folder else None,
        campaign=place,
        scripts=Scope(config).benchmark,
    )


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
