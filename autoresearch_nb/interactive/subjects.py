"""What `optimize` can work on, each as a file to edit, what its runs need, and settings."""

import inspect
import json
import shlex
import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from ..bench.settings import ROUNDING_IN_NOTEBOOKS
from ..common.cell_code import names_read, statements_of
from ..common.errors import InputError, require_extra
from ..common.text import one_line
from .apart import Ended, apart
from .carried import SUBJECTS, Carried
from .cell import Namespace, variables_made, variables_read
from .inputs import Given, Inputs, copied, described_as_text, numbers_in
from .timing import Passes

PYTHON = shlex.quote(sys.executable)
COMMAND = f'{PYTHON} "$AUTORESEARCH_CAMPAIGN/bench.py"'
RUN_S = 0.05
MOST_DRAWN = 2000
FRUGAL_FROM_S = 10
LOG_FROM = 100  # times as large at one end of a range as at the other


@dataclass(frozen=True)
class Subject:
    name: str
    source: str
    carried: Carried
    settings: dict[str, Any]


def source_of(function: Callable[..., Any]) -> str:
    """Its source as a `def`. Empty if it has none."""
    try:
        source = textwrap.dedent(inspect.getsource(function))
    except (OSError, TypeError):
        return ""
    return source if any(hasattr(each, "name") for each in statements_of(source)) else ""


def _with_helpers(source: str, namespace: Namespace, own: str = "") -> tuple[list[str], Namespace]:
    """The sources of the namespace's own functions that the source uses, and all that they name."""
    sources, context = [source], Namespace()
    for each in sources:
        for name in (name for statement in statements_of(each) for name in names_read(statement)):
            if name in namespace and name != own and name not in context:
                context[name] = value = namespace[name]
                is_own = inspect.isfunction(value) and value.__name__ == name
                if (
                    is_own
                    and value.__module__ == namespace.get("__name__")
                    and not value.__closure__
                ):
                    sources += filter(None, [source_of(value)])
    return sources[1:], context


def of_function(function: Callable[..., Any], inputs: Given) -> Subject:
    plain = inspect.unwrap(function)
    if not (inspect.isfunction(plain) and (source := source_of(plain))) or plain.__name__[0] == "<":
        raise InputError("This has no source of its own to improve. Write it as a plain `def`.")
    namespace = plain.__globals__ | dict(inspect.getclosurevars(plain).nonlocals)
    helpers, context = _with_helpers(source, namespace, plain.__name__)
    carried = Carried("function", context, plain.__name__, inputs=Inputs(inputs, numbers_in(plain)))
    rule = f"Keep the name and the parameters of {plain.__name__}."
    return _timed(plain.__name__, "\n\n".join([*helpers, source]), carried, rule)


def of_cell(source: str, namespace: Namespace, same: Sequence[str]) -> Subject:
    reads, makes = variables_read([source], namespace), [*same] or variables_made(source)
    _, context = _with_helpers(source, namespace)
    inputs = Inputs([tuple(namespace[name] for name in reads)])
    context = {name: value for name, value in context.items() if name not in makes or name in reads}
    carried = Carried("cell", context, reads=reads, makes=makes, inputs=inputs)
    rule = f"It is a notebook's cell. Keep its last value, and these variables: {', '.join(makes)}."
    return _timed("cell", source.strip() + "\n", carried, rule)


def _timed(name: str, source: str, carried: Carried, rule: str) -> Subject:
    kinds = (f"{key} ({_kind_of(value)})" for key, value in carried.context.items())
    defined = f"These names are defined already: {one_line(', '.join(kinds), 1500) or 'none'}."
    settings = {
        "goal": f"Make {carried.name or 'the cell'} faster, with the same results",
        "constraints": [rule, defined],
        "behaviour.tests": False,
        "benchmark.command": COMMAND,
        "benchmark.metric": "time_ms",
        "benchmark.unit": "ms",
        "benchmark.cold_metric": "cold_ms",
        "benchmark.fresh_input": bool(carried.inputs and carried.inputs.draw) or None,
        "behaviour.command": f"{COMMAND} --cases",
        "behaviour.tolerance": ROUNDING_IN_NOTEBOOKS,
    }
    return Subject(name, source, carried, settings)


def _kind_of(value: Any) -> str:
    if inspect.ismodule(value):
        return f"the module {value.__name__}"
    columns = getattr(value, "columns", ()) if hasattr(type(value), "iloc") else ()
    of_table = f" with {', '.join(map(str, columns))}" if len(columns) else ""
    return type(value).__name__ + of_table


