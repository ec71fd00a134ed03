"""A campaign opened for writing: its lock, ledger, repository and trees."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from ..config.file import load_config
from ..config.folder import Folder
from ..config.scope import Scope
from ..config.settings import Config
from ..core.bench import SLOW_TIMEOUT_S, Bench
from ..core.errors import CampaignError
from ..core.files import write_file
from ..core.git.branches import Branches
from ..core.git.fixtures import Fixtures, gather
from ..core.git.repository import Repository
from ..core.text import one_line
from ..core.workspace import Tree
from ..ledger.file import Ledger
from ..ledger.history import History
from ..ledger.records import AnyRecord, Notice
from .locks import campaign_lock, host_lock
from .priors import priors

if TYPE_CHECKING:
    from .parallel.cluster import Cluster

T = TypeVar("T")
R = TypeVar("R", bound=AnyRecord)


class Listener:
    """How views hear of a campaign. The campaign itself knows none of them."""

    def say(self, text: str) -> None:
        pass

    def recorded(self, record: AnyRecord, history: History) -> None:
        pass


def open_repository(folder: Folder, config: Config) -> Repository:
    if config.repo is None:
        return Repository(folder.path)
    return Repository(folder.locate(config.repo), project=True)


class Session:
    def __init__(self, folder: Folder, listener: Listener, stack: ExitStack, client: Any) -> None:
        self.folder, self.listener, self._stack, self._client = folder, listener, stack, client
        self.config = load_config(folder.config)
        self.repository = open_repository(folder, self.config)
        folder.require_unused()
        self.repository.hide(folder.path)
        stack.enter_context(campaign_lock(folder, "write"))
        self.ledger = Ledger(folder.ledger)
        self.history = History(self.ledger.read())
        self.ledger.begin_writing(folder.state / "ledger-copy")
        named = self.history.now.segment.branch.partition("/")[2] if self.planned else ""
        self.branches = Branches(self.repository, named or self.config.name)
        self.writing = threading.RLock()
        self.closed = False
        self.bench = Bench(self.repository, self.config, folder.path, folder.trees, self.progress)
        self.parallel = bool(client or self.config.parallel)
        self._trees: dict[int, Tree] = {}
        self._progress_at = 0.0
        self._doing = threading.local()

    @property
    def planned(self) -> bool:
        return bool(self.history.stretches) and not self.history.now.segment.imported

    @cached_property
    def scope(self) -> Scope:
        base = self.history.now.segment.base_commit if self.planned else self.config.base
        files = self.repository.files(self.repository.resolve(base))
        return Scope.of(self.config, self.folder.path, self.repository.root, files)

    @cached_property
    def cluster(self) -> "Cluster":
        from .parallel.cluster import Cluster

        return self._stack.enter_context(Cluster(self, self._client))

    def gather_fixtures(self) -> Fixtures:
        links = [self.repository.root / name for name in self.config.trees.link]
        return gather(self.repository, self.folder.trees / "fixtures", [self.folder.path, *links])

    def proposer_tree(self, slot: int = 0) -> Tree:
        path = self.folder.trees / (f"proposer-{slot}" if slot else "proposer")
        tree = Tree(self.repository, path, self.config.trees, self.folder.path, SLOW_TIMEOUT_S)
        return self._trees.setdefault(slot, tree)

    def record(self, record: R) -> R:
        with self.writing:
            self._require_open()
            self.require_own_ledger()
            stored: R = self.ledger.append(record)  # type: ignore[assignment]
            self.history.add(stored)
            self.history.last_hash = self.ledger.last_hash
            self.listener.recorded(stored, self.history)
            return stored

    def require_own_ledger(self) -> None:
        with self.writing:
            if aside := self.ledger.undo_outside_edit():
                raise CampaignError(
                    "Something else wrote to the ledger while the campaign ran. The ledger is "
                    f"restored, and the altered version is {aside}. Look at it, then run again."
                )

    def warn(self, text: str) -> None:
        if text not in self.history.notices:
            self.record(Notice(text=text))

    def doing(self, title: str) -> None:
        self._doing.title = f"{one_line(title, 70)}: "

    def progress(self, text: str) -> None:
        self._require_open()
        if ", pair " not in text or time.time() > self._progress_at:  # pairs can be very short
            self._progress_at = time.time() + 0.3
            write_file(self.folder.progress, getattr(self._doing, "title", "") + text)

    def _require_open(self) -> None:
        if self.closed:
            raise CampaignError("The campaign was interrupted.")

    def measure(self, work: Callable[..., T], *commits: str, **arguments: Any) -> T:
        """Call `work(bench, *commits)` with a host to itself: this one, or a worker's."""
        with self.writing:
            known = priors(self.history, self.repository) if self.planned else None
        if self.parallel:
            return self.cluster.measure(work, commits, arguments, known)
        if known:
            self.bench.learn(known)
        with host_lock(self.progress):
            return work(self.bench, *commits, **arguments)

    def sync_branch(self) -> None:
        """The ledger leads and the branch follows, so a crash between the two loses nothing."""
        branch, tip = self.branches.main, self.history.now.tip
        head = self.branches.head(branch)
        if head != tip and head in self.history.our_commits and self.branches.checked_out(branch):
            self.warn(f"{branch} is checked out, so it stays behind the tip until you switch away.")
        else:
            self.branches.move({branch: tip}, self.history.our_commits)


@contextmanager
def open_session(folder: Folder, listener: Listener, client: Any = None) -> Iterator[Session]:
    try:
        with ExitStack() as stack:
            session = Session(folder, listener, stack, client)
            try:
                yield session
            finally:
                with session.writing:
                    session.closed = True
                with suppress(OSError):
                    folder.progress.unlink()
    except OSError as error:
        raise CampaignError(
            f"{error}. Nothing recorded is lost: mend this and run again."
        ) from None
