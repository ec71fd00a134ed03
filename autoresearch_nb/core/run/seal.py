"""What a sealed command can see and write, as arguments for bubblewrap."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from glob import glob
from pathlib import Path

from ..settings import Sandbox
from ..text import SECRET_NAME, SECRET_SHAPE
from . import bubblewrap
from .role import Role

ARRIVALS, KEPT = "artifacts", "artifacts-kept"  # beside the trees; in the campaign's folder
BUILDING = (Role.SETUP, Role.BUILD)
CACHES = """
.cache .cargo .rustup go/pkg .npm .yarn .bun .m2 .gradle .ivy2 .nuget .gem .composer .ccache
.local/share/uv .local/share/pnpm .conda/pkgs
""".split()
CACHE_VARIABLES = """
XDG_CACHE_HOME CARGO_HOME GOPATH GOCACHE GOMODCACHE GRADLE_USER_HOME CCACHE_DIR SCCACHE_DIR
UV_CACHE_DIR PIP_CACHE_DIR npm_config_cache COMPOSER_HOME
""".split()
ACCELERATORS = ("/dev/nvidia*", "/dev/dri", "/dev/kfd", "/dev/dxg", "/dev/accel*")
# Services behind these sockets would run a command outside the seal.
WAYS_OUT = "user dbus docker.sock containerd podman systemd/private".split()
CREDENTIAL = re.compile(r"(?i)PASSWD|PASSPHRASE|(?:^|_)(?:AUTH|PASS|PAT|JWT)(?:_|$)")
PASSWORD_IN_ADDRESS = re.compile(r"://[^/\s:@]*:[^/\s@]+@")


class Access(IntEnum):
    """Of two for one path, the later wins."""

    THROWAWAY = 0
    READ = 1
    WRITE = 2
    NONE = 3


Mounts = Sequence[tuple[Path, Access]]


@dataclass(frozen=True)
class Seal:
    settings: Sandbox
    tree: Path
    builds: Path  # the tree's own
    campaign: Path
    checkout: Path
    view: Mounts = ()  # for a proposer

    def wrapper(self, role: Role, cwd: Path, scratch: Sequence[Path]) -> list[str]:
        """`scratch` are folders that the caller reads, and then removes."""
        online = self.settings.network or role in (*BUILDING, Role.PROPOSER)
        written = [*scratch, *self._kept(role)]
        mounts = [(place, Access.THROWAWAY) for place in _shared_places()]
        closed = [Path("/run", name) for name in WAYS_OUT] if online else [Path("/run")]
        mounts += [(path, Access.NONE) for path in closed if path.resolve() not in written]
        mounts += [(path, Access.WRITE) for path in written]
        # These stay out of reach, also where they lie in a cache or another writable folder.
        for path in (self.tree.parent.parent, self.campaign, self.checkout):
            if any(path.is_relative_to(each) for each in written):
                mounts.append((path, Access.READ))
        # Or a run could hand its results to the next.
        mounts += [
            (self.tree.with_name(ARRIVALS), Access.NONE),
            (self.campaign / KEPT, Access.NONE),
        ]
        own = Access.THROWAWAY if bubblewrap.can_throw_away(self.tree) else Access.READ
        own = Access.WRITE if role in (*BUILDING, Role.PROPOSER) else own
        self.builds.mkdir(exist_ok=True)
        mounts += [(self.tree, own), (self.builds, own)]
        mounts += self.view if role == Role.PROPOSER else []
        devices = [name for pattern in ACCELERATORS for name in glob(pattern)]
        return [
            *bubblewrap.start(),
            # Without it, root cannot start an agent's own sandbox inside this one.
            *(["--cap-add", "CAP_SETFCAP"] if role == Role.PROPOSER and not os.getuid() else []),
            *([] if online else ["--unshare-net"]),
            *(word for name in devices for word in ("--dev-bind", name, name)),
            *_arguments(mounts),
            *("--ro-bind-try", "/run/current-system", "/run/current-system"),  # NixOS's programs
            *("--chdir", str(cwd)),
        ]

    def environment(self, role: Role, env: Mapping[str, str]) -> dict[str, str]:
        """A proposer needs its key, and setup those of private registries."""
        trusted = role in (Role.SETUP, Role.PROPOSER)
        kept = {
            name: value
            for name, value in env.items()
            if trusted or name in self.settings.variables or not is_key(name, value)
        }
        temporary = "/tmp" if Path("/tmp").resolve() in _shared_places() else "/dev/shm"
        return kept | {"TMPDIR": temporary}

    def _kept(self, role: Role) -> list[Path]:
        made = [self.campaign / Path(name).expanduser() for name in self.settings.writable]
        made += [Path.home() / ".cache"] if role in BUILDING else []
        for path in made:
            if not path.exists() and os.access(next(filter(Path.exists, path.parents)), os.W_OK):
                path.mkdir(parents=True, exist_ok=True)
        if role in BUILDING:
            made += [Path.home() / name for name in CACHES]
            made += [Path(os.environ[name]) for name in CACHE_VARIABLES if os.environ.get(name)]
        return [path.resolve() for path in made]


def is_key(name: str, value: str) -> bool:
    named = SECRET_NAME.search(name) or CREDENTIAL.search(name)
    return bool(named or SECRET_SHAPE.match(value) or PASSWORD_IN_ADDRESS.search(value))


def _shared_places() -> list[Path]:
    """Where programs write without asking."""
    places = dict.fromkeys(path.resolve() for path in (Path("/tmp"), Path.home()))
    return [place for place in places if bubblewrap.can_throw_away(place)]


def _arguments(mounts: Mounts) -> list[str]:
    """Outer folders first, so that what is said of an inner one holds."""
    chosen = dict(sorted(((path.resolve(), access) for path, access in mounts), key=lambda m: m[1]))
    words, emptied = [], []
    for path in sorted(filter(os.path.exists, chosen), key=lambda path: path.parts):
        access, name = chosen[path], str(path)
        above = next((chosen[parent] for parent in path.parents if parent in chosen), None)
        if access == Access.THROWAWAY:
            words += [] if above == access and _on_one_device(path) else bubblewrap.throwaway(path)
        elif access != Access.NONE:
            words += ["--bind" if access == Access.WRITE else "--ro-bind", name, name]
        elif above != access and path.is_dir():
            words += ["--tmpfs", name]
            emptied += ["--remount-ro", name]
        elif above != access:
            words += ["--ro-bind", os.devnull, name]
    return words + emptied


def _on_one_device(path: Path) -> bool:
    """An overlay leaves out what is mounted under it."""
    return len({each.stat().st_dev for each in (path, *path.parents[:-1])}) == 1
