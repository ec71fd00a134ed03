"""What the templates' probes take for the same result, and what not."""

import json
import os
import subprocess
import sys
from unittest.mock import ANY

import pytest
from helpers import needs

from autoresearch_nb.behaviour.cases import Cases, parting
from autoresearch_nb.behaviour.difference import difference_at
from autoresearch_nb.behaviour.probe import ProbeSeed
from autoresearch_nb.common.package import INSIDE
from autoresearch_nb.config.folder import Folder
from autoresearch_nb.setup.create import copy_template

CLASSES = """
import collections, dataclasses, decimal, pathlib, sys, warnings, numpy, pandas
from xml.etree.ElementTree import fromstring as xml
from PIL import Image

def fail(message): raise ValueError(message)
def made(*slots, **members):
    if slots: members["__slots__"] = slots
    sys.modules["__main__"].Thing = type("Thing", (), members)
    return Thing()
def holding(thing, **fields):
    for name, value in fields.items(): setattr(thing, name, value)
    return thing
@dataclasses.dataclass
class Point:
    x: int
    _seen: int = 0
class Matrix:
    T = property(lambda self: Matrix())
Span = collections.namedtuple("Span", "low high")
table = pandas.DataFrame({"a": [1, 2], "b": ["x", "y"]})
"""
CAN = "result, in what can be done with it"
DIFFERENT = {
    "a short repr": ("holding(made(__repr__=lambda _: 'Thing'), total=N)", "result.total"),
    "a property": ("made(top=property(lambda _: N))", "result.top"),
    "an element's text": ("xml(f'<a><b>{N}</b></a>')", "result[0].text"),
    "a pixel": ("Image.new('L', (2, 2), N)", ANY),
    "a number's type": ("[0, [1, 1.0][N]]", "result[1]"),
    "a named tuple": ("[(1, 2), Span(1, 2)][N]", "result"),
    "a counter": ("[dict, collections.Counter][N](a=1)", "result"),
    "a frozen set": ("[set, frozenset][N]('a')", "result"),
    "the order of keys": ("dict([('a', 1), ('b', 2)][:: 1 - 2 * N])", "result"),
    "a dtype": ("table.astype({'a': ['int64', 'int8'][N]})", "result['a'].dtype"),
    "an index": ("table.set_axis([0, N + 1])", "result.index, row 1"),
    "a series' name": ("table['a'].rename(N)", "result.name"),
    "a number of NumPy's": ("[int, numpy.int64][N](1)", "result"),
    "slots": ("holding(made(*['x'][:N]), x=1)", CAN),
    "a hash": ("holding(made(**[{}, {'__hash__': None}][N]), x=1)", CAN),
    "a lost attribute": ("holding(made(), **[{'x': 1, 'y': 2}, {'x': 1}][N])", "result"),
    "a value under a number": ("{7: [0, N]}", "result[7][1]"),
    "what is left of a table": (
        "data.__setitem__('a', N)",
        'result["left its input as"][0], row 0',
    ),
    "a message": ("fail(f'column {N}')", "result.message"),
    "output": ("print(N)", "result.printed"),
    "a warning": ("N and warnings.warn('old') or 0", "result"),
}
IGNORABLE = {"the order of keys": "order", "a message": "messages", "output": "output"}
IGNORABLE["a warning"] = "warnings"
SAME = {
    "a private field": "[Point(1, N), holding(made(), x=1, _y=N)]",
    "a new attribute": "holding(made(), **[{'x': 1}, {'x': 1, 'y': 2}][N])",
    "a line number": "__import__('traceback').FrameSummary('a.py', N, 'f')",
    "a cache": "holding(made(), x=1, lookup_cache=N)",
    "a class's constant": "holding(made(PATTERN=N), x=1)",
    "a field made a property": "made(x=property(lambda _: 1)) if N else holding(made(), x=1)",
    "one object twice": "[Point(1)] * 2 if N else [Point(1), Point(1)]",
    "another iterator": "iter([1]) if N else (n for n in [1])",
    "Python's own wording": "int('x') if N else float('x')",
    "endless properties": "[Matrix(), decimal.Decimal(1), pathlib.Path('/a')]",
    "a float of NumPy's": "[float, numpy.float64][N](0.5)",
}


