"""The campaign's refs. One that somebody else has moved or checked out is never overwritten."""

import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..common.errors import CampaignError, InputError
from ..common.text import name_for
from .repository import Repository

STALE_LOCK_S = 2


class RefUpdate(NamedTuple):
    ref: str
    new: str | None  # None deletes the ref
    old: str | None  # where it must be now: "" if it must not exist, None for anywhere

    @property
    def line(self) -> str:
        """The instruction for `git update-ref --stdin`."""
        if self.new is None:
            verb = "delete"
        elif self.old == "":
            verb = "create"
        else:
            verb = "update"
        return " ".join(filter(None, (verb, self.ref, self.new, self.old))) + "\n"


class Branches:
    def __init__(self, repository: Repository, name: str) -> None:
        self.repository, self.git = repository, repository.git
        usable = name.replace("-", "").replace("_", "").replace(".", "").isalnum()
        usable = usable and self.git.attempt("check-ref-format", f"refs/heads/x/{name}") is not None
        self.name = name if usable else name_for(name)
        self.main = f"autoresearch/{self.name}"
        self.final = f"{self.main}-final"
        self._kept: set[str] = set()

    def head(self, branch: str) -> str | None:
        return self.repository.find(f"refs/heads/{branch}")

    def existing(self) -> dict[str, str]:
        """The campaign's branches that exist, each with its commit."""
        patterns = [f"refs/heads/{b}" for b in (self.main, self.final, f"{self.main}-part-[0-9]*")]
        lines = self.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", *patterns)
        return {name: commit for name, commit in map(str.split, lines.splitlines())}  # noqa: C416

    def checked_out(self, branch: str) -> bool:
        return f"branch refs/heads/{branch}" in self.repository.worktree_listing()

    def keep(self, commit: str) -> None:
        """Hold on to a commit that the ledger names, through any `git gc`."""
        if commit not in self._kept:
            self._update([RefUpdate(f"refs/autoresearch-nb/{self.name}/{commit}", commit, None)])
            self._kept.add(commit)

    def move(self, wanted: Mapping[str, str | None], ours: Collection[str]) -> None:
        """Point every branch at its commit, or delete it for None: all of them or none.

        `ours` are the commits at which we may have left a branch. One at any other is refused.
        """
        updates = []
        for branch, commit in wanted.items():
            head = self.head(branch)
            if head == commit:
                continue
            if head and head not in ours:
                raise CampaignError(
                    f"The branch {branch} is at {head[:12]}, where this campaign did not put it, "
                    f"so it is left alone. Rename it (git branch -m {branch} NEW) and run again."
                )
            if head and self.checked_out(branch):
                raise CampaignError(f"{branch} is checked out. Switch away from it and run again.")
            updates.append(RefUpdate(f"refs/heads/{branch}", commit, head or ""))
        self._update(updates)

    def claim(self, may_rename: bool) -> list[str]:
        """Make room for a new campaign. Returns the names under which old branches now stand."""
        if self.head("autoresearch"):
            raise InputError(
                f"A branch named `autoresearch` keeps git from creating {self.main}. "
                "Rename it: git branch -m autoresearch NEW"
            )
        renamed = []
        for branch, commit in self.existing().items():
            if not may_rename or self.checked_out(branch):
                raise InputError(
                    f"The branch {branch} exists already. Give this campaign another `name`, "
                    f"or rename the branch: git branch -m {branch} NEW\nIf it is this campaign's, "
                    "whose ledger was deleted, use `autoresearch-nb restore`."
                )
            renamed.append(self._set_aside(branch, commit))
        return renamed

    def retire(self, ours: Collection[str]) -> list[str]:
        """Rename the branches that were made for merging. Returns their new names."""
        return [
            self._set_aside(branch, commit)
            for branch, commit in self.existing().items()
            if branch != self.main and commit in ours and not self.checked_out(branch)
        ]

    def _set_aside(self, branch: str, commit: str) -> str:
        name = branch.replace("/", f"/earlier-{commit[:7]}-", 1)
        self.move({name: commit, branch: None}, [commit])
        return name

    def _update(self, updates: Sequence[RefUpdate]) -> None:
        """Make the updates in one transaction."""
        for update in updates:
            self._clear_lock(update.ref)
        if updates:
            lines = "".join(update.line for update in updates)
            self.git("update-ref", "-m", "autoresearch-nb", "--stdin", stdin=lines.encode())

    def _clear_lock(self, ref: str) -> None:
        """Remove the lock that a killed git left on a ref. A living git gets time to let go."""
        lock = self.repository.common / f"{ref}.lock"
        with suppress(OSError):
            until_stale_s = lock.stat().st_mtime + STALE_LOCK_S - time.time()
            time.sleep(min(max(until_stale_s, 0), STALE_LOCK_S))
            lock.unlink()
