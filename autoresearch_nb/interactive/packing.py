"""Taking a subject out of the kernel, and telling whether it is the one of an earlier call."""

import inspect
import os
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cloudpickle

from ..common.errors import InputError
from ..common.files import digest
from ..common.text import one_line
from .apart import names_used
from .carried import Carried
from .cell import is_data
from .inputs import described_as_text
from .subjects import Subject, source_of

LARGEST_MB = 500  # Every run loads it.
BENCHMARK = '''\
"""Measures the file in this tree, on the data in carried.pickle. With --cases, it is the probe."""

from autoresearch_nb.interactive.runner import main

main()
'''


def _parts(carried: Carried) -> Iterator[tuple[str, object]]:
    """All that is carried, each with what the user calls it. What a function uses comes first."""
    named: dict[str, Any] = {f"`{name}`": value for name, value in carried.context.items()}
    if inputs := carried.inputs:
        named["`inputs`"] = inputs.draw or [*map(inputs.given, range(inputs.count))]
    named |= {"`evaluate`": carried.evaluate} if carried.evaluate else {}
    for label, value in named.items():
        if inspect.isfunction(value) and value.__module__ == "__main__":
            used = {name: value.__globals__[name] for name in names_used(value)}
            used |= inspect.getclosurevars(value).nonlocals
            yield from ((f"`{name}`, which {label} uses,", each) for name, each in used.items())
        yield label, value


def stamp_of(subject: Subject) -> str:
    """A digest of the code and the data, which is the same in the next kernel."""

    def described(value: Any) -> str:
        if is_data(value):
            return described_as_text(value)
        code = getattr(value, "__code__", None)
        plain = code and (code.co_code, code.co_names, [*filter(_is_plain, code.co_consts)])
        return f"{getattr(value, '__name__', '')} {plain}"

    parts = [described(value) for _, value in _parts(subject.carried)]
    search = [subject.settings.get(key) for key in ("proposer.parameters", "benchmark.direction")]
    return digest(repr([subject.source, subject.carried.makes, search, parts]))[:12]


def _is_plain(constant: object) -> bool:
    return isinstance(constant, int | float | str | tuple)


def packed(carried: Carried, campaign: Path) -> bytes:
    try:
        content = bytes(cloudpickle.dumps(carried))
    except Exception as error:
        raise InputError(
            f"{_culprit(carried)} cannot leave the kernel ({one_line(str(error))}), and a campaign "
            "measures in processes of its own. Pass plain data, or open it inside the function. "
            "`faster` works on live objects."
        ) from None
    if len(content) > LARGEST_MB * 2**20:
        raise InputError(f"The data is over the limit of {LARGEST_MB} MB. Use a sample of it.")
    whereabouts = os.path.relpath(Path.cwd(), campaign), [*map(os.path.abspath, sys.path)]
    return pickle.dumps(whereabouts) + content


def _culprit(carried: Carried) -> str:
    for label, value in _parts(carried):
        try:
            cloudpickle.dumps(value)
        except Exception:
            return label
    return "Something that it uses"


def benchmark_script(carried: Carried) -> str:
    """bench.py, with the evaluator's source for the report's reader."""
    lines = source_of(carried.evaluate).splitlines() if carried.evaluate else []
    return "\n# ".join([BENCHMARK, "The evaluator:", *lines]) + "\n" if lines else BENCHMARK
