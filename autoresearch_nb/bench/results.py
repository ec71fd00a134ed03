"""What running a check, the probe or the canary showed."""

import json
import re
from typing import Literal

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


CaseSource = Literal["probe", "tests"]


def call_in(python: str) -> str:
    """The call that gives the result, in a case's lines of Python."""
    return f"\n{python}".partition("\nresult = ")[2].removesuffix("\nresult = list(result)")


def is_part_of_an_output(case_input: str) -> bool:
    """Whether a case's input, as JSON, only names a place in what a run prints or writes."""
    return case_input.startswith('{"in": "') and case_input.endswith('"}')


class Difference(Frozen):
    """A case whose result differs, with its input as JSON and both results, cut if long."""

    input: str
    base: str
    candidate: str
    seed: int
    scenario: Scenario = "main"
    place: str = ""  # where the results first part, as in `result[2].total`
    parts: tuple[str, str] | None = None  # what the base and the candidate have there
    source: CaseSource = "probe"
    python: str = ""  # lines that give the result, if the case can be written so
    only_rounding: bool = False
    after_others: bool = False  # it shows only after other cases have run
    last_words: str = ""  # of the probe, if it failed on the candidate before any case

    @property
    def reason(self) -> str:
        """The difference in one sentence. It may reach a brief, so it hides a holdout's input."""
        if self.scenario == "holdout":
            return "The result differs for an input of the holdout."
        if self.last_words:
            return f"The probe fails with this change: {self.last_words}"
        if self.source == "tests":
            call = one_line(call_in(self.python), 100)
            return f"The result differs for `{call}`, a call like the tests' own."
        if is_part_of_an_output(self.input):
            within = self.place.removeprefix("result") if ", row " in self.place else ""
            return f"The result differs in {one_line(json.loads(self.input)['in'] + within)}."
        if re.fullmatch(r'\{"\$sample": \[\d+\]\}', self.input):
            place = f", at {self.place}" if self.place not in ("", "result") else ""
            return f"The result differs for a whole input, like those that are timed{place}."
        if self.python:
            given = call_in(self.python).removeprefix("target(").removesuffix(")")
            return f"The result differs for the input `{one_line(given, 80)}`."
        shown = self.input if len(self.input) <= 80 else one_line(self.input, 80)
        return f"The result differs for the input {shown}."

    def __str__(self) -> str:
        given = f"input:     {first_part(self.input, 3000)}"
        lines = [f"{self.python}\n" if self.python else given]
        lines += [f"base:      {self.base}", f"candidate: {self.candidate}"]
        if self.place and (self.place != "result" or self.base == self.candidate):
            there = f": {self.parts[0]} against {self.parts[1]}" if self.parts else ""
            lines.append(f"They first differ at {self.place}{there}.")
        if self.after_others:
            lines.append("It shows only after other calls, so look for state that they leave.")
        if self.only_rounding:
            lines.append("They differ only by rounding, which `behaviour.tolerance` can allow.")
        return "\n".join(lines)


class Probed(Frozen):
    """What comparing the results of cases on two trees showed."""

    cases: int  # distinct inputs whose results were compared
    of_tests: int = 0  # of those, the ones that were made from the tests' calls
    of_output: int = 0  # and the ones that are only parts of what one run prints and writes
    left_out: int = 0  # the base hangs on them, or does not repeat its result
    raised: int = 0  # of the cases, those that are errors on the base
    unread: int = 0  # of the cases, those with a part that could not be read, and so not compared
    unread_kinds: list[str] = []  # some of the types of those parts
    seconds: float = 0
    difference: Difference | None = None
    note: str = ""  # why the tests gave no case

    def plus(self, other: "Probed") -> "Probed":
        counts = ("cases", "of_tests", "of_output", "left_out", "raised", "unread", "seconds")
        sums = {name: getattr(self, name) + getattr(other, name) for name in counts}
        difference = self.difference or other.difference
        return Probed(
            **sums,
            difference=difference,
            note=self.note or other.note,
            unread_kinds=self.unread_kinds or other.unread_kinds,
        )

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


class Planted(Frozen):
    """What became of small mistakes that were made on purpose in the changed lines."""

    planted: int = 0
    caught: int = 0  # by the cases or the checks
    by_cases: int = 0
    unnoticed: dict[str, list[int]] = {}  # by file, the lines where nothing noticed any
    in_functions: dict[str, list[int]] = {}  # those of them that lie in a function
    unseen_functions: list[str] = []  # those in which nothing noticed any
    untried_options: list[str] = []  # that the change touches, and that no case depends on

    def never_ran(self, lines: LinesRun) -> bool:
        """Whether a fault in some function went unnoticed because its line never runs."""
        return any({*lines.never.get(file, ())} & {*own} for file, own in self.in_functions.items())

    @property
    def is_convincing(self) -> bool:
        """Some mistakes change nothing, as when they only close a fast path. So half will do."""
        has_gap = self.unseen_functions or self.untried_options
        return self.by_cases > 0 and 2 * self.caught >= self.planted and not has_gap


class Grown(Frozen):
    """What base and final took on one input, made `times` as large. None: it hit the cap."""

    what: str
    times: int
    base_s: float
    final_s: float | None
    base_mb: float
    final_mb: float | None


class Growth(Frozen):
    """How the final tree fares beside the base as input grows."""

    largest: list[Grown] = []  # each input that could be grown, at its largest size
    loss: Grown | None = None


class Spent(Frozen):
    """What benchmark runs have used up. A run that was ended early counts by its share."""

    runs: float = 0
    usd: float = 0  # as they printed it, in `cost_usd`

    def plus(self, other: "Spent") -> "Spent":
        return Spent(runs=round(self.runs + other.runs, 6), usd=round(self.usd + other.usd, 9))
