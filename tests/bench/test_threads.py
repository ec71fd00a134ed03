import pytest

from autoresearch_nb.bench.pairs.threads import doubt_about


def run(work, overlap):
    return {"_cpu_s": work, "_wall_s": 2 * work, "_parallel_s": work * overlap}


@pytest.mark.parametrize(
    ("work", "overlap", "work_alone", "doubt"),
    [
        (0.9, 0.45, 0.9, ""),
        (1.0, 0.45, 1.0, ""),
        (0.9, 0.0, 0.9, "does without its threads"),
        (0.94, 0.38, 0.94, "alike"),  # less work, but more of it on one thread
        (1.0, 0.49, 1.0, "alike"),  # a gain that a duet cannot see
        (0.9, 0.45, 1.3, "other work"),  # threads that fight for a lock
    ],
)
def test_a_duet_of_threads_stands_only_if_work_is_all_that_differs(
    work, overlap, work_alone, doubt
):
    base = run(1, 0.45)
    found = doubt_about(
        [(base, run(work, 0))] * 5,
        on_one_cpu=lambda _: (base, run(work, overlap)),
        solo=lambda _: (base, run(work_alone, overlap)),
    )
    assert doubt in found if doubt else not found


def test_a_spread_that_is_too_noisy_to_tell_is_not_taken_for_alike():
    base = run(1, 0.3)
    noisy = [(base, run(0.95, 0.3 + 0.15 * (-1) ** index)) for index in range(20)]
    assert "alike" in doubt_about([(base, run(0.95, 0))], noisy.__getitem__, noisy.__getitem__)
