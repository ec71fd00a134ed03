"""How many tests a check ran, from the summary that its runner prints.

Each runner has a reader, which yields a `Tally` for each of that runner's summaries in a text.
"""

import re
from collections import Counter
from collections.abc import Iterator

from ..common.text import plain
from .results import Tally

LONGEST_LINE = 1000  # the rest of a line is cut off, which bounds the work of each pattern
NO_TESTS = Tally(ran=0, passed=0)


def count_tests(output: str) -> Tally | None:
    """Count the tests in a check's output. None if the output does not say.

    All summaries are summed, since one command may start several runners.
    """
    text = "".join(f"{line[:LONGEST_LINE]}\n" for line in plain(output).split("\n"))
    found = [tally for read in READERS for tally in read(text)]
    ran = sum(tally.ran for tally in found)
    if not found or (not ran and _go_ran_uncounted_tests(text)):
        return None
    return Tally(ran=ran, passed=sum(tally.passed for tally in found))


def falls_short(candidate: Tally | None, base: Tally | None) -> bool:
    """Whether fewer tests ran or passed than on the base. A count that went missing is fewer."""
    if not (base and base.ran):
        return False
    return not candidate or candidate.ran < base.ran or candidate.passed < base.passed


def _pytest(text: str) -> Iterator[Tally]:
    """`=== 1 failed, 2 passed, 1 skipped, 4 subtests passed in 61.00s (0:01:01) ===`"""
    outcome = r"\d+ (?:subtests )?(?:x?passed|x?failed|skipped|deselected|warning|error)"
    for report, summary in _reports(rf"^=* ?({outcome}.*) in [\d.]+(?:s| seconds)\b", text):
        counts = _numbers_before_words(summary[1].replace("subtests ", ""))
        # A test whose teardown fails is listed as an error on top of its own outcome.
        teardowns = len(_matches(r"^_+ ERROR at teardown of ", report))
        errors = max(counts["error"] + counts["errors"] - teardowns, 0)
        passed = counts["passed"] + counts["xpassed"]
        yield Tally(ran=passed + counts["failed"] + counts["xfailed"] + errors, passed=passed)


def _unittest(text: str) -> Iterator[Tally]:
    """`Ran 5 tests in 0.1s`, and below it `FAILED (failures=1, skipped=1)`"""
    pattern = r"^Ran (\d+) tests? in [\d.]+s\n+(?:OK|FAILED|NO TESTS RAN)(.*)"
    for report, summary in _reports(pattern, text):
        total, counts = int(summary[1]), _numbers_after_words(summary[2])
        failed = counts["failures"] + counts["errors"] + counts["expected failures"]
        # The summary lists subtests and whole classes that skip or fail, but its total holds
        # neither, so subtracting can give too few. So can the progress, if other text breaks it.
        passed = max(total - failed - counts["skipped"], 0)
        if passed < (shown := _unittest_passes_in_progress(report)) <= total:
            passed = shown
        yield Tally(ran=min(passed + failed, total), passed=passed)


def _unittest_passes_in_progress(report: str) -> int:
    """Count the dots in `..sF`, or with -v the tests that end in `... ok`."""
    if marks := _matches(r"^([.sxuEF]+)\n(?:={70}|-{70})$", report):
        return marks[-1][1].count(".")
    docstring = r"(?:\n(?!\w+ \().*)?"
    return len(_matches(rf"^\w+ \(\S+\){docstring} \.\.\. ok$", report))


def _cargo(text: str) -> Iterator[Tally]:
    """`test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out`"""
    # nextest runs each test alone, and may let that run's summary through besides its own.
    by_nextest = {line[1] for line in _matches(r"^ +[A-Z]+ \[[ \d.s]+\] .* (\S+)$", text)}
    for report, summary in _reports(r"^test result: \w+\. (\d+) passed; (\d+) failed", text):
        alone = _matches(r"^running 1 test\ntest (\S+) ", report)
        if not (alone and alone[-1][1] in by_nextest):
            passed, failed = int(summary[1]), int(summary[2])
            yield Tally(ran=passed + failed, passed=passed)


