import io
import re
import subprocess
import sys
import unittest
from pathlib import Path

import pytest
from helpers import needs
from hypothesis import given
from hypothesis import strategies as st

from autoresearch_nb.bench.results import Tally
from autoresearch_nb.bench.tally import count_tests, falls_short

OUTPUTS = Path(__file__).parents[1] / "data/test-outputs"
HEADING = re.compile(r"^@@@ (.+): (?:(\d+) ran, (\d+) passed|no count)\n", re.MULTILINE)
UNITTEST = """import unittest
class T(unittest.TestCase):
    def test_a(self): pass
    def test_b(self): pass
    @unittest.skip("later")
    def test_c(self): pass
    @unittest.expectedFailure
    def test_d(self): assert False
"""
NODE = """const { test } = require("node:test");
test("a", () => {}); test("b", () => {}); test("c", { skip: true }, () => {});
"""


@pytest.mark.parametrize(
    ("command", "ran", "passed"),
    [
        ("PY -m unittest", 3, 2),
        ("PY -m unittest -k nothing", 0, 0),
        ("PY -m pytest", 3, 2),
        ("PY -m pytest -q --color=yes -k test_a", 1, 1),
        ("PY -m pytest -q -k nothing", 0, 0),
        ("PY -m pytest -q && PY -m unittest", 6, 4),
        pytest.param("node --test a.test.js", 2, 2, marks=needs("node")),
        pytest.param("node --test --test-reporter=spec a.test.js", 2, 2, marks=needs("node")),
    ],
)
def test_counts_what_a_real_runner_prints(tmp_path, command, ran, passed):
    (tmp_path / "test_it.py").write_text(UNITTEST)
    (tmp_path / "a.test.js").write_text(NODE)
    line = f"exec 2>&1; {command.replace('PY', sys.executable)}; true"
    output = subprocess.check_output(line, shell=True, cwd=tmp_path, text=True)
    assert count_tests(output) == Tally(ran=ran, passed=passed)


@pytest.mark.parametrize(
    ("output", "counts"),
    [
        (
            "test result: ok. 4 passed; 0 failed; 1 ignored; 0 measured; 2 filtered out\n" * 2,
            (8, 8),
        ),
        ("--- PASS: TestA (0.00s)\n--- SKIP: TestB (0.00s)\nok  \tm\t0.1s", (1, 1)),
        ("?   \tm\t[no test files]\nok  \tm/a\t0.1s [no tests to run]", (0, 0)),
        ("?   \tm\t[no test files]\nok  \tm/a\t0.1s", None),
        ("Test Suites: 1 passed, 1 total\nTests:       1 skipped, 5 passed, 6 total", (5, 5)),
        (" Test Files  2 passed (2)\n      Tests  7 passed | 1 skipped (8)", (7, 7)),
        ("\n  12 passing (9ms)\n  1 pending\n", (12, 12)),
        ("OK (5 tests, 9 assertions)", (5, 5)),
        ("Tests: 5, Assertions: 9, Skipped: 2.", (3, 3)),
        ("7 examples, 0 failures, 1 pending", (6, 6)),
        ("[INFO] Tests run: 9, Failures: 0, Errors: 0, Skipped: 1", (8, 8)),
        ("100% tests passed, 0 tests failed out of 3", (3, 3)),
        ("Results :\n\nTests run: 9, Failures: 1, Errors: 0, Skipped: 1", (8, 7)),  # Surefire 2.12
        ("=== 3 passed, 1 skipped in 0.12 seconds ===", (3, 3)),  # pytest 4
        (f"{'=' * 200} 3 passed in 0.01s {'=' * 200}", (3, 3)),
        (f"=== RUN   TestA\n--- PASS: TestA/{'x' * 5000} (0.00s)", (1, 1)),
        ("Found 2 errors in 1 file\n2 errors in 3 files\n1 warning in 2 modules", None),
        ("no tests ran in 0.01s\nok  \tm\t0.1s", None),
        ("All checks passed!\n3 files reformatted in 0.2s\nbuilt\n12 modules in 3 s", None),
    ],
)
def test_counts_the_summaries_of_other_runners(output, counts):
    assert count_tests(output) == (counts and Tally(ran=counts[0], passed=counts[1]))


def recorded():
    """Each case of each runner: its name, what was printed, and the count that is expected."""
    for file in sorted(OUTPUTS.glob("*.txt")):
        parts = HEADING.split(file.read_text(encoding="utf-8"))[1:]
        for start in range(0, len(parts), 4):
            case, ran, passed, output = parts[start : start + 4]
            expected = Tally(ran=int(ran), passed=int(passed)) if ran else None
            yield f"{file.stem}: {case}", (output, expected)


RECORDED = dict(recorded())
RUNNERS = sorted({name.partition(":")[0] for name in RECORDED})


@pytest.mark.parametrize("case", RECORDED)
def test_counts_what_a_runner_once_printed(case):
    output, expected = RECORDED[case]
    assert count_tests(output) == expected


@pytest.mark.parametrize("runner", RUNNERS)
def test_skipping_a_test_that_passed_falls_short(runner):
    base = count_tests(RECORDED[f"{runner}: three pass"][0])
    candidate = count_tests(RECORDED[f"{runner}: one skipped"][0])
    assert falls_short(candidate, base) and not falls_short(base, candidate)


def test_no_runner_disturbs_the_count_of_another():
    cases = [
        RECORDED[f"{runner}: {case}"] for case in ("mixed", "one passes") for runner in RUNNERS
    ]
    total = Tally(ran=5 * len(RUNNERS), passed=3 * len(RUNNERS))
    assert count_tests("".join(output for output, _ in cases)) == total


def unittest_case(kind):
    class Case(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            if kind == "class skips":
                raise unittest.SkipTest("later")
            if kind == "class breaks":
                raise OSError

        def test(self):
            if kind == "skips":
                self.skipTest("later")
            assert kind != "fails"
            for number in range(3):
                with self.subTest(number):
                    if kind == "subtests skip":
                        self.skipTest("later")
                    assert kind != "subtests fail"

    return Case("test")


def count_unittest(kinds, verbosity):
    printed = io.StringIO()
    suite = unittest.TestSuite(map(unittest_case, kinds))
    unittest.TextTestRunner(printed, verbosity=verbosity).run(suite)
    return count_tests(printed.getvalue())


SKIPS = ["skips", "subtests skip", "class skips"]
KINDS = ["passes", "fails", "subtests fail", "class breaks", *SKIPS]


@given(st.lists(st.sampled_from(KINDS), max_size=6), st.sampled_from(SKIPS), st.integers(0, 2))
def test_in_any_suite_a_skip_lowers_the_count(others, skip, verbosity):
    base = count_unittest([*others, "passes"], verbosity)
    candidate = count_unittest([*others, skip], verbosity)
    assert 0 <= candidate.passed <= candidate.ran <= len(others) + 1
    assert candidate.passed <= others.count("passes")
    if verbosity:  # with -q there is only the summary, which can hide a test that passed
        assert candidate.passed == others.count("passes") == base.passed - 1
    if base.passed:
        assert falls_short(candidate, base)
