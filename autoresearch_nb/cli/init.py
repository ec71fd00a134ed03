"""init: a campaign from what the project has, and from flags."""

import json
import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Argument, Option

from ..common.errors import ConfigError, InputError
from ..common.files import read_text, write_file
from ..common.text import visible
from ..config.folder import Folder
from .app import Better, Build, Checks, Guards, InScope, Metric, Setup, Workloads, app, given, say
from .run import run_everything

if TYPE_CHECKING:
    from ..git.repository import Repository
    from ..setup.survey.survey import Survey


@app.command()
def init(
    place: Path | None = Argument(None, metavar="[DIR]", help="Default: autoresearch/NAME."),
    slow: str | None = Option(
        None,
        "--from",
        metavar="COMMAND",
        help="Your slow command, or a notebook, as the benchmark.",
    ),
    draft: bool = Option(False, "--draft", help="Have an agent write a benchmark from the --goal."),
    name: str | None = Option(None, help="Names the folder and the branches."),
    goal: str | None = Option(None, help="What should get better."),
    scope: InScope = None,
    command: str | None = Option(None, "--command", help="A benchmark that you have written."),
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
    proposer: str | None = Option(None, help="Its kind. Default: what other flags imply."),
    agent: str | None = Option(None, help="claude, codex, cursor, gemini, opencode, pi or aider."),
    model: str | None = Option(None, help="For an agent, or for the llm proposer."),
    proposer_command: str | None = Option(None, help="A program that edits the tree."),
    patches: Path | None = Option(None, help="A folder of patches to try."),
    then_run: bool = Option(False, "--run", help="Run the campaign at once."),
    max_iterations: int | None = Option(None, help="Stop after so many experiments."),
    max_runs: int | None = Option(None, help="Stop at this many benchmark runs, in all."),
    max_cost_usd: float | None = Option(None, help="Stop at this cost."),
) -> None:
    """Write a campaign. What no flag says is found in the project."""
    from ..git.repository import Repository, literal_pattern
    from ..setup import create
    from ..setup.suggestions import suggest
    from ..setup.uncommitted import start_from

    folder = Folder(place) if place else create.default_folder(Path.cwd(), name or "campaign")
    if folder.config.exists():
        raise InputError(f"{folder.config} exists already. Edit it, or choose another --name.")
    folder.require_unused()
    if notebook and (command or template):
        raise InputError("--notebook takes the place of --command and --template. Remove one.")
    if slow is not None and (command or template or notebook or draft or not slow.strip()):
        raise InputError(
            "--from takes a command, which is then the benchmark. It goes without --command, "
            "--notebook, --template and --draft."
        )
    if draft and (command or notebook or not goal):
        raise InputError("--draft writes the benchmark from a --goal. Give that, and no benchmark.")
    path, start = None, dict[str, Any]()
    if file := notebook or (Path(slow) if slow and _is_a_notebooks_path(slow) else None):
        repository, path, start, note = start_from(file, folder)
        if note:
            say(note)
    else:
        repository = Repository(Path.cwd(), project=True)
    if path and not (notebook and (metric or workload)):  # The goal is its speed.
        slow, notebook, path = path, None, None
    scope = scope or ([literal_pattern(path)] if path else None)
    implied = {"agent": agent, "llm": model, "command": proposer_command, "patches": patches}
    kind = proposer or next((kind for kind, flag in implied.items() if flag), None)
    settings = given({"name": name, "goal": goal, "scope": scope, "checks": check, "guards": guard})
    settings |= start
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
    has_benchmark = bool(command or template or notebook)
    if scope and has_benchmark and not draft:  # The user has planned it, so nothing is added.
        settings.setdefault("proposer.kind", "manual")
        _write_campaign(repository, folder, settings, template)
        if not check and (found := suggest(repository.root).checks):
            say(f"It has no checks. This project seems to use: checks = {json.dumps(found[:1])}")
    elif draft:
        _write_drafted(repository, folder, settings, template)
    else:
        _write_surveyed(repository, folder, settings, template, slow or "", has_benchmark)
    if then_run:
        run_everything(folder)
    else:
        say(f"Next: autoresearch-nb run {shlex.quote(os.path.relpath(folder.path))}")


