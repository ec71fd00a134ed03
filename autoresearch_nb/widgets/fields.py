"""The form's fields. Each stands for one key of campaign.toml, and shows that key's error."""

import tomllib
from collections.abc import Sequence
from typing import Any

import ipywidgets as w
import tomlkit

from .controls import Message, shown

LOOK = {"style": {"description_width": "11em"}}
WIDE = {"width": "min(100%, 50em)"}


class Field:
    def __init__(self, control: w.Widget, default: Any = None) -> None:
        self.control, self.default = control, default
        self.error = Message(layout={"margin": "0 0 0 11.7em"}).show("")
        self.widget = w.VBox([control, self.error], layout={"flex": "none"})

    def get(self) -> Any:
        """None leaves the key out."""
        value = self.control.value
        return (value.strip() if isinstance(value, str) else value) or None

    def set(self, value: Any) -> None:
        self.control.value = value if value is not None else self.default

    def visible(self, yes: object) -> None:
        shown(self.widget, yes)


class Line(Field):
    def __init__(self, label: str, hint: str = "", offers: Sequence[str] = ()) -> None:
        control = w.Combobox(
            description=label, placeholder=hint, options=list(offers), layout=WIDE, **LOOK
        )
        super().__init__(control, "")

    def set(self, value: Any) -> None:
        self.control.value = "" if value is None else str(value)


class Number(Line):
    def get(self) -> Any:
        text = super().get()
        for kind in (int, float):
            try:
                return text and kind(text)
            except ValueError:
                continue
        return text  # for the config's own message


class Lines(Field):
    def __init__(self, label: str, hint: str = "") -> None:
        super().__init__(
            w.Textarea(description=label, placeholder=hint, rows=2, layout=WIDE, **LOOK)
        )
        self._loaded: Any = None

    def get(self) -> Any:
        if self.control.value == self._text(self._loaded):
            return self._loaded  # an entry may span lines
        return [line.strip() for line in self.control.value.splitlines() if line.strip()] or None

    def set(self, value: Any) -> None:
        self._loaded, self.control.value = value, self._text(value)

    def _text(self, value: Any) -> str:
        return "\n".join(map(str, value)) if isinstance(value, list) else str(value or "")


class Parameters(Lines):
    """One constant a line: its file, its name, and `low..high` or choices."""

    def get(self) -> Any:
        lines = super().get()
        return lines if lines is self._loaded or not lines else [_parameter(line) for line in lines]

    def _text(self, value: Any) -> str:
        def values(p: dict[str, Any]) -> str:
            if "choices" in p:
                return ", ".join(tomlkit.item(choice).as_string() for choice in p["choices"])
            return f"{p.get('low')}..{p.get('high')}{' log' * bool(p.get('log'))}"

        return "\n".join(f"{p.get('file')} {p.get('name')} {values(p)}" for p in value or [])


def _parameter(line: str) -> dict[str, Any]:
    file, name, values = [*line.split(None, 2), "", ""][:3]
    low, dots, high = values.removesuffix("log").partition("..")
    written = f"low = {low}\nhigh = {high}" if dots else f"choices = [{values}]"
    try:
        found = tomllib.loads(written)
    except tomllib.TOMLDecodeError:
        found = {}
    return {
        "file": file,
        "name": name,
        **found,
        **({"log": True} if values.endswith("log") else {}),
    }


class Choice(Field):
    def __init__(self, label: str, options: Sequence[Any], default: Any) -> None:
        super().__init__(
            w.Dropdown(description=label, options=options, value=default, layout=WIDE, **LOOK),
            default,
        )

    def set(self, value: Any) -> None:
        offered = [
            option[1] if isinstance(option, tuple) else option for option in self.control.options
        ]
        super().set(value if value in offered else None)


class Switch(Field):
    def __init__(self, label: str) -> None:
        super().__init__(w.Checkbox(description=label, layout=WIDE, **LOOK), False)


class Member(Line):
    """A member of a routed team, written as an agent, `agent model`, or a provider:model."""

    _loaded: Any = None

    def get(self) -> Any:
        text = super().get()
        if text is None or text == self._text(self._loaded):
            return text and self._loaded
        agent, _, model = text.partition(" ")
        if ":" in agent:
            return {"kind": "llm", "model": agent}
        return {"kind": "agent", "agent": agent, **({"model": model.strip()} if model else {})}

    def set(self, value: Any) -> None:
        self._loaded, self.control.value = value, self._text(value)

    def _text(self, value: Any) -> str:
        return " ".join(
            str(value[key]) for key in ("agent", "model", "command") if key in (value or ())
        )
