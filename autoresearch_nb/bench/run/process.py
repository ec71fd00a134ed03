"""The one place where users' commands are run: bounded in time and output, and never orphaned."""

import atexit
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...common.errors import CampaignError
from ...common.keys import redact
from ...common.text import last_part, plain
from ...git.command import GIT_LOCATION

KEPT_OUTPUT = 64 * 1024
# The supervisor is loaded as a package of its own, so that none of the rest comes with it.
BOOT = "import sys; sys.path.append(sys.argv[1]); from supervisor.serve import main; main()"
SET_BY_KERNEL = """
MPLBACKEND FORCE_COLOR CLICOLOR CLICOLOR_FORCE TERM PAGER GIT_PAGER JPY_PARENT_PID
""".split()
KEEP_AWAKE = (
    ["caffeinate", "-i"],
    ["systemd-inhibit", "--what=idle", "--who=autoresearch-nb", "--why=A campaign is running"],
)


@dataclass(frozen=True)
class Command:
    line: str
    cwd: Path
    env: Mapping[str, str]
    timeout_s: float
    stdin: str = ""
    keep: int = KEPT_OUTPUT  # how many bytes at the end of each stream the result holds
    spool: str = ""  # a file for all of the output, of which `keep` is only the end
    words: Sequence[bytes] = ()  # past a spool's limit, lines with one of these are still kept
    sampled: bool = False  # watch for waiting and threads
    wrapper: Sequence[str] = ()  # bubblewrap and its arguments, whose own time is left out
    grace_s: float = 0  # at its timeout it is interrupted, and killed only after so long
    progress: Mapping[str, Any] | None = None  # how to follow its PROGRESS lines: see `Progress`


@dataclass(frozen=True)
class Result:
    exit_code: int
    timed_out: bool
    wall_s: float
    cpu_s: float
    memory_mb: float
    stdout: str
    stderr: str
    thinned: bool = False  # the spool holds only some of the lines
    overflowed: bool = False  # even those were too many
    waiting_s: float | None = None  # None unless it was sampled
    parallel_s: float | None = None
    paused: bool = False  # the machine slept meanwhile, so that what it timed is void
    turns_s: float | None = None  # the sum of its own turns
    strayed: bool = False  # a process did not keep to the turns
    curve: Sequence[tuple[float, float]] = ()  # from its PROGRESS lines
    unread_progress: bool = False  # it printed some, and none could be read
    ended_at: float | None = None  # the share at which it was found hopeless
    behind: float = 0  # by how many margins

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.timed_out

    @property
    def ending(self) -> str:
        if self.timed_out:
            return f"timed out after {self.wall_s:.0f} s"
        if self.exit_code < 0:
            return f"was killed by signal {-self.exit_code}"
        return f"exited with {self.exit_code}"

    def tail(self, size: int = 4000) -> str:
        """The end of both streams, in about `size` characters and without keys."""
        streams = [
            redact(plain(text)).strip() for text in (self.stdout, self.stderr) if text.strip()
        ]
        return "\n".join(last_part(text, size // len(streams)) for text in streams)


def user_environment() -> dict[str, str]:
    """Our environment, without what a kernel or a git hook added to it."""
    added = [*GIT_LOCATION, *(SET_BY_KERNEL if "JPY_PARENT_PID" in os.environ else ())]
    return {name: value for name, value in os.environ.items() if name not in added}


def run(command: Command) -> Result:
    return run_together([command])[0]


def run_together(
    commands: Sequence[Command], cpu: int | None = None, in_turns: bool = False
) -> list[Result]:
    """Start the commands at once, on one CPU or in turns if asked, and wait for all of them."""
    with ExitStack() as stack:
        requests = [
            {**vars(c), "cwd": str(c.cwd), "env": dict(c.env), "stdin": _input_file(c, stack)}
            for c in commands
        ]
        answer = _ask((requests, cpu, in_turns))
    if not isinstance(answer, list):
        raise CampaignError(f"Could not start `{commands[0].line}`: {answer}")
    return [Result(**fields) for fields in answer]


def _input_file(command: Command, stack: ExitStack) -> str:
    if not command.stdin:
        return os.devnull
    path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "input")
    path.write_text(command.stdin, encoding="utf-8", errors="replace")
    return str(path)


# Supervisors are reused. Each serves one request at a time.
_idle: list[subprocess.Popen[bytes]] = []
_busy: set[subprocess.Popen[bytes]] = set()


def _ask(request: object) -> object:
    """Send a request to an idle supervisor, or to a new one, and wait for its answer."""
    try:
        supervisor = _idle.pop()
    except IndexError:
        supervisor = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", BOOT, str(Path(__file__).parent)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    assert supervisor.stdin and supervisor.stdout
    _busy.add(supervisor)
    try:
        pickle.dump(request, supervisor.stdin)
        supervisor.stdin.flush()
        answer = pickle.load(supervisor.stdout)
    except (EOFError, BrokenPipeError):
        raise _why_it_ended(supervisor) from None
    except BaseException:
        _dismiss(supervisor)
        raise
    finally:
        _busy.discard(supervisor)
    _idle.append(supervisor)
    return answer


def _why_it_ended(supervisor: subprocess.Popen[bytes]) -> CampaignError:
    _, stderr = supervisor.communicate()
    said = stderr.decode(errors="replace")
    if (code := supervisor.returncode) < 0 or code > 128:
        number = -code if code < 0 else code - 128
        return CampaignError(
            f"A command was ended from outside, by signal {number}. Run again to resume."
        )
    return CampaignError(
        f"The process that starts commands failed on {sys.executable}. Try autoresearch-nb on "
        f"another Python, and report this:\n{last_part(plain(said), 2000)}"
    )


def _dismiss(supervisor: subprocess.Popen[bytes]) -> None:
    supervisor.terminate()
    with suppress(OSError, ValueError):
        supervisor.communicate()


def end_running() -> None:
    """End the commands that other threads are waiting for."""
    for supervisor in list(_busy):
        supervisor.terminate()


@atexit.register
def _dismiss_idle() -> None:
    while _idle:
        _dismiss(_idle.pop())


@contextmanager
def staying_awake() -> Iterator[None]:
    """Hold off idle sleep. The holder reads our pipe, so that it ends with us however we end."""
    words = next((words for words in KEEP_AWAKE if shutil.which(words[0])), None)
    if words is None:
        yield
        return
    quiet = subprocess.DEVNULL
    holder = subprocess.Popen([*words, "cat"], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)
    try:
        yield
    finally:
        with suppress(subprocess.TimeoutExpired):
            holder.communicate(timeout=1)
        holder.kill()


def detach(arguments: Sequence[str], log: Path) -> subprocess.Popen[bytes]:
    """Start our own command line so that it outlives this process."""
    with log.open("wb") as output:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "autoresearch_nb", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=user_environment(),
            start_new_session=True,
        )
