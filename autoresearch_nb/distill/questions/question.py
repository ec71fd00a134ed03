"""What all of distill's questions share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from ...behaviour.probe import ProbeSeed
from ...behaviour.probing import ProbingBench
from ...bench.results import Check, Difference, Growth, LinesRun, Planted, Probed
from ...core.change import Change
from ...core.criteria import Criteria
from ...core.stats.runs import Runs
from ...ledger.records import Fault, Finding, QuestionKind


class Context(NamedTuple):
    """What the campaign knows that a question may need, on whichever host answers it."""

    criteria: Criteria
    differences: list[Difference]  # the probe's cases that have ever differed
    seeds: list[ProbeSeed]  # fresh ones for the probe
    passed: list[Check]  # checks that the candidate has just passed


class Evidence(NamedTuple):
    """A finding, and what it rests on."""

    finding: Finding
    checks: list[Check] = []
    runs: dict[str, Runs] = {}
    sealed: bool = False
    probed: Probed | None = None
    lines: LinesRun | None = None
    unchecked: list[str] = []
    planted: Planted | None = None
    growth: Growth | None = None


@dataclass(frozen=True)
class Question(ABC):
    kind: ClassVar[QuestionKind]  # its name in the ledger
    saves_artifacts: ClassVar[bool] = False
    failure_may_be_mended: ClassVar[bool] = False  # so a later run asks it again

    change: Change = field(default_factory=Change)  # if the trees differ by just one
    strong: bool = False  # the loop's verdict on that change was `keep`, and not `tentative`
    fault: Fault | None = None  # one to look for
    noise_pct: float = 0  # of a pair in the loop, if that plainly showed the change's gain

    @abstractmethod
    def answer(self, bench: ProbingBench, base: str, candidate: str, context: Context) -> Evidence:
        """Run what it takes, with the host to itself."""
