"""The code under test puts a count of its work in the CPU clock's place, so nothing is timed."""

import pytest
from helpers import needs
from library import PYTHON, Library
from templates import run_probe

from autoresearch_nb.behaviour.growth import is_loss
from autoresearch_nb.bench.results import Grown
from autoresearch_nb.config.folder import Folder
from autoresearch_nb.setup.create import copy_template


def sizes(base_s, final_s, base_mb=10, final_mb=10):
    small = Grown(what="", times=1, base_s=0.01, final_s=0.009, base_mb=1, final_mb=1)
    return [small, small.but(base_s=base_s, final_s=final_s, base_mb=base_mb, final_mb=final_mb)]


@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        (sizes(1, 0.9), False),
        (sizes(1, 1.2), False),
        (sizes(1, 2), True),
        (sizes(0.02, 0.04), False),
        (sizes(1, None, final_mb=None), True),
        (sizes(5, None, final_mb=None), False),
        (sizes(1, 0.5, 100, 250), False),
        (sizes(1, 0.5, 100, 400), True),
        (sizes(1, 0.5, 1, 20), False),
        ([sizes(1, 2)[0].but(final_s=0.02), sizes(1, 2)[1]], False),
    ],
)
def test_a_loss_is_one_that_comes_with_size(seen, expected):
    assert is_loss(seen) == expected


APP = """import time
work = [0.0]
time.process_time = lambda: work[0]
def shout(text):
    work[0] += 1e-5 * len(text)
    return text.upper()
"""
QUADRATIC = APP.replace("1e-5 * len(text)", "1e-9 * len(text) ** 2")
GREEDY = APP.replace("    return", "    held = b'x' * (4000 * len(text))\n    return")
TEMPLATE = """import app, autoresearch_harness
autoresearch_harness.main(lambda rng, _: ["ab " * rng.randint(99, 199)], lambda d: app.shout(d[0]))
"""


def with_template(tmp_path):
    library = Library(tmp_path / "l", APP, behaviour__seconds=0.05)
    script = library.folder / "kit/cases.py"
    copy_template("python", Folder(script.parent)).rename(script)
    script.write_text(TEMPLATE)
    return library.set(behaviour__command=f"{PYTHON} {script} --cases")


def with_tests(tmp_path):
    settings = {"behaviour__command": None, "behaviour__tests": True, "behaviour__seconds": 0.05}
    return Library(tmp_path / "l", APP, **settings)


def test_an_accepted_change_that_does_not_scale_on_a_tests_input_is_named(tmp_path):
    library = with_tests(tmp_path)
    # So steep that it loses at any size at which the growing may stop.
    library.faster(QUADRATIC.replace("1e-9", "5e-9")).loop()
    library.campaign.accept(1, "Texts are short")
    assert library.finish() == {1: "kept"}
    state, detail = library.assurance["growth"]
    assert state == "doubt" and "`app.shout(" in detail and "was accepted" in detail


def test_the_templates_input_grows_inside_too_and_memory_counts(tmp_path):
    library = with_template(tmp_path)
    library.patch({"more.py": "STEPS = 50\n"}).faster(GREEDY)
    assert library.finish() == {1: "kept", 2: "dropped"}
    reason = library.campaign.status()["distill"]["changes"][1]["reason"]
    assert "each part of the benchmark's input 100 times" in reason
    assert library.assurance["growth"][0] == "shown"


@needs("node")
def test_the_node_template_makes_its_input_larger(tmp_path):
    target = "process.cpuUsage = () => ({ user: 1e6 * data[0].length, system: data.length });"
    asked = [{"$grown": {"$sample": [1]}, "times": 10, "inside": way} for way in (False, True)]
    cases = run_probe(tmp_path, "node", "['ab']", target, asked, 0)
    assert [case["result"]["seconds"] for case in cases] == [2.00001, 20.000001]
