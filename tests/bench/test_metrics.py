import json
import os
from pathlib import Path

import pytest
from helpers import DATA, needs
from hypothesis import given
from hypothesis import strategies as st

from autoresearch_nb.bench.output.metrics import read_metrics
from autoresearch_nb.bench.output.streams import Output
from autoresearch_nb.bench.output.units import Units, Unreadable
from autoresearch_nb.bench.pairs.live import Live
from autoresearch_nb.bench.pairs.runner import RunFailed, Runner, Side
from autoresearch_nb.bench.run.executor import Executor
from autoresearch_nb.bench.settings import Benchmark
from autoresearch_nb.common.text import plain
from autoresearch_nb.core.stats.runs import Method


def value(output, name="t", **options):
    reading = read_metrics(Output(plain(output), [plain(output)]), [name], name, **options)
    return reading.select({}, [name], Units())[name]


def run(command, metric="t", where=Path("/"), **settings):
    benchmark = Benchmark(command=command, metric=metric, **{"direction": "lower"} | settings)
    return Runner(benchmark, [benchmark.name], "main").run([Side(Executor(where, os.environ))], 7)[
        0
    ]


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
        '{\n  \n\n  "t": 1.5\n}\n',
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
    found = read_metrics(Output(output, [output])).values.values()
    assert all(abs(each.number) < float("inf") for each in found)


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
    runner = Runner(Benchmark(command=command, metric="t", direction="lower"), ["t"], "main")
    draws = Live(
        runner, Side(Executor(tmp_path, os.environ)), Side(Executor(tmp_path, os.environ)), Method()
    )
    seeds = [[side["t"] for side in draws.pair(index)] for index in range(3)]
    assert all(a == b for a, b in seeds) and len({a for a, _ in seeds}) == 3


def in_turn(*outputs, metric="t", **settings):
    """The metric of one run for each output, as one runner reads them."""
    benchmark = Benchmark(
        command='printf "%s\n" "$SAID"', metric=metric, **{"direction": "lower"} | settings
    )
    runner = Runner(benchmark, [benchmark.name], "main")
    sides = [Side(Executor(Path("/"), {"SAID": output})) for output in outputs]
    return [runner.run([side], 7)[0][benchmark.name] for side in sides]


FORMS = {
    "METRIC t={}": {},
    "METRIC t={} other=3": {},
    "t: {}": {},
    "t = {} | step: 3": {},
    '{{"t": "{}"}}': {},
    "took {} in all": {"pattern": r"took ([\d.]+)"},
    "it took {}.": {"pattern": r"took (.*)\.$"},
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("first", "second", "converted"),
    [
        ("950ms", "1.20s", 1200),
        ("950 ms", "1.2 s", 1200),
        ("2 seconds", "900 µs", 0.0009),
        ("59.5s", "1m2.5s", 62.5),
        ("59 s", "1min 2s", 62),
        ("900 KiB", "1.5 MiB", 1536),
        ("900kB", "1.5MB", 1500),
        ("900 MB/s", "1.1 GB/s", 1100),
        ("900ms/op", "1.1s/op", 1100),
        ("2 items", "1 item", 1),
        ("5 saved", "7", 7),
    ],
)
def test_times_and_sizes_are_converted_in_every_form(form, first, second, converted):
    found = in_turn(form.format(first), form.format(second), **FORMS[form])
    assert found[1] == pytest.approx(converted)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("950", "1.2k"),
        ("950", "1.2 million"),
        ("950ms", "950"),
        ("1.1it/s", "1.1s/it"),
        ("900 mJ", "1.2 J"),
        ("95%", "0.96"),
        ("5 s", "5 MB"),
    ],
)
def test_any_other_change_of_unit_is_refused(form, first, second):
    with pytest.raises(RunFailed, match="unit"):
        in_turn(form.format(first), form.format(second), **FORMS[form])


