"""The time of the project's tests as its benchmark, for want of a better one."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ...bench.settings import TESTS_TIME
from ...bench.workspace import Workspace
from ...common import text
from .project import Choice, Committed
from .scope import Language
from .suites import busiest_go_package, go_tests
from .toolchains import Toolchain, npm_test_runner
from .trying import Offer, Unfit, in_campaign, runner, try_in

RUN_S = 0.3  # for which a scenario's tests run, with their set-up
MOST_PASSES = 30
LONGEST_TEST_S = 5
CAVEAT = (
    "Tests may not resemble real use, so a gain here may not be one there. If you have a slow "
    "command, measure that instead: `init --from COMMAND`, or under Measure in the form."
)


class Plan(NamedTuple):
    main: list[str]
    holdout: list[str]
    passes: int


def plan_tests(times: Mapping[str, tuple[float, float]]) -> Plan:
    """Choose tests, given each one's seconds in the project and in all.

    Short ones that spend most of their time in the project come first. Every third test function is
    held out, with all its parameters.
    """
    usable = [n for n, (inside, whole) in times.items() if inside > 0 and whole < LONGEST_TEST_S]
    usable.sort(key=lambda n: (times[n][1] > RUN_S / 3, -times[n][0] / times[n][1]))
    functions = dict.fromkeys(name.partition("[")[0] for name in usable)
    held_out = {function for index, function in enumerate(functions) if index % 3 == 1}

    def fill(is_holdout: bool) -> tuple[list[str], float]:
        chosen, total_s = list[str](), 0.0
        for name in usable:
            whole_s = times[name][1]
            fits = not chosen or total_s + whole_s <= RUN_S
            if fits and (name.partition("[")[0] in held_out) == is_holdout:
                chosen.append(name)
                total_s += whole_s
        return chosen, total_s

    (main, main_s), (holdout, holdout_s) = fill(False), fill(True)
    passes = int(RUN_S / max(main_s, holdout_s, RUN_S / MOST_PASSES))
    return Plan(main, holdout, max(passes, 1))


def _python_tests(tools: Toolchain) -> Offer | None:
    if "unittest" in tools.check:
        start = re.search(r" -s (.*)", tools.check)
        kind = f"unittest:{start[1] if start else '.'}"
    elif "pytest" in tools.check:
        kind = "pytest"
    else:
        return None
    script, files = runner("autoresearch_tests.py")
    option = " --whole" if tools.build else ""
    what = "whole time" if tools.build else "time in the project's code"

    def command(plan: str) -> str:
        return f"{tools.python} {script} {kind} {plan}{option}"

    settings = {"benchmark.command": command(in_campaign("tests.json"))}
    settings |= {"benchmark.metric": TESTS_TIME, "benchmark.unit": "ms"}
    shown = f"the tests' {what}"
    whole = Choice("Benchmark", shown, CAVEAT, settings | {"benchmark.repeats_input": True}, files)

    def fit(tree: Workspace) -> Choice:
        errors, out, *written = try_in(tree, command("survey")).output.streams
        if not (times := json.loads(written[0]) if written else {}):
            printed = text.last_part(f"{out}\n{errors}".strip(), 1500)
            raise Unfit(f"none of them passes, or passes again.\n{printed}")
        if not (plan := plan_tests(times)).main:
            raise Unfit("none of them spends a time in the project's code that can be measured.")
        tests = text.count(len(plan.main), "test")
        return replace(
            whole,
            shown=f"the {what} of {tests}, with {len(plan.holdout)} held out (see tests.json)",
            settings={**whole.settings, "benchmark.holdout": bool(plan.holdout) or None},
            files=files | {"tests.json": json.dumps(plan._asdict(), indent=1)},
        )

    return Offer("the tests", whole, fit)


def _whole_command(command: str, settings: Mapping[str, object]) -> Offer:
    """The time of a test runner, where we cannot see inside it."""
    own = {"benchmark.command": command, "benchmark.repeats_input": True, **settings}
    choice = Choice("Benchmark", f"the whole time of `{command}`", CAVEAT, own)

    def fit(tree: Workspace) -> Choice:
        try_in(tree, command)
        return choice

    return Offer("the tests", choice, fit)


def time_of_tests(project: Committed, language: Language, tools: Toolchain) -> Offer | None:
    if language == Language.PYTHON:
        return _python_tests(tools)
    if language == Language.GO and (package := busiest_go_package(project, "func Test")):
        return _whole_command(*go_tests(package))
    if language == Language.RUST:
        command = "cargo test -q --release --tests"
        return _whole_command(command, {"trees.build": f"{tools.build} && {command} --no-run"})
    if language == Language.JAVASCRIPT and (command := npm_test_runner(project)):
        folder = "" if command.startswith("node ") else "node_modules/.bin/"
        return _whole_command(folder + command, {})
    return _whole_command(tools.check, {}) if tools.check else None
