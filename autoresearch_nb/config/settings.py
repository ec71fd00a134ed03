"""What campaign.toml may hold."""

import re
from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ..bench.settings import Behaviour, Benchmark, Positive, Recipe, Sandbox, Section, Text, Trees
from ..core.criteria import Criteria
from ..core.stats.guards import parse_guard

CONFIG_VERSION = 1

Kind = Literal["patches", "command", "agent", "llm", "search", "routed", "manual"]
Agent = Literal["claude", "codex", "cursor", "gemini", "opencode", "pi", "aider"]
Playbook = Literal["python", "orm", "training"]


def _guard(text: str) -> str:
    parse_guard(text)
    return text


def _scope(pattern: str) -> str:
    """Check a path pattern, and write `.` and `./name` as a .gitignore would."""
    if re.search(r"\w\\[\w*]", pattern):
        raise ValueError(f"`{pattern}` has a backslash. Separate folders with /")
    return re.sub(r"^(!?)\./", r"\1/", "**" if pattern in (".", "./") else pattern)


def _in_tree(path: str) -> str:
    if path.startswith(("/", "~", "$")) or ".." in path.split("/"):
        raise ValueError("must lie in the project, as in `coverage/lcov.info`")
    return path


def _device(name: object) -> object:
    return str(name) if type(name) is int else name


Share = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(gt=0)]


class Parameter(Section):
    """A constant in a file, and the values that a search may give it."""

    file: Text
    name: Text
    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    choices: list[bool | int | float | str] = []

    @model_validator(mode="after")
    def _has_values(self) -> Self:
        if self.choices:
            return self
        if self.low is None or self.high is None or self.low >= self.high:
            raise ValueError(f"{self.name} needs `choices`, or a `low` that is below its `high`")
        if self.log and self.low <= 0:
            raise ValueError(f"{self.name} has `log`, so its `low` must be above 0")
        return self


class Prices(Section):
    """Dollars for a million tokens."""

    input: Share
    output: Share
    cached: Share | None = None


class ProposerSettings(Section):
    kind: Kind
    path: Text = "patches"
    command: Text | None = None
    agent: Agent | None = None
    model: Text | None = None
    args: list[str] = []
    base_url: Text | None = None
    edits: Literal["blocks", "whole"] = "blocks"
    temperature: Share | None = None
    max_tokens: Count | None = None
    prices: Prices | None = None
    timeout_s: Positive = 1800
    waits_s: list[Share] = [30, 60, 120, 300, 600, 900, 1800]
    parameters: list[Parameter] = []
    planner: "ProposerSettings | None" = None
    trivial: "ProposerSettings | None" = None
    focused: "ProposerSettings | None" = None
    complex: "ProposerSettings | None" = None

    @property
    def members(self) -> list["ProposerSettings"]:
        """The proposers that do the work: a routed one's team, or else this one."""
        team = [self.planner, self.trivial, self.focused, self.complex]
        return [member for member in team if member] if self.kind == "routed" else [self]

    @model_validator(mode="after")
    def _complete(self) -> Self:
        roles = ["planner", "trivial", "focused", "complex"]
        needs = {"llm": ["model"], "search": ["parameters"], "routed": roles}
        needs |= {"command": ["command"], "agent": ["agent"]}
        for key in needs.get(self.kind, []):
            part = getattr(self, key)
            if not part:
                raise ValueError(f'kind = "{self.kind}" also needs `{key}`')
            if key in roles and part.kind not in ("command", "agent", "llm"):
                raise ValueError(f"`{key}` must be of kind command, agent or llm")
        return self


class Thresholds(Section):
    min_gain_pct: Share = 2
    complex_min_gain_pct: Share = 5
    complex_lines: Annotated[int, Field(ge=0)] = 15
    max_loss_pct: Share | None = None  # 2, but 0 for objectives


class Budget(Section):
    """When to stop. A limit of None is off, or has a default that depends on the proposer."""

    max_iterations: Count | None = None
    max_misses: Count | None = None
    max_crashes: Count | None = None
    max_rejections: Count | None = None
    target: float | None = None
    max_runs: Count | None = None
    max_minutes: Positive | None = None
    max_cost_usd: Positive | None = None
    unknown_cost_usd: Share | None = None
    plateau_pct: Positive | None = None
    converged_pct: Positive | None = None


class Parallel(Section):
    workers: Count | None = None
    devices: list[Annotated[Text, BeforeValidator(_device)]] = []
    scheduler: Text | None = None
    wait_s: Positive = 120

    @model_validator(mode="after")
    def _somewhere(self) -> Self:
        if not (self.workers or self.scheduler or self.devices):
            raise ValueError("needs `workers`, `devices` or `scheduler`")
        if len(set(self.devices)) < len(self.devices):
            raise ValueError("names a device twice")
        return self


class Explore(Section):
    policy: Literal["greedy", "tree"] = "greedy"


class Memory(Section):
    share: Literal["repository", "all", "off"] = "repository"


class Config(Section):
    version: Count = CONFIG_VERSION
    name: str = ""
    goal: str = ""
    repo: Text | None = None
    base: Text = "HEAD"
    task_type: str = ""
    scope: Annotated[list[Annotated[Text, AfterValidator(_scope)]], Field(min_length=1)]
    hidden: list[Annotated[Text, AfterValidator(_scope)]] = []
    edit_tests: bool = False
    checks: list[Text] = []
    final_checks: list[Text] = []
    check_timeout_s: Positive | None = None
    lcov: Annotated[Text, AfterValidator(_in_tree)] | None = None
    guards: list[Annotated[Text, AfterValidator(_guard)]] = []
    constraints: list[str] = []
    playbooks: list[Playbook] = []
    benchmark: Benchmark
    behaviour: Behaviour = Field(default_factory=Behaviour)
    trees: Trees = Field(default_factory=Trees)
    sandbox: Sandbox = Field(default_factory=Sandbox)
    proposer: ProposerSettings
    thresholds: Thresholds = Field(default_factory=Thresholds)
    budget: Budget = Field(default_factory=Budget)
    explore: Explore = Field(default_factory=Explore)
    parallel: Parallel | None = None
    memory: Memory = Field(default_factory=Memory)

    @property
    def criteria(self) -> Criteria:
        return criteria_of(self.benchmark, self.thresholds, self.guards)

    @property
    def recipe(self) -> Recipe:
        shared = {name: value for name, value in self if name in Recipe.model_fields}
        return Recipe(**shared, other_metrics=[parse_guard(g).metric for g in self.guards])


def criteria_of(benchmark: Benchmark, thresholds: Thresholds, guards: list[str]) -> Criteria:
    limits = thresholds.model_dump(exclude_none=True)
    if benchmark.objectives:
        limits.setdefault("max_loss_pct", 0)
    return replace(benchmark.criteria, guards=tuple(guards), **limits)