def _scored(name: str, source: str, carried: Carried, direction: str | None) -> Subject:
    if not callable(carried.evaluate):
        raise InputError(f"A {name} needs a function `evaluate(candidate, seed)` that scores it.")
    if direction not in ("lower", "higher"):
        raise InputError('Say which score is better, with direction="higher" or "lower".')
    settings = {"benchmark.command": COMMAND, "benchmark.metric": "score"}
    settings |= {"goal": f"Make the score {direction}", "benchmark.direction": direction}
    return Subject(name, source, carried, settings)


def of_text(text: str, evaluate: Any, direction: str | None) -> Subject:
    return _scored("text", text, Carried("text", evaluate=evaluate), direction)


def of_parameters(space: Mapping[str, Any], evaluate: Any, direction: str | None) -> Subject:
    require_extra("optuna", "search")
    start, parameters = {}, []
    for name, values in space.items():
        start[name], own = _parameter(name, values)
        parameters.append({"file": SUBJECTS["search"], "name": name, **own})
    source = json.dumps(start, indent=1) + "\n"
    subject = _scored("search", source, Carried("search", evaluate=evaluate), direction)
    settings = subject.settings | {"proposer.kind": "search", "proposer.parameters": parameters}
    return replace(subject, settings=settings)


def _parameter(name: str, values: Any) -> tuple[object, dict[str, Any]]:
    """Where a parameter starts, and its settings. A tuple is a range, and a list gives choices."""
    is_range = (
        isinstance(values, tuple) and [type(end) in (int, float) for end in values] == [True] * 2
    )
    if is_range:
        low, high = values
        is_log = 0 < low <= high / LOG_FROM and not (type(low) is type(high) is int)
        middle = (low * high) ** 0.5 if is_log else (low + high) / 2
        start = int(middle) if type(low) is type(high) is int else float(f"{middle:.4g}")
        return start, {"low": low, "high": high, **({"log": True} if is_log else {})}
    choices = list(values) if isinstance(values, list | tuple | range) else []
    if not choices or not all(type(each) in (bool, int, float, str) for each in choices):
        raise InputError(
            f"Give {name} a range, as in (1, 12), or a list of numbers, texts or booleans."
        )
    return choices[0], {"choices": choices}


def tried_once(subject: Subject) -> Subject:
    """Run it apart from the kernel's variables, and fit the campaign's runs to its time."""
    carried = subject.carried
    try:
        if carried.evaluate:
            with apart(lambda: _score_once(subject), [carried.evaluate]) as worker:
                seconds = worker.next()
        else:
            with apart(lambda: _time_once(subject), []) as worker:
                seconds, alters_input = worker.next()
            passes = min(int(RUN_S / seconds), MOST_DRAWN if alters_input else 10**6)
            if carried.inputs and carried.inputs.draw:
                passes = min(max(passes, 1), MOST_DRAWN)
            carried = replace(carried, passes=passes, copies=alters_input)
    except Ended as end:
        raise InputError(f"It cannot be measured, as {end}.") from None
    slow = {"benchmark.effort": "frugal", "benchmark.timeout_s": max(600, round(20 * seconds))}
    settings = subject.settings | (slow if seconds > FRUGAL_FROM_S else {})
    return replace(subject, carried=carried, settings=settings)


def _score_once(subject: Subject) -> Iterator[float]:
    carried, start = subject.carried, time.perf_counter()
    assert carried.evaluate
    found = carried.evaluate(
        json.loads(subject.source) if carried.kind == "search" else subject.source, 1
    )
    if not isinstance(found, Real | Mapping) and getattr(found, "ndim", None) != 0:
        raise InputError(
            f"`evaluate` returned a {type(found).__name__}. Return a number or a dictionary."
        )
    yield time.perf_counter() - start


def _time_once(subject: Subject) -> Iterator[tuple[float, bool]]:
    """The seconds of one pass, and whether that changes the inputs."""
    inputs = subject.carried.inputs
    assert inputs
    context = dict(
        zip(subject.carried.context, copied(tuple(subject.carried.context.values())), strict=True)
    )
    function = replace(subject.carried, context=context).callable_of(subject.source, "<subject>")
    given = [copied(inputs.given(index)) for index in range(1 if inputs.draw else inputs.count)]
    before = described_as_text(given)
    passes = Passes(function, given, False, time.perf_counter)
    seconds = passes.first()
    alters_input = described_as_text(given) != before
    if seconds < RUN_S and not alters_input:
        seconds = passes.for_about(RUN_S / 5)
    yield max(seconds, 1e-8), alters_input
