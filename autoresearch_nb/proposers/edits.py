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
    written: dict[Path, str] = {}
    name = files[0] if len(files) == 1 else None
    if style == "whole":
        # A small model often goes on to show how the code is used, so only the first block counts.
        if fence := next((m for m in FENCE.finditer(answer) if m[2].strip() != "json"), None):
            name = _named_before(answer[: fence.start()], files) or name
            written[_target(name, root, scope)] = fence[3]
    else:
        end = 0
        for block in BLOCK.finditer(answer):
            name, end = _named_before(answer[end : block.start()], files) or name, block.end()
            path = _target(name, root, scope)
            text = written.get(path) or (source_text(path) if path.exists() else "")
            text += "\n" if text and not text.endswith("\n") else ""
            if (found := text.count(block[1])) != 1:
                raise BadEdit(f"A SEARCH text occurs {found} times in {name}, and must occur once.")
            written[path] = text.replace(block[1], block[2])
    for path, text in written.items():
        windows = path.exists() and b"\r\n" in read_source(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_source(path, (text.replace("\n", "\r\n") if windows else text).encode())


def source_text(path: Path) -> str:
    return read_source(path).decode().replace("\r\n", "\n")


def _named_before(text: str, files: Sequence[str]) -> str | None:
    lines = [line.strip("`*#: ") for line in text.splitlines() if not line.startswith("```")]
    last = next((line for line in reversed(lines) if line), "")
    if last in files or re.fullmatch(r"[\w./-]*\w\.\w+", last):
        return last
    return max((name for name in files if name in last), key=len, default=None)


def _target(name: str | None, root: Path, scope: Scope) -> Path:
    if name is None:
        raise BadEdit("The answer does not say which file to edit.")
    path = (root / posixpath.normpath(name)).resolve()
    inside = path.is_relative_to(root) and ".git" not in path.relative_to(root).parts
    if objection := scope.objection(str(path.relative_to(root)) if inside else "../"):
        raise BadEdit(f"{name} {objection}.")
    return path
