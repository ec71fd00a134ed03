"""`Campaign`: what notebooks, the command line, the dashboard and MCP all call."""

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .assurance.verify import verify
from .bench.run.process import staying_awake
from .campaign import artifacts
from .common.errors import InputError
from .common.text import one_line
from .config.folder import Folder
from .config.overrides import Overrides, overrides_from
from .config.settings import ProposerSettings
from .distill import finalize as finalizing
from .distill import split as splitting
from .git.repository import Repository
from .ledger.history import History
from .ledger.records import Reply
from .loop.experiment import propose_judge_keep
from .loop.loop import Steps, finish_rebase, run_loop
from .loop.rulings import overrule
from .proposers import make_proposer
from .proposers.function import Function, Propose
from .proposers.protocol import Proposer
from .proposing.hand_edits import is_by_hand
from .report import status
from .report.data import as_json
from .report.finished_hook import announcing
from .report.narrator import Narrator
from .session import lifecycle
from .session.opening import Session, open_session
from .setup.copies import make_variant
from .setup.create import create, default_folder, implied_settings
from .setup.rebase import begin_rebase

if TYPE_CHECKING:
    import pandas
    from IPython.display import HTML
    from ipywidgets import Widget


class Campaign:
    """One goal pursued in one repository. Every method reads the ledger afresh."""

    def __init__(
        self, folder: Folder, quiet: bool = False, overrides: Overrides | None = None
    ) -> None:
        self._folder, self._narrator = folder, Narrator(folder, quiet)
        self._overrides = overrides or {}

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        *,
        quiet: bool = False,
        settings: Mapping[str, Any] | str | None = None,
        into: str | os.PathLike[str] | None = None,
    ) -> "Campaign":
        """Open the campaign in a folder.

        `settings` override campaign.toml by dotted key. With `into`, they make a fresh campaign in
        that folder, which is opened instead.
        """
        folder, overrides = Folder.existing(path), overrides_from(settings)
        if into not in (None, ""):
            source, folder = folder, Folder(str(into))
            make_variant(source, folder, overrides)
        return cls(folder, quiet, overrides)

    @classmethod
    def create(
        cls,
        path: str | os.PathLike[str] | None = None,
        settings: Mapping[str, Any] | None = None,
        *,
        quiet: bool = False,
        **keys: Any,
    ) -> "Campaign":
        """Write a campaign with these keys of campaign.toml, nested or dotted, and open it.

        Its folder is `path`, by default autoresearch/NAME. With no proposer, you edit by hand.
        """
        flat = overrides_from(settings) | overrides_from(keys)
        given = {key: value for key, value in flat.items() if value is not None}
        folder = Folder(path) if path else default_folder(Path.cwd(), given.get("name", "campaign"))
        if folder.config.exists():
            raise InputError(f"{folder.config} exists already. Use Campaign.open, or another path.")
        if "repo" in given:
            repository = Repository(folder.locate(given["repo"]), project=True)
        elif path:
            repository = Repository(next(filter(Path.exists, folder.path.parents)))
        else:
            repository = Repository(Path.cwd(), project=True)
        given = {"proposer.kind": "manual"} | given
        create(repository, folder, given | implied_settings(given))
        return cls(folder, quiet)

    @property
    def path(self) -> Path:
        return self._folder.path

    @property
    def experiments(self) -> "pandas.DataFrame":
        """One row for each experiment."""
        from .report.data import tables

        return tables.experiments(self._history())

    @property
    def runs(self) -> "pandas.DataFrame":
        """One row for each run, with every metric that it printed."""
        from .report.data import tables

        return tables.runs(self._history())

    def artifacts(self, number: int | None = None) -> Path:
        """The folder with an experiment's log and files. 0 is the base, and None the best tree."""
        return artifacts.find(self._folder, self._history(), number)

    def status(self) -> dict[str, Any]:
        """What `status --json` prints."""
        return as_json.status(self._folder, self._history())

    def plan(self, *, new_segment: bool = False) -> None:
        """Preflight, calibration and profile, unless they are on record for these settings."""
        with self._session(new_segment=new_segment) as session:
            settings = session.project.config.proposer
            if settings.kind not in ("manual", "patches"):  # patches may yet be written
                session.check(make_proposer(settings, self.path))
            session.plan(new_segment, afresh=True)

    def loop(
        self,
        proposer: Propose | Proposer | None = None,
        *,
        client: Any = None,
        new_segment: bool = False,
        experiment: Steps = propose_judge_keep,
        at_most: int | None = None,
    ) -> str:
        """Run experiments until a stop rule holds, or `at_most` of them, and return the reason.

        `proposer(tree, brief)` replaces the configured one. `client` is a Dask client.
        `experiment` is the function that sees each one through; `loop.ipynb` shows it.
        """
        ending = announcing(self._folder, self._narrator.say)
        with ending, self._session(client, new_segment) as session, staying_awake():
            if chosen := self._proposer(session.project.config.proposer, proposer):
                session.check(chosen)
            session.plan(new_segment, follow=True)
            if chosen is None:
                tree = session.by_hand().open_tree()
                advice = f"Edit {tree}, then run: autoresearch-nb try {self.path} DESCRIPTION"
                self._narrator.say(advice)
                return advice
            return run_loop(session.experimenter(chosen), experiment, at_most).reason

    def distill(self, proposer: Propose | None = None, *, client: Any = None) -> None:
        """Judge every kept change again on the final tree, and measure the total afresh."""
        with self._session(client) as session, staying_awake():
            chosen = self._optional_proposer(session, proposer, "Distilling")
            session.plan()
            session.distill(chosen)

    def finalize(
        self,
        *,
        split: bool = False,
        groups: Sequence[Sequence[int]] = (),
        accept_holdout_regression: bool = False,
    ) -> str | None:
        """Build the final branch and return its name, or None if there can be none."""
        with self._session() as session:
            final = finalizing.finalize(session.project, session.journal, accept_holdout_regression)
            if final and (split or groups):
                session.plan()
                splitting.split(session.project, session.journal, session.measurer, final, groups)
            return final.branch if final else None

    def report(self) -> Path:
        """Write report.ipynb, report.html and report.md, and return the HTML file's path."""
        from .jupyter.launcher import run_notebook
        from .report.page import export_html, read_for_report

        read_for_report(self._folder)  # refuses an empty ledger before a kernel starts
        return export_html(self._folder, run_notebook("report", self._folder, self._narrator.say))

    def show(self, section: str) -> "HTML":
        """A part of the report (headline, chart, changes, experiments, method), or `preflight`."""
        from IPython.display import HTML

        from .report.overview import preflight_html
        from .report.page import read_for_report
        from .report.sections import SECTIONS

        history = read_for_report(self._folder)
        if section == "preflight":
            return HTML(preflight_html(history))
        if section not in SECTIONS:
            raise InputError(
                f"There is no section {section!r}. Choose from: {', '.join(SECTIONS)}."
            )
        return HTML(SECTIONS[section](self._folder, history))

    def verify(self) -> str:
        """Say what was verified, or raise CampaignError with the first record that fails."""
        return verify(self._folder)

    def stop(self) -> bool:
        """Ask a running campaign to stop after its current experiment. False if none runs."""
        return lifecycle.request_stop(self._folder)

    def tree(self) -> Path:
        """The folder in which to edit by hand."""
        with self._session() as session:
            session.plan()
            return session.by_hand().open_tree()

    def try_change(
        self, description: str, *, hypothesis: str = "", builds_on: int | None = None
    ) -> dict[str, Any]:
        """Judge the edits in `tree()` as one experiment, and return its row."""
        reply = Reply(description=one_line(description), hypothesis=one_line(hypothesis, 400))
        reply = reply.but(builds_on=builds_on)
        with self._session() as session:
            session.plan()
            return as_json.experiment_row(
                session.by_hand().try_change(reply), session.journal.history
            )

    def measure(self, *, profile: bool = False) -> str:
        """Check the edits in `tree()`, and compare them quickly with the tip. It is no verdict."""
        with self._session() as session:
            session.plan()
            return session.by_hand().measure(profile).text

    def rebase(self, onto: str = "HEAD", proposer: Propose | None = None) -> None:
        """Carry the survivors to another commit, and judge them there. Distill afterwards."""
        with self._session(new_segment=True) as session, staying_awake():
            begin_rebase(session.project, session.journal, session.measurer, onto)
        with self._session() as session, staying_awake():  # on the new base
            session.plan()
            finish_rebase(
                session.experimenter(self._optional_proposer(session, proposer, "Rebasing"))
            )

    def drop(self, number: int, why: str = "") -> None:
        """Take a kept change out of the tip. Distill again afterwards."""
        self._overrule(number, accepted=False, why=why)

    def accept(self, number: int, why: str) -> None:
        """Keep a change whatever its gain. Distill again afterwards."""
        self._overrule(number, accepted=True, why=why)

    def _overrule(self, number: int, accepted: bool, why: str) -> None:
        with self._session() as session:
            overrule(session.project, session.journal, number, accepted, why)
            if is_by_hand(self._folder):
                session.by_hand().open_tree()  # which moves it to the new tip

    def dashboard(self) -> "Widget":
        from .widgets.dashboard import dashboard_of

        return dashboard_of(self._folder)

    def _history(self) -> History:
        return History.read(self._folder.ledger)

    def _session(
        self, client: Any = None, new_segment: bool = False
    ) -> AbstractContextManager[Session]:
        return open_session(self._folder, self._narrator, client, self._overrides, new_segment)

    def _proposer(
        self, settings: ProposerSettings, function: Propose | Proposer | None
    ) -> Proposer | None:
        """The given function, or else the configured proposer. None if edits are by hand."""
        if function:
            return function if isinstance(function, Proposer) else Function(function)
        return None if settings.kind == "manual" else make_proposer(settings, self.path)

    def _optional_proposer(
        self, session: Session, function: Propose | None, work: str
    ) -> Proposer | None:
        """The proposer, for work that can do without one. If it cannot be made, say so."""
        try:
            return self._proposer(session.project.config.proposer, function)
        except InputError as error:
            self._narrator.say(f"{work} without the proposer. {error}")
            return None

    def __repr__(self) -> str:
        return status.status_text(self._folder, self._history())

    def _repr_html_(self) -> str:
        from .report.overview import overview_html

        return overview_html(self._folder, self._history())
