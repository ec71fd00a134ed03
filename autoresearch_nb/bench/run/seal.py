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

ARRIVALS = "artifacts"  # the folder beside the trees where runs' artifacts are first saved
KEPT = "artifacts-kept"  # the folder in the campaign's where they end up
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
    """What a command may do with a path. If a path is given two, the higher number wins."""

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
    view: Mounts = ()  # further mounts, for a proposer only

    def wrapper(self, role: Role, cwd: Path, scratch: Sequence[Path]) -> list[str]:
        """The bubblewrap command line that seals a command of this role.

        `scratch` are writable folders that the caller reads, and then removes.
        """
        online = self.settings.network or role in (*BUILDING, Role.PROPOSER)
        mounts = self._mounts(role, scratch, online)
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

    def _mounts(self, role: Role, scratch: Sequence[Path], online: bool) -> Mounts:
        """Every path whose access is set apart from the rest of the machine, which is read-only."""
        written = [*scratch, *self._kept(role)]
        mounts = [(place, Access.THROWAWAY) for place in _shared_places()]
        closed = [RUN / name for name in WAYS_OUT] if online else [RUN]
        mounts += [(path, Access.NONE) for path in closed if path.resolve() not in written]
        mounts += [(path, Access.READ) for path in (*_programs_under_run(), *self._sockets(role))]
        mounts += [(path, Access.WRITE) for path in written]
        # These stay read-only, also where they lie in a cache or another writable folder.
        for path in (self.tree.parent.parent, self.campaign, self.checkout):
            if any(path.is_relative_to(each) for each in written):
                mounts.append((path, Access.READ))
        # Artifacts are hidden, or a run could hand its results to the next.
        mounts += [
            (self.tree.with_name(ARRIVALS), Access.NONE),
            (self.campaign / KEPT, Access.NONE),
        ]
        own = Access.THROWAWAY if bubblewrap.can_throw_away(self.tree) else Access.READ
        if role in (*BUILDING, Role.PROPOSER):
            own = Access.WRITE
        self.builds.mkdir(exist_ok=True)
        mounts += [(self.tree, own), (self.builds, own)]
        if role == Role.PROPOSER:
            mounts += self.view
        return mounts

    def environment(self, role: Role, env: Mapping[str, str]) -> dict[str, str]:
        """The variables of a sealed command. Keys are taken out, with two exceptions.

        A proposer needs its key, and setup those of private registries.
        """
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
        """The paths outside the tree where this role's writes last. Configured ones are created."""
        made = [self.campaign / Path(name).expanduser() for name in self.settings.writable]
        if role in BUILDING:
            made.append(Path.home() / ".cache")
        for path in made:
            if not path.exists() and os.access(next(filter(Path.exists, path.parents)), os.W_OK):
                path.mkdir(parents=True, exist_ok=True)
        if role in BUILDING:
            made += [Path.home() / name for name in CACHES]
            made += [Path(os.environ[name]) for name in CACHE_VARIABLES if os.environ.get(name)]
        return [path.resolve() for path in made]


def _database_sockets() -> list[Path]:
    """The socket files on which databases are being served on this machine."""
    listing = Path("/proc/net/unix").read_text(errors="replace")
    paths = map(Path, set(re.findall(r"(?m) (/.*)$", listing)))
    return [path for path in paths if DATABASE_SOCKET.search(f"{path.parent.name} {path.name}")]


def _past_links_in_run(folder: str) -> str:
    """Resolve a folder of PATH that lies under /run, which is closed.

    A version manager such as fnm puts a link there.
    """
    return os.path.realpath(folder) if Path(folder).is_relative_to(RUN) else folder


def _programs_under_run() -> list[Path]:
    folders = (Path(folder).resolve() for folder in os.get_exec_path())
    return [folder for folder in folders if RUN in folder.parents]


def _mount_points() -> list[Path]:
    """Every path at which something is mounted on this machine."""
    lines = Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    return [Path(line.split()[4].replace("\\040", " ")) for line in lines]


def _shared_places() -> list[Path]:
    """The places where programs write without asking, if we can throw those writes away."""
    places = dict.fromkeys(path.resolve() for path in (Path("/tmp"), Path.home()))
    return [place for place in places if bubblewrap.can_throw_away(place)]


def _arguments(mounts: Mounts) -> list[str]:
    """Bubblewrap's arguments for these mounts. Outer folders come first, so inner ones win."""
    resolved = [(path.resolve(), access) for path, access in mounts]
    chosen = dict(sorted(resolved, key=lambda mount: mount[1]))  # each path's highest access
    # An overlay would show an empty folder where something is mounted under it.
    for point in _mount_points():
        if point not in chosen and _access_above(point, chosen) == Access.THROWAWAY:
            chosen[point] = Access.READ
    words, emptied = [], []
    for path in sorted(filter(os.path.exists, chosen), key=lambda path: path.parts):
        access, name = chosen[path], str(path)
        above = _access_above(path, chosen)
        if access == Access.THROWAWAY:
            if not (above == access and _on_one_device(path)):  # or an outer overlay covers it
                words += bubblewrap.throwaway(path)
        elif access != Access.NONE:
            words += ["--bind" if access == Access.WRITE else "--ro-bind", name, name]
        elif above != access and path.is_dir():
            words += ["--tmpfs", name]
            emptied += ["--remount-ro", name]
        elif above != access:
            words += ["--ro-bind", os.devnull, name]
    # Emptied folders become read-only last, after what is mounted inside them.
    return words + emptied


def _access_above(path: Path, chosen: Mapping[Path, Access]) -> Access | None:
    return next((chosen[parent] for parent in path.parents if parent in chosen), None)


def _on_one_device(path: Path) -> bool:
    """Whether a path and the folders above it, apart from `/`, are on one file system.

    An overlay leaves out what is mounted under it.
    """
    return len({each.stat().st_dev for each in (path, *path.parents[:-1])}) == 1
