"""Running the user's code on the kernel's live data, without changing that.

It runs in a fork of the kernel, which is thrown away. Where a fork is not safe, it runs in the
kernel itself, and the variables that it can reach are put back afterwards.
"""

import gc
import inspect
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from ..common.errors import InputError
from .cell import Cell, Namespace, is_data
from .inputs import copied

# Their threads or devices are lost in a fork, where a call would then hang.
UNSAFE_TO_FORK = ("torch", "jax", "tensorflow", "cupy", "polars", "duckdb", "numba", "pyspark")
Work = Callable[[], Iterable[Any]]


class Ended(Exception):
    """The fork has died, or has been silent for too long."""


def can_fork() -> bool:
    return sys.platform == "linux" and not any(name in sys.modules for name in UNSAFE_TO_FORK)


class Fork:
    """Does some work in a copy of this process, and hands over what that yields."""

    def __init__(self, work: Work, spins_after: bool = False) -> None:
        """With `spins_after`, it keeps its CPU busy until it is closed, as a duet needs."""
        self.connection, theirs = Pipe(duplex=False)
        parent = os.getpid()
        with warnings.catch_warnings(action="ignore"):  # about the kernel's threads
            self.pid = os.fork()
        if not self.pid:
            try:
                _serve(work, theirs.send)
                while spins_after and os.getppid() == parent:
                    pass
            finally:
                os._exit(0)
        theirs.close()

    def __enter__(self) -> "Fork":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)
        with suppress(ChildProcessError):
            os.waitpid(self.pid, 0)
        self.connection.close()

    def next(self, patience_s: float | None = None) -> Any:
        """What the work yields next. An error of the work is raised here, as an InputError."""
        try:
            if not self.connection.poll(patience_s):
                raise Ended("it does not finish")
            problem, found = self.connection.recv()
        except EOFError:
            raise Ended("it ends the process") from None
        if problem:
            raise InputError(problem)
        return found


def _serve(work: Work, send: Callable[[object], None]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The kernel ends us if it is interrupted.
    gc.freeze()  # or a collection would walk through all of the kernel's objects
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115 (until the fork ends)
    for stream in (1, 2):
        os.dup2(sys.stdout.fileno(), stream)

    def run() -> None:
        try:
            for found in work():
                send(("", found))
        except Exception as error:
            send((_told(error), None))

    if "libgomp" in Path("/proc/self/maps").read_text(errors="replace"):
        # OpenMP ties its threads to the one that started them, and would wait for them in vain.
        (thread := threading.Thread(target=run)).start()
        thread.join()
    else:
        run()


def _told(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"A call raised {error!r}."


class Here:
    """Stands in for a `Fork`. It cannot end a call that hangs, but the user can."""

    def __init__(self, work: Work, functions: Iterable[Callable[..., Any]]) -> None:
        self._found, self._functions, self._stack = iter(work()), functions, ExitStack()

    def __enter__(self) -> "Here":
        nowhere = self._stack.enter_context(open(os.devnull, "w"))
        self._stack.enter_context(redirect_stdout(nowhere))
        self._stack.enter_context(redirect_stderr(nowhere))
        self._stack.enter_context(_generators_put_back())
        for function in self._functions:
            self._stack.enter_context(_variables_put_back(function))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def next(self, patience_s: float | None = None) -> Any:
        try:
            return next(self._found)
        except Exception as error:
            raise InputError(_told(error)) from None


def apart(work: Work, functions: Iterable[Callable[..., Any]]) -> Fork | Here:
    """`functions` are the user's, which the work calls."""
    return Fork(work) if can_fork() else Here(work, functions)


def _generators() -> list[tuple[Any, str, str]]:
    """The shared random generators, each with the names of its state's getter and setter."""
    known = [("random", "getstate", "setstate"), ("numpy.random", "get_state", "set_state")]
    return [(sys.modules[name], get, put) for name, get, put in known if name in sys.modules]


def seed_generators(seed: int) -> None:
    for module, *_ in _generators():
        module.seed(seed)


@contextmanager
def _generators_put_back() -> Iterator[None]:
    with ExitStack() as stack:
        for module, get, put in _generators():
            stack.callback(getattr(module, put), getattr(module, get)())
        yield


def names_used(function: Any) -> list[str]:
    """The global names that a function's code uses, and that of its module's functions in turn."""
    namespace: Namespace = getattr(function, "__globals__", {})
    found: dict[str, None] = {}
    codes = [function.__code__] if inspect.isfunction(function) else []
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
        for name in code.co_names:
            if name in namespace and name not in found:
                found[name] = None
                if inspect.isfunction(namespace[name]) and namespace[name].__globals__ is namespace:
                    codes.append(namespace[name].__code__)
    return [*found]


@contextmanager
def _variables_put_back(function: Callable[..., Any]) -> Iterator[None]:
    """Let a function work on copies of the variables that it names."""
    is_cell = isinstance(function, Cell)
    namespace: Namespace = getattr(function, "namespace" if is_cell else "__globals__", {})
    before = dict(namespace)
    names = [name for name in names_used(function) if is_data(namespace[name])]
    try:
        namespace.update(zip(names, copied(tuple(namespace[n] for n in names)), strict=True))
        yield
    finally:
        for name in namespace.keys() - before.keys():
            del namespace[name]
        namespace.update(before)
