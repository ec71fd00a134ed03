"""A live view. The campaign runs in a detached process, and this only reads its ledger."""

import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import ipywidgets as w

from ..bench.run import process
from ..campaign.locks import interrupt_holder, is_running
from ..common import text
from ..common.errors import InputError
from ..common.files import write_file
from ..config.folder import Folder
from ..jupyter.launcher import run_notebook
from ..knowledge.documents import optional_text
from ..ledger.file import Ledger
from ..ledger.history import History
from ..report import overview
from ..report.page import export_html
from ..report.state import State, describe_state
from ..report.status import merge_commands, why_no_branch
from ..session.lifecycle import has_untried_edits, request_stop
from .controls import Message, link, row, shown, with_own_keys
from .fields import LOOK, WIDE
from .lifetime import discard

POLL_S, MERGE_POLL_S = 1, 10
_standalone: dict[Path, "Dashboard"] = {}  # those outside the form, by campaign


def dashboard_of(folder: Folder) -> w.Widget:
    """The campaign's dashboard, without the form. Every cell that asks for it shows the same."""
    if known := _standalone.get(folder.path):
        if known.widget.comm:
            known.message.guard(known.refresh)()
            return known.widget
        discard(known.widget)  # The user has closed it, which left its parts open.
    _standalone[folder.path] = Dashboard(folder)
    return _standalone[folder.path].widget


