"""A campaign opened for writing. This is where its parts are put together."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from ..bench.bench import Bench
from ..campaign.backup import Backup
from ..campaign.journal import Journal, Listener
from ..campaign.locks import campaign_lock
from ..campaign.measurer import Measurer
from ..campaign.ownership import require_own_branch
from ..campaign.project import Project
from ..common.errors import CampaignError
from ..config.file import open_repository
from ..config.folder import Folder
from ..config.overrides import Overrides, load_with
from ..config.settings import Config
from ..distill.distill import distill
from ..ledger.history import History
from ..loop.experiment import Experimenter
from ..loop.manual import ByHand
from ..loop.proposals import OnConflict, Proposals
from ..loop.scheduler import Scheduler
from ..proposers.protocol import Proposer
from ..proposing import hand_edits
from ..proposing.asking import Proposing
from ..setup.plan import ensure_planned
from .lifecycle import leave_former_places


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
        Backup.of(folder, repository).require_no_restore_under_way(folder)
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
            from .cluster import Cluster

            cluster, watched = Cluster(self.project, self.journal, client), None
            self.measurer = stack.enter_context(closing(cluster))
        stack.callback(self.journal.close)  # again, so that it closes before the cluster does
        self._proposing = Proposing(self.project, self.journal, self.measurer, watched)

    def plan(self, new_segment: bool = False, afresh: bool = False, follow: bool = False) -> None:
        ensure_planned(self.project, self.journal, self.measurer, new_segment, afresh, follow)

    def check(self, proposer: Proposer) -> None:
        project, history = self.project, self.journal.history
        tip = history.now.tip if history.planned else project.config.base
        proposer.check(project.repository, project.repository.resolve(tip), project.scope)

    def experimenter(
        self, proposer: Proposer | None = None, on_conflict: OnConflict | None = None
    ) -> Experimenter:
        if proposer:
            self._take_tree()
        width = self.measurer.width if proposer else 1
        scheduler = Scheduler(self.journal, width)
        proposals = Proposals(self._proposing, proposer, scheduler, on_conflict)
        return Experimenter(self.project, self.journal, self.measurer, proposals, scheduler)

    def by_hand(self) -> ByHand:
        return ByHand(self.project, self.journal, self._proposing, self.experimenter())

    def distill(self, proposer: Proposer | None) -> None:
        if proposer and proposer.takes_brief:
            self._take_tree()
        distill(self.project, self.journal, self.measurer, self._proposing, proposer)

    def _take_tree(self) -> None:
        """Set a person's untried edits aside, so that a proposer can use their tree."""
        for line in hand_edits.set_aside(self.project, self.project.folder):
            self.journal.say(line)


def _as_measured_so_far(config: Config, history: History) -> Config:
    """The config, with the direction and the sandbox that the segment's experiments had.

    What campaign.toml states itself is left as it is.
    """
    if not (history.config and history.planned and history.now.experiments):
        return config
    if config.benchmark.direction == history.planned.direction:
        # The value stays, but now counts as stated, so the user is not asked for it.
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
    """Open a campaign for writing, and turn the system's errors into messages for the user."""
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
