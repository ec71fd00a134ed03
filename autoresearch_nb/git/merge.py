"""Merging edits that touch but do not overlap, which git calls a conflict."""

import re
from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

MOST_LINES = 20_000


class Edit(NamedTuple):
    """The old lines from `start` up to `end` are replaced by `lines`."""

    start: int
    end: int
    lines: tuple[bytes, ...]


def merge_lines(old: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Merge two edited versions of `old`. Where both add at one place, ours comes first.

    Returns None if both alter one line, or if a text is binary or too long.
    """
    before, *afters = (text.splitlines(keepends=True) for text in (old, ours, theirs))
    if b"\0" in old + ours + theirs or max(map(len, (before, *afters))) > MOST_LINES:
        return None
    edits = dict.fromkeys(edit for after in afters for edit in _edits(before, after))
    merged, done = list[bytes](), 0
    for start, end, lines in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if start < done:
            return None
        merged += [*before[done:start], *lines]
        done = end
    merged += before[done:]
    if not all(line.endswith((b"\n", b"\r")) for line in merged[:-1]):
        return None  # a last line without a line break would run into the next
    return b"".join(merged)


def _edits(before: list[bytes], after: list[bytes]) -> list[Edit]:
    steps = SequenceMatcher(None, before, after, autojunk=len(before) > 2000).get_opcodes()
    return [
        Edit(start, end, tuple(after[new_start:new_end]))
        for tag, start, end, new_start, new_end in steps
        if tag != "equal"
    ]


def lost_lines(patch: bytes) -> Counter[bytes]:
    """The lines that a patch removes and does not add again. Only those with a word count."""
    lines = [line for line in patch.splitlines() if re.match(rb"(?!--- |\+\+\+ )[-+].*\w", line)]
    removed = Counter(line[1:] for line in lines if line.startswith(b"-"))
    added = Counter(line[1:] for line in lines if line.startswith(b"+"))
    return removed - added