class Dashboard:
    def __init__(
        self, folder: Folder, on_refresh: Callable[["Dashboard"], None] | None = None
    ) -> None:
        self.folder, self._on_refresh = folder, on_refresh
        self.ledger, self.history = Ledger(folder.ledger), History(folder=folder)
        self.launched: subprocess.Popen[bytes] | None = None
        self.command = ""  # the last one that was launched from here
        self._typed_for_it: list[w.Text] = []  # which are emptied only once it has succeeded
        self.running, self.current = False, State("")
        self.paused = False  # while the form shows another campaign
        self._refreshing = threading.RLock()
        self._reporting_on = ""  # the ledger's last hash, while a report of it is being written
        self._merge_commands: list[str] = []
        self._merge_checked_at = 0.0
        self._steering = ""  # what steer.md held when it was last read or written
        self._lay_out()
        self.message.guard(self.refresh)()
        self.message.in_background(self._poll)

    def _lay_out(self) -> None:
        self.state, self.message = Message().show(""), Message().show("")
        self.overview, self.evidence, self.report, self.tree = (w.HTML() for _ in range(4))
        self.curves = w.HTML()
        self._curves_drawn: list[tuple[str, int]] = []  # each curve's file, with its size
        button = self.message.button

        self.stop = button("Stop", self.stop_it, button_style="warning")
        self.resume = button("Resume", lambda: self.launch("run"))
        self.distill = button("Distill", lambda: self.launch("distill"))
        self.write_report = button("Write a report", self._write_report)
        self.anyway = button(
            "Build the branch anyway",
            lambda: self.launch("finalize", "--accept-holdout-regression"),
        )
        buttons = [self.stop, self.resume, self.distill, self.anyway, self.write_report]
        controls = row(*buttons, self.report)

        self.change = w.Text(
            description="Your change", placeholder="What did you edit?", layout=WIDE, **LOOK
        )
        self.attempt = button("Try this change", self._try, button_style="primary")
        self.by_hand = row(self.change, self.attempt, self.tree)

        self.steer = w.Textarea(
            description="Steer", placeholder="Read before every brief", layout=WIDE, **LOOK
        )
        steering = row(self.steer, button("Save steering", self._steer))

        self.which = w.Dropdown(description="Experiment", layout=WIDE, **LOOK)
        self.which.observe(self.message.guard(self._show_evidence), "value")
        self.why = w.Text(
            description="Your reason", placeholder="For the report", layout=WIDE, **LOOK
        )
        self.drop = button("Drop it", lambda: self._overrule("drop"))
        self.accept = button("Accept it", lambda: self._overrule("accept"))
        self.ruling = row(self.why, self.drop, self.accept)
        shown(self.ruling, False)

        parts = [
            controls,
            self.state,
            self.message,
            self.by_hand,
            self.curves,
            self.overview,
            steering,
        ]
        self.widget = with_own_keys(*parts, self.which, self.ruling, self.evidence)

    @property
    def has_begun(self) -> bool:
        """Whether there is more to see than a preflight."""
        now = self.history.now if self.history.segments else None
        worked = now and (self.history.experiments or now.pending or now.stopped)
        started = self.command == "run" or (self.running and now and not self.command)
        return bool(worked or started or (self.folder.path / "tree").exists())

    def launch(self, command: str, *arguments: str) -> None:
        """Start a command in a detached process, unless one is running, as after a double click."""
        with self._refreshing:
            if not (self._still_launched() or is_running(self.folder)):
                self.folder.state.mkdir(exist_ok=True)
                self.folder.ending.unlink(missing_ok=True)
                words = [command, str(self.folder.path), *arguments]
                self.launched, self.command = process.detach(words, self.folder.log), command
                self.message.show("")
            self.refresh()

    def _poll(self) -> None:
        while self.widget.comm:  # Discarding the widget ends this thread.
            time.sleep(POLL_S)
            if not self.paused:
                self.message.guard(self.refresh)()

    def refresh(self) -> None:
        with self._refreshing:
            self.running = running = self._still_launched() or is_running(self.folder)
            has_news, merge_has_changed = self._read_news(), self._merge_has_changed()
            if has_news or merge_has_changed or not self.overview.value:
                self._draw()
                self._offer_rulings()
            self._draw_curves()
            self.current = describe_state(self.folder, self.history, running)
            self.state.show(*self.current)
            self.stop.disabled = not running or self.folder.stop_request.exists()
            self.resume.disabled = self.distill.disabled = self.attempt.disabled = running
            self.drop.disabled = self.accept.disabled = self.anyway.disabled = running
            is_blocked = self.history.planned and why_no_branch(self.history)
            shown(self.anyway, is_blocked)
            shown(self.distill, not is_blocked)
            tree, config = self.folder.path / "tree", self.history.config
            self.tree.value = link(tree, "Open the tree") if tree.exists() else ""
            shown(self.by_hand, config and config.proposer.kind == "manual")
            self._offer_report()
            if self.steer.value == self._steering:  # Nothing unsaved is typed there.
                with suppress(InputError):
                    self.steer.value = self._steering = optional_text(self.folder.steer)
            if self._on_refresh:
                self._on_refresh(self)

    def _offer_report(self) -> None:
        """Link to the report if it shows the ledger as it is now, or else offer to write one."""
        folder, last = self.folder, self.ledger.last_hash
        written = folder.reported.exists() and folder.report.exists()
        current = written and folder.reported.read_text() == last
        self.report.value = link(folder.report, "Open report", "files") if current else ""
        shown(self.write_report, self.history.segments and not current)
        self.write_report.disabled = self._reporting_on == last

    def _write_report(self) -> None:
        def write() -> None:
            try:
                export_html(self.folder, run_notebook("report", self.folder, lambda _: None))
            finally:
                self._reporting_on = ""

        if not self._reporting_on:
            self._reporting_on = self.ledger.last_hash
            self.refresh()
            self.message.in_background(write)

    def _still_launched(self) -> bool:
        """Whether our process still runs. If it failed without recording why, show its log."""
        if self.launched and self.launched.poll() is not None:
            if self.launched.returncode > 0 and not self.folder.ending.exists():
                said = self.folder.log.read_text(errors="replace")
                self.message.show(text.last_part(said, 1200), bad=True)
            for box in self._typed_for_it if self.launched.returncode == 0 else ():
                box.value = ""
            self.launched, self._typed_for_it = None, []
        return self.launched is not None

    def _read_news(self) -> bool:
        """Bring the history up to date with the ledger, and return whether it has changed."""
        size = self.folder.ledger.stat().st_size if self.folder.ledger.exists() else 0
        cleared = size < self.ledger.size
        if cleared:
            self.ledger, self.history = Ledger(self.folder.ledger), History(folder=self.folder)
        news = list(self.ledger.read())
        for record in news:
            self.history.add(record)
        return cleared or bool(news)

    def _merge_has_changed(self) -> bool:
        """Whether the commands for merging have changed.

        It asks git now and then, since the ledger does not tell when the user's branch moves.
        """
        if not self.history.segments or time.monotonic() < self._merge_checked_at + MERGE_POLL_S:
            return False
        self._merge_checked_at = time.monotonic()
        before, self._merge_commands = self._merge_commands, merge_commands(self.history)
        return self._merge_commands != before

    def _draw(self) -> None:
        self.overview.value = overview.overview_html(self.folder, self.history, with_stop=False)
        done, chosen = self.history.experiments[::-1], self.which.value
        if len(done) + 1 != len(self.which.options):
            listed = [(f"{e.number}. {text.one_line(e.description, 70)}", e.number) for e in done]
            self.which.options = [("Choose one to see its diff and pairs", 0), *listed]
            self.which.value = chosen if any(e.number == chosen for e in done) else 0

    def _draw_curves(self) -> None:
        with suppress(OSError):  # A run may end while we look.
            files = self.folder.curves.glob("*") if self.running and self.history.planned else ()
            sizes = sorted((file.name, file.stat().st_size) for file in files)
            if sizes != self._curves_drawn:
                self._curves_drawn = sizes
                now = self.history.now
                self.curves.value = overview.live_curves_html(self.folder, now) if sizes else ""

    def _overrule(self, command: str) -> None:
        if self.running:
            return
        if command == "accept" and not self.why.value.strip():
            raise InputError("Give your reason first. The report shows it to the reviewer.")
        self._typed_for_it = [self.why]
        self.launch(command, str(self.which.value), f"--why={self.why.value}")

    def _offer_rulings(self) -> None:
        """Offer only what can be done. Only the current segment can be overruled."""
        now = self.history.now if self.history.planned else None
        e = now.experiment(self.which.value) if now else None
        can_drop = now and e and e.number in {held.number for held in now.line}
        was_measured = e and e.commit and (e.kept or e.status == "discard")
        can_accept = now and e and was_measured and e.number not in now.accepted
        shown(self.drop, can_drop)
        shown(self.accept, can_accept)
        shown(self.ruling, can_drop or can_accept)

    def _show_evidence(self) -> None:
        self._offer_rulings()
        chosen = (e for e in self.history.experiments if e.number == self.which.value)
        self.evidence.value = "".join(
            overview.experiment_html(self.folder, self.history, e) for e in chosen
        )

    @property
    def is_in_preflight(self) -> bool:
        return not self.history.planned or (self.command == "plan" and self.launched is not None)

    def stop_it(self) -> None:
        """Stop after the current experiment. Preflight ends at once."""
        if self.is_in_preflight or not request_stop(self.folder):
            if self.launched:
                self.launched.terminate()
            else:
                interrupt_holder(self.folder)
        self.refresh()

    def _steer(self) -> None:
        """Save the typed steering, with any lines that were added to the file meanwhile."""
        typed = self.steer.value.splitlines()
        known = {*typed, *self._steering.splitlines()}
        added = [
            line for line in optional_text(self.folder.steer).splitlines() if line not in known
        ]
        with self._refreshing:
            self.steer.value = self._steering = "\n".join([*added, *typed])
            write_file(self.folder.steer, self._steering)
        self.message.show(
            "Saved, with the lines that were added to steer.md." if added else "Saved."
        )

    def _try(self) -> None:
        if self.running:
            return
        if not has_untried_edits(self.folder):
            raise InputError("The tree holds no edit. Open it, change a file, and save that first.")
        if not self.change.value.strip():
            raise InputError("Say in a line what you changed.")
        self._typed_for_it = [self.change]
        self.launch("try", "--", self.change.value)
