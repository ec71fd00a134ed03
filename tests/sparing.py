"""What spares most tests seconds of start-up. A test that is marked `whole` takes none of these."""

import io
import os
import subprocess
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout
from unittest.mock import patch

from jupyter_client.blocking import BlockingKernelClient
from PIL import Image

from autoresearch_nb import cli
from autoresearch_nb.jupyter.manager import kernel_manager


def execute_in_this_process(project, arguments, stdin):
    out, errors, code = io.StringIO(), io.StringIO(), 0
    with chdir(project.root), redirect_stdout(out), redirect_stderr(errors):
        try:
            with patch("sys.stdin", io.StringIO(stdin)):
                cli.execute(arguments)
        except SystemExit as end:
            code = end.code or 0
    return subprocess.CompletedProcess(arguments, code, out.getvalue(), errors.getvalue())


def blank_plot(*_):
    saved = io.BytesIO()
    Image.new("1", (1, 1)).save(saved, "PNG")
    return saved.getvalue()


class SharedKernel:
    """One real kernel for our notebooks in many tests, given each test's variables and folder."""

    def __init__(self):
        self.stack, self.manager = ExitStack(), None

    @contextmanager
    def __call__(self, command):
        if not self.manager:
            self.manager = self.stack.enter_context(kernel_manager(command))
        if self.manager.has_kernel:
            self._follow_this_process()
        yield self.manager

    def _follow_this_process(self):
        client = BlockingKernelClient()
        client.load_connection_info(self.manager.get_connection_info())
        client.start_channels(iopub=False, stdin=False, hb=False, control=False)
        lines = ["import os", "os.environ.clear()"]
        lines += [f"os.environ.update({dict(os.environ)!r})", f"os.chdir({os.getcwd()!r})"]
        reply = client.execute("\n".join(lines), silent=True, reply=True, timeout=120)
        client.stop_channels()
        assert reply["content"]["status"] == "ok", reply
