"""Every attempt is saved as a patch that `git am` and the patches proposer can read."""

from email.header import Header
from pathlib import Path
from typing import TYPE_CHECKING

from ..common.files import digest, write_file
from ..common.text import slug
from .records import Proposal

if TYPE_CHECKING:  # views read patches too, and need no git
    from ..git.repository import Repository

DIVIDER = b"\n---\n"
FRESH_START = "X-Starts-From: base"


def save_patch(
    patches: Path, repository: "Repository", label: str, proposal: Proposal
) -> tuple[str, str]:
    """Save a proposal's patch, and return its file name and hash. Empty if nothing changed."""
    if not proposal.commit:
        return "", ""
    reply = proposal.reply
    plain = reply.description.isascii() and "=?" not in reply.description
    subject = reply.description if plain else Header(reply.description, "utf-8").encode()
    headers = [
        f"From {proposal.commit} Mon Sep 17 00:00:00 2001",
        "From: autoresearch-nb <autoresearch-nb@localhost>",
        f"Subject: [PATCH] {subject}",
        *([f"X-Cost-Flags: {', '.join(reply.flags)}"] if reply.flags else []),
        *([FRESH_START] if proposal.lineage.against else []),
    ]
    diff = repository.diff(proposal.parent, proposal.commit)
    patch = "\n".join(headers).encode() + b"\n" + DIVIDER + diff
    name = f"{label}-{slug(reply.description)}.patch"
    # A command that was killed may have left another patch under this number.
    for unrecorded in patches.glob(f"{label.partition('-')[0]}-*.patch"):
        unrecorded.unlink()
    write_file(patches / name, patch)
    return name, digest(patch)
