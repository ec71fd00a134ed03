"""From a project to a campaign's settings, with the reason for each."""

import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent
from typing import Any

from ...bench.settings import Benchmark, Recipe, Trees
from ...bench.workspace import CommandFailed
from ...common import text
from ...common.cells import is_notebook
from ...common.errors import InputError
from ...common.files import write_file
from ...common.progress import silent
from ...git.repository import Repository
from ...proposers.agent import PRESETS, installed_agents
from ...two_commits import temporary_bench
from .own_command import own_command, scope_of_command
from .project import Choice, Committed
from .scope import Language, choose_scope, language_of
from .suites import suites_of
from .tests_time import time_of_tests
from .toolchains import TOOLCHAINS, Toolchain
from .trying import Offer, Unfit

ASK_FOR_A_BENCHMARK = (
    "Give your slow command with --from, have an agent write a benchmark with --draft, or write "
    "one with --template."
)


@dataclass(frozen=True)
class Survey:
    language: Language
    python: str  # as commands name it
    choices: list[Choice]  # all but the benchmark
    offers: list[Offer]  # for the benchmark, the best first
    is_of_a_command: bool


def survey(repository: Repository, slow_command: str = "", given: Mapping[str, Any] = {}) -> Survey:
    """Look at the project, without running it. What is `given`, by dotted key, is not chosen."""
    project = Committed(repository, given.get("base", "HEAD"))
    language = language_of(project)
    scope = scope_of_command(project, slow_command) if slow_command else None
    # A notebook that does its own work runs on the Python that it names, and needs no tests.
    tools = Toolchain() if scope and is_notebook(slow_command) else TOOLCHAINS[language](project)
    if "trees.setup" in given:
        tools = tools._replace(environment=None, python="python")
    tools = tools._replace(
        build=given.get("trees.build", tools.build), check=given.get("checks", [tools.check])[0]
    )
    choices = [scope or choose_scope(project, language, bool(tools.build)), tools.environment]
    if tools.build:
        why = "It runs in each tree, and is not timed."
        choices.append(Choice("Build", tools.build, why, {"trees.build": tools.build}))
    if tools.check:
        why = "Every change must pass it."
        choices.append(Choice("Checks", tools.check, why, {"checks": [tools.check]}))
    choices.append(_proposer())
    if slow_command:
        offers = [own_command(project, slow_command, tools.python)]
    else:
        offers = suites_of(project, tools)
        offers += filter(None, [time_of_tests(project, language, tools)])
    open_choices = [c for c in choices if c and not c.settings.keys() & given.keys()]
    return Survey(language, tools.python, open_choices, offers, bool(slow_command))


def _proposer() -> Choice:
    if agents := installed_agents():
        settings = {"proposer.kind": "agent", "proposer.agent": agents[0]}
        why = "It is installed, and uses your login."
        return Choice("Proposer", PRESETS[agents[0]].title, why, settings)
    why = "No coding agent is installed. Make edits with `try`, or give `init` some --patches."
    return Choice("Proposer", "you, by hand", why, {"proposer.kind": "manual"})


def settings_of(choices: Iterable[Choice]) -> dict[str, Any]:
    """The choices' settings together. Lists add up, and otherwise a later choice wins."""
    settings: dict[str, Any] = {}
    for choice in choices:
        for key, value in choice.settings.items():
            settings[key] = [*settings.get(key, []), *value] if isinstance(value, list) else value
    return {key: value for key, value in settings.items() if value is not None}


def write_files(choices: Iterable[Choice], folder: Path) -> None:
    for choice in choices:
        for name, content in choice.files.items():
            write_file(folder / name, content)


def choose_benchmark(
    repository: Repository, found: Survey, given: Mapping[str, Any], say: Callable[[str], None]
) -> Choice:
    """Try the offers in order, and return the first that works, cut down to size."""
    problem = "The project has no benchmark suite and no tests that could be timed."
    for index, offer in enumerate(found.offers):
        if index:
            cause, _, output = problem.partition("\n")
            say(f"{cause}\n{indent(text.last_part(output, 600), '    ')}".strip())
        say(f"Trying {offer.name}, in a tree of the last commit. That can take a few minutes.")
        try:
            return _fitted(
                repository, offer, settings_of([*found.choices, offer.whole]) | {**given}
            )
        except Unfit as unfit:
            problem = f"Could not use {offer.name}: {unfit}"
    remedy = "Correct the command." if found.is_of_a_command else ASK_FOR_A_BENCHMARK
    if found.offers:
        remedy += " If a package is missing, give the command that installs it with --setup."
    raise InputError(f"{problem}\nNothing was written. {remedy}")


def _fitted(repository: Repository, offer: Offer, settings: Mapping[str, Any]) -> Choice:
    trees = {key: value for key in Trees.model_fields if (value := settings.get(f"trees.{key}"))}
    recipe = Recipe(benchmark=Benchmark(command="true"), trees=Trees(**trees))
    with (
        tempfile.TemporaryDirectory() as campaign,
        temporary_bench(repository, recipe, Path(campaign), silent) as bench,
    ):
        write_files([offer.whole], Path(campaign))
        try:
            tree = bench.hold(repository.resolve(settings.get("base", "HEAD")))
        except CommandFailed as failure:
            commands = "".join(f"\n  --{key} {trees[key]!r}" for key in trees if key != "link")
            raise InputError(
                f"{failure}\n{failure.output}\nNothing was written. Give the right commands with "
                f"--setup and --build. These were tried:{commands}"
            ) from None
        return offer.fit(tree)
