"""Runs `time_*` benchmarks of an asv suite in this tree, and prints each one's time for a call.

Usage: autoresearch_asv.py FOLDER [LIST]. Each line of LIST is a benchmark's name and how often to
call it. Without LIST, it tries every benchmark once. It needs only Python 3.8 or later.
"""

import importlib
import inspect
import itertools
import os
import re
import signal
import sys
import time
from pathlib import Path

LONGEST_TRY_S = 1  # of one benchmark, with its set-up
LONGEST_SURVEY_S = 40
MOST_COMBINATIONS = 6  # of one benchmark's parameters


def clock():
    """Seconds, without those that this thread has queued for a CPU, as beside another run."""
    queued_ns = 0
    if sys.platform == "linux":
        queued_ns = int(Path("/proc/thread-self/schedstat").read_text().split()[1])
    return time.perf_counter() - queued_ns / 1e9


class Benchmark:
    """One function with one combination of its parameters."""

    def __init__(self, name, function, owners, parameters):
        """`owners` are its module, its instance if it is a method, and the function itself."""
        words = (re.sub(r" at 0x\w+|[^\w.-]+", "", repr(each))[:24] for each in parameters)
        self.name = f"{name}[{','.join(words)}]" if parameters else name
        self.function, self.owners, self.parameters = function, owners, parameters

    def _call_all(self, method, owners, arguments):
        for owner in owners:
            if hasattr(owner, method):
                getattr(owner, method)(*arguments)

    def measure(self, calls):
        """The milliseconds of the first call, and of each further one."""
        make_cache = setting(self.owners, "setup_cache", None)
        cache = make_cache() if make_cache else None
        arguments = self.parameters if cache is None else (cache, *self.parameters)
        # With `number = 1`, a call may use up what the set-up made.
        uses_up = setting(self.owners, "number", 0) == 1
        seconds = []
        for batch in [1, *([1] * calls if uses_up else [calls])]:
            self._call_all("setup", self.owners, arguments)
            seconds.append(self._time(batch, arguments))
            self._call_all("teardown", reversed(self.owners), arguments)
        return 1000 * seconds[0], 1000 * sum(seconds[1:]) / calls

    def _time(self, calls, arguments):
        function, began = self.function, clock()
        start = time.perf_counter()
        for _ in range(calls):
            function(*arguments)
        # A very short call is better timed without the cost of asking for the queue.
        took = time.perf_counter() - start
        return min(took, max(clock() - began, took / 100))


def setting(owners, name, default):
    return next((getattr(each, name) for each in reversed(owners) if hasattr(each, name)), default)


def functions_in(module):
    """Yield the name, the function and the owners of each of a module's timing benchmarks."""
    for name, member in list(vars(module).items()):
        if inspect.isfunction(member) and name.startswith("time_"):
            yield name, member, [module, member]
        elif inspect.isclass(member) and name[0] != "_" and not inspect.isabstract(member):
            for method in dir(member):
                if method.startswith("time_"):
                    instance = member()
                    function = getattr(instance, method)
                    yield f"{name}.{method}", function, [module, instance, function]


def benchmarks_in(module, prefix):
    for name, function, owners in functions_in(module):
        axes = list(setting(owners, "params", []))
        if axes and not isinstance(axes[0], (list, tuple)):
            axes = [axes]
        for parameters in itertools.islice(itertools.product(*axes), MOST_COMBINATIONS):
            yield Benchmark(f"{prefix}{name}", function, owners, parameters)


def modules_in(folder):
    """Yield each module's name for importing, and how its benchmarks' names begin."""
    sys.path.insert(1, str(folder.parent))
    for path in sorted(folder.rglob("*.py")):
        parts = list(path.relative_to(folder).with_suffix("").parts)
        if parts[-1] == "__init__":
            parts.pop()
        yield ".".join([folder.name, *parts]), "".join(f"{part}." for part in parts)


def run(folder, calls_by_name):
    for module, prefix in modules_in(folder):
        if any(name.startswith(prefix) for name in calls_by_name):
            for each in benchmarks_in(importlib.import_module(module), prefix):
                if each.name in calls_by_name:
                    first, later = each.measure(calls_by_name.pop(each.name))
                    print(f"METRIC {each.name}={later} {each.name}@first={first}")


def survey(folder):
    """Try each benchmark in a process of its own, so that a slow or broken one can be left out."""
    until = time.monotonic() + LONGEST_SURVEY_S
    for module, prefix in modules_in(folder):
        try:
            found = list(benchmarks_in(importlib.import_module(module), prefix))
        except Exception as error:
            print(f"{module} cannot be loaded: {error!r}", file=sys.stderr, flush=True)
            continue
        for each in found:
            if time.monotonic() > until:
                return
            if not os.fork():
                try:
                    signal.alarm(LONGEST_TRY_S)
                    print(f"METRIC {each.name}={each.measure(1)[1]}", flush=True)
                finally:
                    os._exit(0)
            os.wait()


if __name__ == "__main__":
    if len(sys.argv) > 2:
        lines = map(str.split, Path(sys.argv[2]).read_text(encoding="utf-8-sig").splitlines())
        run(Path(sys.argv[1]).absolute(), {name: int(calls) for name, calls in filter(None, lines)})
    else:
        survey(Path(sys.argv[1]).absolute())
