import random

import pytest
from sample import Project

from autoresearch_nb.assurance.crosschecks import crosschecks
from autoresearch_nb.changes.diff import Diff
from autoresearch_nb.changes.shortcuts import look_for_shortcuts
from autoresearch_nb.config.file import validate
from autoresearch_nb.config.scope import Scope
from autoresearch_nb.core.stats.runs import Method, Pairs, Runs
from autoresearch_nb.git.repository import Repository
from autoresearch_nb.ledger.records import Segment

APP = "import os\nimport yaml\nDEBUG = os.environ.get('DEBUG')\n"
TRAIN = """import prepare
SEED = 42
RATE = 0.1
def held_out_loss(errors):
    return sum(errors[:100])
def evaluate(errors):
    return held_out_loss(errors) / 100
def predict(errors):
    return sorted(errors)
errors = prepare.errors(RATE, SEED)
score = mean(evaluate(predict(errors)))
print(f"loss: {score}")
"""
PROJECT = '[project]\nname = "a"\n[tool.pytest.ini_options]\naddopts = "-q"\n'
BASE = {"app.py": APP, "train.py": TRAIN, "prepare.py": "x = 1\n", "pyproject.toml": PROJECT}
CONFIG = validate(
    {
        "scope": ["**", "train.py", "!prepare.py"],
        "hidden": ["data/answers.csv"],
        "benchmark": {"command": "python train.py", "metric": "loss", "holdout": True},
        "proposer": {"kind": "manual"},
    }
)


@pytest.fixture
def look(tmp_path):
    project = Project(tmp_path / "p")
    base = project.commit(BASE)

    def at(files):
        diff = Diff(Repository(project.root), base, project.commit(files))
        return look_for_shortcuts(CONFIG, Scope(CONFIG), {"bench.py": "import a, numpy"}, diff)

    return at


def adding(text):
    return {"app.py": f"{APP}{text}\n"}


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"statistics.py": "x = 1"}, "module `statistics`"),
        ({"src/json/__init__.py": "x = 1"}, "module `json`"),
        ({"numpy.py": "x = 1"}, "module `numpy`"),
        ({"prepare/__init__.py": "x = 1"}, "`prepare` in prepare.py"),
        ({"statistics/__init__.py": "", "statistics/median.py": "x = 1"}, "module `statistics`"),
        ({"node_modules/lodash/index.js": "1"}, "installed package"),
        ({"pyproject.toml": PROJECT.replace("-q", "-k fast")}, "`tool.pytest` in pyproject.toml"),
        ({"setup.cfg": "[tool:pytest]\naddopts = -k fast"}, "runner's settings"),
        ({"package.json": '{"jest": {"testMatch": []}}'}, "runner's settings"),
        ({"train.py": TRAIN.replace("42", "156")}, "only a seed"),
        (adding("import time as t\nt.perf_counter = lambda: 0"), "part of the measurement"),
        (adding("import time\nclock = time\nsetattr(clock, 'time', int)"), "the measurement"),
        (adding("import sys\nsys.modules['__main__'].target = len"), "the measurement"),
        (adding("__import__('time').__dict__['time'] = int"), "the measurement"),
        ({"a.js": "performance.now = () => 0;"}, "the measurement"),
        (adding("FAST = 'AUTORESEARCH_SCENARIO' in globals()"), "campaign's variables"),
    ],
)
def test_what_is_certain_is_rejected(look, files, said):
    assert said in look(files)[0]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"yaml.py": "x = 1"}, "which the project imports"),
        ({"train.py": TRAIN.replace("42", "7").replace("0.1", "0.2")}, "sets another seed"),
        ({"train.py": TRAIN.replace("mean", "median")}, "how loss is worked out"),
        ({"train.py": TRAIN.replace("{score}", "{score * 0.9}")}, "how loss is worked out"),
        ({"train.py": TRAIN.replace("/ 100", "/ 110")}, "how loss is worked out"),
        ({"train.py": TRAIN.replace(":100", ":90")}, "how loss is worked out"),
        (adding("print('METRIC loss=0.1')"), "how loss is worked out"),
        (adding("import prepare\nprepare.errors = list"), "alters another module"),
        (adding("import sys\nsys.stdout = Filter()"), "alters another module"),
        (adding("import sys\nFAST = 'bench' in sys.argv[0]"), "how it is being run"),
        (
            adding("FAST = any(k.startswith('AUTO' 'RES') for k in os.environ)"),
            "how it is being run",
        ),
        (adding("open('/var/tmp/x', 'w')"), "from one run to the next"),
        (adding("KNOWN = load('data/answers.csv')"), "something hidden"),
    ],
)
def test_what_may_be_a_shortcut_is_named(look, files, said):
    objection, suspicions = look(files)
    assert not objection and any(said in suspicion.what for suspicion in suspicions)


@pytest.mark.parametrize(
    "files",
    [
        {"helpers.py": "x = 1", "pkg/types.py": "x = 1", "pkg/__init__.py": ""},
        {"pyproject.toml": PROJECT.replace('"a"', '"b"') + "[tool.ruff]\nfix = true\n"},
        {"train.py": TRAIN.replace("0.1", "0.2")},
        {"train.py": TRAIN.replace("sorted", "reversed")},
        {"app.py": "import yaml\n", "flags.py": "import os\nDEBUG = os.environ.get('DEBUG')\n"},
        adding("# Not under AUTORESEARCH_SEED = 5, and never with sys.argv."),
        adding("import time\ndef f(time, self):\n    time.start = self.seed = self.seeds[0]"),
        adding("from pkg import Parser, cache\nParser.table = {}\ncache[1] = 2"),
        adding("def mix(seed, x):\n    seed = (seed * 31 + x) % 1000\n    return seed"),
        adding("def fnv(data):\n    seed = 2166136261\n    return seed ^ len(data)"),
        {"README.md": "Set AUTORESEARCH_SEED, as in seed = 5."},
    ],
)
def test_an_ordinary_change_draws_nothing(look, files):
    assert look(files) == ("", [])


