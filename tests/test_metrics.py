import os
from pathlib import Path

import pytest
from helpers import DATA, needs
from hypothesis import given
from hypothesis import strategies as st

from autoresearch_nb.config import Benchmark
from autoresearch_nb.evidence import Method
from autoresearch_nb.measure.live import Live
from autoresearch_nb.measure.metrics import Unreadable, read_metrics, select
from autoresearch_nb.measure.runner import RunFailed, Runner, Side


def value(output, name="t", **options):
    return select(read_metrics(output, name=name, **options), {}, [name])[name]


def run(command, metric="t", where=Path("/"), **settings):
    benchmark = Benchmark(command=command, metric=metric, **settings)
    return Runner(benchmark, [benchmark.name], "main").run([Side(where, os.environ)], 7)[0]


@pytest.mark.parametrize(
    "output",
    [
        "METRIC t=1.5",
        "\ufeffMETRIC t=1.5\r\n",
        "METRIC t=9\nMETRIC t = 15e-1 ms",
        "\x1b[32mMETRIC\x1b[0m t=\x1b[1m1.5\x1b[0m",
        " 10%|#   |\r100%|####|\rMETRIC t=1.5",
        "METRIC other=2 t=1.5",
        "t: 9\nMETRIC t=1.5\nt: 7",
        "step 1 | t: 2.5\n---\nt:      1.5",
        "epoch=3, t=1.5, lr=0.1",
        '{"metric": 1.5, "miss_report": ["a"]}',
        'log line\n{\n  "t": 1.5\n}\n',
    ],
)
def test_reads(output):
    assert value(output) == 1.5


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("METRIC t=nan", "not a finite"),
        ("METRIC t=1\nMETRIC t=-inf", "not a finite"),
        ("METRIC t=1e999", "not a finite"),
        ("t: 1\nt: nan", "not a finite"),
        ('{"metric": NaN}', "not a finite"),
        ("METRIC t=1,234", "ambiguous"),
        ("METRIC t=1 234", "ambiguous"),
        ("t: 1,234.5", "ambiguous"),
        ("METRIC time=1", "It printed: time"),
        ("", "METRIC t=<number>"),
    ],
)
def test_names_the_cause(output, message):
    with pytest.raises(Unreadable, match=message):
        value(output)


@given(st.floats(allow_nan=False, allow_infinity=False), st.text("abc µ:=.\r\n%|{", max_size=80))
def test_any_number_survives_any_chatter(number, chatter):
    assert value(f"{chatter}\nMETRIC µs.p50={number!r}\n{chatter}", "µs.p50") == number


@given(st.text(max_size=300))
def test_no_output_breaks_the_reader(output):
    assert all(abs(found) < float("inf") for found in read_metrics(output).values.values())


def test_long_checksums_that_differ_stay_different():
    assert value("METRIC t=18446744073709551615") != value("METRIC t=18446744073709551614")


@pytest.mark.parametrize(
    ("file", "metric", "expected"),
    [
        ("hyperfine.json", "time_ms", 593.596762),
        ("pytest-benchmark.json", "test_split", 0.105187),
        ("go-bench.txt", "BenchmarkUpper/n=3", 318.6e-6),
        ("go-bench.txt", "BenchmarkRepeat:B/op", 1024),
        ("google-benchmark.json", "BM_Copy/64", 149.35255e-6),
        ("google-benchmark.json", "BM_Copy/1048576", 0.322464),
    ],
)
def test_reads_other_tools(file, metric, expected):
    path = DATA / "benchmark-outputs" / file
    for command in (f"cat {path}", f'cp {path} "$AUTORESEARCH_OUTPUT"'):
        assert run(command, metric)[metric] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("file", ["pyperf.json", "hyperfine-1run.json"])
def test_copes_with_calibration_runs_and_single_runs(file):
    assert 0.1 < run(f"cat {DATA}/benchmark-outputs/{file}", "time_ms")["time_ms"] < 1000


@needs("hyperfine")
def test_real_hyperfine_needs_no_wrapper():
    found = run('hyperfine -N -r 2 --export-json "$AUTORESEARCH_OUTPUT" "sleep 0.02"', "time_ms")
    assert found["time_ms"] >= 20


def test_real_pyperf_workers_see_the_scenario():
    import sys

    statement = "\"import os; os.environ['AUTORESEARCH_SCENARIO']\""
    options = '-p 1 -n 1 -w 0 -l 1 -o "$AUTORESEARCH_OUTPUT"'
    assert run(f"{sys.executable} -m pyperf timeit {options} {statement}", "time_ms")["time_ms"] > 0


def test_a_pattern_finds_a_number_in_prose():
    assert (
        run("echo it took 2.5 s; seq 99999", None, pattern=r"(?i)^IT took (\S+) s$")["value"] == 2.5
    )


def test_a_metric_outlasts_a_flood_and_invalid_bytes():
    found = run(r"printf '\377\376\n'; echo METRIC t=3; head -c 300000000 /dev/zero; cat")
    assert found["t"] == 3 and found["memory_mb"] < 50


def test_a_failure_is_never_a_fast_run():
    with pytest.raises(RunFailed, match="exited with 3"):
        run("echo METRIC t=1; exit 3")


def test_each_pair_has_its_own_seed_and_each_run_its_own_folder(tmp_path):
    command = 'mkdir "$TMPDIR/x" && echo "METRIC t=$AUTORESEARCH_SEED"'
    runner = Runner(Benchmark(command=command, metric="t"), ["t"], "main")
    draws = Live(runner, Side(tmp_path, os.environ), Side(tmp_path, os.environ), Method())
    seeds = [[side["t"] for side in draws.pair(index)] for index in range(3)]
    assert all(a == b for a, b in seeds) and len({a for a, _ in seeds}) == 3
