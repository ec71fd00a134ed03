"""A campaign opened for writing. This is where its parts are put together."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from ..config.file import load_config, open_repository
from ..config.folder import Folder
from ..core.bench import Bench
from ..core.errors import CampaignError
from ..proposers.protocol import Proposer
from .distill.pruning import distill
from .distill.steps import Steps
from .experiment.manual import ByHand
from .experiment.proposing import Proposing
from .experiment.steps import Experiments
from .journal import Journal, Listener
from .locks import campaign_lock
from .measurer import Measurer
from .project import Project
from .setup.plan import ensure_planned


class Session:
    def __init__(self, folder: Folder, listener: Listener, stack: ExitStack, client: Any) -> None:
        config = load_config(folder.config)
        repository = open_repository(folder, config)
        folder.require_unused()
        repository.hide(folder.path)
        stack.enter_context(campaign_lock(folder, "write"))
        self.journal = Journal(folder, listener)
        self.project = Project(folder, config, repository, self.journal.history.planned)
        self.measurer = Measurer(self.project, self.journal)
        watched: Bench | None = self.measurer.bench
        if client or config.parallel:
            from .parallel.cluster import Cluster

            cluster, watched = Cluster(self.project, self.journal, client), None
            self.measurer = stack.enter_context(closing(cluster))
        stack.callback(self.journal.close)
        self._proposing = Proposing(self.project, self.journal, watched)

    def plan(self, new_segment: bool = False) -> None:
        ensure_planned(self.project, self.journal, self.measurer, new_segment)

    def experiments(self, proposer: Proposer | None = None) -> Experiments:
        return Experiments(self.project, self.journal, self.measurer, self._proposing, proposer)

    def by_hand(self) -> ByHand:
        return ByHand(self.project, self.journal, self._proposing, self.experiments())

    def distill(self, proposer: Proposer | None) -> None:
        steps = Steps(self.project, self.journal, self.measurer)
        distill(self.project, self.journal, steps, self._proposing, proposer)


@contextmanager
def open_session(folder: Folder, listener: Listener, client: Any = None) -> Iterator[Session]:
    try:
        with ExitStack() as stack:
            yield Session(folder, listener, stack, client)
    except OSError as error:
        raise CampaignError(
            f"{error}. Nothing recorded is lost: mend this and run again."
        ) from None
