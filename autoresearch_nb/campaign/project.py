"""What a campaign works on. None of it changes while the campaign is open."""

from functools import cached_property
from itertools import chain

from ..common.cells import is_notebook
from ..config.folder import Folder
from ..config.overrides import Overrides
from ..config.scope import Scope
from ..config.settings import Config
from ..git.branches import Branches
from ..git.fixtures import Fixtures, gather
from ..git.key_files import learn_keys
from ..git.repository import Repository
from ..ledger.records import Segment
from .hiding import Hiding


class Project:
    def __init__(
        self,
        folder: Folder,
        config: Config,
        repository: Repository,
        segment: Segment | None,
        overrides: Overrides | None = None,
    ) -> None:
        """`segment` is the one in force, if preflight has passed."""
        self.folder, self.config, self.repository = folder, config, repository
        self.overrides = overrides or {}
        self.branches = Branches(
            repository, segment.branch.partition("/")[2] if segment else config.name
        )
        self._base = segment.base_commit if segment else config.base

    @cached_property
    def scope(self) -> Scope:
        files = self.repository.files(self.repository.resolve(self._base))
        return Scope.of(self.config, self.folder.path, self.repository.root, files)

    @cached_property
    def hiding(self) -> Hiding:
        base = self.repository.resolve(self._base)
        return Hiding(self.folder, self.config, self.repository, self.scope, base)

    @cached_property
    def notebooks(self) -> list[str]:
        return list(filter(is_notebook, self.repository.files(self.repository.resolve(self._base))))

    def editable(self, commit: str) -> list[str]:
        return self.scope.editable(self.repository.files(commit))

    def gather_fixtures(self) -> Fixtures:
        links = [self.repository.root / name for name in self.config.trees.link]
        found = gather(self.repository, self.folder.trees / "fixtures", [self.folder.path, *links])
        self.learn_keys()
        return found

    def learn_keys(self) -> None:
        """Learn the keys in uncommitted files that a command may read, to redact them later."""
        links = (self.repository.root / name for name in self.config.trees.link)
        linked = (path for link in links for path in link.glob(".env*"))
        own = (
            path for path in self.folder.support_files() if path.suffix not in (".patch", ".diff")
        )
        learn_keys(self.repository, chain((self.folder.trees / "fixtures").rglob("*"), linked, own))
