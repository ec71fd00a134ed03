"""Runs one program that was made from the tests, in the probe's second process."""

import ast
import json
import os
import random
import sys
from contextlib import suppress
from functools import lru_cache, partial
from importlib import import_module
from types import ModuleType

import autoresearch_guard
from autoresearch_growth import cost_of, joined, limit_memory
from autoresearch_outcome import effects_of, is_the_projects_own, raised
from autoresearch_values import revived
from autoresearch_worker import as_answer, limited_to

MOST_ITEMS = 300  # that are read from an iterator, which may have no end
IMPORTS_S = 60
# Unless the project raises these itself, the call was none that the code is meant for.
MISUSE = (TypeError, AttributeError, NameError, ImportError, MemoryError, RecursionError)


class Runner:
    def __init__(self, focus):
        sys.path[:1] = map(os.path.abspath, focus["path"])
        self.functions = focus["functions"]
        self.indexes = {}  # by id of a code object: its place among `functions`, and the code
        self.reached = set()
        self.failed_imports = set()
        limit_memory()
        if "AUTORESEARCH_WRITABLE" in os.environ:
            autoresearch_guard.start(json.loads(os.environ["AUTORESEARCH_WRITABLE"]))

    def answer(self, form, patience):
        if "$imports" in form:
            return self._import(form["$imports"])
        if "$followed" in form:
            return self._followed(form["$followed"], patience)
        program = form.get("$grown", form)
        self._import(_compiled(program["code"]).imports)
        if "$grown" in form:
            return cost_of(partial(_larger_call, program, form["times"], form["inside"]), patience)
        try:
            with limited_to(patience):
                return as_answer(_run(program))
        except autoresearch_guard.Refused as refusal:
            return as_answer({"was stopped at": str(refusal)})
        except (Exception, SystemExit) as error:
            return as_answer(raised(error))

    def _import(self, modules):
        """Import modules, and answer with what went wrong, if anything did.

        It is done outside a case's time, since an import that is cut short leaves half a module.
        """
        problem = ""
        for module in modules:
            if module not in sys.modules and module not in self.failed_imports:
                try:
                    with limited_to(IMPORTS_S):
                        import_module(module)
                except BaseException as error:  # A test file that skips itself raises no Exception.
                    self.failed_imports.add(module)
                    problem = f"`import {module}` fails outside the tests: {error!r}"
        return json.dumps(problem) if problem else ""

    def _followed(self, program, patience):
        """The answer, a tab, and the lines that it ran. "" if it should be no case."""
        try:
            if self.failed_imports.intersection(_compiled(program["code"]).imports):
                return ""
        except SyntaxError:  # a definition that does not stand by itself, as with `nonlocal`
            return ""
        self.reached = set()
        try:
            with limited_to(patience):
                sys.settrace(self._on_call)
                result = _run(program)
        except autoresearch_guard.Refused:
            return ""
        except (Exception, SystemExit) as error:
            if isinstance(error, MISUSE) and not is_the_projects_own(error):
                return ""
            result = raised(error)
        finally:
            sys.settrace(None)
        return f"{as_answer(result)}\t{json.dumps(sorted(self.reached))}"

    def _on_call(self, frame, _, __):
        code = frame.f_code
        if id(code) not in self.indexes:
            self.indexes[id(code)] = self._index_of(code), code
        return None if self.indexes[id(code)][0] is None else self._on_line

    def _on_line(self, frame, _, __):
        self.reached.add((self.indexes[id(frame.f_code)][0], frame.f_lineno or 0))
        return self._on_line

    def _index_of(self, code):
        for index, function in enumerate(self.functions):
            is_inside = function["first"] <= code.co_firstlineno <= function["last"]
            is_named = code.co_name == function["name"]
            if is_named and is_inside and _real(code.co_filename) == _real(function["file"]):
                return index
        return None


_real = lru_cache(None)(os.path.realpath)


class Compiled:
    """A program's code: the steps that prepare, and the last one, which gives the result."""

    def __init__(self, code):
        *steps, last = ast.parse(code).body
        self.imports = [step.names[0].name for step in steps if isinstance(step, ast.Import)]
        self.prepare = [compile(ast.Module([step], []), "<case>", "exec") for step in steps]
        self.last = compile(ast.Expression(last.value), "<case>", "eval")


_compiled = lru_cache(2000)(Compiled)


def _variables(values):
    return {"__name__": "case", **{f"INPUT_{at}": value for at, value in enumerate(values)}}


def _run(program):
    """The result of a program's last step, with what that did to its receiver and arguments."""
    code, variables = _compiled(program["code"]), _variables(revived(program["$tuple"], None))
    random.seed(0)
    with suppress(KeyError):
        sys.modules["numpy.random"].seed(0)
    for step in code.prepare:
        exec(step, variables)
    used = {name: variables[name] for name in code.last.co_names if name in variables}
    given = {
        name.replace("INPUT_", "literal "): value
        for name, value in used.items()
        if not isinstance(value, ModuleType)
    }
    return effects_of(lambda _: eval(code.last, variables), given, MOST_ITEMS)


def _larger_call(program, times, inside):
    """A call of the program, with its tables, or else its longest value, made `times` as long."""
    code, forms = _compiled(program["code"]), program["$tuple"]
    _run(program)  # to warm up
    variables = _variables(revived(forms, None))
    rest = _with_larger_tables(code.prepare, variables, times)
    if rest is None:
        rest, variables = code.prepare, _variables(revived(forms, None))
        name = f"INPUT_{max(range(len(forms)), key=lambda at: len(json.dumps(forms[at])))}"
        variables[name] = joined([_varied(variables[name], n) for n in range(times)], inside)

    def call():
        for step in rest:
            exec(step, variables)
        return eval(code.last, variables)

    return call


def _with_larger_tables(steps, variables, times):
    """Take the steps up to the last that makes a table from no other, and enlarge each such table.

    Returns the steps after that. None if there is no table.
    """
    tried, sources = dict(variables), {}
    for place, step in enumerate(steps):
        known = {name for name, value in tried.items() if _is_table(value)}
        exec(step, tried)
        made = [name for name in step.co_names if _is_table(tried.get(name)) and name not in known]
        if made and known.isdisjoint(step.co_names):
            sources[place] = made[0]
    if not sources:
        return None
    for place, step in enumerate(steps[: max(sources) + 1]):
        exec(step, variables)
        if place in sources:
            variables[sources[place]] = joined([variables[sources[place]]] * times, False)
    return steps[max(sources) + 1 :]


def _is_table(value):
    return type(value).__name__ in ("DataFrame", "Series")


def _varied(value, copy):
    """The value with other whole numbers in its lists, so that a larger input has more of them."""
    if type(value) is not list:
        return value
    return [item + 1000 * copy if type(item) is int else _varied(item, copy) for item in value]
