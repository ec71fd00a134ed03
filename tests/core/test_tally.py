import subprocess
import sys

import pytest
from helpers import needs

from autoresearch_nb.core.results import Tally
from autoresearch_nb.core.tally import count_tests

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
        ("All checks passed!\n3 files reformatted in 0.2s\nbuilt\n12 modules in 3 s", None),
    ],
)
def test_counts_the_summaries_of_other_runners(output, counts):
    assert count_tests(output) == (counts and Tally(ran=counts[0], passed=counts[1]))
