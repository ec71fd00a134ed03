"""JMH, criterion, Vitest and hyperfine 2. The first and the last are typed after their schemas."""

import json
from pathlib import Path

import pytest

from autoresearch_nb.core.measure.metrics import read_metrics
from autoresearch_nb.core.measure.output import Output
from autoresearch_nb.core.measure.units import Unreadable

OUTPUTS = Path(__file__).parents[2] / "data/benchmark-outputs"


def results(text, **options):
    reading = read_metrics(Output(text, ["", text]), **options)
    return {name: reading.values[name].number for name in reading.results}


def jmh(mode, score, unit, **more):
    row = {"jmhVersion": "1.37", "benchmark": "a.B.c", "mode": mode, **more}
    return row | {"primaryMetric": {"score": score, "scoreError": "NaN", "scoreUnit": unit}}


@pytest.mark.parametrize(
    ("file", "names", "first_ms"),
    [
        (
            "criterion.txt",
            ["fib 10", "a rather long name that takes its own line", "sum/10", "sum/1000"],
            0.0010499,
        ),
        (
            "criterion-bencher.txt",
            ["fib 10", "a rather long name that takes its own line"],
            0.000883,
        ),
        ("vitest-4.json", ["join", "numbers", "words"], 0.000332),
        ("vitest-5.json", ["words", "numbers", "join"], 0.0489695),
        ("hyperfine-1.20.json", ["quick", "true"], 15.665367),
    ],
)
def test_real_output(file, names, first_ms):
    found = results((OUTPUTS / file).read_text())
    assert [*found] == names and found[names[0]] == pytest.approx(first_ms)


@pytest.mark.parametrize("indent", [None, 4])
def test_a_throughput_is_a_time_unless_higher_is_better(indent):
    rows = [jmh("avgt", 50, "us/op", params={"size": "10"}), jmh("thrpt", 4, "ops/ms")]
    text = json.dumps(rows, indent=indent)
    assert results(text) == pytest.approx({"a.B.c[size=10]": 0.05, "a.B.c": 0.25})
    assert results(text, rates=True)["a.B.c"] == 4


def test_one_benchmark_in_two_modes_is_two():
    text = json.dumps([jmh("avgt", 1, "s/op"), jmh("thrpt", 1, "ops/s")])
    assert results(text) == {"a.B.c:avgt": 1000, "a.B.c:thrpt": 1000}


def test_hyperfine_2():
    def export(*codes):
        runs = [
            {"time_wall_clock": {"value": 0.02, "unit": "second"}, "exit_code": c} for c in codes
        ]
        result = {"command": "./app --all", "name": "app", "measurements": runs}
        return json.dumps({"schema_version": 2, "results": [result]})

    assert results(export(0, 0)) == {"app": 20}
    with pytest.raises(Unreadable, match="app failed"):
        results(export(0, None))
