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
    """The text with the middle cut out of each very long run, such as of progress dots."""
    return LONG_RUN.sub(lambda run: f"{run[1] or run[2]}…{run[0][-50:]}", text)


def matches(pattern: str, text: str) -> Iterator[re.Match[str]]:
    """Find the matches of a user's pattern.

    It may take quadratic time, so it is given one window of the text at a time.
    """
    search, start = re.compile(pattern, re.MULTILINE).search, 0
    spans_lines = re.search(r"\n|\\n|\(\?[a-z]*s", pattern)
    while start < len(text):
        match = search(text, start, end := start + 2 * LONGEST_MATCH)
        if not match:
            start += LONGEST_MATCH
        elif match.start() > start + LONGEST_MATCH and end < len(text):
            start = match.start() - 1  # the window's end may have cut it short
        elif not spans_lines and (line_end := text.find("\n", *match.span())) >= 0:
            # It ran past a line's end without asking to, so try it on that line alone.
            if within_line := search(text, match.start(), line_end):
                yield within_line
            start = line_end + 1
        else:
            yield match
            start = max(match.end(), match.start() + 1)


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """Find the JSON objects that start a line, or stand in a list of JMH's results."""
    decode, start, broken = json.JSONDecoder().raw_decode, 0, 0
    if match := JMH_LIST.search(text):
        with suppress(ValueError, RecursionError):
            listed, end = decode(text, match.start())
            text = text[: match.start()] + text[end:]
            yield from (each for each in listed if isinstance(each, dict))
    while match := OBJECT_START.search(text, start):
        opening, start = match.start(1), match.end()
        line_end = text.find("\n", opening)
        if line_end < 0:
            line_end = len(text)
        try:
            try:  # the line alone first, since a failure costs a pass over all that is given
                found, _ = decode(line := text[opening:line_end])
            except json.JSONDecodeError as error:
                if error.pos < len(line.rstrip()) or broken >= MOST_BROKEN_OBJECTS:
                    continue
                found, start = decode(text, opening)  # the object goes on past its first line
        except (ValueError, RecursionError):
            broken += 1
            continue
        yield found