def test_a_unit_in_the_config_the_name_or_the_document_is_the_one_used():
    assert in_turn("t: 1.2s", "t: 950", unit="ms") == [1200, 950]
    assert in_turn("t_ms: 1.2s", metric="t_ms") == [1200]
    assert in_turn("t_mb: 512 MiB", metric="t_mb") == [512]
    documents = '{"metric": 950, "unit": "ms"}', '{"metric": 1.2, "unit": "s"}'
    assert in_turn(*documents) == [950, 1200]
    assert in_turn("real 0m59.0s", "real 1m1.0s", pattern=r"([\d.]+)s") == [59, 61]


@given(st.floats(1e-3, 1e6), st.sampled_from(["ns", "us", "ms", "s", "min"]), st.booleans())
def test_a_time_is_the_same_in_any_unit(ms, unit, spaced):
    size = {"ns": 1e-6, "us": 1e-3, "ms": 1, "s": 1e3, "min": 6e4}[unit]
    assert value(f"t_ms: {ms / size!r}{' ' * spaced}{unit}", "t_ms") == pytest.approx(ms)


@pytest.mark.parametrize("written", ["123abcde", "123ab", "12FF", "0x1f", "123abcdefg", "1.2.3"])
def test_a_checksum_in_hex_is_no_number(written):
    with pytest.raises(Unreadable, match="not a finite number"):
        value(f"METRIC t={written}")


def google(*rows):
    usual = {"run_type": "iteration", "real_time": 1e6, "time_unit": "ns"}
    return json.dumps({"context": {}, "benchmarks": [usual | row for row in rows]}, indent=2)


def pytest_benchmark(*rows):
    named = [{"name": n.split("::")[1], "fullname": n, "stats": {"median": s}} for n, s in rows]
    return json.dumps({"benchmarks": named})


@pytest.mark.parametrize(
    ("output", "metric", "message"),
    [
        (google({"name": "A", "skipped": True, "real_time": 0}), "A", "skipped A"),
        (google({"name": "A", "skipped": True, "real_time": 0}), "time_ms", "skipped every"),
        (
            google({"name": "A"}, {"name": "B", "error_occurred": True, "error_message": "no"}),
            "A",
            "B failed: no",
        ),
        (google({"name": "A"}, {"name": "B", "real_time": 0}), "time_ms", "B took no time"),
        ('{"results": [{"command": "a", "times": [1], "exit_codes": [0, 3]}]}', "a", "a failed"),
        ('{"results": [{"command": "a", "times": [1], "exit_codes": [null]}]}', "a", "a failed"),
        ("BenchmarkA-2 10 5 ns/op\n--- FAIL: BenchmarkB\nFAIL", "BenchmarkA", "BenchmarkB failed"),
        ("BenchmarkA-2 10 5 ns/op\nFAIL\tb [build failed]", "BenchmarkA", "failed"),
        (pytest_benchmark(("a.py::t", 1), ("b.py::t", 4)), "t", "a.py::t or b.py::t"),
    ],
)
def test_what_a_tool_marks_as_skipped_or_failed_is_no_measurement(output, metric, message):
    with pytest.raises(Unreadable, match=message):
        value(output, metric)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (pytest_benchmark(("a.py::t", 1), ("b.py::t", 4)), {"a.py::t": 1000, "time_ms": 2000}),
        (
            "pkg: a\nBenchmarkX-2 9 1000000 ns/op\npkg: b\nBenchmarkX-2 9 4000000 ns/op",
            {"a.BenchmarkX": 1, "time_ms": 2},
        ),
        (
            "BenchmarkX 9 1000000 ns/op\nBenchmarkX-4 9 4000000 ns/op",
            {"BenchmarkX": 1, "BenchmarkX-4": 4},
        ),
        ("BenchmarkX/n-10 9 1e6 ns/op\nBenchmarkX/n-99 9 4e6 ns/op", {"BenchmarkX/n-99": 4}),
        ("BenchmarkX/n-10-2 9 1e6 ns/op\nBenchmarkX/n-99-2 9 4e6 ns/op", {"BenchmarkX/n-99": 4}),
        ("BenchmarkX/n-2 9 1e6 ns/op", {"BenchmarkX/n-2": 1}),
        ("BenchmarkX/n-2-2 9 1e6 ns/op", {"BenchmarkX/n-2": 1}),
        ("BenchmarkX-2 \t it logs\nmore\n     9\t 1e6 ns/op", {"BenchmarkX": 1}),
        (google({"name": "A"}) + "\n" + google({"name": "B", "real_time": 4e6}), {"time_ms": 2}),
        (google({"name": "A"}, {"name": "B", "skipped": True, "real_time": 0}), {"time_ms": 1}),
    ],
)
def test_each_benchmark_keeps_its_identity(output, expected):
    assert {name: value(output, name) for name in expected} == pytest.approx(expected)


