"""The benchmark's script in the form. Until the campaign is saved, it is in no file."""

from collections.abc import Callable
from pathlib import Path

import ipywidgets as w

from ..common.errors import InputError
from ..common.files import read_text, write_file
from ..common.package import TEMPLATES
from ..config.folder import Folder
from ..setup import create
from .controls import link, shown
from .fields import LOOK, WIDE, help_line

MONOSPACE = (
    "<style>.autoresearch-script textarea {font-family: monospace; white-space: pre-wrap}</style>"
)


# Where a benchmark comes from, if not from a template. A list shows no option that is None.
OWN, FOUND, SLOW = "own", "found", "slow"


class Script:
    def __init__(self, changed: Callable[..., None], found: str = "") -> None:
        """`found` names what the project has that can serve as its benchmark."""
        languages = [(f"Write one from a template: {name}", name) for name in create.BENCHMARKS]
        options = [
            ("A benchmark of mine: a command or a notebook", OWN),
            *([(f"What the project has: {found}", FOUND)] if found else []),
            ("A slow command of mine, whose output must stay the same", SLOW),
            *languages,
        ]
        self.template = w.Dropdown(description="Measure", options=options, layout=WIDE, **LOOK)
        self.text = w.Textarea(description="Benchmark", rows=20, layout={"width": "99%"}, **LOOK)
        self.approved = w.Checkbox(description="I have read the draft", layout=WIDE, **LOOK)
        self.link = w.HTML()
        self.drafted = False  # whether an agent wrote the text
        self._stored = ""  # the text as it was last read from the file, or written to it
        self._typed: dict[str, str] = {}  # by language
        help = help_line("Fill in the places marked EDIT. Indent with spaces: Tab leaves the box.")
        self._editor = w.VBox([w.HTML(MONOSPACE), self.text, help, self.approved])
        self.widget = w.VBox([self.template, self._editor]).add_class("autoresearch-script")
        self.template.observe(self._change_language, "value")
        for control in (self.text, self.approved):
            control.observe(changed, "value")
        shown(self._editor, False)
        shown(self.approved, False)

    @property
    def name(self) -> str:
        """The script's file name, or "" if no template is chosen."""
        if self.template.value not in create.BENCHMARKS:
            return ""
        name, *_ = create.BENCHMARKS[self.template.value]
        return name

    @property
    def is_saved(self) -> bool:
        return not self.name or self.text.value == self._stored

    def _change_language(self, change: dict[str, str]) -> None:
        self._typed[change["old"]], self._stored = self.text.value, ""
        if self.name:
            usual = (TEMPLATES / self.name).read_text(encoding="utf-8")
            self.text.value = self._typed.get(change["new"], usual)
        shown(self._editor, self.name)

    def open(self, folder: Folder, command: str) -> None:
        """Show the campaign's script, if the command runs one that came from a template."""
        for language, (name, *_) in create.BENCHMARKS.items():
            if f"/{name}" in command and (folder.path / name).is_file():
                self.template.value = language
                self.text.value = self._stored = read_text(folder.path / name)

    def follow(self, folder: Folder) -> None:
        """Show the file as it is now, unless there is typing to save."""
        file = folder.path / self.name
        self.link.value = link(file, "Edit the benchmark") if file.is_file() else ""
        if file.is_file() and self.is_saved:
            self.text.value = self._stored = read_text(file)

    def take_draft(self, source: str) -> None:
        self.text.value, self.drafted, self.approved.value = source, True, False
        shown(self.approved, True)

    def require_approval(self) -> None:
        if self.drafted and not self.approved.value:
            raise InputError("Read the agent's draft first, and tick the box under it.")

    def save(self, folder: Folder) -> str:
        """Write the script. If the file had other edits, set them aside and return a note."""
        if self.is_saved:
            return ""
        file, note = folder.path / self.name, ""
        if file.is_file() and (other := read_text(file)) not in (self._stored, self.text.value):
            names = (file.with_name(f"{self.name}.edited-{n}") for n in range(1, 1000))
            aside = next(path for path in names if not path.exists())
            write_file(aside, other)
            note = f"{self.name} had other edits, which are now in {aside.name}."
        self.write_to(folder.path)
        self._stored = self.text.value
        return note

    def write_to(self, place: Path) -> None:
        if self.name:
            write_file(place / self.name, self.text.value)
            create.copy_template(self.template.value, Folder(place))
