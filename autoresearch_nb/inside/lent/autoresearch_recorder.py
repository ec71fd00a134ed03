"""Writes down what the project's tests do, step by step, so that it can be done again without them.

Each process writes JSON lines to a file of its own. A step is one call or operation in a test
file. Later lines say which of the project's functions it entered, as bits of one number.
"""

import atexit
import builtins
import inspect
import json
import os
import sys
import tempfile
import traceback
from collections import Counter
from contextlib import suppress
from functools import lru_cache, partial
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from os import getpid, write  # by name, since a test may replace those in `os`
from threading import get_ident
from types import FunctionType

from autoresearch_origins import Origins, is_plain
from autoresearch_rewriting import RECORDER, rewritten

HERE = os.path.dirname(__file__)
MOST_AT_ONE_SITE = 1000  # enough for a parametrized test, and a bound for a test with a long loop
MOST_STEPS = 100_000
# These are given a function and its arguments, and make the call themselves.
CALL_FOR_THE_TEST = ("assertRaises", "assertWarns", "raises", "warns", "benchmark")


def start():
    with open(os.path.join(HERE, "recording.json")) as file:
        settings = json.load(file)
    recorder, tests = Recorder(settings), {*settings["tests"]}
    setattr(builtins, RECORDER, recorder)
    usual = SourceFileLoader.get_code

    def get_code(loader, name):
        if os.path.realpath(loader.path) not in tests:
            return usual(loader, name)
        recorder.note_python()
        return rewritten(decode_source(loader.get_data(loader.path)), loader.path)

    SourceFileLoader.get_code = get_code
    atexit.register(recorder.note_reach)
    if os.path.realpath(script := getattr(sys, "argv", [""])[0]) in tests:
        _run_as_main(os.path.abspath(script), recorder)


def _run_as_main(script, recorder):
    """Python does not load its main script as it does a module, so run it from here."""
    sys.path.insert(0, os.path.dirname(script))
    main = vars(sys.modules["__main__"])
    main["__file__"] = script
    try:
        exec(SourceFileLoader("__main__", script).get_code("__main__"), main)
    except BaseException:
        traceback.print_exc()
    recorder.note_reach()
    os._exit(0)


def pytest_configure(config):
    """This file is also a plugin of pytest's. Recording may fail a test, and must go on."""
    config.option.maxfail = 0


