"""Searching output of any shape in linear time."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

LONGEST_MATCH = 1000
LONG_RUN = re.compile(r"([\w.+/=#*-]{100})[\w.+/=#*-]{100,}|([ \t]{100})[ \t]{100,}")
OBJECT_START = re.compile(r'^[ \t]*(\{)(?=\s{0,200}")', re.MULTILINE)
JMH_LIST = re.compile(r'^\[(?=[ \t]*\{\s{0,200}"jmhVersion")', re.MULTILINE)
MOST_BROKEN_OBJECTS = 100


def shortened(text: str) -> str:
    """Without the middle of a row of progress dots, or the like."""
    return LONG_RUN.sub(lambda run: f"{run[1] or run[2]}…{run[0][-50:]}", text)


def matches(pattern: str, text: str) -> Iterator[re.Match[str]]:
    """A user's pattern may take quadratic time, so it is given one window at a time."""
    search, start = re.compile(pattern, re.MULTILINE).search, 0
    spans_lines = re.search(r"\n|\\n|\(\?[a-z]*s", pattern)
    while start < len(text):
        match = search(text, start, end := start + 2 * LONGEST_MATCH)
        if not match:
            start += LONGEST_MATCH
        elif match.start() > start + LONGEST_MATCH and end < len(text):
            start = match.start() - 1  # the window's end may have cut it short
        elif not spans_lines and (line_end := text.find("\n", *match.span())) >= 0:
            yield from filter(None, [search(text, match.start(), line_end)])
            start = line_end + 1
        else:
            yield match
            start = max(match.end(), match.start() + 1)


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """Those that start a line, or stand in a list of JMH's."""
    decode, start, broken = json.JSONDecoder().raw_decode, 0, 0
    if match := JMH_LIST.search(text):
        with suppress(ValueError, RecursionError):
            listed, end = decode(text, match.start())
            text = text[: match.start()] + text[end:]
            yield from (each for each in listed if isinstance(each, dict))
    while match := OBJECT_START.search(text, start):
        opening, start = match.start(1), match.end()
        line_end = text.find("\n", opening) % (len(text) + 1)
        try:
            try:  # the line alone first, since a failure costs a pass over all that is given
                found, _ = decode(line := text[opening:line_end])
            except json.JSONDecodeError as error:
                if error.pos < len(line.rstrip()) or broken >= MOST_BROKEN_OBJECTS:
                    continue
                found, start = decode(text, opening)
        except (ValueError, RecursionError):
            broken += 1
            continue
        yield found
