"""Runs some of the project's tests, and prints the time that they spend in the project's code.

Usage: autoresearch_tests.py (pytest | unittest:FOLDER) PLAN [--whole]. PLAN is a JSON file with the
tests of each scenario and the number of passes. With `survey` in its place, it tries all tests and
writes their times to AUTORESEARCH_OUTPUT. `--whole` also counts the tests' own code, since compiled
code cannot be told from it. It needs only Python 3.8 or later.
"""

import json
import os
import random
import re
import signal
import sys
import time
import zlib
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

INTERVAL_S = 0.0001
SURVEYED_S, MOST_TRIES = 0.001, 12  # A very short test is run again, until samples fall in it.
LONGEST_SURVEY_S = 30
ROOT = os.getcwd() + os.sep
NOT_THE_PROJECTS = re.compile(
    r"(^|/)(tests?|testing|site-packages|autoresearch)/|(^|/)(test_\w*|\w*_test|tests?|conftest)\.py$"
)
# In a tuple, where a test that freezes the time does not find and replace them.
CLOCKS = (time.perf_counter, time.process_time)


@lru_cache(None)
def is_the_projects(file):
    return file.startswith(ROOT) and not NOT_THE_PROJECTS.search(file[len(ROOT) :])


class Stopwatch:
    """Samples the stack during a test, and adds up the time with the project's code on it."""

    def __init__(self, whole):
        self.inside_s = self.total_s = 0.0
        # A profiler that runs this script has the signal already.
        self._samples = not whole and not callable(signal.getsignal(signal.SIGALRM))
        self._chance = random.Random()
        self._last, self._is_running = (0.0, 0.0), False

    def _sample(self, _, frame):
        if not self._is_running:
            return
        wall_s, cpu_s = (clock() - last for clock, last in zip(CLOCKS, self._last))
        while frame and not is_the_projects(frame.f_code.co_filename):
            frame = frame.f_back
        if frame:
            # A sample is late after a long call into C, which counts, or a wait for a CPU.
            self.inside_s += min(wall_s, max(cpu_s, INTERVAL_S))
        self._await_sample()

    def _await_sample(self, after_s=INTERVAL_S):
        self._last = [clock() - (INTERVAL_S - after_s) for clock in CLOCKS]
        signal.setitimer(signal.ITIMER_REAL, after_s)

    @contextmanager
    def running(self):
        clock, _ = CLOCKS
        if self._samples:
            self._is_running = True
            signal.signal(signal.SIGALRM, self._sample)
            # At any point of the interval, or the start of a test would never be seen.
            self._await_sample(self._chance.uniform(1e-6, INTERVAL_S))
        start = clock()
        try:
            yield
        finally:
            took = clock() - start
            self.total_s += took
            if self._samples:
                self._is_running = False
                signal.setitimer(signal.ITIMER_REAL, 0)
            else:
                self.inside_s += took


def measure(tests, run, watch, names, passes):
    """Run the named tests. `tests` are all by name, and `run(test, next)` says if one passed."""
    chosen = [test for name, test in tests.items() if name in names]
    if len(chosen) < len(names):
        sys.exit(f"The test {min(names - tests.keys())} is gone. Take it off the list.")
    for number in range(passes):
        for test, following in zip(chosen, [*chosen[1:], None]):
            if not run(test, following):
                sys.exit(f"The test {test} did not pass.")
        if number == 0:
            first_s = watch.total_s * passes  # to compare with the metric, which sums all passes
    print(f"\nMETRIC in_project_ms={1000 * watch.inside_s} in_project_ms@first={1000 * first_s}")
    print(f"METRIC input_crc={zlib.crc32(json.dumps(sorted(names)).encode())}")


def survey(tests, run, watch):
    """Write, for each test that passes again and again, its seconds in the project and in all."""
    (clock, _), found = CLOCKS, {}
    until = clock() + LONGEST_SURVEY_S
    for name, test in tests.items():
        if clock() < until and run(test, None):
            inside_s, total_s, began = watch.inside_s, watch.total_s, clock()
            for tries in range(1, MOST_TRIES + 1):
                if not run(test, None):
                    break
                if watch.total_s - total_s > SURVEYED_S or watch.inside_s > inside_s:
                    found[name] = [(watch.inside_s - inside_s) / tries, (clock() - began) / tries]
                    break
    Path(os.environ["AUTORESEARCH_OUTPUT"]).write_text(json.dumps(found))


def with_pytest(work, watch, names):
    import pytest

    class Plugin:
        passed = True

        @pytest.hookimpl(hookwrapper=True, trylast=True)
        def pytest_runtest_call(self):
            with watch.running():
                yield

        def pytest_runtest_logreport(self, report):
            self.passed = self.passed and report.passed

        def run(self, item, following):
            self.passed = True
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            return self.passed

        @pytest.hookimpl(tryfirst=True)
        def pytest_runtestloop(self, session):
            # Hypothesis does other work in every run, and a benchmark runs for a set time.
            steady = [
                item
                for item in session.items
                if not hasattr(getattr(item, "obj", None), "hypothesis")
                and "benchmark" not in getattr(item, "fixturenames", ())
            ]
            work({item.nodeid: item for item in steady}, self.run)
            return True

    flags = ["-qq", "--assert=plain", "-p", "no:cacheprovider", "-p", "no:randomly"]
    off = {"pytest_cov": "--no-cov", "xdist": "-n0", "pytest_timeout": "--timeout=0"}
    if not os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
        flags += [flag for plugin, flag in off.items() if find_spec(plugin)]
    files = sorted({name.partition("::")[0] for name in names})
    status = pytest.main([*flags, "--rootdir=.", *files], [Plugin()])
    sys.exit(status if names else 0)


def with_unittest(work, watch, folder):
    import unittest

    def flattened(suite):
        for test in suite:
            yield from flattened(test) if isinstance(test, unittest.TestSuite) else [test]

    def run(test, _):
        result = unittest.TestResult()
        with watch.running():
            unittest.TestSuite([test]).run(result)
        return result.wasSuccessful() and not result.skipped

    work({test.id(): test for test in flattened(unittest.TestLoader().discover(folder))}, run)


def main(runner, plan, *options):
    sys.path[0] = os.getcwd()
    watch = Stopwatch("--whole" in options)
    planned = {} if plan == "survey" else json.loads(Path(plan).read_bytes())
    names = set(planned.get(os.environ.get("AUTORESEARCH_SCENARIO", "main"), ()))

    def work(tests, run):
        if planned:
            measure(tests, run, watch, names, planned["passes"])
        else:
            survey(tests, run, watch)

    if runner == "pytest":
        with_pytest(work, watch, names)
    else:
        with_unittest(work, watch, runner.partition(":")[2])


if __name__ == "__main__":
    main(*sys.argv[1:])
