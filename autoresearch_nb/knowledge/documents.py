"""The files that users write in while a campaign runs: ideas.md and the notes in research.md."""

import re
from pathlib import Path

from ..common.files import read_text, write_file

HEADINGS = ("Promising", "Tried", "Rejected")
HEADING = re.compile(r"(?i)\s*(?:#+\s*)?\**(promising|tried|rejected)\b(?: ideas)?[\s*:#]*")
BULLET = re.compile(r"\s*(?:[-*+•–]|\d+[.)])\s+(?:\[[ xX]\]\s+)?")
NOTES = "## Notes"
NOTES_HINT = "<!-- What you write below is kept, and reaches every brief. -->"


def optional_text(path: Path) -> str:
    return read_text(path).strip() if path.exists() else ""


def user_notes(research: Path) -> str:
    text = read_text(research, 50 * 2**20) if research.exists() else ""
    parts = re.split(rf"(?mi)^{NOTES}[ \t]*$", text, maxsplit=1)
    return parts[1].replace(NOTES_HINT, "").strip() if len(parts) > 1 else ""


class IdeaList:
    """The ideas in ideas.md, under their headings. One above every heading counts as promising.

    The file is edited line by line, so that whatever else is in it stays.
    """

    def __init__(self, text: str) -> None:
        self.lines = (text or "# Ideas").split("\n")
        for heading in HEADINGS:
            if self._start(heading) is None:
                self.lines += ["", f"## {heading}"]

    @classmethod
    def read(cls, path: Path) -> "IdeaList":
        return cls(optional_text(path))

    def write(self, path: Path) -> None:
        write_file(path, "\n".join(self.lines) + "\n")

    def _start(self, heading: str) -> int | None:
        """The index of the heading's line. None if there is no such heading."""
        found = (HEADING.fullmatch(line) for line in self.lines)
        return next((i for i, m in enumerate(found) if m and m[1].title() == heading), None)

    def _entries(self) -> list[tuple[int, str, str]]:
        """For each idea: the index of its line, its heading, and its text."""
        entries, heading = [], "Promising"
        for index, line in enumerate(self.lines):
            if match := HEADING.fullmatch(line):
                heading = match[1].title()
            elif re.search(r"\w", line) and not line.lstrip().startswith(("#", "<!--")):
                bullet = BULLET.match(line)
                entries.append((index, heading, line[bullet.end() if bullet else 0 :].strip()))
        return entries

    def everything(self) -> list[str]:
        return [idea for _, _, idea in self._entries()]

    def under(self, heading: str) -> list[str]:
        return [idea for _, where, idea in self._entries() if where == heading]

    def remove(self, idea: str) -> None:
        del self.lines[next(index for index, _, text in self._entries() if text == idea)]

    def add(self, heading: str, idea: str) -> None:
        last = [index for index, where, _ in self._entries() if where == heading]
        self.lines.insert(max([self._start(heading) or 0, *last]) + 1, f"- {idea}")
