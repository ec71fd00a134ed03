"""What a sealed command can see and write, as arguments for bubblewrap."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from glob import glob
from pathlib import Path

from ..settings import Sandbox
from . import bubblewrap
from .role import Role
from .variables import without_keys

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
RUN = Path("/run")
# A socket file does not work through an overlay. With the network, a local database's must.
DATABASE_SOCKET = re.compile(
    r"(?i)\.s\.PGSQL|postgres|mysql|maria|redis|valkey|mongo|memcache|dolt|\bdb\b"
)
# Services behind these sockets would run a command outside the seal.
WAYS_OUT = "user dbus docker.sock containerd podman systemd/private".split()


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
        closed = [RUN / name for name in WAYS_OUT] if online else [RUN]
        mounts += [(path, Access.NONE) for path in closed if path.resolve() not in written]
        mounts += [(path, Access.READ) for path in (*_programs_under_run(), *self._sockets(role))]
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
            *(bubblewrap.allow_nesting() if role == Role.PROPOSER else []),
            *([] if online else ["--unshare-net"]),
            *(word for name in devices for word in ("--dev-bind", name, name)),
            *_arguments(mounts),
            *("--ro-bind-try", "/run/current-system", "/run/current-system"),  # NixOS's programs
            *("--chdir", str(cwd)),
        ]

    def environment(self, role: Role, env: Mapping[str, str]) -> dict[str, str]:
        """A proposer needs its key, and setup those of private registries."""
        trusted = role in (Role.SETUP, Role.PROPOSER)
        kept = dict(env) if trusted else without_keys(env, self.settings.variables)
        if "PATH" in kept:
            kept["PATH"] = os.pathsep.join(map(_past_links_in_run, kept["PATH"].split(os.pathsep)))
        temporary = "/tmp" if Path("/tmp").resolve() in _shared_places() else "/dev/shm"
        return kept | {"TMPDIR": temporary}

    def _sockets(self, role: Role) -> list[Path]:
        found = _database_sockets() if self.settings.network else []
        if role == Role.SETUP and (agent := os.environ.get("SSH_AUTH_SOCK")):
            found.append(Path(agent))  # for private dependencies
        return found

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


def _database_sockets() -> list[Path]:
    """Those that are being served on this machine."""
    listing = Path("/proc/net/unix").read_text(errors="replace")
    paths = map(Path, set(re.findall(r"(?m) (/.*)$", listing)))
    return [path for path in paths if DATABASE_SOCKET.search(f"{path.parent.name} {path.name}")]


def _past_links_in_run(folder: str) -> str:
    """A version manager such as fnm puts a link under /run on PATH, and /run is closed."""
    return os.path.realpath(folder) if Path(folder).is_relative_to(RUN) else folder


def _programs_under_run() -> list[Path]:
    folders = (Path(folder).resolve() for folder in os.get_exec_path())
    return [folder for folder in folders if RUN in folder.parents]


def _mount_points() -> list[Path]:
    """An overlay shows an empty folder where something is mounted under it."""
    lines = Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    return [Path(line.split()[4].replace("\\040", " ")) for line in lines]


def _shared_places() -> list[Path]:
    """Where programs write without asking."""
    places = dict.fromkeys(path.resolve() for path in (Path("/tmp"), Path.home()))
    return [place for place in places if bubblewrap.can_throw_away(place)]


def _arguments(mounts: Mounts) -> list[str]:
    """Outer folders first, so that what is said of an inner one holds."""
    chosen = dict(sorted(((path.resolve(), access) for path, access in mounts), key=lambda m: m[1]))
    for point in _mount_points():
        if point not in chosen and _access_above(point, chosen) == Access.THROWAWAY:
            chosen[point] = Access.READ
    words, emptied = [], []
    for path in sorted(filter(os.path.exists, chosen), key=lambda path: path.parts):
        access, name = chosen[path], str(path)
        above = _access_above(path, chosen)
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


def _access_above(path: Path, chosen: Mapping[Path, Access]) -> Access | None:
    return next((chosen[parent] for parent in path.parents if parent in chosen), None)


def _on_one_device(path: Path) -> bool:
    """An overlay leaves out what is mounted under it."""
    return len({each.stat().st_dev for each in (path, *path.parents[:-1])}) == 1
