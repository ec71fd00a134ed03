"""Turning a model's answer into edits, all of them or none, and never outside the scope."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from ..common.cells import read_source, write_source
from ..config.scope import Scope

BLOCK = re.compile(r"(?ms)^<{5,9} SEARCH *\n(.*?)^={5,9} *\n(.*?)^>{5,9} REPLACE")
FENCE = re.compile(r"(?ms)^(`{3,})([^\n`]*)\n(.*?)^\1 *$")
INSTRUCTIONS = {
    "blocks": "Give each edit as the file's path on a line, followed by:\n<<<<<<< SEARCH\n"
    "lines that occur exactly once in the file\n=======\nthe new lines\n>>>>>>> REPLACE",
    "whole": "Answer with the file's path on a line, then its whole new text in one code block.",
}


class BadEdit(Exception):
    pass


def apply_edits(answer: str, style: str, root: Path, scope: Scope, files: Sequence[str]) -> None:
    read_edits = _whole_file if style == "whole" else _replacements
    for path, text in read_edits(answer, root, scope, files).items():
        windows = path.exists() and b"\r\n" in read_source(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_source(path, (text.replace("\n", "\r\n") if windows else text).encode())


def _whole_file(answer: str, root: Path, scope: Scope, files: Sequence[str]) -> dict[Path, str]:
    """The new text by path, from an answer that gives a whole file in a code block."""
    # A small model often goes on to show how the code is used, so only the first block counts.
    for fence in FENCE.finditer(answer):
        _, language, code = fence.groups()
        if language.strip() != "json":
            name = _named_before(answer[: fence.start()], files) or _only_one(files)
            return {_target(name, root, scope): code}
    return {}


def _replacements(answer: str, root: Path, scope: Scope, files: Sequence[str]) -> dict[Path, str]:
    """The new texts by path, from an answer that gives SEARCH and REPLACE blocks."""
    written: dict[Path, str] = {}
    name, end = _only_one(files), 0
    for block in BLOCK.finditer(answer):
        old, new = block.groups()
        # A block that names no file is for the same one as the block before it.
        name, end = _named_before(answer[end : block.start()], files) or name, block.end()
        path = _target(name, root, scope)
        if path not in written:
            written[path] = source_text(path) if path.exists() else ""
        text = written[path]
        if text and not text.endswith("\n"):
            text += "\n"
        if (found := text.count(old)) != 1:
            raise BadEdit(f"A SEARCH text occurs {found} times in {name}, and must occur once.")
        written[path] = text.replace(old, new)
    return written


def _only_one(files: Sequence[str]) -> str | None:
    return files[0] if len(files) == 1 else None


def source_text(path: Path) -> str:
    return read_source(path).decode().replace("\r\n", "\n")


def _named_before(text: str, files: Sequence[str]) -> str | None:
    """The file that the text's last line names, if any. The text is what precedes an edit."""
    lines = [line.strip("`*#: ") for line in text.splitlines() if not line.startswith("```")]
    last = next((line for line in reversed(lines) if line), "")
    if last in files or re.fullmatch(r"[\w./-]*\w\.\w+", last):
        return last
    return max((name for name in files if name in last), key=len, default=None)


def _target(name: str | None, root: Path, scope: Scope) -> Path:
    """The path of the file to edit. Raise BadEdit unless it is in the tree and in scope."""
    if name is None:
        raise BadEdit("The answer does not say which file to edit.")
    path = (root / posixpath.normpath(name)).resolve()
    inside = path.is_relative_to(root) and ".git" not in path.relative_to(root).parts
    if objection := scope.objection(str(path.relative_to(root)) if inside else "../"):
        raise BadEdit(f"{name} {objection}.")
    return path
