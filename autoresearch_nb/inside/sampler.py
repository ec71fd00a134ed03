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
from functools import partial

INTERVAL_S = 0.0003
SUBTRACTS = re.compile(r"\(\)\s*-\s*[\w(]")
now = time.perf_counter
samples = []  # each with the seconds since the one before, since a call into C puts them off
stretches = []  # of samples between two readings of a clock, with the place of the first
started = {}  # by frame
last = [now()]


def sample(_, frame):
    seconds, stack = now() - last[0], []
    if frame.f_lineno == frame.f_code.co_firstlineno and frame.f_back:
        frame = frame.f_back  # a signal waits for the next call, but the time was the caller's
    while frame:
        stack.append((frame.f_code, frame.f_lineno or 0))
        frame = frame.f_back
    samples.append((seconds, tuple(stack)))
    # Slower as a run gets long, and only from here, so that samples cannot pile up.
    signal.setitimer(signal.ITIMER_REAL, INTERVAL_S * (1 + len(samples) // 2000))
    last[0] = now()


def watched(clock, script):
    def read():
        frame = sys._getframe(1)
        file, line, key = frame.f_code.co_filename, frame.f_lineno, (frame.f_code, id(frame))
        if file in (script, "<timeit-src>") or os.path.basename(file).startswith("autoresearch_"):
            begun = started.pop(key, None)
            stops = SUBTRACTS.search(linecache.getline(file, line))
            if begun and (stops or begun[1] <= line):
                stretches.append((begun[0], len(samples), (file, begun[1])))
            elif not stops:
                started[key] = len(samples), line
        return clock()

    return partial(read)  # like the clock itself, no method when a class holds it


def timed():
    """Of the innermost stretches, less the first of many, which is a warm-up."""
    inner = [
        s
        for s, before in zip(stretches, [None, *stretches])
        if not before or before[0] < s[0] or before[1] <= s[0]
    ]
    places = [place for _, _, place in inner]
    if inner and places.count(places[0]) > 2:
        inner = inner[1:]
    return [each for start, end, _ in inner for each in samples[start:end]]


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


def write(output):
    chosen, weights = timed(), {}
    for seconds, stack in chosen or samples:
        weights[stack] = weights.get(stack, 0) + seconds
    stacks = [
        (
            seconds,
            [
                (c.co_name, c.co_filename, c.co_firstlineno, line)
                for c, line in stack
                if c.co_filename != __file__
            ],
        )
        for stack, seconds in weights.items()
    ]
    with open(output, "w") as file:
        json.dump({"timed": bool(chosen), "stacks": stacks}, file)


main()
