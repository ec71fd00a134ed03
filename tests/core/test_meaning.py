import pytest
from hypothesis import given
from hypothesis import strategies as st

from autoresearch_nb.core.meaning import direction_of, is_clocked, is_time

LOWER = """time_ms loss cost val_bpb sentiment_loss p99Latency wall_s ms_per_token ns/op memory_mb
error_rate cost_usd BenchmarkAccuracy BenchmarkSort:allocs/op total_µs query_count rmse
weighted_loss cached_lookup_ms memory_used_mb latency_std cost_per_query time_to_first_token"""
HIGHER = """accuracy recall tokens_per_second tok/s tok_s val_acc macroF1 top5_accuracy MB/s
bytes_per_sec speedup BenchmarkCopy:MB/s pass_rate requestsPerSecond rows_processed_per_s"""
UNCLEAR = """score value metric steps accuracy_loss accuracy_drop time_saved_ms neg_loss lossless
recall_at_10ms errors_per_second free_memory_mb sentiment costume uptime_s
dropped_frames_per_second errors_caught errors_detected accuracy_std allocs_per_second tokens_per_mb
gc_pauses_per_second tokens_per_cost time_between_failures battery_life_hours failed_requests/s"""


@pytest.mark.parametrize(
    ("names", "direction"), [(LOWER, "lower"), (HIGHER, "higher"), (UNCLEAR, None)]
)
def test_only_whole_words_with_one_reading_give_a_direction(names, direction):
    assert {name: direction_of(name) for name in names.split()} == dict.fromkeys(
        names.split(), direction
    )


@pytest.mark.parametrize(
    ("name", "unit", "direction"),
    [("parse", "ms", "lower"), ("parse", "ops/s", "higher"), ("recall", "ms", None)],
)
def test_the_unit_counts_as_words_of_the_name(name, unit, direction):
    assert direction_of(name, unit) == direction


def test_a_time_is_told_by_whole_words_too():
    names = "time_ms sentiment_loss wall_s tokens_per_second runtime timeouts ms_per_token cost"
    assert [*filter(is_time, names.split())] == ["time_ms", "wall_s", "runtime", "ms_per_token"]
    assert is_clocked("tokens_per_second") and not is_clocked("sentiment_loss")


@given(st.sampled_from(LOWER.split()[:4] + HIGHER.split()[:3]), st.sampled_from("_-. "))
def test_case_and_separators_do_not_matter(name, separator):
    assert direction_of(name.replace("_", separator).upper()) == direction_of(name)
