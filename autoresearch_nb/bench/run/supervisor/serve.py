"""Serving one request at a time: a command alone, a duet on one CPU, or two in turns."""

import ctypes
import os
import pickle
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

from .activity import own_children
from .child import Child
from .turns import Turns

# A busy loop for the place of a duet's side that has ended, so that the other gets no faster.
FILLER = ["/bin/sh", "-c", "while kill -0 $PPID; do :; done"]
# Each time we wake on a duet's CPU, the scheduler picks anew. Short turns halve a pair's noise.
DUET_TURN_S = 0.001
TICK_S = 0.25
PAUSE_S = 1  # waking so much too late means that we were stopped, or that the machine slept
PR_SET_CHILD_SUBREAPER = 36


class Pulse:
    """Notices that the machine slept, or that we were stopped.

    Sleep shows only on the calendar. Deadlines are on a clock that counts a stop but no sleep.
    """

    def __init__(self) -> None:
        self.calendar, self.clock = time.time(), time.perf_counter()

    def beat(self, running: list[Child]) -> float:
        """Forgive the running commands any pause since the last beat. Returns the clock's time."""
        calendar, clock = time.time(), time.perf_counter()
        if calendar - self.calendar > TICK_S + PAUSE_S:
            for child in running:
                child.forgive(clock - self.clock)
        self.calendar, self.clock = calendar, clock
        return clock


def main() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    wakeup, wakeup_end = os.pipe()
    os.set_blocking(wakeup_end, False)
    signal.set_wakeup_fd(wakeup_end, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    for ending in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            requests, cpu, in_turns = pickle.load(sys.stdin.buffer)
            try:
                answer: object = serve(requests, cpu, in_turns, wakeup)
            except OSError as error:
                answer = error
            pickle.dump(answer, sys.stdout.buffer)
            sys.stdout.buffer.flush()


def serve(
    requests: list[dict[str, Any]], cpu: int | None, in_turns: bool, wakeup: int
) -> list[dict[str, Any]]:
    """Run the commands at once. With a CPU they share it, and a filler replaces one that ends."""
    children: list[Child] = []
    filler = turns = None
    everywhere = os.sched_getaffinity(0) if sys.platform == "linux" else set()
    try:
        if cpu is not None:
            pin({cpu})
        for request in requests:
            children.append(Child(request))
            if in_turns:
                children[-1].send(signal.SIGSTOP)
        for child in children:
            child.begin()
        pulse, turns = Pulse(), Turns(children) if in_turns else None
        while running := [child for child in children if child.result is None]:
            if cpu is not None and filler is None and len(running) < len(children):
                filler = subprocess.Popen(FILLER, stdout=subprocess.DEVNULL, start_new_session=True)
            if turns:
                watch(children, running, wakeup, pulse, max(turns.due - time.perf_counter(), 0))
                turns.go_on()
            else:
                watch(children, running, wakeup, pulse, TICK_S if cpu is None else DUET_TURN_S)
    finally:
        if cpu is not None:
            pin(everywhere)
        for child in children:
            if child.result is None:
                child.kill()
        if filler is not None:
            filler.kill()
            filler.wait()
        end_strays()
        for child in children:
            if child.latch:
                child.latch.close()
    return [child.answer() | (turns.answer(child) if turns else {}) for child in children]


def watch(
    children: list[Child], running: list[Child], wakeup: int, pulse: Pulse, longest: float
) -> None:
    """Wait for one event: output, an exit, a sample, a deadline or the campaign's death."""
    pipes = {pipe: child for child in children for pipe in child.pipes}
    now = time.perf_counter()
    waits = [longest, *(max(child.deadline - now, 0.01) for child in running)]
    waits += [max(child.activity.due - now, 0) for child in running if child.activity]
    ready = select.select([0, wakeup, *pipes], [], [], min(waits))[0]
    now = pulse.beat(running)
    if 0 in ready:  # our standard input has closed, so the campaign is dead
        sys.exit()
    if wakeup in ready:
        os.read(wakeup, 4096)
        for child in running:
            child.collect(now)
    for pipe in pipes.keys() & ready:
        pipes[pipe].read(pipe)
    for child in running:
        if child.result is None and now > child.deadline:
            child.time_out(now)
        elif child.result is None and child.activity and now >= child.activity.due:
            child.activity.sample()


def end_strays() -> None:
    """End what left its process group. On Linux such orphans become our children."""
    while strays := own_children():
        for pid in strays:
            try:
                os.kill(pid, signal.SIGKILL)
            except PermissionError:  # it runs as another user
                return
            os.waitpid(pid, 0)


def pin(cpus: set[int]) -> None:
    """Choose our CPUs, which children inherit."""
    if sys.platform == "linux":
        os.sched_setaffinity(0, cpus)
