"""Reading paths and guards from the Markdown document in which another tool states its task."""

import re
from pathlib import Path

from pathspec import GitIgnoreSpec

from ..core.stats.guards import parse_guard
from .claims import key

EXCEPTION = re.compile(r"(?i)\b(?:except|outside|other than|apart from|but not|unless)\b")

Sections = dict[str, list[str]]


def read_sections(document: str) -> Sections:
    """The lines under each heading, by the heading's `key`. Bullets and code blocks are dropped."""
    sections: Sections = {}
    heading = ""
    for line in re.sub(r"(?s)```.*?```", "", document).split("\n"):
        if match := re.match(r"#{2,3} +(.*)", line):
            heading = key(re.sub(r"\(.*\)", "", match[1]))
        elif line.strip() and not line.startswith("#"):
            sections.setdefault(heading, []).append(
                re.sub(r"^\s*([-*+]|\d+\.)\s+", "", line).strip()
            )
    return sections


def items_under(sections: Sections, *names: str) -> list[str]:
    return [item for name in names for item in sections.get(name, [])]


def named_paths(items: list[str], root: Path, inner: str) -> list[str]:
    """The paths that the lines start with or quote, if the project has them.

    Each is looked for in the tool's working folder, `inner`, and then in the root.
    """
    heads = [re.split(r" [—–-] |: ", item)[0] for item in items]
    words = [w for head in heads for w in re.findall(r"`([^`]+)`", head) or head.split()[:1]]
    relative = [w.strip(",:").removeprefix("./") for w in words if not re.search(r"^/|\.\.", w)]

    def exists(pattern: str) -> bool:
        return any(root.glob(re.sub(r"\*\*(?=[^/])", "*", pattern)))

    placed = ([path for path in (inner + w, w) if exists(path)] for w in relative if w)
    return [places[0] for places in placed if places]


def closing_patterns(item: str, tracked: list[str], root: Path, inner: str) -> list[str]:
    """Scope patterns that forbid each path in a line, apart from those that it excepts."""

    def paths(text: str) -> list[str]:
        found, unmarked = [], re.sub(r"(?<!\S)\*\*(\w[^*]*)\*\*", r"\1", text)  # without bold type
        for word in (each.rstrip(".") for each in re.findall(r"[\w./*-]+", unmarked)):
            namesakes = [name for name in tracked if "." in word and name.endswith(f"/{word}")]
            # A plain word is a path only if the line starts with it or quotes it.
            if re.search(r"[./]", word) or text.startswith(word) or f"`{word}`" in text:
                found += named_paths([word], root, inner) or namesakes
        return found

    closed, *excepted = map(paths, EXCEPTION.split(item, maxsplit=1))
    spared = GitIgnoreSpec.from_lines(excepted[0] if excepted else [])
    if inside := [*spared.match_files(tracked)]:
        closed = [
            name
            for name in GitIgnoreSpec.from_lines(closed).match_files(tracked)
            if name not in inside
        ]
    return [f"!{path}" for path in closed]


def read_guards(items: list[str]) -> tuple[list[str], list[str]]:
    """Sort the lines into guards that we can check, and those that are only prose."""
    usable, prose = [], []
    for item in items:
        quoted = re.search(r"`([^`]*[<>=][^`]*)`", item)
        written = quoted[1] if quoted else item.replace("`", "")
        if _is_guard(written):
            usable.append(written)
        else:
            prose.append(item)
    return usable, prose


def _is_guard(written: str) -> bool:
    try:
        return " " not in parse_guard(written).metric
    except ValueError:
        return False
