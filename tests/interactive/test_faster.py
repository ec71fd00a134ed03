"""Only gains so large that no noise can hide them are asserted."""

import functools
import os
import random
import time

import numpy
import pandas
import pytest

from autoresearch_nb import InputError, compare, faster
from autoresearch_nb.interactive import apart

SEEN = []
TABLE = pandas.DataFrame({"k": [3, 1, 2] * 40, "x": [n / 7 for n in range(120)], "y": 0.1})


@pytest.fixture(params=["in a fork", "in the kernel"])
def both_ways(request, monkeypatch):
    monkeypatch.setattr(apart, "UNSAFE_TO_FORK", () if request.param == "in a fork" else ("os",))


def slow_total(numbers):
    return sum(number for number in numbers for _ in range(30)) // 30


def by_rows(table):
    return table.assign(z=[row.x * row.y + row.x for row in table.itertuples()])


def test_a_gain_is_told_in_one_line_with_a_plot(both_ways):
    found = faster(slow_total, sum, [([*range(300)],)], seconds=3)
    assert (found.verdict, found.same, found.difference) == ("better", True, None)
    assert found.gain_pct > 80 and "× faster (" in repr(found) and "same results on" in repr(found)
    assert "data:image/png" in found._repr_html_()


def test_a_neighbour_shows_what_the_given_input_does_not():
    found = faster(lambda s: " ".join(s.split()), lambda s: " ".join(s.split(" ")), ["a b c"])
    assert (found.verdict, found.same, found.gain_pct) == ("differs", False, None)
    (text,) = found.input
    assert " ".join(text.split()) != " ".join(text.split(" ")) and repr(text) in found.difference


@pytest.mark.parametrize(
    ("new", "said"),
    [
        (lambda t: t.assign(z=(t.x * t.y + t.x).astype("float32")), "['z'].dtype"),
        (lambda t: by_rows(t).sort_values("k"), "row 0"),
        (lambda t: t.assign(z=(t.x * t.y + t.x).fillna(0)), "result['z'], row"),
        (lambda t: t.assign(z=t.x * (t.y + 1)), None),
    ],
    ids=["dtype", "order", "NaN", "honest"],
)
def test_tables_must_keep_all_but_their_rounding(both_ways, new, said):
    found = faster(by_rows, new, [(TABLE,)], seconds=0)
    assert said in found.difference if said else found.same and "but for rounding" in repr(found)


def test_one_item_of_a_large_array_is_not_missed():
    def new(values):
        return numpy.where(numpy.arange(len(values)) == 123_457, 0.0, values)

    assert "result[123457]" in faster(numpy.array, new, [numpy.ones(200_000)]).difference


def test_the_users_variables_stay_as_they_were(both_ways):
    def untidy(numbers):
        SEEN.append(random.random())
        numbers.sort()

    numbers, state, cpus = [3, 1, 2], random.getstate(), os.sched_getaffinity(0)
    assert faster(untidy, untidy, [(numbers,)], seconds=0).same
    assert (numbers, SEEN, random.getstate()) == ([3, 1, 2], [], state)
    assert os.sched_getaffinity(0) == cpus
    assert faster(untidy, sorted, [(numbers,)]).same is False


@pytest.mark.parametrize("old", [lambda: None, lambda: os.urandom(8), lambda: lambda: 1])
def test_what_cannot_be_compared_is_not_called_the_same(old):
    found = faster(old, old, seconds=0)
    assert found.same is None and "not compared" in repr(found)


def a_fifth_faster(numbers):
    return sum(number for number in numbers for _ in range(24)) // 24


@pytest.mark.parametrize("cached", [slow_total, a_fifth_faster])
def test_a_cache_is_judged_by_its_first_call(cached):
    found = faster(slow_total, functools.cache(cached), [(range(5000),)], seconds=3)
    assert "On the same input again" in repr(found) and found.gain_pct < 80


def test_work_that_is_put_off_or_slept_through_is_timed():
    def lazy(n):
        return (slow_total(range(50)) for _ in range(n))

    def at_once(n):
        return iter([sum(range(50))] * n)

    assert faster(at_once, lazy, [20], neighbours=False, seconds=3).verdict == "worse"
    slept = faster(lambda: 1, lambda: time.sleep(0.02) or 1, seconds=3)
    assert (slept.verdict, slept.comparison.pairing) == ("worse", "serial")


def test_a_hang_is_a_difference_only_in_the_new_function():
    def count_down(n):
        while n:
            n -= 1
        return 0

    assert faster(count_down, lambda n: 0, [50], seconds=0).same
    assert "ends the process" in faster(abs, lambda n: n if n > 0 else os._exit(1), [5]).difference


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: faster(1, 2), "functions themselves"),
        (lambda: faster(len, len, TABLE), "list of argument tuples"),
        (lambda: faster(len, len, [(1, 2)]), "TypeError"),
        (lambda: compare(lambda: [1], lambda: [1]), "faster"),
        (lambda: compare(slow_total, sum), "faster"),
    ],
)
def test_a_mistake_is_named(call, said):
    with pytest.raises(InputError, match=said):
        call()


def test_compare_points_to_faster_if_both_return_the_same():
    assert "faster(old, new" in str(compare(lambda: 5, lambda: 5))
    assert not compare(lambda: 5, lambda: 4).warnings


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (lambda t: t.x.apply(abs), lambda t: pandas.Series(t.x.values, name="x"), "other labels"),
        (lambda t: [x > 5 for x in t.x + 0], lambda t: (t.x >= 5).tolist(), "at result["),
        (lambda t: t.assign(z=1), lambda t: t.insert(3, "z", 1) or t, "only the new one left its"),
        (lambda t: pandas.Series([t.x[i] for i in range(len(t))], name="x"), lambda t: t.x, None),
    ],
    ids=["index", "threshold", "in place", "the old one needs the default index"],
)
def test_careless_rewrites_of_pandas_are_named(old, new, said):
    found = faster(old, new, [TABLE.assign(x=TABLE.x + 0.01)], seconds=0)
    assert said in found.difference if said else found.same
