"""A kernel that opens no port, and that does not outlive its use."""

import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

LONGEST_FOLDER = 60  # a socket's path must be short


@contextmanager
def kernel_manager(kernel: str | list[str]) -> Iterator[Any]:
    """Give a kernel's manager, and kill the kernel afterwards.

    `kernel` is the name of an installed one, or the command that starts one.
    """
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager

    place = None if len(tempfile.gettempdir()) < LONGEST_FOLDER else "/tmp"
    with tempfile.TemporaryDirectory("", "kernel-", place, ignore_cleanup_errors=True) as scratch:
        manager = AsyncKernelManager(
            transport="ipc", ip=f"{scratch}/socket", connection_file=f"{scratch}/kernel.json"
        )
        if isinstance(kernel, str):
            manager.kernel_name = kernel
        else:
            manager.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
            assert manager.kernel_spec
            manager.kernel_spec.argv = [*kernel, "-f", "{connection_file}"]
        try:
            yield manager
        finally:
            if process := getattr(manager.provisioner, "process", None):
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
