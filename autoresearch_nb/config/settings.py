"""What campaign.toml may hold."""

import re
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

CONFIG_VERSION = 1
OWN_TIME = "wall_ms"
TIME = re.compile(
    r"(?i)(?<![a-zµ])([mnuµ]?s|secs?|seconds)(?![a-z])|time|latency|duration|^Benchmark"
)
RATE = re.compile(r"(?i)throughput|speed|/s(ec)?\b|(?<![a-z])(ops|[qrft]ps)(?![a-z])")
GUARD = re.compile(r"\s*([^\s<>=!][^<>!]*?)\s*(<=|>=|==|!=|<|>)\s*(\S.*?)\s*")
BASE_LIMIT = re.compile(r"base(?:\s*\*\s*([\d.]+))?|([\d.]+)\s*\*\s*base")

Direction = Literal["lower", "higher"]
Kind = Literal["patches", "command", "agent", "llm", "search", "routed", "manual"]
Agent = Literal["claude", "codex", "cursor", "gemini", "opencode", "pi", "aider"]
Playbook = Literal["python", "orm", "training"]


class Guard(NamedTuple):
    metric: str
    operator: str
    number: float
    of_base: bool  # the number multiplies the base's value


def parse_guard(text: str) -> Guard:
    try:
        metric, operator, limit = GUARD.fullmatch(text).groups()  # type: ignore[union-attr]
        if relative := BASE_LIMIT.fullmatch(limit):
            return Guard(metric, operator, float(relative[1] or relative[2] or 1), True)
        return Guard(metric, operator, float(limit), False)
    except (AttributeError, ValueError):
        raise ValueError(
            f"`{text}` is not a guard. Write one like `memory_mb < 512`, `output_crc == base` "
            "or `size <= base * 1.1`"
        ) from None


def _guard(text: str) -> str:
    parse_guard(text)
    return text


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


def _scope(pattern: str) -> str:
    if re.search(r"\w\\[\w*]", pattern):
        raise ValueError(f"`{pattern}` has a backslash. Separate folders with /")
    return re.sub(r"^(!?)\./", r"\1/", "**" if pattern in (".", "./") else pattern)


Text = Annotated[str, AfterValidator(_text)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(gt=0)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Benchmark(Section):
    command: Text
    metric: Text | None = None
    unit: str = ""
    direction: Direction = "lower"
    pattern: Annotated[Text, AfterValidator(_pattern)] | None = None
    holdout: bool = False
    cold_metric: Text | None = None
    counter: Text | None = None
    secondary: dict[str, Direction] = {}
    pairing: Literal["auto", "duet", "serial"] = "auto"
    effort: Literal["normal", "frugal"] = "normal"
    timeout_s: Positive = 600
    profile: Text | None = None
    canary: bool = True

    @property
    def name(self) -> str:
        return self.metric or ("value" if self.pattern else OWN_TIME)

    @property
    def is_time(self) -> bool:
        return self.direction == "lower" and bool(TIME.search(f"{self.name} {self.unit}"))

    @property
    def is_clocked(self) -> bool:
        """A time or a rate, which depends on how fast and how busy the machine is."""
        return self.is_time or bool(RATE.search(f"{self.name} {self.unit}"))

    @property
    def shown_unit(self) -> str:
        return self.unit or ("ms" if self.name == OWN_TIME else "")


class Trees(Section):
    link: list[Text] = []
    setup: Text | None = None
    build: Text | None = None


class Parameter(Section):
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


class Proposer(Section):
    kind: Kind
    path: Text = "patches"
    command: Text | None = None
    agent: Agent | None = None
    model: Text | None = None
    args: list[str] = []
    base_url: Text | None = None
    edits: Literal["blocks", "whole"] = "blocks"
    temperature: Share | None = None
    prices: Prices | None = None
    timeout_s: Positive = 1800
    waits_s: list[Share] = [30, 60, 120, 300, 600, 900, 1800]
    parameters: list[Parameter] = []
    planner: "Proposer | None" = None
    trivial: "Proposer | None" = None
    focused: "Proposer | None" = None
    complex: "Proposer | None" = None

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


class Budget(Section):
    """A limit of None is off, or has a default that depends on the proposer."""

    max_iterations: Count | None = None
    max_misses: Count | None = None
    max_crashes: Count | None = None
    max_rejections: Count | None = None
    target: float | None = None
    max_minutes: Positive | None = None
    max_cost_usd: Positive | None = None
    plateau_pct: Positive | None = None
    converged_pct: Positive | None = None


class Parallel(Section):
    workers: Count | None = None
    scheduler: Text | None = None
    wait_s: Positive = 120

    @model_validator(mode="after")
    def _somewhere(self) -> Self:
        if not (self.workers or self.scheduler):
            raise ValueError("needs `workers` or `scheduler`")
        return self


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
    edit_tests: bool = False
    checks: list[Text] = []
    final_checks: list[Text] = []
    check_timeout_s: Positive | None = None
    guards: list[Annotated[Text, AfterValidator(_guard)]] = []
    constraints: list[str] = []
    playbooks: list[Playbook] = []
    benchmark: Benchmark
    trees: Trees = Field(default_factory=Trees)
    proposer: Proposer
    thresholds: Thresholds = Field(default_factory=Thresholds)
    budget: Budget = Field(default_factory=Budget)
    parallel: Parallel | None = None
    memory: Memory = Field(default_factory=Memory)

    @property
    def metrics(self) -> list[str]:
        """Every metric that a run must give."""
        b = self.benchmark
        guarded = [parse_guard(guard).metric for guard in self.guards]
        named = [b.name, b.cold_metric, b.counter, *b.secondary, *guarded]
        return list(dict.fromkeys(name for name in named if name))
