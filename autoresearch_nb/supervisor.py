"""A small process that starts, times and ends commands for `process`.

It is a process of its own for three reasons. It sees its standard input close when the campaign
dies, even by SIGKILL, and ends every command. A child's peak memory starts at its parent's, so the
parent must be small. And no other thread competes with it when it reads the clock.

It imports only the standard library. Requests and answers are pickles on its standard streams.
"""

import ctypes
import os
import pickle
import re
import select
import signal
import sys
import time
from collections import deque
from contextlib import suppress
from typing import Any

LINUX = sys.platform == "linux"
MATCHED_LINES = 5000
LONGEST_LINE = 4096
FILLER = ["/bin/sh", "-c", "while kill -0 $PPID; do :; done"]
# Each time we wake on a duet's CPU, the scheduler picks anew. Short turns halve a pair's noise.
DUET_TURN_S = 0.001
PR_SET_CHILD_SUBREAPER = 36


class Output:
    """The end of a stream and its lines that match a pattern, in constant memory."""

    def __init__(self, limit: int, pattern: bytes | None, matched: deque[bytes]) -> None:
        self.limit, self.matched = limit, matched
        self.pattern = re.compile(pattern, re.MULTILINE) if pattern else None
        self.tail = bytearray()
        self.open_line = b""

    def add(self, chunk: bytes) -> None:
        self.tail += chunk
        del self.tail[: -self.limit]
        if self.pattern is None:
            return
        # A progress bar ends its lines with a carriage return alone.
        text = self.open_line + (chunk.replace(b"\r", b"\n") or b"\n")
        end = text.rfind(b"\n") + 1
        self.open_line = text[end:][-LONGEST_LINE:]
        position = 0
        while position < end and (match := self.pattern.search(text, position, end - 1)):
            start = text.rfind(b"\n", 0, match.start()) + 1
            position = text.index(b"\n", match.start()) + 1
            self.matched.append(text[start : position - 1][-LONGEST_LINE:])


class Child:
    """One command, in a session of its own."""

    def __init__(self, request: dict[str, Any]) -> None:
        self.matched: deque[bytes] = deque(maxlen=MATCHED_LINES)
        self.result: dict[str, Any] | None = None
        self.timed_out = False
        (out, out_end), (err, err_end) = os.pipe(), os.pipe()
        self.outputs = [Output(request["keep"], request["pattern"], self.matched) for _ in "oe"]
        self.pipes = dict(zip((out, err), self.outputs, strict=True))
        os.chdir(request["cwd"])
        actions: list[tuple[Any, ...]] = [
            (os.POSIX_SPAWN_OPEN, 0, request["stdin"], os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, out_end, 1),
            (os.POSIX_SPAWN_DUP2, err_end, 2),
        ]
        self.started = time.perf_counter()
        self.deadline = self.started + request["timeout_s"]
        self.pid = spawn(["/bin/sh", "-c", request["line"]], request["env"], actions)
        os.close(out_end)
        os.close(err_end)

    def read(self, pipe: int) -> None:
        chunk = os.read(pipe, 1 << 16)
        self.pipes[pipe].add(chunk)
        if not chunk:
            os.close(pipe)
            del self.pipes[pipe]

    def collect(self, now: float) -> None:
        """Take the result if the command has ended."""
        queued_s = 0.0
        with suppress(OSError), open(f"/proc/{self.pid}/schedstat", "rb") as stat:
            queued_s = int(stat.read().split()[1]) / 1e9
        pid, status, usage = os.wait4(self.pid, os.WNOHANG)
        if pid:
            kill_group(pid)
            self.result = {
                "exit_code": os.waitstatus_to_exitcode(status),
                "timed_out": self.timed_out,
                "wall_s": now - self.started,
                "cpu_s": usage.ru_utime + usage.ru_stime,
                "queued_s": queued_s,
                "memory_mb": usage.ru_maxrss / (1024 if LINUX else 1024**2),
            }

    def answer(self) -> dict[str, Any]:
        # Bounded, because a process that escaped may hold a pipe open.
        until = time.perf_counter() + 1
        while self.pipes and (left := until - time.perf_counter()) > 0:
            for pipe in select.select(list(self.pipes), [], [], left)[0]:
                self.read(pipe)
        for pipe in self.pipes:
            os.close(pipe)
        stdout, stderr = (bytes(output.tail) for output in self.outputs)
        texts = {"stdout": stdout, "stderr": stderr, "matched": b"\n".join(self.matched)}
        return {**(self.result or {}), **{k: v.decode(errors="replace") for k, v in texts.items()}}


def spawn(argv: list[str], env: dict[str, str], actions: list[tuple[Any, ...]]) -> int:
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    return os.posix_spawn(
        argv[0], argv, env, file_actions=actions, setsid=True, setsigdef=ignored_by_python
    )


def kill_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def end_strays() -> None:
    """End what left its process group. On Linux such orphans become our children."""
    while True:
        with suppress(OSError), open(f"/proc/self/task/{os.getpid()}/children") as listing:
            strays = [int(pid) for pid in listing.read().split()]
            for pid in strays:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
            if strays:
                continue
        return


def pin(cpus: set[int]) -> None:
    """Choose our CPUs, which children inherit."""
    if sys.platform == "linux":
        os.sched_setaffinity(0, cpus)


def serve(requests: list[dict[str, Any]], cpu: int | None, wakeup: int) -> list[dict[str, Any]]:
    """Run the commands at once. With a CPU they share it, and a filler replaces one that ends."""
    children: list[Child] = []
    filler = None
    everywhere = os.sched_getaffinity(0) if sys.platform == "linux" else set()
    try:
        if cpu is not None:
            pin({cpu})
        children.extend(Child(request) for request in requests)
        while running := [child for child in children if child.result is None]:
            if cpu is not None and filler is None and len(running) < len(children):
                filler = spawn(FILLER, {}, [])
            watch(children, running, wakeup, 3600 if cpu is None else DUET_TURN_S)
    finally:
        if cpu is not None:
            pin(everywhere)
        for child in children:
            if child.result is None:
                kill_group(child.pid)
        if filler is not None:
            kill_group(filler)
            os.waitpid(filler, 0)
        end_strays()
    return [child.answer() for child in children]


def watch(children: list[Child], running: list[Child], wakeup: int, longest: float) -> None:
    """Wait for one event: output, an exit, a deadline or the campaign's death."""
    pipes = {pipe: child for child in children for pipe in child.pipes}
    left = min(child.deadline for child in running) - time.perf_counter()
    ready = select.select([0, wakeup, *pipes], [], [], min(max(left, 0.01), longest))[0]
    now = time.perf_counter()
    if 0 in ready:
        sys.exit()
    if wakeup in ready:
        os.read(wakeup, 4096)
        for child in running:
            child.collect(now)
    for pipe in pipes.keys() & ready:
        pipes[pipe].read(pipe)
    for child in running:
        if child.result is None and now > child.deadline:
            child.timed_out = True
            kill_group(child.pid)


def main() -> None:
    if LINUX:
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    wakeup, wakeup_end = os.pipe()
    os.set_blocking(wakeup_end, False)
    signal.set_wakeup_fd(wakeup_end, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    for ending in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(ending, lambda *_: sys.exit())
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            requests, cpu = pickle.load(sys.stdin.buffer)
            try:
                answer: object = serve(requests, cpu, wakeup)
            except OSError as error:
                answer = error
            pickle.dump(answer, sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
