import array
import json
import sys

import numpy
from hypothesis import given
from hypothesis import strategies as st

from autoresearch_nb.behaviour.snippet import readable, snippet
from autoresearch_nb.common.package import INSIDE

sys.path.append(str(INSIDE))
from autoresearch_mutations import Whole  # noqa: E402
from autoresearch_values import described  # noqa: E402

KEYS = st.none() | st.booleans() | st.integers() | st.text() | st.binary()
VALUES = st.recursive(
    KEYS | st.floats() | st.sampled_from(["INPUT_0", "$tuple", "'); import os #"]),
    lambda inner: (
        st.lists(inner)
        | st.lists(inner).map(tuple)
        | st.dictionaries(KEYS, inner)
        | st.frozensets(KEYS)
        | st.sets(KEYS)
    ),
    max_leaves=8,
)
ARRAYS = st.sampled_from([numpy.array([[1.5, numpy.nan]]), array.array("b", [1]), bytearray(b"a")])


@given(VALUES | ARRAYS)
def test_the_lines_of_a_case_build_the_very_input(value):
    variables = {"target": lambda data: data}
    exec(snippet(json.dumps(Whole().cut(value, []))), variables)
    assert json.dumps(described(variables["result"])) == json.dumps(described(value))


def test_a_lazy_result_is_read_and_a_part_of_a_sample_has_no_lines():
    program = json.dumps({"$tuple": [3], "code": "result = map(str, range(INPUT_0))"})
    assert snippet(program, ['{"$iterator": []}']).endswith("range(3))\nresult = list(result)")
    assert snippet(json.dumps([{"$sample": [7]}])) == ""


def test_results_read_as_python_prints_them():
    value = {"a": (1,), 2: [None, 1.0, "x"]}
    assert readable(json.loads(json.dumps(described(value)))) == repr(value)
    assert readable({"raised": "KeyError", "message": "a"}) == "raises KeyError('a')"
    assert readable({"$Point": {"x": 1, "$can": "copy"}}) == "Point(x=1)"
