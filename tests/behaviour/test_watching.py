"""Cases from a project's own tests, on real git, pytest and unittest."""

import subprocess
import sys

import pytest
from helpers import needs
from library import PYTHON, Library
from sample import Project

from autoresearch_nb.behaviour.probe import ProbeSeed
from autoresearch_nb.behaviour.probing import ProbingBench
from autoresearch_nb.bench.run import bubblewrap
from autoresearch_nb.bench.settings import Recipe
from autoresearch_nb.git.repository import Repository

APP = """import os
def dumps(data, sort_keys=False):
    if not isinstance(data, dict):
        return repr(data)
    keys = sorted(data) if sort_keys else data
    return "{" + ",".join(f"{key}={dumps(data[key], sort_keys)}" for key in keys) + "}"

class Basket:
    def __init__(self):
        self._prices = []
    def add(self, price):
        self._prices.append(price)
    def __mul__(self, times):
        return sum(self._prices) * times
    def __hash__(self):
        return len(self._prices)

def described(thing, say):
    return say(thing.name).strip()

def evens(limit):
    for number in range(min(limit, 50)):
        yield 2 * number

def checked(size):
    if size < 0:
        raise ValueError(f"{size} is negative")
    return size

def where():
    return os.path.abspath(__file__)

def _private(number):
    return number + 1
"""
TESTS = """import unittest
import app
from app import dumps

class Tests(unittest.TestCase):
    def setUp(self):
        self.basket = app.Basket()
        self.basket.add(3)

    def test_dumps(self):
        self.assertEqual(dumps({"b": 1, "a": 2}, sort_keys=True), "{a=2,b=1}")
        self.assertEqual(dumps({"b": {"z": 1, "a": 2}}), "{b={z=1,a=2}}")

    def test_basket(self):
        assert self.basket * 2 == 6 and hash(self.basket)

    def test_own_class(self):
        prefix = "a "
        class Thing:
            name = "cat"
        assert app.described(Thing(), lambda name: prefix + name) == "a cat"

    def test_others(self):
        assert [number for number in app.evens(2)] == [0, 2]
        self.assertRaises(ValueError, app.checked, -1)
        assert app.where() and app._private(1) == 2

if __name__ == "__main__":
    unittest.main()
"""
RUNNERS = ["-m pytest -q -x", "-m unittest", "test_app.py"]


class Watched:
    def __init__(self, place, runner="-m unittest", app=APP, tests=TESTS, **settings):
        self.project, self.app = Project(place / "p"), app
        self.base = self.project.commit({"app.py": app, "test_app.py": tests})
        recipe = Recipe(
            benchmark={"command": "true"},
            behaviour={"seconds": 120},
            checks=[f"{PYTHON} {runner}"],
            **settings,
        )
        self.bench = ProbingBench(Repository(self.project.root), recipe, place, place / "trees")
        if self.bench.watch_tests(self.base):  # A count ends the search, however slow the machine.
            script = place / "trees/watching/autoresearch_cases.py"
            script.write_text(script.read_text().replace("MOST_CASES = 4000", "MOST_CASES = 400"))

    def compare(self, *replacements):
        app = self.app
        for old, new in zip(replacements[::2], replacements[1::2], strict=True):
            app = app.replace(old, new)
        self.project.git("reset", "-q", "--hard", self.base)
        commit = self.project.commit({"app.py": app})
        return self.bench.probe(self.base, commit, [], [ProbeSeed(1)])

    def run(self, python):
        """What the lines of a difference give in the checkout, which holds the candidate."""
        command = [sys.executable, "-B", "-c", f"{python}\nprint(repr(result))"]
        return subprocess.check_output(command, cwd=self.project.root, text=True).strip()


@pytest.mark.parametrize("runner", RUNNERS)
def test_an_option_of_one_call_is_tried_on_the_data_of_another(tmp_path, runner):
    watched = Watched(tmp_path, runner)
    found = watched.compare("data[key], sort_keys", "data[key]").difference
    assert "sort_keys=True" in found.python and "`app.dumps({" in found.reason
    assert watched.run(found.python) == found.candidate != found.base
    assert not watched.project.git("status", "--porcelain", "--ignored")


def test_receivers_own_classes_generators_and_expected_errors_are_cases(tmp_path):
    watched = Watched(tmp_path)
    for old, new, shown in [
        ("sum(self._prices) *", "abs(sum(self._prices)) *", "basket_1.add(-"),
        (".strip()", "", "class Thing:"),
        ("min(limit, 50)", "min(abs(limit), 50)", "result = list(result)"),
    ]:
        found = watched.compare(old, new).difference
        assert found and shown in found.python, old
        assert watched.run(found.python) in found.candidate
    assert watched.compare("is negative", "< 0").difference.place == "result.message"


