"""The constants of a search, a row for each."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import ipywidgets as w

from ..common.errors import InputError
from .controls import row, shown
from .fields import INDENT, Field, as_number
from .lifetime import discard

DECIMAL, LOGARITHMIC = "Any number in a range", "A range, on a log scale"
WHOLE, CHOICES = "Whole numbers in a range", "A list of choices"
WHOLE_LOGARITHMIC = "Whole numbers, on a log scale"
CHOICE = re.compile(r"""\s*"(?:[^"\\]|\\.)*"|\s*'[^']*'|[^,]+""")  # in quotes, or up to a comma


class Constant:
    """One row: where a constant is, and which values to try for it."""

    def __init__(self, given: dict[str, Any], changed: Callable[[], None]) -> None:
        def box(label: str, value: object, width: str = "14em") -> w.Text:
            look = {"layout": {"width": width}, "style": {"description_width": "5em"}}
            return w.Text("" if value is None else str(value), description=label, **look)

        listed = ", ".join(map(_written, given.get("choices", [])))
        self.file, self.name = box("File", given.get("file")), box("Constant", given.get("name"))
        self.kind = w.Dropdown(
            description="Values",
            options=[DECIMAL, LOGARITHMIC, WHOLE, WHOLE_LOGARITHMIC, CHOICES],
            value=_kind_of(given),
            style={"description_width": "5em"},
        )
        self.low = box("From", given.get("low"), "11em")
        self.high = box("To", given.get("high"), "11em")
        self.choices = box("Choices", listed, "22em")
        self.controls = [self.file, self.name, self.kind, self.low, self.high, self.choices]
        self._given, self._untouched = given, self._typed()
        self.widget = row(*self.controls)
        self.widget.layout.margin = "0 0 .6em"
        for control in self.controls:
            control.observe(lambda _: changed(), "value")
        self.kind.observe(lambda _: self._fit(), "value")
        self._fit()

    def _typed(self) -> list[str]:
        return [control.value.strip() for control in self.controls]

    def _fit(self) -> None:
        """Show either the ends of a range or the choices."""
        is_range = self.kind.value != CHOICES
        shown(self.low, is_range)
        shown(self.high, is_range)
        shown(self.choices, not is_range)

    def get(self) -> dict[str, Any]:
        """The constant's settings, which are empty for a row with no file and no name."""
        file, name, kind, *ends, choices = typed = self._typed()
        if not (file or name):
            return {}
        if typed == self._untouched:
            return self._given
        if not (file and name):
            raise InputError(f"Give {file or name} both a file and a constant's name.")
        # Keys that stay as they were keep their form, and those of another kind go.
        found = self._given | {"file": file, "name": name}
        if kind == CHOICES:
            if not (listed := [word.strip() for word in CHOICE.findall(choices) if word.strip()]):
                raise InputError(f"List the choices for {name}, with commas between them.")
            return _without(found, "low", "high", "log") | {"choices": list(map(_choice, listed))}
        low, high = map(as_number, ends)
        if isinstance(low, str) or isinstance(high, str) or not low < high:
            raise InputError(f"Give {name} two numbers, with From below To.")
        are_whole = isinstance(low, int) and isinstance(high, int)
        if kind in (WHOLE, WHOLE_LOGARITHMIC) and not are_whole:
            raise InputError(f"{name} takes whole numbers, so From and To must be whole.")
        if kind in (LOGARITHMIC, WHOLE_LOGARITHMIC) and low <= 0:
            raise InputError(f"{name} is on a log scale, so From must be above 0.")
        if kind in (DECIMAL, LOGARITHMIC) and are_whole:  # or the search would take whole ones
            low, high = float(low), float(high)
        found = _without(found, "choices") | {"low": low, "high": high}
        if kind in (LOGARITHMIC, WHOLE_LOGARITHMIC):
            return found | {"log": True}
        return _without(found, "log") if found.get("log") else found


def _kind_of(given: dict[str, Any]) -> str:
    if given.get("choices"):
        return CHOICES
    if isinstance(given.get("low"), int) and isinstance(given.get("high"), int):
        return WHOLE_LOGARITHMIC if given.get("log") else WHOLE
    return LOGARITHMIC if given.get("log") else DECIMAL


def _without(settings: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in keys}


def _written(choice: object) -> str:
    """A choice as it is typed. A text needs quotes only if it would read as something else."""
    is_plain = isinstance(choice, str) and re.fullmatch(r"[\w.-]+", choice)
    return (
        str(choice)
        if is_plain and _choice(str(choice)) == choice
        else json.dumps(choice, ensure_ascii=False)
    )


def _choice(word: str) -> object:
    if word[0] == word[-1] == "'":
        return word[1:-1]
    with suppress(ValueError):
        if word[0] == '"':
            return json.loads(word)
    return {"true": True, "false": False}.get(word.lower(), as_number(word))


class Constants(Field):
    def __init__(self, label: str, help: str) -> None:
        self.rows: list[Constant] = []
        self._changed: Callable[..., None] = lambda: None
        self._more = w.Button(description="Add a constant")
        self._more.on_click(lambda _: self._show([*self.rows, self._row({})]))
        super().__init__(w.VBox([self._more], layout=INDENT), label, help)

    def _row(self, given: dict[str, Any]) -> Constant:
        return Constant(given, lambda: self._changed())

    def _show(self, rows: list[Constant]) -> None:
        replaced = [each for each in self.rows if each not in rows]
        self.rows = rows
        self.control.children = [*(each.widget for each in rows), self._more]
        for each in replaced:
            discard(each.widget)

    def watch(self, changed: Callable[..., None]) -> None:
        self._changed = changed

    def get(self) -> Any:
        return [found for each in self.rows if (found := each.get())] or None

    def set(self, value: Any) -> None:
        self._show([self._row(given) for given in value or [{}]])
