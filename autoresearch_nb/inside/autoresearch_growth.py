"""Larger input, and the time and memory that a call takes on it."""

import json
import os
import resource
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from autoresearch_values import LONGEST_ITERATOR, awaited, is_array
from autoresearch_worker import TIMED_OUT

MOST_MEMORY = 4 * 2**30
ONE_MB = 2**20 if sys.platform == "darwin" else 2**10  # in the unit of `ru_maxrss`


def limit_memory():
    """Have a call that wants too much memory fail, before the machine does."""
    with suppress(ValueError):  # The limit is lower already, or the system has none.
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))


def joined(values, inside):
    """One input as large as all of these together.

    A list gets more items or, with `inside`, larger items. A record grows field by field.
    """
    first = values[0]
    kind = type(first)
    if kind in (str, bytes):
        return kind().join(values)
    if kind is tuple or (kind is list and inside):
        return kind(joined(parts, inside and kind is tuple) for parts in zip(*values))
    if kind in (list, set, frozenset):
        return kind(chain.from_iterable(values))
    if kind is dict and (inside or all(value.keys() == first.keys() for value in values)):
        return {key: joined([v[key] for v in values if key in v], False) for key in first}
    if kind is dict:
        return {key: item for value in values for key, item in value.items()}
    if is_array(first) and first.ndim:
        return sys.modules["numpy"].concatenate(values)
    if kind.__module__.startswith("pandas") and hasattr(first, "iloc"):
        return sys.modules["pandas"].concat(values, ignore_index=True)
    return first


def cost_of(prepare, patience):
    """The answer for a larger input. `prepare()` builds it, and returns the call to measure.

    It runs in a process of its own, whose peak memory is then that of this input and this call.
    """
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)  # which also ends a call into C
            signal.setitimer(signal.ITIMER_REAL, patience)
            os.write(writing, json.dumps(_measured(prepare)).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        result = pipe.read()
    _, status = os.waitpid(child, 0)
    if os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGALRM:
        return TIMED_OUT
    return '"result": ' + (result or '{"raised": "a crash"}')


def _measured(prepare):
    limit_memory()
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    try:
        call = prepare()
        start = time.process_time()
        result = awaited(call())
        if isinstance(result, Iterator):
            for _ in islice(result, LONGEST_ITERATOR):
                pass
    except Exception as error:
        return {"raised": type(error).__name__}
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {"seconds": seconds, "megabytes": (peak - before) / ONE_MB}