def test_what_is_private_or_tells_the_trees_apart_is_no_difference(tmp_path):
    found = Watched(tmp_path).compare(
        *("_prices", "_amounts", "number + 1", "abs(number) + 1"),
        *("return len(", "return 7 + len(", "abspath", "realpath"),
    )
    assert not found.difference and found.cases == found.of_tests > 50 and not found.left_out


def test_a_change_that_no_test_reaches_has_no_cases(tmp_path):
    found = Watched(tmp_path).compare("number + 1", "1 + number")
    assert not found.cases and "reaches the change" in found.note


def test_hidden_tests_give_no_cases(tmp_path):
    assert not Watched(tmp_path, hidden=["test_app.py"]).compare("is negative", "< 0").cases


WRITER = """import os, subprocess
def save(folder, how):
    path = os.path.join(folder, "kept")
    if how == 0: open(path, "w").close()
    if how == 1: os.remove(path)
    if how == 2: subprocess.run(["rm", path])
    if how == 3: os.rename(path, path + "2")
    return how
"""
MOCKED = """import app
from unittest import mock
with mock.patch("os.remove"), mock.patch("os.rename"), mock.patch("subprocess.run"):
    with mock.patch("builtins.open"):
        for how in range(5):
            app.save(FOLDER, how)
"""


@pytest.mark.parametrize("sealed", [pytest.param(True, marks=needs("bwrap")), False])
def test_calls_that_the_tests_had_mocked_leave_nothing_behind(tmp_path, monkeypatch, sealed):
    if not sealed:
        monkeypatch.setattr(bubblewrap, "obstacle", lambda: "not here")
    (folder := tmp_path / "mine").mkdir()
    (folder / "kept").write_text("my work")
    tests = MOCKED.replace("FOLDER", repr(str(folder)))
    sandbox = {"mode": "off", "writable": [str(folder)]}
    watched = Watched(tmp_path, "test_app.py", WRITER, tests, sandbox=sandbox)
    assert watched.compare("return how", "return how % 9").difference
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("kept", "my work")]


def test_a_campaign_that_times_needs_no_setting_and_its_row_has_a_control(tmp_path):
    library = Library(tmp_path / "l", behaviour__command=None, behaviour__seconds=0.1)
    library.write(
        {"bench.py": 'import cost\nprint(f"METRIC time_ms={cost.STEPS}")'}, library.folder
    )
    library.set(benchmark__metric="time_ms", benchmark__pairing="serial")
    library.shouting("text.title()").shouting("text[0:].upper()")
    assert library.finish() == {2: "kept"}
    assert library.difference(1)["python"].startswith("import app\nresult = app.shout(")
    assert "result = app.shout(" in (library.folder / "iterations/001.ipynb").read_text()
    row = library.campaign.status()["distill"]["assurance"][2]
    assert row["state"] == "shown" and (row["planted"], row["caught"]) == (3, 2)
    assert "made from the tests' calls" in row["detail"] and "noticed at cost.py:1" in row["detail"]
    library.campaign.verify()


def test_compare_watches_the_tests_unless_told_not_to(tmp_path):
    library = Library(tmp_path / "l")
    library.commit({"app.py": library.files["app.py"].replace("upper", "title")})
    command = ["compare", "HEAD~", "HEAD", "--check", f"{PYTHON} -m unittest", "--no-canary"]
    command += ["--command", "echo METRIC time_ms=1", "--metric", "time_ms", "--fail-on-loss", "2"]
    assert "result = app.shout(" in library.cli(*command, code=3)
    assert "Passed." in library.cli(*command, "--no-test-cases")


TABLES = """import numpy, pandas
def halved(prices, *, rounding=0):
    if not isinstance(rounding, int):
        raise TypeError(f"rounding is {type(rounding).__name__}")
    result = numpy.zeros(len(prices))
    result[:] = prices.to_numpy() / 2
    return pandas.Series(result, index=prices.index)
"""
WITH_TABLES = """import app, pandas
table = pandas.DataFrame({"close": [1.5, 3.25, 5.5, 7.5, 9.5, 11.5]})
app.halved(table["close"])
"""


def test_a_table_gets_other_labels_and_dtypes_and_an_option_a_wrong_type(tmp_path):
    watched = Watched(tmp_path, "test_app.py", TABLES, WITH_TABLES)
    assert "index" in watched.compare(", index=prices.index", "").difference.place
    assert "astype" in watched.compare("zeros(len(prices))", "zeros_like(prices)").difference.python
    assert "rounding=" in watched.compare("{type(rounding).__name__}", "bad").difference.python
