"""Keeping the campaign's branch at the tip."""

from ..core.git.branches import Branches
from .journal import Journal


def move_branch_to_tip(branches: Branches, journal: Journal) -> None:
    """The ledger leads and the branch follows, so a crash between the two loses nothing."""
    branch, tip, ours = branches.main, journal.now.tip, journal.history.our_commits
    head = branches.head(branch)
    if head != tip and head in ours and branches.checked_out(branch):
        journal.warn(f"{branch} is checked out, so it stays behind the tip until you switch away.")
    else:
        branches.move({branch: tip}, ours)