def _nextest(text: str) -> Iterator[Tally]:
    """`Summary [ 0.012s] 3 tests run: 2 passed, 1 failed`, or `3/9 tests` if it stopped early"""
    for summary in _matches(r"^ +Summary \[.*\] (\d+)(?:/\d+)? tests? run: (\d+) passed", text):
        yield Tally(ran=int(summary[1]), passed=int(summary[2]))


def _go(text: str) -> Iterator[Tally]:
    """`--- PASS: TestSort/empty (0.00s)`, for each test and each subtest"""
    # What a test prints may leave the verdict in the middle of a line.
    verdicts = Counter(re.findall(r"--- (PASS|FAIL|SKIP): (?:Test|Example|Fuzz)", text))
    if _go_is_verbose(text):
        yield Tally(ran=verdicts["PASS"] + verdicts["FAIL"], passed=verdicts["PASS"])


def _go_is_verbose(text: str) -> bool:
    """Whether Go lists every test. Without -v it lists only those that fail."""
    return bool(re.search(r"=== RUN   |--- (?:PASS|SKIP): (?:Test|Example|Fuzz)", text))


def _go_ran_uncounted_tests(text: str) -> bool:
    """Whether a package ran tests that Go did not list."""
    packages = _matches(r"^(?:ok  |FAIL)\t\S+\t", text)
    empty = _matches(r"\[no tests to run\]$|^testing: warning: no tests to run\nPASS$", text)
    return len(packages) > len(empty) and not _go_is_verbose(text)


def _jest_and_vitest(text: str) -> Iterator[Tally]:
    """`Tests: 1 failed, 2 passed, 3 total` and `Tests  1 failed | 2 passed (3)`"""
    for summary in _matches(r"^ *Tests:? +(\d+ [a-z].*)", text):
        counts = _numbers_before_words(summary[1])
        failed = counts["failed"] + counts["expected fail"]
        yield Tally(ran=counts["passed"] + failed, passed=counts["passed"])


def _mocha(text: str) -> Iterator[Tally]:
    """`2 passing (4ms)`, and below it `1 pending` and `2 failing` if there are any"""
    for summary in _matches(
        r"^ +(\d+) passing \(.*\n(?: +\d+ pending\n)?(?: +(\d+) failing)?", text
    ):
        passed, failed = int(summary[1]), int(summary[2] or 0)
        yield Tally(ran=passed + failed, passed=passed)


def _node(text: str) -> Iterator[Tally]:
    """`# pass 2`, `# fail 1` and `# cancelled 0`, each on its own line"""
    for summary in _matches(r"^[#ℹ] pass (\d+)\n[#ℹ] fail (\d+)(?:\n[#ℹ] cancelled (\d+))?", text):
        passed, failed, cancelled = int(summary[1]), int(summary[2]), int(summary[3] or 0)
        yield Tally(ran=passed + failed + cancelled, passed=passed)


def _phpunit(text: str) -> Iterator[Tally]:
    """`OK (3 tests, 3 assertions)` or `Tests: 5, Assertions: 4, Failures: 2, Skipped: 1.`"""
    for summary in _matches(r"^OK \((\d+) tests?, \d+ assertion", text):
        yield _from_total(int(summary[1]), skipped=0, failed=0)
    for summary in _matches(r"^Tests: \d+, Assertions: .*", text):
        counts = _numbers_after_words(summary[0])
        skipped = counts["Skipped"] + counts["Incomplete"]
        yield _from_total(counts["Tests"], skipped, failed=counts["Failures"] + counts["Errors"])


def _rspec(text: str) -> Iterator[Tally]:
    """`5 examples, 2 failures, 1 pending`"""
    for summary in _matches(r"^(\d+) examples?, (\d+) failures?(?:, (\d+) pending)?", text):
        yield _from_total(int(summary[1]), skipped=int(summary[3] or 0), failed=int(summary[2]))


