import pytest

from autoresearch_nb.changes.costs.flags import cost_flags
from autoresearch_nb.changes.diff import File


def function(*lines, signature="f(key)"):
    return f"def {signature}:\n" + "".join(f"    {line}\n" for line in lines)


def method(*lines):
    return function(*lines, signature="f(self, key)")


LONG = [f"total_{n} = first_long_name + second_long_name" for n in range(3)]
CACHES = {
    "@functools.lru_cache(maxsize=9)": "@functools.lru_cache(maxsize=9)\n" + function("pass"),
    "@cached_property": "@cached_property\n" + method("pass"),
    "g = keep(f)": "from functools import cache as keep\ng = keep(f)\n",
    "SEEN[key] = g(key)": function(
        "if key not in SEEN:", "    SEEN[key] = g(key)", "return SEEN[key]"
    ),
    "seen[key] = g(key)": function(
        "seen[key] = g(key)", "return seen[key]", signature="f(key, seen={})"
    ),
    "known[key] = g(key)": method(
        "known = self._known", "known[key] = g(key)", "return known.get(key)"
    ),
    "return SEEN.setdefault(key, g(key))": function("return SEEN.setdefault(key, g(key))"),
    "self._x = g()": method("if self._x is None:", "    self._x = g()", "return self._x"),
    "self._y = g()": method(
        "try:", "    return self._y", "except AttributeError:", "    self._y = g()"
    ),
    "TABLE = g()": function("global TABLE", "if not TABLE:", "    TABLE = g()"),
    "kept[k] = key(k)": function(
        "kept = {}", "def inner(k):", "    kept[k] = key(k)", "    return kept[k]", "return inner"
    ),
}
FLAGGED = [
    *(("a.py", source, "cache", line) for line, source in CACHES.items()),
    (
        "a.py",
        function("if type(key) is int:", "    return 1", "return g(key)"),
        "special case",
        "if type(key) is int:",
    ),
    (
        "a.py",
        function("if len(key) == 5000:", "    return 1"),
        "special case",
        "if len(key) == 5000:",
    ),
    (
        "a.py",
        function("pass") + function("pass", signature="_f_fast()"),
        "duplicate",
        "def _f_fast():",
    ),
    ("a.py", function(*LONG, "g()", *LONG), "duplicate", LONG[0]),
    ("a.php", "function f() {\n    static $rows;\n}\n", "cache", "static $rows;"),
    ("a.js", "const seen = new Map();\n", "cache", "const seen = new Map();"),
    ("a.go", "\tpathCache[name] = found\n", "cache", "pathCache[name] = found"),
    (
        "a.js",
        "if (typeof x === 'string') {\n  return x;\n}\n",
        "special case",
        "if (typeof x === 'string') {",
    ),
]
INNOCENT = [
    ("a.py", "buffer = bytearray(CACHE_LINE)\n"),
    ("a.py", function("return open(memo_path)")),
    ("a.py", function('if sep == ",":', "    return 1")),
    ("a.py", function('"""A cache would not help: no fast path."""')),
    ("a.py", function("rows = {}", "rows[key] = 1", "return rows[key]")),
    (
        "a.py",
        function(
            "rows = {}", "def walk(k):", "    rows[k] = 1", "    return rows[k]", "return walk(key)"
        ),
    ),
    ("a.py", "TABLE = {}\nfor n in range(9):\n    TABLE[n] = n\n" + function("return TABLE[key]")),
    ("a.py", method("self.counts[key] = self.counts.get(key, 0) + 1")),
    ("a.py", method("if self.head is None:", "    self.head = key")),
    ("a.py", function("if not isinstance(key, str):", "    raise TypeError")),
    ("a.py", function("pass", signature="fast_forward()")),
    ("a.c", 'char line[CACHE_LINE];\nFILE *f = fopen(memo_path, "r");\n'),
    ("a.js", "// cache.set(key, value) would not help\nif (sep === ',') return 1;\n"),
]


@pytest.mark.parametrize(("name", "source", "flag", "line"), FLAGGED)
def test_a_cost_is_flagged_with_its_line_only_when_it_is_added(name, source, flag, line):
    assert cost_flags([File(name, "", source)]) == {flag: f"{name}: `{line}`"}
    assert not cost_flags([File(name, source, f"\n{source}")])
    assert not cost_flags([File(name, source, ""), File(f"moved_{name}", "", source)])


@pytest.mark.parametrize(("name", "source"), INNOCENT)
def test_a_word_alone_raises_no_flag(name, source):
    assert not cost_flags([File(name, "", source)])


def test_a_branch_that_only_comes_to_return_early_is_no_new_special_case():
    before = function("if isinstance(key, int):", "    x = 1", "else:", "    x = 2", "return x")
    after = function("if type(key) is int:", "    return 1", "return 2")
    assert not cost_flags([File("a.py", before, after)])
