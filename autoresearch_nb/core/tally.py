"""How many tests a check ran, from the summary that its runner prints."""

import re
from collections import Counter
from collections.abc import Callable

from .results import Tally
from .text import plain

Reader = Callable[[re.Match[str]], tuple[int, int]]  # how many passed, and how many failed
LONGEST_SUMMARY = 300


def _counted(text: str) -> Counter[str]:
    """From `3 passed, 1 failed`, `skipped=2` or `Skipped: 2`."""
    found = [(word, n) for n, word in re.findall(r"(?<![=\d])(?<!: )(\d+) ([a-z]+)", text)]
    found += re.findall(r"(\w[a-z]+(?: [a-z]+)?)(?:=|: )(\d+)", text)
    return Counter({word.lower(): int(n) for word, n in found})


def _listed(match: re.Match[str]) -> tuple[int, int]:
    n = _counted(match[1])
    return n["passed"] + n["xpassed"], n["failed"] + n["xfailed"] + n["error"] + n["errors"]


def _of_total(match: re.Match[str]) -> tuple[int, int]:
    n = _counted(match[2] or "")
    failed = n["failures"] + n["failure"] + n["errors"] + n["expected failures"]
    return int(match[1]) - failed - n["skipped"] - n["skips"] - n["pending"], failed


def _both(match: re.Match[str]) -> tuple[int, int]:
    return int(match[1]), int(match[2] or 0)


SUMMARIES: dict[str, tuple[str, Reader]] = {
    "pytest": (
        r"^=* ?(no tests ran|\d+ (?:x?passed|x?failed|skip|desel|warn|error).*) in \d",
        _listed,
    ),
    "unittest": (r"^Ran (\d+) tests? in [\d.]+s\n+(?:OK|FAILED|NO TESTS RAN)(.*)", _of_total),
    "cargo": (r"^test result: \w+\. (\d+ passed.*)", _listed),
    "go -v": (r"^--- (PASS|FAIL): ", lambda m: (m[1] == "PASS", m[1] == "FAIL")),
    "jest, vitest": (r"^ *Tests:? +(\d+ [a-z].*)", _listed),
    "jest, vitest, with none": (r"^No test(?:s| files) found()", _listed),
    "mocha": (r"^ +(\d+) passing \(.*\n(?: +\d+ pending\n)?(?: +(\d+) failing)?", _both),
    "node": (r"^[#ℹ] pass (\d+)\n[#ℹ] fail (\d+)", _both),
    "phpunit": (r"^(?:OK \(|Tests: )(\d+)(?: tests?, \d+ assert|, Assertions)(.*)", _of_total),
    "phpunit, with none": (r"^No tests executed!()", _listed),
    "rspec, minitest": (r"^(\d+) (?:examples?|runs), (.*\d+ failures?.*)", _of_total),
    "maven": (r"^\[\w+\] Tests run: (\d+),(.*Skipped: \d+)$", _of_total),
    "ctest": (
        r"^\d+% tests passed, (\d+) tests failed out of (\d+)",
        lambda m: (int(m[2]) - int(m[1]), int(m[1])),
    ),
    "ctest, with none": (r"^No tests were found!()", _listed),
}
# Without -v, Go counts nothing. It does say which packages had no test to run.
GO_PACKAGE = re.compile(r"(?m)^(?:ok|\?) +\t\S+\t.*?(\[no test(?: files|s to run)\])?$")


def count_tests(output: str) -> Tally | None:
    """Summed over all summaries, since one command may start several runners."""
    lines = (line for line in plain(output).split("\n") if len(line) <= LONGEST_SUMMARY)
    text = "\n".join(lines) + "\n"
    found = [
        read(match)
        for pattern, read in SUMMARIES.values()
        for match in re.finditer(pattern, text, re.MULTILINE)
    ]
    packages = GO_PACKAGE.findall(text)
    ran = sum(passed + failed for passed, failed in found)
    if not ran and not (all(packages) and (found or packages)):
        return None
    return Tally(ran=ran, passed=sum(passed for passed, _ in found))


def falls_short(candidate: Tally | None, base: Tally | None) -> bool:
    if not (base and base.ran):
        return False
    return not candidate or candidate.ran < base.ran or candidate.passed < base.passed
