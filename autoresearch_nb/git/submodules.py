"""Giving a tree the submodules that its commit pins."""

from pathlib import Path

from ..common.errors import InputError
from .command import Git
from .repository import SUBMODULE_MODE

ACCESS_SETTINGS = r"^(http|url|credential)\.|^core\.sshcommand$"


def add_submodules(git: Git, origin: Path, tree: Path, commit: str) -> None:
    """Clone the commit's submodules into `tree`, from the user's own copies in `origin`.

    Those copies are not changed.
    """
    for entry in git.names("ls-tree", "-r", commit):
        info, name = entry.split("\t", 1)
        if info.startswith(SUBMODULE_MODE) and (origin / name / ".git").exists():
            pinned, clone = info.split()[2], Git(tree / name)
            Git(tree)("clone", "-q", "--shared", "--no-checkout", str(origin / name), name)
            if clone.attempt("cat-file", "-e", pinned) is None:
                _fetch(clone, Git(origin / name), pinned)
            if clone.attempt("checkout", "-q", "--detach", pinned) is None:
                raise InputError(
                    f"The submodule {name} lacks commit {pinned[:12]}, and its remote did not give "
                    f"it. Fetch it in {name}, and run again."
                )
            add_submodules(clone, origin / name, tree / name, pinned)


def _fetch(clone: Git, users_copy: Git, commit: str) -> None:
    """Fetch a commit that the user's copy lacks, as a shallow one may.

    It comes from that copy's remote, with that copy's settings for access.
    """
    if not (url := users_copy.attempt("config", "remote.origin.url")):
        return
    listed = users_copy.attempt("config", "--local", "-z", "--get-regexp", ACCESS_SETTINGS) or ""
    settings = [entry.partition("\n") for entry in listed.split("\0") if entry]
    env = {"GIT_CONFIG_COUNT": str(len(settings))}
    for index, (key, _, value) in enumerate(settings):
        env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    clone.using(**env).attempt("fetch", "-q", "--depth=1", "--end-of-options", url, commit)
