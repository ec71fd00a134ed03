"""A folder of diffs or format-patch files, tried in name order."""

import email
import email.policy
import re
from itertools import chain
from pathlib import Path
from typing import get_args

from ..changes.inspection import LARGEST_PATCH
from ..common.errors import InputError
from ..common.files import read_bytes
from ..common.text import one_line
from ..config.settings import ProposerSettings
from ..core.change import Flag
from ..git.repository import Repository
from ..ledger.patch_files import DIVIDER, FRESH_START
from ..ledger.records import Reply
from .protocol import Proposer, Request


class Patches(Proposer):
    takes_brief, instant, ordered = False, True, True

    def __init__(self, settings: ProposerSettings, campaign: Path) -> None:
        self.folder = campaign / Path(settings.path).expanduser()
        if not self.folder.is_dir():
            raise InputError(f"There is no folder {self.folder}. Put the patches there.")

    def names(self) -> list[str]:
        def natural(name: str) -> list[str]:
            return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name)]

        files = [path.name for path in self.folder.iterdir() if not path.is_dir()]
        patches = [n for n in files if re.fullmatch(r"(?i)[^.].*\.(patch|diff)(\.txt)?", n)]
        return sorted(patches, key=natural)

    def _next_name(self, request: Request) -> str | None:
        if request.remake:
            return request.remake.source
        taken = {tried.reply.source for tried in request.tried}
        return next((name for name in self.names() if name not in taken), None)

    def propose(self, request: Request) -> Reply:
        name = self._next_name(request)
        if name is None:
            return Reply(complete=True)
        reply = Reply(description=re.sub(r"[-_]+", " ", Path(name).stem), source=name)
        try:
            patch = read_bytes(self.folder / name, LARGEST_PATCH).removeprefix(b"\xef\xbb\xbf")
        except InputError as error:
            return reply.but(rejection=str(error))
        if b"\n" not in patch.rstrip():  # its lines end as on an old Mac
            patch = patch.replace(b"\r", b"\n")
        if re.search(rb"(?m)^(?:diff --git|\+\+\+) .* \r?$", patch):
            patch = _without_padding(patch)
        reply, repository = reply.but(**_headers(patch)), request.tree.worktree.repository
        fresh = FRESH_START.encode() in patch.partition(DIVIDER)[0]
        # A patch that does not fit the parent may have been made on a stepping stone.
        places = (
            [(None, request.base)] if fresh else chain([(None, request.parent)], request.stones())
        )
        for stone, commit in places if patch.strip() else ():
            tree = _apply(repository, patch, commit)
            if tree := tree or _through_the_base(repository, patch, request.base, commit):
                request.tree.worktree.git("read-tree", "--reset", "-u", tree)
                return reply.but(builds_on=stone, fresh=fresh)
        return reply.but(rejection=f"The patch {_why_not(repository, patch, request.parent)}")


def _without_padding(patch: bytes) -> bytes:
    """Remove the spaces at the ends of its lines, which a copy from a terminal has."""
    return re.sub(rb"(?m)(?<=[^\n]) +(?=\r?$)", b"", patch)


def _through_the_base(repository: Repository, patch: bytes, base: str, onto: str) -> str | None:
    """Apply a notebook's patch to the base, and move the resulting change to `onto`.

    A patch of a notebook's JSON fits only the outputs that it was made with.
    """
    if b".ipynb" not in patch or not (tree := _apply(repository, patch, base)):
        return None
    return repository.apply(repository.diff(base, tree), onto, "--3way")


def _why_not(repository: Repository, patch: bytes, onto: str) -> str:
    """Say why the patch does not apply, in words that can follow "The patch"."""
    if not patch.strip():
        return "is an empty file. Save it again."
    if b"\0" in patch[:200]:
        return "is not UTF-8 text. Save it as UTF-8."
    if b"\x1b[" in patch:
        return "holds colour codes. Make it with `git diff --no-color`."
    if not re.search(rb"(?m)^(diff --git |\+\+\+ )", patch):
        return "holds no unified diff. Make it with `git diff` or `git format-patch`."
    if _apply(repository, patch, onto, "--reverse"):
        return "is already in the tip, or was made the wrong way round."
    said = repository.complaint(patch, onto, *_places(repository, patch)[0])
    if said.startswith("corrupt patch"):
        return f"is cut short or damaged: {one_line(said)}. Save it again."
    return f"does not apply to the tip: {one_line(said)}. Make it against the tip."


def _headers(patch: bytes) -> dict[str, object]:
    """The reply's fields from the mail headers of `git format-patch`, if the patch has any."""
    if not re.match(rb"From[ :]|Subject:", patch):
        return {}
    text = patch[:8000].decode(errors="replace")
    mail = email.message_from_string(text, policy=email.policy.default)
    subject = one_line(re.sub(r"^\s*\[PATCH[^\]]*\]", "", str(mail["Subject"] or "")))
    flags = [flag for flag in get_args(Flag) if flag in str(mail["X-Cost-Flags"])]
    return {"description": subject, "flags": flags} if subject else {}


def _places(repository: Repository, patch: bytes) -> list[list[str]]:
    """Options for `git apply`, one list for each folder that the patch's paths may start at.

    That is the project or the repository. The likelier comes first.
    """
    places = [[f"--directory={repository.prefix}"], []] if repository.prefix else [[]]
    return places[::-1] if f"/{repository.prefix}".encode() in patch else places


def _apply(repository: Repository, patch: bytes, onto: str, *always: str) -> str | None:
    # Editors change line ends and drop the last one. The patch as it stands is tried first.
    ended = patch if patch.endswith(b"\n") else patch + b"\n"
    unix = (ended.rstrip(b"\r\n") + b"\n").replace(b"\r\n", b"\n")
    lenient = ["--ignore-whitespace", "--recount"]
    attempts = [(ended, []), (unix, []), (unix, ["--3way"]), (unix, lenient), (unix, ["-p0"])]
    for text, options in attempts:
        for place in _places(repository, patch):
            if tree := repository.apply(text, onto, *always, *options, *place):
                return tree
    return None