class Recorder:
    def __init__(self, settings):
        self.root, self.tests = settings["root"], {*settings["tests"]}
        self.files = {os.path.join(self.root, name): name for name in settings["files"]}
        self.origins = Origins(lru_cache(None)(self._is_ours))
        self.owner = getpid(), get_ident()
        self.log = None
        self.visits = Counter()  # by site
        self.steps, self.our_steps = 0, set()  # ours are those that involve the project
        self.busy = False  # inside a step, where the project may call back into a test
        self.bits, self.functions = {}, 0  # by code object, the bit of a function of the project
        # A generator runs after its step, so functions count for a step until the next of ours.
        self.latest, self.reached = None, 0

    # What the rewritten tests call.

    def function(self, site, callee):
        if not self._is_due(site):
            return callee
        if type(callee) is FunctionType and callee.__code__.co_filename in self.tests:
            return callee  # A test's helper is rewritten too, and its steps say more.
        return partial(self._call, site, callee, "{0}", callee, getattr(callee, "__name__", ""))

    def method(self, site, receiver, name):
        callee = getattr(receiver, name)
        if not self._is_due(site):
            return callee
        return partial(self._call, site, callee, "{0}." + name, receiver, name)

    def attribute(self, site, owner, name):
        if is_plain(owner) or not self._is_due(site):
            return getattr(owner, name)
        origin = self._expressions([owner])
        if not origin or origin[0][0] != "name":
            return self._operate("{0}." + name, [owner])
        _, module, path = origin[0]
        value = getattr(owner, name)
        self.origins.remember(value, ["name", module, f"{path}.{name}".lstrip(".")])
        return value

    def operation(self, site, shape, *operands):
        if all(map(is_plain, operands)) or not self._is_due(site):
            return _operator(shape)(*operands)
        return self._operate(shape, operands)

    def written_as(self, _, source, function):
        self.origins.remember(function, ["source", source])
        return function

    def defined(self, site, value, name, source, names, local):
        """Note a class or function of the test's own, with the values that its source names."""
        if not self._is_due(site):
            return value
        around = {**sys._getframe(1).f_globals, **local}
        names = [each for each in names if each in around]
        given = self._expressions([around[each] for each in names])
        if given is not None:
            number, self.steps = self.steps, self.steps + 1
            if any(map(self._involves_the_project, given)):
                self.our_steps.add(number)
            self.origins.remember(value, ["step", number, []])
            step = {"step": number, "kind": "definition", "gives": name, "source": source}
            self._write({**step, "names": names, "operands": given})
        return value

    # Recording one step.

    def _is_due(self, site):
        if self.busy or self.visits[site] >= MOST_AT_ONE_SITE or self.steps >= MOST_STEPS:
            return False
        self.visits[site] += 1
        return (getpid(), get_ident()) == self.owner

    def _expressions(self, values):
        """None if one of the values cannot be had again."""
        self.busy = True
        try:
            return [*map(self.origins.expression, values)]
        except Exception:  # Unknown, or whatever a strange object raises when it is looked at
            return None
        finally:
            self.busy = False

    def _call(self, site, callee, shape, head, name, /, *arguments, **options):
        if type(name) is str and name.startswith(CALL_FOR_THE_TEST):
            arguments = [self._watched(site, argument) for argument in arguments]
        given = None if self.busy else self._expressions([head, *arguments, *options.values()])
        if not given:
            return callee(*arguments, **options)
        step = {
            "shape": shape,
            "operands": given[:1],
            "arguments": given[1 : 1 + len(arguments)],
            "options": dict(zip(options, given[1 + len(arguments) :])),
            "defaults": _defaults(callee, len(arguments)),
        }
        is_method_of_object = given[0][0] != "name"
        changes = [head] if is_method_of_object else [*arguments]
        return self._run(step, given, head, changes, partial(callee, *arguments, **options))

    def _watched(self, site, argument):
        is_error = isinstance(argument, type) and issubclass(argument, BaseException)
        return self.function(site, argument) if callable(argument) and not is_error else argument

    def _operate(self, shape, operands):
        given, act = self._expressions(operands), partial(_operator(shape), *operands)
        if not given:
            return act()
        changes = operands[:1] if "set" in shape.partition("(")[0] and "(" in shape else []
        return self._run({"shape": shape, "operands": given}, given, operands[0], changes, act)

    def _run(self, step, given, head, changes, act):
        """Take a step, and write it down. If it returns None, it is taken to alter `changes`."""
        number, self.steps = self.steps, self.steps + 1
        subject = ".".join(given[0][1:]) if given[0][0] == "name" else type(head).__name__
        step.update(step=number, kind=step["shape"].replace("{0}", subject))
        is_ours = any(map(self._involves_the_project, given))
        if is_ours:
            self.our_steps.add(number)
            self.note_reach()
            self.latest = number
            sys.settrace(self._on_call)
        self.busy, result = True, None
        try:
            result = act()
            self.origins.remember(result, ["step", number, []])
            for value in changes if result is None or result is head else ():
                self.origins.note_change(value, number)
            return result
        finally:
            self.busy = False
            if is_ours or result is None or not is_plain(result):
                self._write({**step, "gives": type(result).__name__})

    def _involves_the_project(self, expression):
        if expression[0] == "shape":
            return any(map(self._involves_the_project, expression[2]))
        if expression[0] == "step":
            return expression[1] in self.our_steps
        return expression[0] == "name" and self.origins.is_ours(expression[1])

    def _is_ours(self, module):
        path = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
        if type(path) is not str:
            return False
        return os.path.realpath(path).startswith(self.root + os.sep) and "site-packages" not in path

    def _on_call(self, frame, _, __):
        code = frame.f_code
        bit = self.bits.get(id(code))
        if bit is None:
            bit = self.bits[id(code)] = self._new_bit(code), code  # The code keeps its id taken.
        self.reached |= bit[0]

    def _new_bit(self, code):
        if not (file := self.files.get(_real_path(code.co_filename))):
            return 0
        self._write({"function": [file, code.co_name]})
        self.functions += 1
        return 1 << (self.functions - 1)

    def note_reach(self):
        if self.latest is not None and getpid() == self.owner[0]:
            self._write({"of": self.latest, "reached": f"{self.reached:x}"})
        self.latest, self.reached = None, 0

    def note_python(self):
        """Say which Python runs the tests, and where in the project it finds modules."""
        folders = [os.path.realpath(folder) for folder in sys.path]
        ours = [each for each in folders if f"{each}{os.sep}".startswith(self.root + os.sep)]
        self._write({"python": sys.executable, "path": ours})

    def _write(self, entry):
        with suppress(OSError):
            if self.log is None:
                self.log, _ = tempfile.mkstemp(".jsonl", dir=os.path.join(HERE, "calls"))
            # Steps are taken again in other trees, each from its own root.
            line = json.dumps(entry).replace(json.dumps(self.root)[1:-1], ".")
            write(self.log, f"{line}\n".encode())


_real_path = lru_cache(None)(os.path.realpath)


@lru_cache(None)
def _operator(shape):
    return eval(f"lambda a, b=None, c=None: {shape.format('a', 'b', 'c')}")


def _defaults(callee, given):
    """The options that a call has not filled by position, where the default is a plain value."""
    key = getattr(callee, "__func__", callee), hasattr(callee, "__func__")
    try:
        if key not in _signatures:
            _signatures[key] = []
            _signatures[key] = [*inspect.signature(callee).parameters.values()]
    except Exception:  # It has no signature, or cannot be a key.
        return {}
    return {
        option.name: option.default
        for place, option in enumerate(_signatures[key])
        if type(option.default) in (bool, int, float, str)
        if option.kind is option.KEYWORD_ONLY
        or (place >= given and option.kind is not option.POSITIONAL_ONLY)
    }


_signatures = {}
