"""Runs a Python benchmark, and writes the stacks that it was in while its clock ran.

Usage: sampler.py OUTPUT (SCRIPT | -m MODULE) ARGUMENTS. It needs only Python 3.8 or later.
"""

import json
import linecache
import os
import re
import runpy
import signal
import sys
import time
from collections import namedtuple
from functools import partial, update_wrapper

INTERVAL_S = 0.0003
SUBTRACTS = re.compile(r"\(\)\s*-\s*[\w(]")  # as in `perf_counter() - start`
HARNESS = re.compile(r"<timeit-src>|/pytest_benchmark/|(?:^|/)autoresearch_[^/]*$")
now = time.perf_counter
# Each is (seconds since the one before, stack). The seconds vary, as a call into C delays a sample.
samples = []
stretches = []  # in the order in which they ended
started = {}  # by frame, the number of samples and the line when it started a clock
last = [now()]  # when the last sample was taken

# The samples between two readings of a clock, and the file and line of the first reading.
Stretch = namedtuple("Stretch", "start end place")


def sample(_, frame):
    seconds, stack = now() - last[0], []
    if frame.f_lineno == frame.f_code.co_firstlineno and frame.f_back:
        frame = frame.f_back  # a signal waits for the next call, but the time was the caller's
    while frame:
        stack.append((frame.f_code, frame.f_lineno or 0))
        frame = frame.f_back
    samples.append((seconds, tuple(stack)))
    # The interval grows as a run gets long. It starts only now, so that samples cannot pile up.
    signal.setitimer(signal.ITIMER_REAL, INTERVAL_S * (1 + len(samples) // 2000))
    last[0] = now()


def watched(clock, script):
    """A stand-in for a clock, which notes the stretches that the benchmark times with it."""

    def read():
        frame = sys._getframe(1)
        file, line, key = frame.f_code.co_filename, frame.f_lineno, (frame.f_code, id(frame))
        if file == script or HARNESS.search(file):
            start, start_line = started.pop(key, (None, None))
            stops = SUBTRACTS.search(linecache.getline(file, line))
            if start is not None and (stops or start_line <= line):
                stretches.append(Stretch(start, len(samples), (file, start_line)))
            elif not stops:
                started[key] = len(samples), line
        return clock()

    # Like the real clock, a partial does not become a method in a class.
    return update_wrapper(partial(read), clock)


def timed():
    """The samples of the innermost stretches, without the first of many, which is a warm-up."""
    inner = [
        stretch
        for stretch, before in zip(stretches, [None, *stretches])
        if not (before and stretch.start <= before.start and stretch.start < before.end)
    ]
    places = [stretch.place for stretch in inner]
    if inner and places.count(places[0]) > 2:
        inner = inner[1:]
    return [each for stretch in inner for each in samples[stretch.start : stretch.end]]


def main():
    output, *sys.argv = sys.argv[1:]
    module, pid = sys.argv[0] == "-m", os.getpid()
    for name in ("perf_counter", "process_time", "monotonic", "time"):
        for clock in (name, f"{name}_ns"):
            setattr(time, clock, watched(getattr(time, clock), sys.argv[0]))
    sys.path[0] = os.getcwd() if module else os.path.dirname(os.path.abspath(sys.argv[0]))
    signal.signal(signal.SIGALRM, sample)
    signal.siginterrupt(signal.SIGALRM, False)
    signal.setitimer(signal.ITIMER_REAL, INTERVAL_S)
    try:
        if module:
            del sys.argv[0]
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(sys.argv[0], run_name="__main__")
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        if os.getpid() == pid:
            write(output)


def frames_of(stack):
    """Each frame that is not the sampler's own, as (function, file, first line, current line)."""
    return [
        (code.co_name, code.co_filename, code.co_firstlineno, line)
        for code, line in stack
        if code.co_filename != __file__
    ]


def write(output):
    chosen, weights = timed(), {}
    for seconds, stack in chosen or samples:
        weights[stack] = weights.get(stack, 0) + seconds
    stacks = [(seconds, frames_of(stack)) for stack, seconds in weights.items()]
    used = os.times()
    elsewhere = used.children_user > used.user and not chosen
    with open(output, "w") as file:
        json.dump({"timed": bool(chosen), "stacks": stacks, "elsewhere": elsewhere}, file)


main()
