"""How to build, check and measure a tree: the part of a config that a bench needs."""

import posixpath
import re
import shlex
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from ..common.frozen import Frozen
from ..core import meaning
from ..core.criteria import GEOMEAN, Criteria
from ..core.meaning import Direction

OWN_TIME = "wall_ms"
CELLS_TIME = "cells_ms"  # the time of a notebook's cells, without the start of its kernel
ROUNDING_IN_NOTEBOOKS = 1e-9
TESTS_TIME = "in_project_ms"  # the time that tests spend in the project's own code
OUR_PYTHON = '"$AUTORESEARCH_PYTHON"'
RUN_NOTEBOOK = f"{OUR_PYTHON} -E -P -m autoresearch_nb.jupyter.experiment"


def _text(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    if re.search("[\x00\x08\x0c]", text):
        raise ValueError("holds a control character. Put text with backslashes in single quotes")
    return text.strip()


def _pattern(text: str) -> str:
    try:
        groups = re.compile(text.encode()).groups
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    if not groups:
        raise ValueError(r"needs a group around the number, as in 'took ([\d.]+) s'")
    return text


def _notebook(name: str) -> str:
    if not name.endswith(".ipynb") or posixpath.normpath(name).startswith(("/", "../", "~")):
        raise ValueError("must be a notebook's path from the project's root, as in `train.ipynb`")
    return posixpath.normpath(name)


Text = Annotated[str, AfterValidator(_text)]
Positive = Annotated[float, Field(gt=0)]


class Section(Frozen):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Benchmark(Section):
    command: Text
    notebook: Annotated[Text, AfterValidator(_notebook)] | None = None
    metric: Text | None = None
    workloads: list[Text] = []
    objectives: dict[Text, Direction] = {}
    unit: str = ""
    direction: Direction = "lower"
    pattern: Annotated[Text, AfterValidator(_pattern)] | None = None
    holdout: bool = False
    cold_metric: Text | None = None
    fresh_input: bool = False
    repeats_input: bool = False
    counter: Text | None = None
    secondary: dict[str, Direction] = {}
    pairing: Literal["auto", "duet", "turns", "serial"] = "auto"
    effort: Literal["normal", "frugal"] = "normal"
    timeout_s: Positive = 600
    profile: Text | None = None
    canary: bool = True
    artifacts_mb: Positive = 1000

    @model_validator(mode="before")
    @classmethod
    def _notebook_as_command(cls, given: object) -> object:
        if not (isinstance(given, dict) and (name := given.get("notebook"))):
            return given
        if not str(given.get("command", RUN_NOTEBOOK)).startswith(OUR_PYTHON):
            raise ValueError("has `notebook`, which takes the place of `command`. Remove one")
        return given | {"command": f"{RUN_NOTEBOOK} {shlex.quote(str(name).strip())}"}

    @model_validator(mode="before")
    @classmethod
    def _first_objective_leads(cls, given: object) -> object:
        """Charts and `target` follow one metric, and that is the first objective."""
        objectives = given.get("objectives") if isinstance(given, dict) else None
        if not (isinstance(given, dict) and isinstance(objectives, dict) and objectives):
            return given
        first = next(iter(objectives.values()))
        return given | {"direction": first} if first in ("lower", "higher") else given

    @model_validator(mode="after")
    def _one_measure(self) -> Self:
        if self.objectives and (self.metric or self.workloads or self.pattern):
            raise ValueError(
                "has `objectives`, which take the place of `metric`, `workloads` and `pattern`. "
                "Remove those"
            )
        if self.workloads and self.metric:
            raise ValueError("has `workloads`, which take the place of `metric`. Remove one")
        return self

    @property
    def name(self) -> str:
        if self.workloads:
            return GEOMEAN
        if self.objectives:
            return next(iter(self.objectives))
        return self.metric or ("value" if self.pattern else OWN_TIME)

    @property
    def shown_command(self) -> str:
        return f"{self.notebook}, through papermill" if self.notebook else self.command

    @property
    def is_printed(self) -> bool:
        """Whether the benchmark prints its metric. Otherwise we time the whole command."""
        return bool(self.metric or self.pattern or self.workloads or self.objectives)

    @property
    def names(self) -> list[str]:
        """The names of what is measured: the metric, each objective, or each pattern."""
        return self.workloads or [*self.objectives] or [self.name]

    @property
    def states_direction(self) -> bool:
        return "direction" in self.model_fields_set

    @property
    def evident_direction(self) -> Direction | None:
        """The direction that the names and the unit imply, if they agree on one."""
        found = {meaning.direction_of(name, self.unit) for name in self.names}
        return found.pop() if len(found) == 1 else None

    def with_evident_direction(self) -> Self:
        """A copy with the evident direction, if no direction is stated.

        It still counts as unstated, so that the first run's names and units are checked against it.
        """
        if self.states_direction or not self.evident_direction:
            return self
        settled = self.but(direction=self.evident_direction)
        settled.model_fields_set.discard("direction")
        return settled

    @property
    def _selects_from_a_suite(self) -> bool:
        """Whether the workloads are taken to be times that a benchmark tool prints.

        That is assumed of a pattern with `*` when neither names nor unit say what is measured.
        """
        has_pattern = any("*" in pattern for pattern in self.workloads)
        return has_pattern and not (self.unit or self.evident_direction)

    @property
    def is_time(self) -> bool:
        named = any(meaning.is_time(name, self.unit) for name in self.names)
        return self.direction == "lower" and (named or self._selects_from_a_suite)

    @property
    def is_clocked(self) -> bool:
        """Whether the metric is a time or a rate, which depends on the machine and its load."""
        named = any(meaning.is_clocked(name, self.unit) for name in self.names)
        return named or self._selects_from_a_suite

    @property
    def is_score(self) -> bool:
        """Whether the metric is a quality, such as a loss, and not the time or space of work."""
        return not self.is_clocked and not any(meaning.is_size(n, self.unit) for n in self.names)

    @property
    def criteria(self) -> Criteria:
        """The criteria for this benchmark, with the default thresholds and no guards."""
        return Criteria(
            metric=self.name,
            direction=self.direction,
            is_time=self.is_time,
            is_clocked=self.is_clocked,
            is_score=self.is_score,
            has_workloads=bool(self.workloads or self.objectives),
            objectives=self.objectives,
            has_holdout=self.holdout,
            counter=self.counter,
            cold_metric=self.cold_metric,
            fresh_input=self.fresh_input,
            repeats_input=self.repeats_input,
            secondary=self.secondary,
        )

    @property
    def shown_unit(self) -> str:
        return self.unit or ("ms" if self.name in (OWN_TIME, CELLS_TIME) else "")


class Trees(Section):
    link: list[Text] = []
    setup: Text | None = None
    build: Text | None = None


class Behaviour(Section):
    command: Text | None = None  # the probe
    tests: bool | None = None  # whether the tests' calls are cases. None: if the metric is a time
    seconds: Positive = 3  # for making the cases of one seed, on an idle machine
    tolerance: Annotated[float, Field(ge=0, lt=1)] = 0
    same: list[Text] = []  # a notebook's variables. Empty: the tables that it shows or saves
    ignore: list[Literal["messages", "order", "output", "warnings"]] = []  # which may differ


class Sandbox(Section):
    mode: Literal["auto", "required", "off"] = "auto"
    network: bool = False
    writable: list[Text] = []
    variables: list[Text] = []  # that measured code needs, though they look like keys


class Recipe(Frozen):
    benchmark: Benchmark
    scope: list[str] = []  # what may change from one tree to the next without a new setup
    hidden: list[str] = []  # what no proposer may see
    behaviour: Behaviour = Field(default_factory=Behaviour)
    trees: Trees = Field(default_factory=Trees)
    sandbox: Sandbox = Field(default_factory=Sandbox)
    checks: list[str] = []
    final_checks: list[str] = []
    check_timeout_s: float | None = None
    lcov: str | None = None
    other_metrics: list[str] = []  # that every run must give

    @property
    def metrics(self) -> list[str]:
        """The names of all metrics that every run must give."""
        benchmark = self.benchmark
        named = [benchmark.name, *benchmark.objectives, benchmark.cold_metric, benchmark.counter]
        named += [*benchmark.secondary, *self.other_metrics]
        return list(dict.fromkeys(name for name in named if name))

    @property
    def is_only_for_speed(self) -> bool:
        """Whether results are to stay the same. Beside a score, they are meant to change."""
        return self.benchmark.is_clocked and all(
            meaning.is_clocked(name) or meaning.is_size(name) for name in self.benchmark.objectives
        )

    @property
    def watched_checks(self) -> list[str]:
        """The checks whose calls into the project are made into cases."""
        wanted = self.behaviour.tests
        return self.checks if (self.is_only_for_speed if wanted is None else wanted) else []

    @property
    def compares_behaviour(self) -> bool:
        return bool(self.behaviour.command or self.watched_checks)

    @property
    def wants_seal(self) -> bool:
        return self.sandbox.mode != "off"

    @property
    def slow_timeout_s(self) -> float:
        """The timeout for setup, build and final checks."""
        return max(self.benchmark.timeout_s, 4 * 3600)

    def timeout_of(self, check: str) -> float:
        if check in self.final_checks and check not in self.checks:
            return self.slow_timeout_s
        return self.check_timeout_s or self.benchmark.timeout_s
