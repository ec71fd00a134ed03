"""Holding a sealed command back until its seal is built, so that this is no part of its time."""

import os
import socket
from contextlib import suppress

from .activity import children, cpu_seconds

# A shell stays as the seal's first process. The command must not be that one, which ignores
# signals and inherits orphans.
RUN = '/bin/sh -c "$0"; exit $?'
# It reports on its standard input, a socket, that it has arrived, and waits there for a line.
WAIT_THEN_RUN = f"printf . >&0; read _; exec </dev/null; {RUN}"
LONGEST_SETUP_S = 60


class Latch:
    def __init__(self) -> None:
        self._ours, self.stdin = socket.socketpair()
        self.setup_cpu_s = 0.0
        self._namespaces: list[int] = []

    def await_arrival(self, pid: int) -> None:
        """Wait until the seal is built, and note the CPU time that took.

        Returns at once if bubblewrap has failed.
        """
        self.stdin.close()
        self._ours.settimeout(LONGEST_SETUP_S)
        with suppress(OSError):
            self._ours.recv(1)
            inner = children(f"/proc/{pid}/task/{pid}")
            self.setup_cpu_s = sum(cpu_seconds(f"/proc/{each}") for each in (pid, *inner))
            if not inner:
                return
            # Hold the namespaces open. Their last holder spends the time to take them apart, and
            # that must not be the command.
            for name in ("mnt", "net", "ipc"):
                self._namespaces.append(os.open(f"/proc/{inner[0]}/ns/{name}", os.O_RDONLY))

    def open(self) -> None:
        with suppress(OSError):
            self._ours.send(b"\n")

    def close(self) -> None:
        self._ours.close()
        while self._namespaces:
            os.close(self._namespaces.pop())