def test_pyperf_results_that_are_no_times_are_not_called_times():
    runs = [{"runs": [{"values": [2048]}]}]
    output = json.dumps({"benchmarks": runs, "metadata": {"name": "t", "unit": "byte"}})
    assert value(output) == 2048
    with pytest.raises(Unreadable):
        value(output, "time_ms")


@pytest.mark.parametrize("form", ["METRIC t=0.5", "t: 0.5", '{"t": 0.5}', '{\n "t": 0.5\n}'])
def test_a_value_outlasts_any_number_of_lines_that_mention_it(form):
    chatter = "t: 9" if "METRIC" in form else "t went well"
    assert run(f"echo '{form}'; yes '{chatter}' | head -100000")["t"] == 0.5


def test_the_last_value_wins_across_both_streams():
    assert run("echo t: 9; sleep 0.2; echo t: 1 >&2")["t"] == 1


def test_long_documents_are_read_whole(tmp_path):
    rows = [{"name": f"B{n}", "real_time": 1e6 * (n + 1), "label": "x" * 400} for n in range(200)]
    (tmp_path / "google").write_text(google(*rows))
    row = {"name": "t", "fullname": "t", "stats": {"data": [1.5e-7] * 2_000_000, "median": 0.002}}
    (tmp_path / "pytest").write_text(json.dumps({"benchmarks": [row]}, indent=4))
    assert (tmp_path / "pytest").stat().st_size > 33e6
    split = "head -50 google; sleep 0.1; echo a warning >&2; sleep 0.1; tail -n +51 google"
    assert run(split, "B0", tmp_path)["B0"] == 1
    assert run('cp pytest "$AUTORESEARCH_OUTPUT"', where=tmp_path)["t"] == 2


@pytest.mark.parametrize(
    ("command", "settings", "message"),
    [
        ('truncate -s 1G "$AUTORESEARCH_OUTPUT"', {}, "limit of 256 MB"),
        ("yes $(printf 't: 1 %1000s' .) $(seq 300) | head -c 150000000", {}, "limit of 128 MB"),
        ("echo 1 s; head -c 70000000 /dev/zero", {"pattern": r"(\d) s"}, "limit of 64 MB"),
    ],
)
def test_output_past_a_limit_is_refused_and_not_misread(command, settings, message):
    with pytest.raises(RunFailed, match=message):
        run(command, **settings)


@pytest.mark.parametrize(
    "filler", [".", "1", " ", "a=", "METRIC x", '{"a":\n', "0.1, ", "Benchmark"]
)
def test_a_long_line_is_not_read_in_quadratic_time(filler):
    """If it were, this would take hours. No clock is needed to tell."""
    output = f"METRIC {filler * (2_000_000 // len(filler))}\n1.5 ms\n"
    assert value(output, pattern=r"([\d.]+) ms") == 1.5


