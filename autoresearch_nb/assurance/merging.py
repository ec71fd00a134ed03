"""Whether the final branch still merges into what is checked out, as that stands now."""

from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from ..common.errors import CampaignError
from ..common.text import count, one_line
from ..config.file import open_repository
from ..git.repository import Repository
from ..ledger.history import History
from ..ledger.records import Experiment


class Fit(Enum):
    UNKNOWN = auto()
    CLEAN = auto()
    MERGED = auto()
    OVERLAPS = auto()  # it merges, in files that have changed since
    BLOCKED = auto()  # it would merge, but uncommitted work is in the way
    CONFLICTS = auto()
    UNDONE = auto()  # it was merged, and then reverted
    REVIVES = auto()  # it would bring back commits that the user's branch no longer has


class Merging(NamedTuple):
    fit: Fit
    detail: str

    @property
    def is_unsafe(self) -> bool:
        return self.fit in (Fit.CONFLICTS, Fit.REVIVES, Fit.UNDONE)


def merging(history: History) -> Merging:
    folder, config = history.folder, history.config
    if not (history.planned and (final := history.now.finalized)):
        return Merging(Fit.UNKNOWN, "There is no final branch.")
    with suppress(CampaignError):
        if folder and config and (repository := open_repository(folder, config)).find(final.commit):
            found = _against_head(repository, history, final.commit)
            if found.fit in (Fit.CLEAN, Fit.OVERLAPS):
                return _against_edits(repository, found, history.origin, final.commit)
            return found
    return Merging(Fit.UNKNOWN, "The repository with the branch was not at hand.")


def _against_edits(repository: Repository, found: Merging, base: str, final: str) -> Merging:
    """Turn `found` into BLOCKED if uncommitted work is in the merge's way.

    That includes anything staged: it stops a true merge, and a squashed one would commit it.
    """
    edited = {*repository.changed(base, final)} & {*repository.uncommitted("--untracked-files=all")}
    if not (files := one_line(", ".join(sorted(edited | {*repository.staged()})))):
        return found
    return Merging(
        Fit.BLOCKED,
        f"Uncommitted work in {files} is in the merge's way. Commit it, or put it aside with "
        f"`git stash -u`. {found.detail}",
    )


def _against_head(repository: Repository, history: History, final: str) -> Merging:
    """How the final commit fits the commit that is checked out."""
    git, head, base = repository.git, repository.resolve("HEAD"), history.origin
    branch = git.attempt("symbolic-ref", "--short", "-q", "HEAD") or "HEAD"
    if branch.startswith(history.now.segment.branch):
        return Merging(Fit.UNKNOWN, f"{branch} is checked out, and not a branch to merge into.")
    target = f"{one_line(branch, 60)} ({head[:7]})"
    if head == base:
        return Merging(
            Fit.CLEAN, f"The checkout, {target}, is the base: a merge gives the measured tree."
        )
    if not repository.commits_between(head, final):
        again = repository.apply(repository.diff(base, final), head)
        if again and again != repository.tree_of(head):
            return Merging(
                Fit.UNDONE, f"{target} merged it and undid that, so a merge adds nothing."
            )
        return Merging(Fit.MERGED, f"{target} has merged it.")
    if lost := repository.commits_between(head, base):
        subject = one_line(git("log", "-1", "--no-show-signature", "--format=%s", lost[-1]), 60)
        brought = f'{count(len(lost), "commit")} that {target} does not have, such as "{subject}"'
        return Merging(Fit.REVIVES, f"A merge would also bring in {brought}.")
    return _against_later_commits(repository, base, final, head, target)


def _against_later_commits(
    repository: Repository, base: str, final: str, head: str, target: str
) -> Merging:
    """How the final commit fits a `head` that has moved on from the base. `target` names it."""
    ours, theirs = (set(repository.changed(base, end)) for end in (final, head))
    shared = one_line(", ".join(sorted(ours & theirs)))
    if not (tree := repository.merged(head, final, base)):
        # The user may have squashed or picked the changes, and then edited the same lines.
        paths = [f":(literal){path}" for path in sorted(ours)[:100]]
        later = repository.git("rev-list", "--reverse", head, f"^{base}", "--", *paths).split()
        for commit in later[:20]:
            if repository.merged(commit, final, base) == repository.tree_of(commit):
                return Merging(Fit.MERGED, f"{target} took its changes in {commit[:7]}.")
        where = f", which has also changed {shared}" if shared else ""
        return Merging(Fit.CONFLICTS, f"It conflicts with {target}{where}.")
    if tree == repository.tree_of(head):
        return Merging(Fit.MERGED, f"{target} holds its changes.")
    since = count(len(repository.commits_between(base, head)), "later commit")
    said = f"It merges into {target}, but was not measured or checked with its {since}"
    if shared:
        return Merging(Fit.OVERLAPS, f"{said}, which also changed {shared}.")
    return Merging(Fit.CLEAN, f"{said}. No file was changed by both.")


def dropped_but_merged(history: History) -> list[str]:
    """A warning for each change that was merged, and has since been taken out of the campaign."""
    folder, config, now = history.folder, history.config, history.now
    dropped = [e for e in now.experiments if e.commit and now.standing(e)[0] == "dropped"]
    if not (dropped and folder and config):
        return []
    with suppress(CampaignError):
        repository = open_repository(folder, config)
        head = repository.resolve("HEAD")
        return [
            f"Your checkout still holds experiment {e.number}, which was dropped. No merge takes "
            f"it out: `git revert {e.commit[:12]}` does."
            for e in (dropped if head != history.origin else [])
            if _holds(repository, head, e)
        ]
    return []


def _holds(repository: Repository, head: str, e: Experiment) -> bool:
    undone = repository.apply(repository.diff(e.commit, e.parent), head, "--3way")
    return bool(undone) and undone != repository.tree_of(head)
