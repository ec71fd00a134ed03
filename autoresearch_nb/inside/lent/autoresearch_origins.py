"""How a value that a test uses can be had again in another process, and on another tree.

The answer is an expression, in JSON:

    ["value", form]                plain data, which can be altered
    ["name", module, path]         what can be imported
    ["source", text]               a lambda
    ["step", number, later]        the result of a recorded step, after the steps that changed it
    ["shape", text, expressions]   a collection that holds some of these

No object is stored, since its private fields are free to differ from one tree to the next.
"""

import json
import sys
import weakref
from contextlib import suppress
from functools import reduce
from types import ModuleType

from autoresearch_mutations import TooLarge, Whole
from autoresearch_rewriting import is_private
from autoresearch_values import PLAIN, SCALARS

MOST_PARTS = 3000
LONGEST_FORM = 50_000
MOST_OBJECTS = 50  # in one collection
MOST_CHANGES = 30  # steps that are remembered to have changed one object
TEST_TOOLS = {"pytest", "_pytest", "unittest", "mock", "hypothesis", "freezegun", "__main__"}
# What these give depends on private fields.
LOOK_INSIDE = {"pickle", "_pickle", "cloudpickle", "dill", "marshal", "inspect", "gc", "sys"}
BRACKETS = {list: "[%s]", tuple: "(%s,)", set: "{{%s}}", frozenset: "frozenset([%s])"}


class Unknown(Exception):
    """There is no way to have this value again."""


def is_plain(value):
    return type(value) in SCALARS or type(value) in PLAIN or type(value) is int


class Origins:
    def __init__(self, is_ours):
        """`is_ours(name)` tells whether a module lies in the project."""
        self.is_ours = is_ours
        self.known = {}  # by id: a way to get at the object, and its expression
        self.globals, self.modules_seen = {}, 0

    def remember(self, value, expression):
        if is_plain(value) or self.of(value):
            return
        try:
            holder = weakref.ref(value)
        except TypeError:

            def holder():
                return value

        self.known[id(value)] = holder, expression

    def of(self, value):
        holder, expression = self.known.get(id(value), (None, None))
        return expression if holder and holder() is value else None

    def note_change(self, value, step):
        origin = self.of(value)
        if origin and origin[0] == "step" and len(origin[2]) < MOST_CHANGES:
            origin[2].append(step)

    def expression(self, value):
        if is_plain(value) or type(value).__name__ == "ndarray":
            with suppress(TooLarge, RecursionError):
                form = Whole(MOST_PARTS).cut(value, [])
                written = json.dumps(form)
                if len(written) <= LONGEST_FORM and '"$sample"' not in written:
                    return ["value", form]
        if is_plain(value):
            return self._collection(value)
        if origin := self.of(value):
            return [*origin[:2], [*origin[2]]] if origin[0] == "step" else origin
        if type(value) is complex:
            return ["source", f"complex({str(value)!r})"]
        name = _declared_name(value) or self._global_name(value)
        if not name or name[1].partition(".")[0] in TEST_TOOLS | LOOK_INSIDE:
            raise Unknown
        self.remember(value, name)
        return name

    def _collection(self, value):
        if type(value) not in (*BRACKETS, dict) or len(value) > MOST_OBJECTS:
            raise Unknown
        if type(value) is dict:
            items = [part for pair in value.items() for part in pair]
            pairs = [f"{{{place}}}: {{{place + 1}}}" for place in range(0, len(items), 2)]
            shape = "{{" + ", ".join(pairs) + "}}"
        else:
            items = list(value)
            shape = BRACKETS[type(value)] % ", ".join(f"{{{at}}}" for at in range(len(items)))
        return ["shape", shape, [*map(self.expression, items)]]

    def _global_name(self, value):
        """The name of an object that one of the project's modules holds, such as a parser."""
        if self.modules_seen != len(sys.modules):
            self.modules_seen, self.globals = len(sys.modules), {}
            ours = [name for name in [*sys.modules] if self.is_ours(name)]
            for module in sorted(ours, key=len, reverse=True):  # so that the shortest name wins
                for name, held in [*vars(sys.modules[module]).items()]:
                    if not name.startswith("_"):
                        self.globals[id(held)] = module, name
        found = self.globals.get(id(value))
        return ["name", *found] if found and _resolved(*found) is value else None


def _declared_name(value):
    """The name of a module, class or function, in the outermost package that offers it."""
    if issubclass(type(value), ModuleType):
        return ["name", value.__name__, ""]
    if not callable(value):
        return None
    module, path = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if type(module) is not str or type(path) is not str or any(map(is_private, path.split("."))):
        return None
    parts = module.split(".")
    for package in (".".join(parts[: size + 1]) for size in range(len(parts))):
        if _resolved(package, path) is value:
            return ["name", package, path]
    return None


def _resolved(module, path):
    try:
        return reduce(getattr, path.split("."), sys.modules[module])
    except (KeyError, AttributeError):
        return None
