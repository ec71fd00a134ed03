"""One command, in a session of its own."""

import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

from .activity import Activity, can_sample, children
from .latch import RUN, WAIT_THEN_RUN, Latch
from .output import Spool
from .progress import Progress


class Child:
    def __init__(self, request: dict[str, Any]) -> None:
        self.result: dict[str, Any] | None = None
        self.timed_out = self.paused = False
        self.timeout_s, self.grace_s = request["timeout_s"], request["grace_s"]
        self.keep = request["keep"]
        self.stdout, self.stderr = bytearray(), bytearray()  # the last `keep` bytes of each
        self.spool = Spool(request["spool"], request["words"]) if request["spool"] else None
        self.progress = Progress(**request["progress"]) if request["progress"] else None
        self.sampled = request["sampled"] and can_sample()
        self.activity: Activity | None = None
        wrapper = request["wrapper"]
        self.sealed = bool(wrapper)
        # A latch works through standard input, so a command with input of its own has none.
        self.latch = Latch() if wrapper and request["stdin"] == os.devnull else None
        script = []
        if wrapper:
            script.append(WAIT_THEN_RUN if self.latch else RUN)
        (out, out_end), (err, err_end) = os.pipe(), os.pipe()
        self.pipes = {out: False, err: True}  # whether it is standard error
        with open(request["stdin"], "rb") as stdin:
            self.started = time.perf_counter()
            # Not os.posix_spawn, which in conda's builds of Python cannot start a session.
            self.process = subprocess.Popen(
                [*wrapper, "/bin/sh", "-c", *script, request["line"]],
                stdin=self.latch.stdin.fileno() if self.latch else stdin,
                stdout=out_end,
                stderr=err_end,
                cwd=request["cwd"],
                env=request["env"],
                start_new_session=True,
            )
        os.close(out_end)
        os.close(err_end)
        if self.latch:
            self.latch.await_arrival(self.process.pid)

    def begin(self) -> None:
        """Let a latched command go, and set the deadline."""
        if self.latch:
            self.started = time.perf_counter()
            self.latch.open()
        self.deadline = self.started + self.timeout_s
        self.activity = Activity() if self.sampled else None

    def read(self, pipe: int) -> None:
        chunk, is_error = os.read(pipe, 1 << 16), self.pipes[pipe]
        tail = self.stderr if is_error else self.stdout
        tail += chunk
        del tail[: -self.keep]
        if self.spool:
            self.spool.add(is_error, chunk)
        if self.progress:
            self.progress.read(is_error, chunk)
            if self.progress.ended_at is not None and self.result is None:
                self.kill()
        if not chunk:
            os.close(pipe)
            del self.pipes[pipe]

    def collect(self, now: float) -> None:
        """Take the result if the command has ended."""
        pid, status, usage = os.wait4(self.process.pid, os.WNOHANG)
        if pid:
            self.kill()
            self.process.returncode = os.waitstatus_to_exitcode(status)
            setup_cpu_s = self.latch.setup_cpu_s if self.latch else 0
            self.result = {
                "exit_code": self.process.returncode,
                "timed_out": self.timed_out,
                "paused": self.paused,
                "wall_s": now - self.started,
                "cpu_s": max(usage.ru_utime + usage.ru_stime - setup_cpu_s, 0),
                "memory_mb": usage.ru_maxrss / (1024 if sys.platform == "linux" else 1024**2),
            }

    def forgive(self, seconds: float) -> None:
        """Leave a pause of the machine out of the command's time, and note that there was one."""
        self.paused = True
        self.started += seconds
        self.deadline += seconds

    def time_out(self, now: float) -> None:
        """Interrupt the command, or kill it if it has no time of grace or has used that up."""
        if self.timed_out or not self.grace_s:
            self.kill()
        else:
            self.deadline = now + self.grace_s
            pids = [self.process.pid]
            if self.sealed:
                for _ in range(2):  # past bubblewrap, and its first process
                    pids = [inner for pid in pids for inner in children(f"/proc/{pid}/task/{pid}")]
            with suppress(IndexError, ProcessLookupError, PermissionError):
                os.kill(pids[0], signal.SIGINT)
        self.timed_out = True

    def kill(self) -> None:
        self.send(signal.SIGKILL)

    def send(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def answer(self) -> dict[str, Any]:
        """Read the rest of the output, and return the fields of a `process.Result`."""
        # Bounded, because a process that escaped may hold a pipe open.
        until = time.perf_counter() + 1
        while self.pipes and (left := until - time.perf_counter()) > 0:
            for pipe in select.select(list(self.pipes), [], [], left)[0]:
                self.read(pipe)
        for pipe in self.pipes:
            os.close(pipe)
        stdout, stderr = (tail.decode(errors="replace") for tail in (self.stdout, self.stderr))
        answer = {**(self.result or {}), "stdout": stdout, "stderr": stderr}
        if spool := self.spool:
            spool.file.close()
            answer |= {"thinned": spool.thinned, "overflowed": spool.overflowed}
        if self.progress:
            answer |= self.progress.answer()
        if activity := self.activity:
            activity.finish()
            answer |= {"waiting_s": activity.waiting_s, "parallel_s": activity.parallel_s}
        return answer
