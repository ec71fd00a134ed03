"""What bubblewrap can do on this host. That is found by trying, since many systems forbid it."""

import os
import shutil
import sys
from functools import cache
from pathlib import Path

from ...common.text import one_line
from . import process

# Without --as-pid-1, the command's CPU time and peak memory would be lost to us.
APART = "--unshare-pid --as-pid-1 --unshare-ipc --cap-drop ALL --die-with-parent".split()
MACHINE = "--ro-bind / / --dev /dev --proc /proc".split()


def program() -> str | None:
    return shutil.which("bwrap") or shutil.which("bwrap", path=Path(sys.executable).parent)


def start() -> list[str]:
    """How every sealed command line begins: processes apart, and the machine read-only."""
    return [program() or "bwrap", *APART, *MACHINE]


def allow_nesting() -> list[str]:
    """The arguments that root needs to start an agent's own sandbox inside ours."""
    return [] if os.getuid() else ["--cap-add", "CAP_SETFCAP"]


def can_nest() -> bool:
    """Whether an agent's own sandbox can start inside ours. An AppArmor profile may forbid it."""
    inner = [
        program() or "bwrap",
        *"--unshare-user --unshare-pid --unshare-net --ro-bind / / --dev /dev".split(),
    ]
    return not _complaint(*start(), *allow_nesting(), *inner)


def throwaway(path: Path) -> list[str]:
    """The arguments that show a folder as it is, and forget what is written to it."""
    return ["--overlay-src", str(path), "--tmp-overlay", str(path)]


def obstacle() -> str:
    """Why nothing can be sealed here, with the remedy. Empty if it can."""
    if sys.platform != "linux":
        system = "macOS" if sys.platform == "darwin" else sys.platform
        return f"{system} is not sealed: bubblewrap needs Linux. Use a Linux machine for that."
    if not program():
        return "bubblewrap is not installed. Install it with apt, dnf or conda."
    if said := _complaint(*start(), "--unshare-net"):
        return (
            f"This system forbids bubblewrap's namespaces ({said}). On Ubuntu, allow `userns` for "
            "bwrap in an AppArmor profile; in a container, allow user namespaces."
        )
    return ""


def can_throw_away(path: Path) -> bool:
    """Whether `throwaway` works for this folder.

    It takes bubblewrap 0.11, and a file system that can lie under an overlay.
    """
    return path.is_dir() and path != Path("/") and not _complaint(*start(), *throwaway(path))


@cache
def _complaint(*wrapper: str) -> str:
    """Try a command under this wrapper, and return its error. Empty if it worked."""
    result = process.run(process.Command("true", Path("/"), os.environ, 60, wrapper=wrapper))
    return "" if result.ok else one_line(result.stderr) or f"it {result.ending}"
