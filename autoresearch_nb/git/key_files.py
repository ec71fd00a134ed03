"""Learning the secret keys in a project's uncommitted files, so that no output shows them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..common.keys import keys_in, remember_keys
from .repository import Repository

BINARY = re.compile(r"[\x01-\x08\x0e-\x1a]")
LARGEST_FILE, MOST_FILES = 2**16, 3000


def keys_of(path: Path) -> set[str]:
    """The keys in a file. Empty for anything but a small text file."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= LARGEST_FILE:
            # Keys are ASCII, which reads the same in any encoding once UTF-16's zeros are gone.
            text = path.read_text(encoding="utf-8-sig", errors="ignore").replace("\0", "")
            return set() if BINARY.search(text) else keys_in(path.name, text)
    return set()


def learn_keys(repository: Repository, others: Iterable[Path]) -> None:
    """Remember the keys in the project's ignored and encrypted files, and in `others`.

    A key that is also committed is no secret, and is left out.
    """
    files = [repository.top / name for name in repository.ignored()]
    files += [repository.root / name for name in repository.encrypted()]
    found = {
        key for path in [*files[:MOST_FILES], *islice(others, MOST_FILES)] for key in keys_of(path)
    }
    if found:
        listing = "\n".join(found).encode(errors="replace")
        committed = repository.git.attempt(
            "grep", "-ohIF", "--no-color", "-f", "-", "HEAD", "--", stdin=listing
        )
        remember_keys(found - set((committed or "").split("\n")))
