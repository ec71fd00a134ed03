"""All that a campaign tells: records for the ledger, and words for whoever watches."""

import threading
import time
from contextlib import suppress
from typing import TypeVar, cast

from ..bench.results import Spent
from ..common.errors import CampaignError
from ..common.files import write_file
from ..common.text import one_line
from ..config.folder import Folder
from ..git.branches import Branches
from ..ledger.file import Ledger
from ..ledger.history import History
from ..ledger.records import AnyRecord, Experiment, Notice, Step
from ..ledger.segment import SegmentHistory
from .backup import Backup
from .clock import Clock

R = TypeVar("R", bound=AnyRecord)


class Listener:
    """How views hear of a campaign. The campaign itself knows none of them."""

    def say(self, text: str) -> None:
        pass

    def recorded(self, record: AnyRecord, history: History) -> None:
        pass

    def write_notebook(self, record: Experiment | Step, history: History) -> None:
        pass


class Journal:
    """Writes the ledger, keeps the history in step with it, and tells the listener."""

    def __init__(self, folder: Folder, listener: Listener) -> None:
        """Read the ledger. Call it with the campaign's write lock."""
        self._folder = folder
        self._backup: Backup | None = None
        self._ledger, self._progress_file = Ledger(folder.ledger), folder.progress
        self._listener, self.say = listener, listener.say
        self.history = History(self._ledger.read(), folder)
        if self._ledger.fault:
            raise CampaignError(
                f"In {folder.ledger}, {self._ledger.fault} Put it back with `autoresearch-nb "
                f"restore {folder.path}`, or start again with `clear`."
            )
        self.clock = Clock()
        if self.history.segments:  # the time since the last command was idle
            self.clock.waited(max(time.time() - self.history.last_time, 0), alone=True)
        self.lock = threading.RLock()  # for the history, among parallel experiments
        self.unrecorded = self._left_unrecorded()  # the next record takes it along
        self._closed = False
        self._quiet_until = 0.0  # fleeting progress is skipped until then
        self._title = threading.local()  # what each thread is working on

    def begin_writing(self, backup: Backup) -> None:
        too_large = backup.begin(self._folder)
        self._ledger.begin_writing(backup.ledger)
        self._backup = backup
        if too_large and not self.history.planned:
            self.say(
                f"Too large for the copy that `restore` uses: {one_line(', '.join(too_large))}"
            )

    @property
    def now(self) -> SegmentHistory:
        """The current segment. It is one object, which each `record` brings up to date."""
        return self.history.now

    def record(self, record: R) -> R:
        """Append a record to the ledger and the history, and return it as it was stored."""
        with self.lock:
            self._require_open()
            self.require_unaltered()
            if self._backup and isinstance(record, Experiment | Step):
                self._backup.update(self._folder)
            since = {"idle_s": self.clock.take_idle(), "spent": self.unrecorded}
            stored = cast(R, self._ledger.append(record.but(**since)))
            self.unrecorded = Spent()
            self.history.add(stored)
            self.history.last_hash = self._ledger.last_hash
            self._listener.recorded(stored, self.history)
            return stored

    def spend(self, more: Spent, durably: bool) -> None:
        """Count what a run spends. If `durably`, it still counts after we have been killed."""
        with self.lock:
            self.unrecorded = self.unrecorded.plus(more)
            if durably:
                noted = f"{self._ledger.last_hash}\n{self.unrecorded.model_dump_json()}"
                write_file(self._folder.unrecorded, noted)

    def _left_unrecorded(self) -> Spent:
        """What an earlier command spent after its last record."""
        with suppress(OSError, ValueError):
            after, spent = self._folder.unrecorded.read_text().split("\n")
            if after == self._ledger.last_hash:
                return Spent.model_validate_json(spent)
        return Spent()

    def write_notebook(self, record: Experiment | Step) -> None:
        """Show a record's evidence in `iterations/`. Drawing is slow, so hold no lock meanwhile."""
        self._listener.write_notebook(record, self.history)

    def require_unaltered(self) -> None:
        """Stop the campaign if something else wrote to the ledger, after undoing that."""
        with self.lock:
            if aside := self._ledger.undo_outside_edit():
                altered = ""
                if aside.exists():
                    altered = f", and the altered version is {aside}. Look at it"
                raise CampaignError(
                    "Something else wrote to the ledger while the campaign ran. The ledger is "
                    f"restored{altered}. Then run again."
                )

    def move_branch_to_tip(self, branches: Branches) -> None:
        """Point the campaign's branch at the tip.

        The ledger leads and the branch follows, so a crash between the two loses nothing.
        """
        if not self.now.ratchet.move_branch(branches, self.history.our_commits):
            self.warn(
                f"{branches.main} is checked out, so it stays behind the tip until you switch away."
            )

    def warn(self, text: str) -> None:
        if text not in self.history.notices:
            self.record(Notice(text=text))

    def doing(self, title: str) -> None:
        """Set the title that this thread's progress messages start with."""
        self._title.text = f"{one_line(title, 70)}: "

    def progress(self, text: str, fleeting: bool = False) -> None:
        self._require_open()
        if not fleeting or time.time() > self._quiet_until:
            self._quiet_until = time.time() + 0.3
            write_file(self._progress_file, getattr(self._title, "text", "") + one_line(text))

    def close(self) -> None:
        """Stop recording. Threads that are still at work end at their next record or progress."""
        with self.lock, suppress(OSError):
            self._closed = True
            self.clock.stop()
            if backup := self._backup:
                self._backup = None
                backup.update(self._folder)
            self._progress_file.unlink()

    def _require_open(self) -> None:
        if self._closed:
            raise CampaignError("The campaign was interrupted.")
