"""The kernel that the launcher starts: IPython's, with the current folder kept off its path."""

import sys

from ipykernel.kernelapp import IPKernelApp

if __name__ == "__main__":
    options = ["--InteractiveShellApp.ignore_cwd=True", "--HistoryManager.enabled=False"]
    options += ["--InteractiveShellApp.exec_PYTHONSTARTUP=False", "--log-level=ERROR"]
    IPKernelApp.launch_instance([*sys.argv[1:], *options])