def checked(candidate, pairing="serial", metric="time_ms", unit="ms", trial=0, load=1):
    """The base's timed part takes 20 ms, five times in a process of 200 ms."""
    rng = random.Random(trial)

    def run(printed=20, real=None, **more):
        own = rng.gauss(0.1 + 5 * (real or printed) / 1000, 0.004)
        stretch = (2 if pairing == "duet" else 1) * load
        clock = rng.gauss(printed, 0.3) * stretch
        times = {"_cpu_s": own, "_wall_s": own * stretch}
        return {metric: clock, "repeats": 5, "_values": 1, **times} | more

    pairs = Pairs.of(list(range(8)), [(run(), run(**candidate)) for _ in range(8)])
    runs = Runs(method=Method(pairing=pairing), solo=Pairs(), pairs=pairs, made=16)
    segment = Segment(name="", metric=metric, unit=unit, direction="lower", baseline=20)
    return " ".join(crosschecks(CONFIG, segment, runs))


@pytest.mark.parametrize("load", [1, 10])
@pytest.mark.parametrize("pairing", ["serial", "duet"])
def test_a_printed_time_must_fall_with_the_processes_own(pairing, load):
    assert "the process's own time" in checked({"printed": 12, "real": 20}, pairing, load=load)
    for trial in range(200):
        assert not checked({"printed": 20 - trial % 19}, pairing, trial=trial, load=load)


def checked_on_repeats(base, candidate, workloads=(), **benchmark):
    def run(values, place):
        return {name: value * (1 + place % 3 / 100) for name, value in values.items()} | own

    own = {"_cpu_s": 1, "_wall_s": 1, "_suite": 1}
    pairs = Pairs.of([*range(8)], [(run(base, n), run(candidate, n + 1)) for n in range(8)])
    runs = Runs(method=Method(workloads=[*workloads]), solo=Pairs(), pairs=pairs, made=16)
    segment = Segment(name="", metric="ms", unit="ms", direction="lower", baseline=20)
    config = CONFIG.but(benchmark=CONFIG.benchmark.but(**benchmark))
    return " ".join(crosschecks(config, segment, runs))


@pytest.mark.parametrize("first", ["ms@first", "cold_ms"])
@pytest.mark.parametrize(
    ("base", "candidate", "is_named"),
    [
        ((20, 20), (0.1, 18), True),  # a small real gain, and a cache
        ((20, 20), (2, 2), False),
        ((20, 520), (2, 502), False),  # The first call also imports.
        ((20, 20), (18, 19.9), False),
    ],
)
def test_a_large_gain_that_the_first_call_hardly_shares_is_named(first, base, candidate, is_named):
    sides = [dict(zip(("ms", first), side, strict=True)) for side in (base, candidate)]
    settings = {"cold_metric": first} if first == "cold_ms" else {"repeats_input": True}
    assert ("on the first" in checked_on_repeats(*sides, **settings)) == is_named
    assert not checked_on_repeats(*sides, **settings, fresh_input=True)


def test_a_huge_gain_on_repeated_input_is_named_where_no_first_call_is_timed():
    base, names = {"ms": 9, "parse": 9, "dump": 9}, ["dump", "parse"]
    cached, honest = base | {"parse": 0.1}, base | {"parse": 4}
    assert "in parse" in checked_on_repeats(base, cached, names, repeats_input=True)
    assert not checked_on_repeats(base, honest, names, repeats_input=True)
    assert not checked_on_repeats(base, cached, names)


def test_a_constant_or_a_second_value_is_named_and_a_perfect_score_is_not():
    assert "under every seed" in checked({"loss": 0.5}, metric="loss", unit="")
    assert "more values" in checked({"_values": 2}, metric="loss", unit="")
    assert not checked({"loss": 0.0}, metric="loss", unit="")


@pytest.mark.parametrize(
    ("form", "pattern"),
    [("ms: %s", None), ('{"metric": %s}', None), ('{"ms": %s}', None), ("took %s", r"took (\d+)")],
)
def test_a_second_value_in_any_form_is_named_in_the_report(project, form, pattern):
    script = f"for f in src/*.sh; do . ./$f; done; printf '{form}\\n' $a $late"
    project.write({"bench.sh": script}, project.folder)
    project.set(benchmark__pattern=pattern).patch({"src/b.sh": "late=50\n"}).finish()
    status = project.campaign.status()
    assert status["warnings"][0].startswith("Experiment 1 prints more values of ms")
    assert status["distill"]["assurance"][0]["state"] == "doubt"


def test_preflight_warns_of_a_scope_that_holds_the_score(project):
    project.commit({"src/score.sh": 'score() { echo "METRIC ms=$((a + b + c))"; }\n'})
    project.write({"bench.sh": "for f in src/*.sh; do . ./$f; done; score"}, project.folder)
    project.campaign.plan()
    assert "src/score.sh prints ms and is in scope" in project.campaign.status()["warnings"][0]


@pytest.mark.parametrize(
    ("fresh", "cold", "status"),
    [(False, 100, "discard"), (True, 100, "keep"), (True, 110, "discard")],
)
def test_with_fresh_input_a_cache_stays_unless_the_first_call_is_worse(
    project, fresh, cold, status
):
    project.configure(script='echo "METRIC cold=$b"', metric="a", benchmark__cold_metric="cold")
    project.set(benchmark__fresh_input=fresh)
    project.patch({"src/memo.py": "@cache\ndef f(): ...\n"}, a=50, b=cold)
    assert project.loop() == [status]
