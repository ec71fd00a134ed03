"""The plan form: from an empty repository to a running campaign, without editing TOML."""

from pathlib import Path

import ipywidgets as w

from ..campaign.setup.suggestions import suggest
from ..config.folder import Folder
from ..core.git.repository import Repository
from ..report.status import campaigns_in
from .controls import Message
from .fields import LOOK, WIDE
from .page import Page


class PlanForm:
    """Each campaign has a page of its own, which keeps its typing while another is shown."""

    def __init__(self, root: Path) -> None:
        self.repository = Repository(root, project=True)
        self.offers = suggest(self.repository.root)
        self.pages: dict[Folder | None, Page] = {}
        known = sorted(campaigns_in(self.repository.root), key=_last_touched, reverse=True)
        options = [*((folder.name, folder) for folder in known), ("A new campaign", None)]
        self.which = w.Dropdown(description="Campaign", options=options, layout=WIDE, **LOOK)
        self.message, self.body = Message().show(""), w.VBox()
        self.widget = w.VBox([self.which, self.message, self.body])
        self.which.observe(self.message.guard(self._show), "value")
        self.message.guard(self._show)()

    @property
    def page(self) -> Page:
        if (folder := self.which.value) not in self.pages:
            # Taking the focus scrolls to the top, where the dashboard appears.
            hooks = (self._list, self.which.focus)
            self.pages[folder] = Page(self.repository, self.offers, folder, *hooks)
        return self.pages[folder]

    def _show(self) -> None:
        self.message.show("")
        try:
            self.body.children = [self.page.widget]
        except Exception:
            self.body.children = []
            raise
        for folder, page in self.pages.items():
            if page.dashboard:
                page.dashboard.paused = folder is not self.which.value

    def _list(self, page: Page) -> None:
        assert page.folder
        self.pages[page.folder] = self.pages.pop(None)
        with self.which.hold_trait_notifications():
            self.which.options = [(page.folder.name, page.folder), *self.which.options]
        self.which.value = page.folder
        self._show()


def _last_touched(folder: Folder) -> float:
    return (folder.ledger if folder.ledger.exists() else folder.config).stat().st_mtime
