"""Measuring on Dask workers. One task is one whole comparison, so both sides share a machine."""

import logging
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from ..bench.bench import Priors
from ..bench.results import Spent
from ..campaign.journal import Journal
from ..campaign.measurer import Measurer, Metered
from ..campaign.project import Project
from ..common.errors import InputError, Paused, require_extra
from ..common.files import digest
from ..common.text import duration
from ..common.version import __version__
from . import worker

LARGEST_SUPPORT = 50 * 2**20
RELEASE = "__import__('importlib.metadata').metadata.version('autoresearch-nb')"


class Cluster(Measurer):
    """A measurer that sends its work to Dask workers."""

    def __init__(self, project: Project, journal: Journal, client: Any) -> None:
        super().__init__(project, journal)
        self.settings, self._given = project.config.parallel, client
        self.wait_s = self.settings.wait_s if self.settings else 120
        self._stack, self._packing = ExitStack(), threading.Lock()
        self._files: Any = None  # the future that holds the campaign's packed files
        self._base = ""  # the commit that they were packed for
        self._start = ""  # its snapshot, from which all others descend

    @cached_property
    def client(self) -> Any:
        """The Dask client. It connects only once there is something to measure."""
        require_extra("distributed", "dask")
        client = self._given or self._stack.enter_context(self._connect(self._stack))
        self._await_workers(client)
        # Asked in a way that needs none of our code on the worker.
        for address, found in client.run(eval, RELEASE, {}, on_error="return").items():
            if found != __version__:
                has = found if isinstance(found, str) else "no"
                raise InputError(
                    f"The worker {address} has {has} autoresearch-nb, and this is "
                    f"{__version__}. Install the same release everywhere."
                )
        return client

    def close(self) -> None:
        self._stack.close()

    def _connect(self, stack: ExitStack) -> Any:
        import distributed

        assert self.settings
        if address := self.settings.scheduler:
            try:
                return distributed.Client(
                    address, timeout=min(self.wait_s, 10), set_as_default=False
                )
            except (OSError, ValueError):
                raise InputError(
                    f"No Dask scheduler answers at {address}. Start it, or correct the address."
                ) from None
        # Threads are enough: a worker only waits for commands, and it dies with the campaign.
        local = distributed.LocalCluster(
            n_workers=self.settings.workers or len(self.settings.devices),
            threads_per_worker=1,
            processes=False,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            host="127.0.0.1",
            protocol="tls://",
            security=True,  # or any user of this machine could send it work
            memory_limit=None,
            silence_logs=logging.ERROR,
        )
        return distributed.Client(stack.enter_context(local), set_as_default=False)

    @property
    def width(self) -> int:
        connected = len(self.client.nthreads())
        return (self.settings and self.settings.workers) or connected or 1

    def _await_workers(self, client: Any) -> None:
        until = time.monotonic() + self.wait_s
        while not client.nthreads():
            if time.monotonic() > until:
                raise Paused(
                    f"The Dask scheduler has had no workers for {duration(self.wait_s)}. Start "
                    "one with `dask worker ADDRESS`, or raise parallel.wait_s, and run again."
                )
            self.journal.progress("waiting for a Dask worker")
            time.sleep(0.5)

    def _measure(
        self,
        work: Metered,
        commits: Sequence[str],
        known: Priors | None,
        tell: Callable[[Spent], None],
    ) -> Any:
        repository, planned = self.project.repository, self.journal.history.planned
        base = planned.base_commit if planned else commits[0]
        with self._packing:
            if base != self._base:
                self._pack(base)
            # Snapshots without history, so that a bundle is small and a shallow clone can make one.
            trees = [repository.tree_of(commit) for commit in commits]
            snapshots = [repository.commit(tree, self._start, "snapshot", time=0) for tree in trees]
            job = worker.Job(work, snapshots, known, self._bundle(snapshots, self._start))
        # A worker tells what it has spent only at the end. Until then, one pair stands for that.
        booked = Spent(runs=2, usd=2 * work.price.usd if work.price else 0)
        tell(booked)
        (result, spent), waited_s = worker.unpack(self._run(job))
        tell(Spent(runs=spent.runs - booked.runs, usd=spent.usd - booked.usd))
        self.journal.clock.waited(waited_s, alone=False)
        return result

    def _run(self, job: worker.Job) -> bytes:
        """Submit a job, and wait for the worker's packed answer."""
        import distributed  # an optional extra, which `client` checks for

        try:
            future = self.client.submit(worker.serve, self._files, job.packed(), pure=False)
            while True:
                try:
                    answer: bytes = future.result(timeout=1)
                    break
                except TimeoutError:
                    self.journal.progress("measuring on a worker")
                    self._await_workers(self.client)
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise Paused(f"The Dask cluster failed ({error!r}). Run again to resume.") from None
        future.release()  # or Dask would compute it again when its worker dies
        return answer

    def _pack(self, base: str) -> None:
        """Send the cluster what every job needs: the base, the campaign's files and fixtures."""
        project, repository, folder = self.project, self.project.repository, self.project.folder
        self._base = base
        self._start = repository.commit(repository.tree_of(base), None, "snapshot", time=0)
        fixtures = folder.trees / "fixtures"
        files = {f"campaign/{f.relative_to(folder.path)}": f for f in folder.support_files()}
        files |= {
            f"fixtures/{f.relative_to(fixtures)}": f for f in fixtures.rglob("*") if f.is_file()
        }
        if sum(file.stat().st_size for file in files.values()) > LARGEST_SUPPORT:
            raise InputError(f"{folder.path} holds over 50 MB. Let trees.setup fetch large data.")
        contents = {name: (file.read_bytes(), file.stat().st_mode) for name, file in files.items()}
        shipment = worker.CampaignFiles(
            name=folder.trees.name,
            stamp=digest(repr((self._start, project.config, contents))),
            recipe=project.config.recipe,
            origin=repository.top,
            prefix=repository.prefix,
            start=self._start,
            bundle=self._bundle([self._start], None),
            files=contents,
            editable=project.editable(base),
            devices=self.settings.devices if self.settings else [],
        )
        # A task and not scattered data, so that the scheduler can make it again for a new worker.
        self._files = self.client.submit(bytes, shipment.packed(), pure=False)

    def _bundle(self, commits: list[str], without: str | None) -> bytes:
        """A git bundle of these commits, less what the commit `without` holds."""
        git = self.project.repository.git
        refs = {f"refs/autoresearch-nb/{self.project.branches.name}/{c}": c for c in commits}
        for commit in refs.values():
            self.project.branches.keep(commit)
        excluded = [f"^{without}"] if without else []
        with tempfile.TemporaryDirectory() as scratch:
            git("bundle", "create", "-q", f"{scratch}/b", *refs, *excluded)
            return Path(scratch, "b").read_bytes()
