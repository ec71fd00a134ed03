import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autoresearch_nb.behaviour.cases import Cases, parting
from autoresearch_nb.behaviour.changed import statements
from autoresearch_nb.behaviour.difference import excerpts
from autoresearch_nb.behaviour.probe import exploring_seconds
from autoresearch_nb.behaviour.shrink import shorter_forms

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=12,
)


@given(VALUES, VALUES, st.sampled_from([0, 1e-9, 0.1]))
def test_any_case_is_read_back_and_is_the_same_as_itself(value, result, tolerance):
    line = json.dumps({"input": value, "result": result}, ensure_ascii=False)
    cases = Cases.read(f"\ufeff{line}\r\na log line\n[1]\n{{}}\n{line}\n{line[:-1]}")
    assert cases.inputs == [json.dumps(value)] * 2
    assert not parting(json.loads(cases.result((json.dumps(value), 1))), result, tolerance, True)


@pytest.mark.parametrize(
    ("one", "other", "tolerance", "expected"),
    [
        (1, 1.0, 0, True),
        (1, True, 0.5, False),
        ("1", 1, 0.5, False),
        ([1], [1, 1], 0.5, False),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, 0, True),
        ({"a": None}, {}, 0, False),
        (0.3, 0.1 + 0.2, 0, False),
        ({"x": [0.3]}, {"x": [0.1 + 0.2]}, 1e-12, True),
        (1e-20, 2e-20, 1e-6, False),
        ([5.0, 0.0], [5.0, 4e-16], 1e-9, True),
        ([1e6, 1e-5], [1e6, 2e-5], 1e-6, False),
        (10**400, 10**400 + 1, 0, False),
        (float("inf"), 1e308, 0.5, False),
        (float("nan"), 0.0, 0.5, False),
    ],
)
def test_which_results_are_the_same(one, other, tolerance, expected):
    assert (not parting(one, other, tolerance)) == (not parting(other, one, tolerance)) == expected


def test_long_results_are_shown_where_they_differ():
    one, other = excerpts("a" * 9000 + "X" + "b" * 9000, "a" * 9000 + "Y" + "b" * 9000)
    assert "aXb" in one and "aYb" in other and len(one) < 2000


@given(VALUES)
def test_a_shorter_form_is_shorter_and_of_the_same_type(value):
    for form in shorter_forms(written := json.dumps(value)):
        assert len(form) < len(written) and type(json.loads(form)) is type(value)


def test_comments_docstrings_and_declarations_are_no_statements():
    source = b"""@decorated
def f(a,
      b):
    "Doc."
    global g
    # why
    if (a and
        # because
        b):
        return 1
    else:
        return [
            2]
"""
    found = statements(source)
    assert sorted(found) == [1, 2, 3, 7, 9, 10, 12, 13]
    assert found[9] == range(7, 10) and found[13] == range(12, 14)
    assert statements(b"def (") is None


@pytest.mark.parametrize(("load", "seconds"), [(0.1, 3), (4, 12), (100, 24)])
def test_the_probe_gets_longer_on_a_busy_machine(monkeypatch, load, seconds):
    monkeypatch.setattr(os, "getloadavg", lambda: (load * os.cpu_count(), 0, 0))
    assert exploring_seconds(3) == seconds
