"""What a Dask worker does. It shares no files with the campaign, and caches what it is sent."""

import os
import pickle
import platform
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ..behaviour.probing import ProbingBench
from ..bench.bench import Priors
from ..bench.canary.scope import canaries
from ..bench.meter import Meter
from ..bench.pairs.runner import RunFailed
from ..bench.settings import Recipe
from ..bench.workspace import CommandFailed
from ..common.errors import CampaignError, InputError
from ..common.files import digest, write_file
from ..common.lock import free_device, host_lock
from ..common.progress import silent
from ..git.command import Git
from ..git.repository import Repository
from ..setup.preflight import preflight


class Parcel:
    """Something that is sent to a worker as bytes, so that the scheduler needs none of our code."""

    def packed(self) -> bytes:
        return pickle.dumps(self)


@dataclass
class CampaignFiles(Parcel):
    """What a worker needs for every job of one campaign."""

    name: str
    stamp: str  # changes with anything that is sent here
    recipe: Recipe
    origin: Path
    prefix: str
    start: str  # the snapshot of the base, which `bundle` holds
    bundle: bytes
    files: dict[str, tuple[bytes, int]]  # by name: the content and the mode
    editable: list[str]
    devices: list[str]


@dataclass
class Job(Parcel):
    """One call of `work(bench, *commits)`. `bundle` holds the commits."""

    work: Callable[..., Any]
    commits: list[str]
    known: Priors | None
    bundle: bytes


# The benches by their folders, each with the stamp of its files. One task at a time uses each, so
# the workers in one process can share them.
_benches: dict[Path, tuple[str, ProbingBench]] = {}


def serve(packed_sent: bytes, packed_job: bytes) -> bytes:
    """Do one job with the host, or a device, to itself. Returns the answer for `unpack`."""
    sent, job = pickle.loads(packed_sent), pickle.loads(packed_job)
    try:
        host = host_lock(silent, shared=_may_share_the_host(sent, job))
        with host as waited_s, free_device(sent.devices) as device:
            return pickle.dumps((_work(sent, job, device), waited_s))
    except (CampaignError, CommandFailed, RunFailed) as error:
        kind = InputError if isinstance(error, InputError) else CampaignError
        return pickle.dumps(kind(f"On the worker {platform.node()}: {error}"))


def _may_share_the_host(sent: CampaignFiles, job: Job) -> bool:
    """Timings never do. Until preflight has seen a run, it is unknown whether it gives one."""
    is_timed = (
        sent.recipe.benchmark.is_clocked or not job.known or job.known.methods["main"].clocked
    )
    return bool(sent.devices) and not is_timed


def unpack(answer: bytes) -> Any:
    """Return the result and how long the worker waited for its host, or raise its error."""
    result = pickle.loads(answer)
    if isinstance(result, CampaignError):
        raise result
    return result


def _work(sent: CampaignFiles, job: Job, device: str) -> Any:
    """Bring this host's bench up to date, and run the job on it."""
    place = f"host-{platform.node()}-{digest(device)[:8]}" if device else f"host-{platform.node()}"
    home = user_cache_path("autoresearch-nb").resolve() / sent.name / place
    stamp, bench = _benches.get(home, ("", None))
    fresh = bench is None or stamp != sent.stamp or not home.is_dir()
    if fresh or bench is None:
        bench = _unload(sent, home, device)
    _fetch(bench.repository.git, job.bundle)
    bench.meter = Meter()  # in place of the last job's
    user = home / "last-user"
    if not user.exists() or user.read_text() != str(os.getpid()):
        for tree in bench.trees:  # another worker of this host has used them since
            tree.commit = None
        write_file(user, str(os.getpid()))
    if job.known and job.known.host == platform.node():
        bench.learn(job.known)
        if fresh and not device:  # Devices differ in nothing that the canary could see.
            canaries(bench, sent.start, sent.editable)
    elif job.known and fresh:  # another machine has its own noise, and its own exact values
        bench.seal(job.known.sealed)
        preflight(bench, sent.start, sent.editable)
    if job.known:
        bench.units = job.known.units
        bench.seal(job.known.sealed)
    _benches[home] = sent.stamp, bench
    return job.work(bench, *job.commits)


def _unload(sent: CampaignFiles, home: Path, device: str) -> ProbingBench:
    """Unpack the campaign's files into `home`, unless they are there, and make a bench on them."""
    stamp, top = home / "stamp", home / "repository"
    if not stamp.exists() or stamp.read_text() != sent.stamp:
        shutil.rmtree(home, ignore_errors=True)
        for folder in (top / sent.prefix, home / "campaign"):
            folder.mkdir(parents=True)
        Git(top)("init", "-q", f"--object-format={'sha1' if len(sent.start) == 40 else 'sha256'}")
        _fetch(Git(top), sent.bundle)
        for name, (content, mode) in sent.files.items():
            write_file(home / name, content)
            (home / name).chmod(mode)
        write_file(stamp, sent.stamp)
    repository = Repository(top / sent.prefix, project=True)
    return ProbingBench(
        repository, sent.recipe, home / "campaign", home, origin=sent.origin, device=device
    )


def _fetch(git: Git, bundle: bytes) -> None:
    write_file(file := git.path / ".git" / "incoming.bundle", bundle)
    git("fetch", "-q", str(file), "+refs/autoresearch-nb/*:refs/autoresearch-nb/*")
