"""What running a check, the probe or the canary showed."""

from ..common.frozen import Frozen
from ..common.text import first_part, one_line
from ..core.stats.runs import Scenario


class Tally(Frozen):
    """Tests, as their runner counts them. A skipped one did not run."""

    ran: int
    passed: int


class Check(Frozen):
    command: str
    passed: bool
    seconds: float
    output: str = ""
    timed_out: bool = False
    tests: Tally | None = None  # None if it printed no count that we know
    fewer_than: Tally | None = None  # the base's tally, if it failed for having fewer tests

    @property
    def ran_no_tests(self) -> bool:
        return self.tests is not None and not self.tests.ran

    @property
    def failure(self) -> str:
        """How the check failed, as the rest of a sentence that starts with its command."""
        if not self.fewer_than:
            return "fails"
        if not self.tests:
            return f"reports no tests, where the base runs {self.fewer_than.ran}"
        if self.tests.ran < self.fewer_than.ran:
            return f"runs {self.tests.ran} of the base's {self.fewer_than.ran} tests"
        return f"passes {self.tests.passed} tests, and {self.fewer_than.passed} on the base"


class Canary(Frozen):
    """Whether a command noticed that the code it should run was broken."""

    subject: str
    noticed: bool
    detail: str
    of_check: bool = False
    unclear: bool = False  # noise hid whether it noticed


class Difference(Frozen):
    """A case whose result differs, with its input and both results as JSON, cut if long."""

    input: str
    base: str
    candidate: str
    seed: int
    scenario: Scenario = "main"
    place: str = ""  # where the results first part, as in `result[2].total`

    @property
    def reason(self) -> str:
        """The difference in one sentence. It may reach a brief, so it hides a holdout's input."""
        if self.scenario == "holdout":
            return "The result differs for an input of the holdout."
        shown = self.input if len(self.input) <= 80 else one_line(self.input, 80)
        return f"The result differs for the input {shown}."

    def __str__(self) -> str:
        shown = first_part(self.input, 3000)
        said = f"input:     {shown}\nbase:      {self.base}\ncandidate: {self.candidate}"
        return (
            said if self.place in ("", "result") else f"{said}\nThey first differ at {self.place}."
        )


class Probed(Frozen):
    """What comparing the probe's results on two trees showed."""

    cases: int  # distinct inputs whose results were compared
    left_out: int = 0  # the base hangs on them, or does not repeat its result
    raised: int = 0  # of the cases, those that are errors on the base
    unread: int = 0  # of the cases, those with a part that could not be read, and so not compared
    seconds: float = 0
    difference: Difference | None = None

    @property
    def shows_little(self) -> bool:
        """Whether most cases were left out or not read whole, or nearly all were errors."""
        mostly_errors = self.raised > 0.9 * self.cases
        return self.left_out > self.cases or 2 * self.unread > self.cases or mostly_errors


class LinesRun(Frozen):
    """Which of the lines of code that a change adds or alters were seen to run."""

    followed: int = 0
    never: dict[str, list[int]] = {}  # by file
    removed: dict[str, list[int]] = {}  # lines of the base that are gone, and that never ran there
    other_files: list[str] = []  # whose lines cannot be followed
    blind_commands: list[str] = []  # no Python was traced in them, so their lines are unknown
