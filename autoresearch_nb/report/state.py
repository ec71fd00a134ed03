"""What a campaign is doing, or why it is not, and what the user can do next."""

from typing import NamedTuple

from ..campaign.ending import last_ending
from ..common.text import first_part
from ..config.folder import Folder
from ..git.repository import Repository
from ..ledger.history import History
from ..ledger.segment import SegmentHistory
from .status import state_of, why_no_branch

YOUR_TURN = (
    "Open the tree, edit a file and save it. Then describe your change, and try it. "
    "When you have done, press Distill."
)


class State(NamedTuple):
    text: str
    bad: bool = False


def describe_state(folder: Folder, history: History, running: bool) -> State:
    if running:
        doing = folder.doing() or "one moment"
        word = "Stopping after this step" if folder.stop_request.exists() else "Running"
        return State(f"{word}: {doing}…")
    if ending := last_ending(folder):
        message = first_part(ending.message, 3000)
        if not ending.failed:
            return State(message)
        opening = "It failed." if history.segments else "Preflight failed."
        return State(f"{opening} {message}", bad=True)
    if not history.segments:
        return State("Nothing has been measured yet.")
    now, finished = history.now, state_of(folder, history, running=False) == "finished"
    last = now.experiments[-1] if now.experiments else None
    reason = now.stopped.reason if now.stopped else ""
    if blocked := why_no_branch(history):
        return State(blocked.replace("`", ""))
    if finished and now.finalized:
        return State(f"Finished. {reason}".strip())
    if reason and last and all(e.status in ("crash", "rejected") for e in now.experiments[-3:]):
        why = f"Experiment {last.number}: {last.reason}"
        return State(f"Stopped. {reason} {why} Fix the cause, then press Resume.", bad=True)
    if finished:
        return State(f"Finished. {reason}".strip())
    if (folder.path / "tree").exists() and not reason:
        return State(f"{_last_try(folder, now)} {YOUR_TURN}".strip())
    if reason or last or now.pending:
        return State(f"{reason or 'Stopped.'} Resume it, or distill what it has kept.")
    return State("Preflight passed.")


def _last_try(folder: Folder, now: SegmentHistory) -> str:
    """Tell someone who edits by hand what became of their last edit."""
    if not now.experiments:
        return ""
    if rulings := [each for each in now.all_rulings if each.time > now.experiments[-1].time]:
        said = " ".join(f"Experiment {each.number}: {each}" for each in rulings)
        return f"{said} The tree follows, so reload the files that you have open."
    if (e := now.experiments[-1]).kept:
        return f"Experiment {e.number} was kept."
    verdict = f"Experiment {e.number} was not kept. {e.reason}"
    if folder.unreset.exists():
        return f"{verdict} You edited the tree meanwhile, so it still holds it: undo it there."
    saved = f" Your edit is saved as patches-tried/{e.patch}." if e.patch else ""
    return f"{verdict} The tree was reset, so reload the files that you have open.{saved}"


def where_it_starts(repository: Repository, history: History) -> str:
    """Which commit the next run works on, and whether that is the checkout's."""
    now, config = history.now, history.config
    base, latest = now.segment.base_commit, repository.find(config.base if config else "HEAD")
    if latest in (None, base, history.origin) and not now.inherits:
        return f"It starts from commit {base[:7]}."
    if now.experiments or now.pending or len(history.segments) > 1:
        return f"It stays on commit {base[:7]}. `rebase` moves it to your newer commits."
    return f"Start takes your new commit {str(latest)[:7]}, and repeats preflight on it."