def _is_a_notebooks_path(typed: str) -> bool:
    """Whether it is that, and no command such as `papermill in.ipynb out.ipynb`."""
    return typed.endswith(".ipynb") and (" " not in typed or Path(typed).is_file())


def _surveyed(repository: "Repository", settings: dict[str, Any], slow: str = "") -> "Survey":
    """Look at the project, and say what is chosen."""
    from ..setup.survey.scope import project_around
    from ..setup.survey.survey import settings_of, survey

    if not _is_a_notebooks_path(slow) and (root := project_around(repository)):
        raise InputError(f"This folder is part of the project in {root}. Run `init` there.")
    found = survey(repository, slow, settings)
    if "scope" not in settings_of(found.choices) | settings:
        raise InputError("No source files of the project were found. Name them with --scope.")
    for choice in found.choices:
        say(str(choice))
    if "checks" not in settings_of(found.choices) | settings:
        say("Checks: none\n    No tests were found. If there are any, give them with --check.")
    return found


def _write_surveyed(
    repository: "Repository",
    folder: Folder,
    settings: dict[str, Any],
    template: str | None,
    slow: str,
    has_benchmark: bool,
) -> None:
    from ..setup.survey.survey import choose_benchmark, settings_of, write_files

    found = _surveyed(repository, settings, slow)
    choices = [*found.choices]
    if not has_benchmark:
        if {"benchmark.metric", "benchmark.workloads"} & settings.keys() and not slow:
            raise InputError("Say which --command prints that metric.")
        choices.append(choose_benchmark(repository, found, settings, say))
        say(str(choices[-1]))
    usual = {} if has_benchmark else {"goal": "Make it faster, with the same results"}
    settings = usual | settings_of(choices) | settings
    _write_campaign(
        repository, folder, settings, template, lambda: write_files(choices, folder.path)
    )


def _write_drafted(
    repository: "Repository", folder: Folder, settings: dict[str, Any], template: str | None
) -> None:
    """Have an agent fill in a template, and write the campaign once the user has approved that."""
    from ..common.package import TEMPLATES
    from ..proposers.agent import installed_agents
    from ..setup import create
    from ..setup.drafting import draft_benchmark
    from ..setup.survey.python import with_python
    from ..setup.survey.scope import Language
    from ..setup.survey.survey import settings_of

    found = _surveyed(repository, settings)
    settings = settings_of(found.choices) | settings
    if not (agent := settings.get("proposer.agent") or next(iter(installed_agents()), None)):
        raise InputError("--draft needs a coding agent. Install one, and name it with --agent.")
    usual = {Language.PYTHON: "python", Language.JAVASCRIPT: "node"}
    template = template or usual.get(found.language, "shell")
    for key, value in given(create.template_settings(template, settings.get("guards", []))).items():
        settings[key] = with_python(value, found.python) if isinstance(value, str) else value
    file = folder.path / create.BENCHMARKS[template][0]
    if not file.exists():  # Otherwise it is an earlier draft, which the user may have corrected.
        say(f"{agent} is reading the project.")
        blank = (TEMPLATES / file.name).read_text(encoding="utf-8")
        write_file(file, draft_benchmark(repository, agent, settings["goal"], file.name, blank, []))
        repository.hide(folder.path)
    say(f"\n{visible(read_text(file))}\nEvery verdict will rest on this benchmark. Use it? [y/N]")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError(
            f"No campaign was written. The draft is {file}. Correct it or delete it, and run this "
            "command again."
        )
    _write_campaign(
        repository, folder, settings, None, lambda: create.copy_template(template, folder)
    )


def _write_campaign(
    repository: "Repository",
    folder: Folder,
    settings: dict[str, Any],
    template: str | None,
    write_scripts: Callable[[], object] = lambda: None,
) -> None:
    """Write campaign.toml and the template's files, and say so."""
    from ..campaign.backup import Backup
    from ..setup import create

    settings = settings | create.implied_settings(settings)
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
    write_scripts()
    Backup.of(folder, repository).update(folder)
