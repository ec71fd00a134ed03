"""The form's fields. Each stands for one key of campaign.toml, with its help and its error."""

import re
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import ipywidgets as w

from ..common.errors import InputError
from .controls import Message, shown

LOOK = {"style": {"description_width": "11em"}}
WIDE = {"width": "min(100%, 50em)"}
INDENT = {"margin": "0 0 0 11.7em", "max_width": "39em"}
BREAK = " ⏎ "  # stands for the end of a line within one entry


def help_line(text: str) -> w.HTML:
    look = "line-height:1.3;font-size:.92em;margin-bottom:.5em;color:var(--jp-ui-font-color2)"
    return w.HTML(f'<div style="{look}">{escape(text)}</div>', layout=INDENT)


class Field:
    def __init__(self, control: w.Widget, label: str, help: str, default: Any = None) -> None:
        self.control, self.label, self.default = control, label, default
        self.error = Message(layout=INDENT).show("")
        self.widget = w.VBox([control, help_line(help), self.error], layout={"flex": "none"})

    def get(self) -> Any:
        """The value for the field's key, or None to leave the key out of the file."""
        value = self.control.value
        if isinstance(value, str):
            value = value.strip()
        return value or None

    def set(self, value: Any) -> None:
        self.control.value = value if value is not None else self.default

    def watch(self, changed: Callable[..., None]) -> None:
        self.control.observe(changed, "value")

    def visible(self, yes: object) -> None:
        shown(self.widget, yes)


class Prose(Field):
    def __init__(self, label: str, help: str) -> None:
        super().__init__(
            w.Textarea(description=label, rows=2, layout=WIDE, **LOOK), label, help, ""
        )


class Line(Field):
    def __init__(self, label: str, help: str, offers: Sequence[str] = ()) -> None:
        control = w.Combobox(description=label, options=list(offers), layout=WIDE, **LOOK)
        super().__init__(control, label, help)

    def get(self) -> Any:
        text = super().get()
        return text and text.replace(BREAK, "\n")

    def set(self, value: Any) -> None:
        self.control.value = "" if value is None else str(value).strip().replace("\n", BREAK)


class Number(Line):
    def __init__(self, label: str, help: str, whole: bool = False) -> None:
        super().__init__(label, help)
        self.whole = whole

    def get(self) -> Any:
        if not (text := super().get()):
            return None
        # In a count, a comma can only part thousands. Elsewhere it may be a decimal one.
        grouped = self.whole and re.fullmatch(r"\d{1,3}([, ]\d{3})+", text)
        number = as_number(re.sub("[, ]", "", text) if grouped else text.strip("$% "))
        if isinstance(number, str):
            example = (
                "a whole number, such as 1000" if self.whole else "a number, such as 1000 or 2.5"
            )
            raise InputError(f"write {example}.")
        return number


def as_number(text: str) -> int | float | str:
    """The text as a number. Any other text is returned as it is, for the config to refuse."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


class Lines(Field):
    """A list, with one entry on each line."""

    def __init__(self, label: str, help: str) -> None:
        super().__init__(w.Textarea(description=label, rows=2, layout=WIDE, **LOOK), label, help)
        self._loaded: dict[str, Any] = {}  # each entry as the file has it, by its line here

    def get(self) -> Any:
        lines = filter(None, map(str.strip, self.control.value.splitlines()))
        return [self._loaded.get(line, line.replace(BREAK, "\n")) for line in lines] or None

    def set(self, value: Any) -> None:
        entries = value or []
        if not isinstance(entries, list):
            entries = [entries]
        self._loaded = {str(entry).strip().replace("\n", BREAK): entry for entry in entries}
        self.control.value = "\n".join(self._loaded)


class Objectives(Lines):
    """Metrics with their directions, one on each line, as in `accuracy higher`."""

    def get(self) -> Any:
        pairs = [line.replace("=", " ").rsplit(maxsplit=1) for line in super().get() or []]
        if not all(len(pair) == 2 and pair[1] in ("lower", "higher") for pair in pairs):
            raise InputError("write a name and then lower or higher, as in `accuracy higher`.")
        return {name.strip(): direction for name, direction in pairs} or None

    def set(self, value: Any) -> None:
        listed = value.items() if isinstance(value, dict) else ()
        super().set([f"{name} {direction}" for name, direction in listed])


class Choice(Field):
    def __init__(self, label: str, help: str, options: Sequence[Any], default: Any) -> None:
        control = w.Dropdown(description=label, options=options, value=default, layout=WIDE, **LOOK)
        super().__init__(control, label, help, default)

    def set(self, value: Any) -> None:
        # An option is a value, or a label with its value.
        offered = [each[1] if isinstance(each, tuple) else each for each in self.control.options]
        super().set(value if value in offered else None)


class OnOffOrAuto(Choice):
    """A switch whose key may also be left out. `auto` says what then happens."""

    def __init__(self, label: str, help: str, auto: str) -> None:
        super().__init__(label, help, [auto, "On", "Off"], auto)

    def get(self) -> Any:
        return {"On": True, "Off": False}.get(self.control.value)

    def set(self, value: Any) -> None:
        super().set({"True": "On", "False": "Off"}.get(str(value)))


class Switch(Field):
    def __init__(self, label: str, help: str) -> None:
        super().__init__(w.Checkbox(description=label, layout=WIDE, **LOOK), label, help, False)


class Member(Line):
    """A member of a routed team, written as an agent, `agent model`, or a provider:model."""

    _loaded: Any = None

    def get(self) -> Any:
        text = super().get()
        if text is None:
            return None
        if text == self._text(self._loaded):
            return self._loaded  # which may have settings that the text does not show
        agent, _, model = text.partition(" ")
        if ":" in agent:
            return {"kind": "llm", "model": agent}
        member = {"kind": "agent", "agent": agent}
        if model:
            member["model"] = model.strip()
        return member

    def set(self, value: Any) -> None:
        self._loaded, self.control.value = value, self._text(value)

    def _text(self, value: Any) -> str:
        return " ".join(
            str(value[key]) for key in ("agent", "model", "command") if key in (value or ())
        )
