"""Merging edits that touch but do not overlap, which git calls a conflict."""

import re
from collections import Counter
from difflib import SequenceMatcher

MOST_LINES = 20_000
Edit = tuple[int, int, tuple[bytes, ...]]  # the lines from, to, and what replaces them


def merge_lines(old: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Where both add at one place, ours comes first. None if both alter one line."""
    before, *afters = (text.splitlines(keepends=True) for text in (old, ours, theirs))
    if b"\0" in old + ours + theirs or max(map(len, (before, *afters))) > MOST_LINES:
        return None
    edits = dict.fromkeys(edit for after in afters for edit in _edits(before, after))
    merged, done = list[bytes](), 0
    for start, end, lines in sorted(edits, key=lambda edit: edit[:2]):
        if start < done:
            return None
        merged += [*before[done:start], *lines]
        done = end
    merged += before[done:]
    return b"".join(merged) if all(line.endswith((b"\n", b"\r")) for line in merged[:-1]) else None


def _edits(before: list[bytes], after: list[bytes]) -> list[Edit]:
    steps = SequenceMatcher(None, before, after, autojunk=len(before) > 2000).get_opcodes()
    return [(i, j, tuple(after[k:m])) for tag, i, j, k, m in steps if tag != "equal"]


def lost_lines(patch: bytes) -> Counter[bytes]:
    """Those with a word in them that it removes, and does not add again."""
    lines = [line for line in patch.splitlines() if re.match(rb"(?!--- |\+\+\+ )[-+].*\w", line)]
    removed, added = (Counter(line[1:] for line in lines if line[:1] == s) for s in (b"-", b"+"))
    return removed - added
