"""JMH, criterion, Vitest and hyperfine 2. The first and the last are typed after their schemas."""

import json
from pathlib import Path

import pytest

from autoresearch_nb.bench.output.formats import criterion
from autoresearch_nb.bench.output.metrics import read_metrics, telling_words
from autoresearch_nb.bench.output.streams import Output
from autoresearch_nb.bench.output.units import Unreadable

OUTPUTS = Path(__file__).parents[1] / "data/benchmark-outputs"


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


@pytest.mark.parametrize(
    ("file", "times_ns"),
    [
        ("criterion-interrupted.txt", [20.589, 26.013, 390.25]),
        ("criterion-bencher-interrupted.txt", [18, 16, 340]),
    ],
)
@pytest.mark.parametrize("thinned", [False, True])
def test_criterion_with_errors_and_printing_benchmarks(file, times_ns, thinned):
    lines = (OUTPUTS / file).read_text().splitlines(keepends=True)
    if thinned:  # as when a benchmark prints too much for all of it to be kept
        words = [word.decode() for word in telling_words([])]
        lines = [f"\n{line}" for line in lines if any(word in line for word in words)]
    found = results("".join(lines))
    assert [*found] == ["stale", "dots", "a long name that prints dots as well"]
    assert [*found.values()] == pytest.approx([time / 1e6 for time in times_ns])


BENCH = "bench:   2,000,000 ns/iter (+/- 20)\n"
LONG = "a name that is too long for its column"
TIMES = "time:   [1.0000 ms 2.0000 ms 3.0000 ms]\n"
BELOW = f"{'':24}{TIMES}"
ANALYZING = f"Benchmarking {LONG}: Analyzing\n"


@pytest.mark.parametrize(
    ("output", "names"),
    [
        (f"test a ... one\ntwo\n\nthree\n{BENCH}", ["a"]),
        (f"test a ... \n{BENCH}{BENCH.replace('2', '9')}", ["a"]),
        (f"test a     ... ignored\ntest b     ... noise\n{BENCH}", ["b"]),
        (f"test a ... \ntest b ... {BENCH}", ["b"]),
        (f"test a ... b ... {BENCH}", ["a ... b"]),
        (f"test my test case ... noise\n{BENCH}", ["my test case"]),
        (f"test a ... ignored\n{BENCH}", []),
        (f"test a ... \ntest data ... loaded\n{BENCH}", []),
        (f"test a ... \ntest b ... ok\n{BENCH}", []),
        (f"{ANALYZING}{LONG}\nanother thread logs this long line\n{BELOW}", [LONG]),
        (f"{ANALYZING}{LONG}\nBenchmarking the next one of them all\n{BELOW}", [LONG]),
        (f"{LONG}\n{ANALYZING.replace('a name', 'the next')}{BELOW}{ANALYZING}", [LONG]),
        (f"{ANALYZING}...{LONG}\n{BELOW}", [LONG]),
        (f"Benchmarking sum: Analyzing\n...{'sum':24}{TIMES}", ["sum"]),
        (f"Benchmarking sum: Analyzing\n{'big sum':24}{TIMES}", ["big sum"]),
        (f"{LONG}\nCriterion.rs ERROR: error: no such file\n\n{BELOW}", [LONG]),
        (f"{ANALYZING}{LONG}\n{BELOW}{BELOW.replace('2.', '9.')}", [LONG]),
        (f"Benchmarking sum: Analyzing\n{BELOW}", []),
    ],
)
def test_a_result_of_criterion_goes_to_its_own_name_or_to_none(output, names):
    rows = criterion.read(output, [])
    assert [(row.name, row.value) for row in rows] == [(name, 0.002) for name in names]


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
