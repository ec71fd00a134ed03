"""Reading what users saved, and writing files whole or not at all."""

import hashlib
import os
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError

DRAFT = ".draft-"  # a killed process can leave such a file behind


def read_bytes(path: Path, limit: int) -> bytes:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    if path.stat().st_size > limit:
        raise InputError(f"{path} is larger than the limit of {limit / 2**20:g} MB. Shorten it.")
    return path.read_bytes()


def read_text(path: Path, limit: int = 2**20) -> str:
    try:
        text = read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{DRAFT}{os.getpid()}-{threading.get_ident()}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    with drafting(path) as draft:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)


def copy_file(source: Path | str, target: Path | str) -> None:
    """Copy a file, whole or not at all, with its mode and its times."""
    with drafting(Path(target)) as draft:
        shutil.copy2(source, draft)


def copy_folder(source: Path, target: Path, without: Sequence[str] = ()) -> None:
    """Copy a folder. `without` are names to leave out, at any depth."""
    skipped = shutil.ignore_patterns(f"{DRAFT}*", "__pycache__", *without)
    shutil.copytree(source, target, ignore=skipped, copy_function=copy_file, dirs_exist_ok=True)


def digest(content: str | bytes) -> str:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()
