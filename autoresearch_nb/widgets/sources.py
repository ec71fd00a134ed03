"""Where the form's benchmark comes from. Each source keeps its own settings, and leaks none."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..common.errors import InputError
from ..config.folder import Folder
from ..git.repository import Repository
from ..setup import create
from ..setup.survey.project import Choice
from ..setup.survey.survey import Survey, choose_benchmark, survey, write_files
from .fields import Field
from .script import FOUND, OWN, SLOW, Script

COMMAND = "benchmark.command"


class Sources:
    def __init__(
        self, repository: Repository, fields: dict[str, Field], script: Script, found: Survey | None
    ) -> None:
        self.repository, self.fields, self.script, self.found = repository, fields, script, found
        self._keys = [k for k in fields if k.startswith("benchmark.") or k == "behaviour.command"]
        self._typed: dict[str, dict[str, Any]] = {}  # by source
        self._fitted: dict[str, Choice] = {}  # what trying has made of FOUND and of SLOW
        self._is_filling = False

    def watch(self) -> None:
        self.script.template.observe(self._switch, "value")
        self.fields[COMMAND].watch(self._leave_what_was_found)

    def _fill(self, settings: dict[str, Any], typed: Mapping[str, Any] = {}) -> None:
        """Show a source's settings, or what was typed over them, and empty its other fields."""
        self._is_filling = True
        for key, value in (dict.fromkeys(self._keys) | settings).items():
            self.fields[key].set(value)
        for key, text in typed.items():
            self.fields[key].control.value = text
        self._is_filling = False

    def _switch(self, change: dict[str, str]) -> None:
        old, new = change["old"], change["new"]
        self._typed.setdefault(old, {}).update(
            {key: self.fields[key].control.value for key in self._keys}
        )
        guards = self.fields["guards"].get() or []
        if old in create.BENCHMARKS:
            guards = [guard for guard in guards if guard != create.SAME_OUTPUT]
        usual: dict[str, Any] = {"guards": guards}
        if new in create.BENCHMARKS:
            usual = create.template_settings(new, guards)
        elif new == FOUND and self.found:
            usual |= self.found.offers[0].whole.settings
        self._fill(usual, self._typed.get(new, {}))

    def _leave_what_was_found(self, change: dict[str, str]) -> None:
        """A command that is typed over the one that was found is the user's own."""
        if self.script.template.value == FOUND and not self._is_filling:
            self.script.template.value = OWN
            self._typed[FOUND][COMMAND] = change["old"]
            self.fields[COMMAND].set(change["new"])

    @property
    def is_untried(self) -> bool:
        """Whether the benchmark must be run once before its settings are known."""
        source = self.script.template.value
        if source == SLOW and (fitted := self._fitted.get(SLOW)):
            return bool(fitted.settings.get(COMMAND) != self.fields[COMMAND].get())
        return source in (FOUND, SLOW) and source not in self._fitted

    def try_and_fit(self) -> str:
        """Run the benchmark once, as `init` does, fill in its settings, and say what they are."""
        source, found = self.script.template.value, self.found
        if source == SLOW:
            if not (typed := self.fields[COMMAND].get() or self.fields["benchmark.notebook"].get()):
                raise InputError("Enter your slow command first.")
            found = survey(self.repository, typed)
        assert found
        offered = found.offers[0].whole.settings
        trees = {k: f.get() for k, f in self.fields.items() if k.startswith("trees.")}
        said = list[str]()
        given = {key: value for key, value in trees.items() if value or key not in offered}
        self._fitted[source] = fitted = choose_benchmark(self.repository, found, given, said.append)
        self._fill(dict(fitted.settings))
        return "\n".join([*said[1:], f"It measures {fitted.shown}.", fitted.why])

    def write_to(self, folder: Folder) -> None:
        """Write the files that go with the benchmark, once."""
        if fitted := self._fitted.get(self.script.template.value):
            write_files([fitted], folder.path)
            self._fitted[self.script.template.value] = replace(fitted, files={})