@given(st.integers(0, 6000), st.integers(0, 6000))
def test_a_pattern_finds_the_whole_number_anywhere_in_a_long_line(before, after):
    chatter = "ab c " * 1200
    output = f"{chatter[:before]} 12345.678 ms {chatter[:after]}"
    assert value(output, pattern=r"([\d.]+) ms") == 12345.678


@pytest.mark.parametrize(
    ("output", "pattern", "expected"),
    [
        ("rows=10m 250 ms", r"([\d.]+) ms", 250),
        ("gpt2-124m 3.28", r"gpt2-124m ([\d.]+)", 3.28),
        ("sort 10m 0.80s", r"([\d.]+)s$", 0.8),
        ("took 1.5 s\nworkers 8\nshutting down", r"([\d.]+)\s*s", 1.5),
        ("score 0.91\nscore saved\n3 files", r"score\D*([\d.]+)", 0.91),
        ("total\n0.5\n7", r"total\n(\S+)", 0.5),
    ],
)
def test_a_pattern_takes_nothing_from_around_its_match(output, pattern, expected):
    assert value(output, pattern=pattern) == expected


@pytest.mark.parametrize(
    ("output", "name", "expected"),
    [
        ("t_min: 12ms", "t_min", 12),
        ("t_ms: 12.5 min 10.1 max 15.2", "t_ms", 12.5),
        (pytest_benchmark(("a.py::test_seconds", 0.012)), "test_seconds", 12),
        ('{"size": 1, "unit": "s"}\n{"t_ms": 12}', "t_ms", 12),
        ("t: 512b", "t", 512),
        ("t: 61.5C", "t", 61.5),
        ("BenchmarkA-2 9 1e6 ns/op\nBenchmarkB 9 1 ns/op", "BenchmarkA", 1),
        ("BenchmarkA-2 9 3.2 ratio", "BenchmarkA:ratio", 3.2),
        ('{"no": json}\n' * 200 + '{\n "t": 3\n}', "t", 3),
    ],
    ids=range(9),
)
def test_no_unit_is_guessed_and_no_odd_value_is_lost(output, name, expected):
    assert value(output, name) == expected


def test_a_word_after_a_number_is_not_always_its_unit():
    assert in_turn("t: 2 rows", "t: 1 row", "t: 5 down", "t: 7 up") == [2, 1, 5, 7]


def test_a_printed_document_counts_beside_an_output_file():
    assert run("""echo '{"metric": 5}'; echo log > "$AUTORESEARCH_OUTPUT" """)["t"] == 5


@pytest.mark.parametrize(
    "form", ["t: {} ± 3 {}", "METRIC t={} +- 0.1 {}", "t: {} ({})", "t={} [{}]"]
)
def test_a_unit_is_found_after_a_spread_or_in_brackets(form):
    assert in_turn(form.format(950, "ms"), form.format(1.2, "s")) == [950, 1200]


@pytest.mark.parametrize("pattern", [r"ops ([\d.]+)", r"([\d.]+) done"])
def test_a_pattern_does_not_take_a_part_of_a_number_with_separators(pattern):
    with pytest.raises(Unreadable, match="ambiguous"):
        value("ops 1,200 done", pattern=pattern)
    assert value("7,200,3", pattern=r"^7,(\d+),") == 200


@pytest.mark.parametrize(
    "speed", ["00:03<00:00, 12.5it/s", "1:00:03,  2.00s/batch", "00:00<?, ?it/s"]
)
def test_a_progress_bar_that_is_drawn_after_the_result_does_not_replace_it(tmp_path, speed):
    bar = f"100%|###| 9/9 [{speed}, loss=1.5]"
    benchmark = Benchmark(command=f"echo 'loss: 1.2'; printf '\\r%s' '{bar}'", metric="loss")
    side = Side(Executor(tmp_path, os.environ))
    assert Runner(benchmark, ["loss"], "main").run([side], 7)[0]["loss"] == 1.2
