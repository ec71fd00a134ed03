"""Caches and special cases in languages that we cannot parse, by the shape of a line."""

import re

from ..diff import COMMENT, LONGEST_LINE
from .burden import Burden

CACHE_NAME = r"\w*(?:[cC]ache|[mM]emo(?!r))\w*"
CACHE = re.compile(
    "|".join(
        [
            rf"{CACHE_NAME}\[[^\]]*\]\s*(?:\?\?|\|\|)?=(?!=)",  # cache[key] = value
            rf"{CACHE_NAME}(?:\.|->|::)(?:set|put|insert|Store|computeIfAbsent|remember\w*)\(",
            r"\b(?:memoi[sz]e|useMemo)\(|@Cacheable\b|#\[cached\b",
            r"\bstatic\s+(?:\$|mut\b)",  # state that outlives a call, in PHP and Rust
            r"\b(?:new WeakMap|sync\.Map|sync\.Once)",
            r"\b(?:OnceCell<|OnceLock<|lazy_static!|thread_local!)",
            r"^(?:const|let|var) \w+\s*(?::[^=]+)?=\s*(?:\{\}|new Map\(\))",  # an empty global
            r"^var \w+\s*=\s*(?:make\(map\[|map\[.*\{\}$)",  # the same in Go
        ]
    )
)
TEST_OF_A_TYPE = re.compile(
    r"\b(?:if|elseif)\b.*(?:\btypeof\b|\binstanceof\b|\bis_(?:int|string|array)\()"
)
RETURN = re.compile(r"\breturn\b")


def costs(source: str) -> list[Burden]:
    lines = [line[:LONGEST_LINE] for line in source.split("\n")]
    found = []
    for number, line in enumerate(lines, 1):
        if COMMENT.match(line):
            continue
        if CACHE.search(line):
            found.append(Burden("cache", number, line.strip()))
        if TEST_OF_A_TYPE.search(line):
            with_next_line = " ".join(lines[number - 1 : number + 1])
            returns = bool(RETURN.search(with_next_line))
            found.append(Burden("special case", number, line.strip(), raises_flag=returns))
    return found
