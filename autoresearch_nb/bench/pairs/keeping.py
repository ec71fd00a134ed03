"""Saving a run's output, and what it left in AUTORESEARCH_ARTIFACTS, before its folder goes."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from ...common.files import drafting, write_file
from ...common.keys import redact, secrets
from ...common.text import plain
from ..run.supervisor.output import frames

LOG, FAILURE_LOG, NOTE = "benchmark.log", "failed-run.log", "not-kept.txt"
LARGEST_LOG, LARGEST_SEARCHED = 2**20, 20 * 2**20
MOST_FILES = 10_000


def files_under(folder: Path) -> list[Path]:
    """The regular files under a folder. Links are left out: they may lead to what is hidden."""
    walk = () if folder.is_symlink() else os.walk(folder)
    found = (Path(place, name) for place, _, names in walk for name in names)
    return [path for path in found if not path.is_symlink() and path.is_file()]


def keep_run(left: Path, spool: Path, place: Path, limit_mb: float) -> None:
    """Move the files in `left` to `place`, and save the run's output beside them.

    A failure to keep them is no failure of the run, so it only leaves a note there.
    """
    shutil.rmtree(place, ignore_errors=True)
    try:
        files = files_under(left)
        problem = _over_limit(files, limit_mb)
        if not problem:
            for path in files:
                _keep_file(path, place / path.relative_to(left))
    except OSError as error:
        shutil.rmtree(place, ignore_errors=True)
        problem = str(error.strerror)
    keep_log(spool, place / LOG)
    with suppress(OSError):
        if problem:
            write_file(place / NOTE, f"The artifacts were not kept: {problem}.\n")


def _over_limit(files: list[Path], limit_mb: float) -> str:
    """Which limit these files are over. Empty if they may be kept."""
    size_mb = sum(path.stat().st_size for path in files) / 2**20
    if size_mb > limit_mb:
        return f"{size_mb:,.1f} MB are over benchmark.artifacts_mb, which is {limit_mb:g}"
    if len(files) > MOST_FILES:
        return f"{len(files):,} files are over the limit of {MOST_FILES:,}"
    return ""


def _keep_file(path: Path, target: Path) -> None:
    if target.name in (LOG, NOTE):  # we write files of these names ourselves
        target = target.with_name(f"own-{target.name}")
    _take_out_keys(path)
    with drafting(target) as draft:
        shutil.move(path, draft)


def _take_out_keys(path: Path) -> None:
    """Redact the known keys in a text file, such as an executed notebook."""
    if (known := secrets()) and path.stat().st_size <= LARGEST_SEARCHED:
        with suppress(UnicodeDecodeError):
            text = path.read_bytes().decode()
            if any(key in text for key in known):
                write_file(path, redact(text, known))


def keep_log(spool: Path, log: Path) -> None:
    """Save a spool as text without keys. The middle of a long one is cut out."""
    with suppress(OSError):
        output, half = b"".join(chunk for _, chunk in frames(str(spool))), LARGEST_LOG // 2
        if len(output) > LARGEST_LOG:
            output = output[:half] + b"\n[cut]\n" + output[-half:]
        write_file(log, redact(plain(output.decode(errors="replace"))))
