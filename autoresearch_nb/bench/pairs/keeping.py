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
    """No link, which could lead to what is hidden."""
    walk = () if folder.is_symlink() else os.walk(folder)
    found = (Path(place, name) for place, _, names in walk for name in names)
    return [path for path in found if not path.is_symlink() and path.is_file()]


def keep_run(left: Path, spool: Path, place: Path, limit_mb: float) -> None:
    """No failure here is the run's."""
    shutil.rmtree(place, ignore_errors=True)
    try:
        files = files_under(left)
        size_mb = sum(path.stat().st_size for path in files) / 2**20
        problem = f"{len(files):,} files are over the limit of {MOST_FILES:,}" * (
            len(files) > MOST_FILES
        )
        if size_mb > limit_mb:
            problem = f"{size_mb:,.1f} MB are over benchmark.artifacts_mb, which is {limit_mb:g}"
        for path in () if problem else files:
            target = place / path.relative_to(left)
            target = target.with_name("own-" * (target.name in (LOG, NOTE)) + target.name)
            _take_out_keys(path)
            with drafting(target) as draft:
                shutil.move(path, draft)
    except OSError as error:
        shutil.rmtree(place, ignore_errors=True)
        problem = str(error.strerror)
    keep_log(spool, place / LOG)
    with suppress(OSError):
        if problem:
            write_file(place / NOTE, f"The artifacts were not kept: {problem}.\n")


def _take_out_keys(path: Path) -> None:
    """Of a text such as an executed notebook."""
    if (known := secrets()) and path.stat().st_size <= LARGEST_SEARCHED:
        with suppress(UnicodeDecodeError):
            text = path.read_bytes().decode()
            if any(key in text for key in known):
                write_file(path, redact(text, known))


def keep_log(spool: Path, log: Path) -> None:
    with suppress(OSError):
        output, half = b"".join(chunk for _, chunk in frames(str(spool))), LARGEST_LOG // 2
        if len(output) > LARGEST_LOG:
            output = output[:half] + b"\n[cut]\n" + output[-half:]
        write_file(log, redact(plain(output.decode(errors="replace"))))