def _minitest(text: str) -> Iterator[Tally]:
    """`5 runs, 4 assertions, 2 failures, 0 errors, 1 skips`"""
    for summary in _matches(r"^\d+ runs, \d+ assertions, .*", text):
        counts = _numbers_before_words(summary[0])
        failed = counts["failures"] + counts["errors"]
        yield _from_total(counts["runs"], counts["skips"], failed)


def _surefire(text: str) -> Iterator[Tally]:
    """`[INFO] Tests run: 5, Failures: 0, Errors: 2, Skipped: 1`. Old versions print no level."""
    # The line for each class goes on with its time. Only the module's total ends here.
    for summary in _matches(r"^(?:\[\w+\] )?(Tests run: .*Skipped: \d+)(?:, Flakes: \d+)?$", text):
        counts = _numbers_after_words(summary[1])
        failed = counts["Failures"] + counts["Errors"]
        yield _from_total(counts["Tests run"], counts["Skipped"], failed)


def _ctest(text: str) -> Iterator[Tally]:
    """`67% tests passed, 1 tests failed out of 3`, or from 4.4 `100% tests passed out of 3`"""
    pattern = r"^\d+% tests passed(?:, (\d+) tests? failed)? out of (\d+)"
    summaries = _matches(pattern, text)
    for index, summary in enumerate(summaries, start=1):
        end = summaries[index].start() if index < len(summaries) else len(text)
        # The total leaves disabled tests out, but holds skipped ones, which are listed below it.
        skipped = len(_matches(r"^\t *\d+ - .* \(Skipped\)", text[summary.end() : end]))
        yield _from_total(int(summary[2]), skipped, failed=int(summary[1] or 0))


# What runners print in place of a summary when they have nothing to run.
NOTHING_TO_RUN = [
    r"^=* ?(?:no tests ran|(?:no|[\d/]+) tests? collected.*) in [\d.]+(?:s| seconds)\b",  # pytest
    r"\t\[no test files\]$|\[no tests to run\]$|^testing: warning: no tests to run",  # Go
    r"^\t\S+\t\tcoverage: ",  # Go with -cover, for a package without test files
    r"^No tests found",  # Jest
    r"^No test files found|^ +Tests +no tests$",  # Vitest
    r"^Error: No test files found",  # Mocha
    r"^No tests executed!",  # PHPUnit
    r"^\[INFO\] (?:No tests to run|Tests are skipped)\.",  # Surefire
    r"^No tests were found!",  # CTest
]


def _nothing_to_run(text: str) -> Iterator[Tally]:
    if any(_matches(pattern, text) for pattern in NOTHING_TO_RUN):
        yield NO_TESTS


READERS = [
    _pytest,
    _unittest,
    _cargo,
    _nextest,
    _go,
    _jest_and_vitest,
    _mocha,
    _node,
    _phpunit,
    _rspec,
    _minitest,
    _surefire,
    _ctest,
    _nothing_to_run,
]


def _from_total(total: int, skipped: int, failed: int) -> Tally:
    """Subtract from a total. A class that skips or fails as a whole may not be part of it."""
    ran = max(total - skipped, 0)
    return Tally(ran=ran, passed=max(ran - failed, 0))


def _matches(pattern: str, text: str) -> list[re.Match[str]]:
    """Find every match, with `^` and `$` meaning the ends of a line."""
    return list(re.finditer(pattern, text, re.MULTILINE))


def _reports(pattern: str, text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Pair each summary with what was printed since the one before it."""
    start = 0
    for summary in _matches(pattern, text):
        yield text[start : summary.start()], summary
        start = summary.end()


def _numbers_before_words(text: str) -> Counter[str]:
    """Read `3 passed, 1 expected fail`. A word that comes twice gets the sum."""
    counts: Counter[str] = Counter()
    for number, words in re.findall(r"(\d+) ([a-z]+(?: [a-z]+)*)", text):
        counts[words] += int(number)
    return counts


def _numbers_after_words(text: str) -> Counter[str]:
    """Read `Tests run: 3, Skipped: 1` or `skipped=1, expected failures=2`."""
    found = re.findall(r"\b([A-Za-z][A-Za-z ]*)(?:=|: )(\d+)", text)
    return Counter({words: int(number) for words, number in found})
