"""The plan form: from an empty repository to a running campaign, without editing TOML."""

from pathlib import Path

import ipywidgets as w

from ..config.folder import Folder, campaigns_in
from ..git.repository import Repository
from ..setup.suggestions import suggest
from .controls import Message, with_own_keys
from .fields import LOOK, WIDE
from .lifetime import discarded_on_error
from .page import Page

NEW = "new"  # the choice for a new campaign. A list would show None as no choice.


class PlanForm:
    """A choice of campaigns, with a page for each. A page keeps its typing while it is hidden."""

    def __init__(self, root: Path) -> None:
        self.repository = Repository(root, project=True)
        self.pages: dict[Folder | str, Page] = {}
        self.which = w.Dropdown(description="Campaign", layout=WIDE, **LOOK)
        self.message, self.body = Message().show(""), w.VBox()
        self.widget = with_own_keys(self.which, self.message, self.body)
        with discarded_on_error(self.widget):
            self.renew()
        self.which.observe(self.message.guard(self._show), "value")

    def renew(self) -> w.Widget:
        """Read everything from disk again, except for pages with unsaved typing.

        A page that is up to date stays: a browser that was just reloaded can miss new widgets.
        """
        self.offers = suggest(self.repository.root)
        known = sorted(campaigns_in(self.repository.root), key=_last_touched, reverse=True)
        open_already = {folder.path: folder for folder in self.pages if isinstance(folder, Folder)}
        folders: list[Folder | str] = [*(open_already.get(each.path, each) for each in known), NEW]
        for folder, page in [*self.pages.items()]:
            if folder not in folders or not (page.has_typing or page.is_up_to_date(self.offers)):
                self._discard_page(folder)
        shown = self.which.value
        chosen = shown if shown in self.pages and self.pages[shown].has_typing else folders[0]
        self.which.options = [
            (f.name if isinstance(f, Folder) else "A new campaign", f) for f in folders
        ]
        self.which.index = folders.index(chosen)
        self.message.guard(self._show)()
        return self.widget

    def _discard_page(self, folder: Folder | str) -> None:
        page = self.pages.pop(folder)
        if page.widget in self.body.children:
            self.body.children = []
        page.discard()

    @property
    def page(self) -> Page:
        if (folder := self.which.value) not in self.pages:
            self.pages[folder] = Page(
                self.repository,
                self.offers,
                None if folder == NEW else folder,
                on_created=self._add_to_choices,
                on_started=self.which.focus,  # scrolls to the top, where the dashboard appears
            )
        return self.pages[folder]

    def _show(self) -> None:
        self.message.show("" if self.which.value in self.pages else "Loading…")
        try:
            self.body.children = [self.page.widget]
            self.message.show("")
        except Exception:
            self.body.children = []
            raise
        for folder, page in self.pages.items():
            if page.dashboard:
                page.dashboard.paused = folder is not self.which.value

    def _add_to_choices(self, page: Page) -> None:
        """List the new campaign that this page has just saved, and choose it."""
        assert page.folder
        self.pages[page.folder] = self.pages.pop(NEW)
        with self.which.hold_trait_notifications():
            self.which.options = [(page.folder.name, page.folder), *self.which.options]
        self.which.value = page.folder
        self._show()


def _last_touched(folder: Folder) -> float:
    return (folder.ledger if folder.ledger.exists() else folder.config).stat().st_mtime
