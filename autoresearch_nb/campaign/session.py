"""A campaign opened for writing. This is where its parts are put together."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from ..config.file import open_repository
from ..config.folder import Folder
from ..config.overrides import Overrides, load_with
from ..config.settings import Config
from ..core.bench import Bench
from ..core.errors import CampaignError
from ..ledger.history import History
from ..proposers.protocol import Proposer
from .backup import Backup
from .distill.pruning import distill
from .distill.steps import Steps
from .experiment import hand_edits
from .experiment.manual import ByHand
from .experiment.proposing import Proposing
from .experiment.steps import Experiments
from .journal import Journal, Listener
from .lifecycle import leave_former_places
from .locks import campaign_lock
from .measurer import Measurer
from .ownership import require_own_branch
from .project import Project
from .setup.plan import ensure_planned


class Session:
    def __init__(
        self,
        folder: Folder,
        listener: Listener,
        stack: ExitStack,
        client: Any,
        overrides: Overrides,
        new_segment: bool,
    ) -> None:
        config = load_with(folder, overrides)
        repository = open_repository(folder, config)
        folder.require_unused()
        repository.hide(folder.path)
        stack.enter_context(campaign_lock(folder, "write"))
        self.journal = Journal(folder, listener)
        stack.callback(self.journal.close)
        if not new_segment:
            config = _as_measured_so_far(config, self.journal.history)
        self.project = Project(folder, config, repository, self.journal.history.planned, overrides)
        self.project.learn_keys()
        require_own_branch(folder, repository, self.project.branches.main)
        for line in leave_former_places(self.project):
            listener.say(line)
        self.journal.begin_writing(Backup.of(folder, repository))
        self.measurer = Measurer(self.project, self.journal)
        watched: Bench | None = self.measurer.bench
        if client or config.parallel:
            from .parallel.cluster import Cluster

            cluster, watched = Cluster(self.project, self.journal, client), None
            self.measurer = stack.enter_context(closing(cluster))
        stack.callback(self.journal.close)  # before the cluster goes
        self._proposing = Proposing(self.project, self.journal, self.measurer, watched)

    def plan(self, new_segment: bool = False, afresh: bool = False, follow: bool = False) -> None:
        ensure_planned(self.project, self.journal, self.measurer, new_segment, afresh, follow)

    def check(self, proposer: Proposer) -> None:
        project, history = self.project, self.journal.history
        tip = history.now.tip if history.planned else project.config.base
        proposer.check(project.repository, project.repository.resolve(tip), project.scope)

    def experiments(self, proposer: Proposer | None = None) -> Experiments:
        if proposer:
            self._take_tree()
        return Experiments(self.project, self.journal, self.measurer, self._proposing, proposer)

    def by_hand(self) -> ByHand:
        return ByHand(self.project, self.journal, self._proposing, self.experiments())

    def distill(self, proposer: Proposer | None) -> None:
        if proposer and proposer.takes_brief:
            self._take_tree()
        steps = Steps(self.project, self.journal, self.measurer)
        distill(self.project, self.journal, steps, self._proposing, proposer)

    def _take_tree(self) -> None:
        for line in hand_edits.set_aside(self.project, self.project.folder):
            self.journal.say(line)


def _as_measured_so_far(config: Config, history: History) -> Config:
    """Where the config is silent, a segment with experiments keeps its direction and its seal."""
    if not (history.config and history.planned and history.now.experiments):
        return config
    if config.benchmark.direction == history.planned.direction:
        config = config.but(benchmark=config.benchmark.but(direction=history.planned.direction))
    if "sandbox" not in config.model_fields_set and history.config.sandbox.mode == "off":
        config = config.but(sandbox=history.config.sandbox)
    return config


@contextmanager
def open_session(
    folder: Folder,
    listener: Listener,
    client: Any = None,
    overrides: Overrides | None = None,
    new_segment: bool = False,
) -> Iterator[Session]:
    existed = folder.config.exists()
    try:
        with ExitStack() as stack:
            yield Session(folder, listener, stack, client, overrides or {}, new_segment)
    except (OSError, CampaignError) as error:
        if existed and not folder.config.exists():
            raise CampaignError(
                "The campaign's folder was deleted while it ran. To get it back: "
                f"autoresearch-nb restore {folder.path}"
            ) from None
        if isinstance(error, CampaignError):
            raise
        raise CampaignError(
            f"{error}. Nothing recorded is lost: mend this and run again."
        ) from None