def place_of(one, other):
    parted = parting(one, other, 0, typed=True)
    return parted and parted.place


def outcomes(ignore=""):
    """For each expression, its outcome with N = 0 and with N = 1."""
    expressions = {name: source for name, (source, _) in DIFFERENT.items()} | SAME
    script = f"""{CLASSES}
import json
sys.path.append({str(INSIDE)!r})
from autoresearch_outcome import outcome
def both(source):
    return [outcome(eval(f"lambda data, N={{n}}: {{source}}"), table.copy()) for n in (0, 1)]
print(json.dumps({{name: both(source) for name, source in {expressions!r}.items()}}))"""
    env = os.environ | {"AUTORESEARCH_IGNORE": ignore}
    return json.loads(subprocess.check_output([sys.executable, "-B", "-c", script], env=env))


def test_python_tells_apart_all_that_a_caller_can_observe_and_nothing_else():
    places = {name: place_of(*both) for name, both in outcomes().items()}
    assert places["a pixel"]  # where, depends on Pillow's version
    assert places == {name: place for name, (_, place) in DIFFERENT.items()} | dict.fromkeys(SAME)


def test_ignore_relaxes_only_what_it_names():
    found = outcomes(" ".join(IGNORABLE.values()))
    same = {name for name, both in found.items() if not parting(*both, 0, typed=True)}
    assert same == {*IGNORABLE, *SAME}


NODE = """import { main } from "./autoresearch_harness.mjs";
class Summary { #total; constructor(n, m) { this.#total = n; this._x = m; this.sumCache = m; }
  get total() { return this.#total; } get next() { return new Summary(0, 0); } }
const ways = {
  getter: (n) => new Summary(n, 0),
  order: (n) => (n ? { a: 1, b: 2 } : { b: 2, a: 1 }),
  message: (n) => { throw new RangeError(`column ${n}`); },
  output: (n) => console.log(n),
  hidden: (n) => new Summary(0, n),
  wording: (n) => (n ? null.a : undefined.b),
  unread: () => () => 1,
};
await main(() => 0, ([way, n]) => ways[way](n));
"""


@needs("node")
@pytest.mark.parametrize("ignore", ["", "order messages output"])
def test_node_does_the_same(tmp_path, ignore):
    (script := copy_template("node", Folder(tmp_path))).write_text(NODE)
    ways = ["getter", "order", "message", "output", "hidden", "wording", "unread"]
    asked = {"inputs": [[way, n] for way in ways for n in (0, 1)], "seconds": 0, "patience": 60}
    (tmp_path / "asked").write_text(json.dumps(asked))
    env = os.environ | {"AUTORESEARCH_CASES": str(tmp_path / "asked")}
    env["AUTORESEARCH_IGNORE"] = ignore
    cases = Cases.read(subprocess.check_output(["node", script, "--cases"], env=env, text=True))
    results = [json.loads(cases.result(key)) for key in cases.lines]
    places = dict(zip(ways, map(place_of, results[::2], results[1::2]), strict=True))
    assert [way for way in ways if places[way]] == (["getter"] if ignore else ways[:4])
    assert places["getter"] == "result.total" and len(cases.unread) == 2


def test_objects_that_print_alike_are_told_apart_by_their_classes():
    def printed(kind):
        result = {f"${kind}": {"$repr": "W:(0-9)"}}
        return Cases.read(json.dumps({"input": 1, "result": result, "typed": True, "python": True}))

    said = str(difference_at(("1", 0), printed("Word"), printed("Regex"), ProbeSeed(1, "main"), 0))
    assert "Word" in said and "Regex" in said
