"""A live view. The campaign runs in a detached process, and this only reads its ledger."""

import subprocess
import threading
from contextlib import suppress

import ipywidgets as w

from ..campaign.knowledge.documents import optional_text
from ..campaign.lifecycle import request_stop
from ..campaign.locks import is_running
from ..config.folder import Folder
from ..core import text
from ..core.errors import InputError
from ..core.files import write_file
from ..core.run import process
from ..ledger.file import Ledger
from ..ledger.history import History
from ..report import overview, status
from .controls import Message, link, row, shown
from .fields import LOOK, WIDE

POLL_S = 1


class Dashboard:
    def __init__(self, folder: Folder) -> None:
        self.folder, self.ledger, self.history = folder, Ledger(folder.ledger), History()
        self.launched: subprocess.Popen[bytes] | None = None
        self._closed, self._refreshing = threading.Event(), threading.Lock()
        self.state, self.message = Message().show(""), Message().show("")
        self.overview, self.evidence, self.report, self.tree = (w.HTML() for _ in range(4))
        button = self.message.button
        self.stop = button("Stop", self._stop, button_style="warning")
        self.resume = button("Resume", lambda: self.launch("run"))
        self.distill = button("Distill", lambda: self.launch("distill"))
        self.change = w.Text(
            description="Your change", placeholder="What did you edit?", layout=WIDE, **LOOK
        )
        self.attempt = button("Try this change", self._try, button_style="primary")
        self.by_hand = row(self.change, self.attempt, self.tree)
        self.steer = w.Textarea(
            description="Steer", placeholder="Read before every brief", layout=WIDE, **LOOK
        )
        with suppress(InputError):
            self.steer.value = optional_text(folder.steer)
        self.which = w.Dropdown(description="Experiment", layout=WIDE, **LOOK)
        self.which.observe(self.message.guard(self._show_evidence), "value")
        self.why = w.Text(
            description="Your reason", placeholder="For the report", layout=WIDE, **LOOK
        )
        self.drop = button("Drop it", lambda: self._overrule("drop"))
        self.accept = button("Accept it", lambda: self._overrule("accept"))
        self.ruling = row(self.why, self.drop, self.accept)
        shown(self.ruling, False)
        controls = row(self.stop, self.resume, self.distill, self.report)
        steering = row(self.steer, button("Save steering", self._steer))
        parts = [controls, self.state, self.message, self.by_hand, self.overview, steering]
        self.widget = w.VBox([*parts, self.which, self.ruling, self.evidence])
        self.message.guard(self.refresh)()
        self.message.in_background(self._poll)

    def close(self) -> None:
        self._closed.set()

    def launch(self, command: str, *arguments: str) -> None:
        self.folder.state.mkdir(exist_ok=True)
        self.launched = process.detach(
            [command, str(self.folder.path), *arguments], self.folder.log
        )
        self.message.show("")
        self.refresh()

    def _poll(self) -> None:
        while not self._closed.wait(POLL_S):
            self.message.guard(self.refresh)()

    def refresh(self) -> None:
        with self._refreshing:
            running = self._still_launched() or is_running(self.folder)
            if self._read_news() or not self.overview.value:
                self._draw()
            state = status.state_of(self.folder, self.history, running).capitalize()
            self.state.show(
                f"{state}: {self.folder.doing() or 'one moment'}…" if running else f"{state}."
            )
            self.stop.disabled = not running
            self.resume.disabled = self.distill.disabled = self.attempt.disabled = running
            self.drop.disabled = self.accept.disabled = running
            tree, config = self.folder.path / "tree", self.history.config
            self.report.value = (
                link(self.folder.report, "Open report", "files") * self.folder.report.exists()
            )
            self.tree.value = link(tree, "Open the tree") * tree.exists()
            shown(self.by_hand, config and config.proposer.kind == "manual")

    def _still_launched(self) -> bool:
        if self.launched and self.launched.poll() is not None:
            if self.launched.returncode:
                said = self.folder.log.read_text(errors="replace")
                self.message.show(text.last_part(said, 1200), bad=True)
            self.launched = None
        return self.launched is not None

    def _read_news(self) -> bool:
        size = self.folder.ledger.stat().st_size if self.folder.ledger.exists() else 0
        cleared = size < self.ledger.size
        if cleared:
            self.ledger, self.history = Ledger(self.folder.ledger), History()
        news = list(self.ledger.read())
        for record in news:
            self.history.add(record)
        return cleared or bool(news)

    def _draw(self) -> None:
        self.overview.value = overview.overview_html(self.folder, self.history)
        done, chosen = self.history.experiments[::-1], self.which.value
        if len(done) + 1 != len(self.which.options):
            listed = [(f"{e.number}. {text.one_line(e.description, 70)}", e.number) for e in done]
            self.which.options = [("Choose one to see its diff and pairs", 0), *listed]
            self.which.value = chosen if any(e.number == chosen for e in done) else 0

    def _overrule(self, command: str) -> None:
        if command == "accept" and not self.why.value.strip():
            raise InputError("Give your reason first. The report shows it to the reviewer.")
        self.launch(command, str(self.which.value), f"--why={self.why.value}")
        self.why.value = ""

    def _show_evidence(self) -> None:
        e = self.history.now.experiment(self.which.value) if self.history.planned else None
        shown(self.ruling, e and (e.kept or e.status == "discard"))
        chosen = (e for e in self.history.experiments if e.number == self.which.value)
        self.evidence.value = "".join(
            overview.experiment_html(self.folder, self.history, e) for e in chosen
        )

    def _stop(self) -> None:
        if request_stop(self.folder):
            self.message.show("It will stop after the current experiment.")
        elif self.launched:  # it has not begun its work yet
            self.launched.terminate()

    def _steer(self) -> None:
        write_file(self.folder.steer, self.steer.value)
        self.message.show("The next brief will hold this.")

    def _try(self) -> None:
        if not self.change.value.strip():
            raise InputError("Say in a line what you changed.")
        self.launch("try", "--", self.change.value)
        self.change.value = ""
