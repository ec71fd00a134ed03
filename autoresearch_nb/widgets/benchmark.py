"""The form's help with the benchmark: a template, an agent's draft, and one run to try it."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import ipywidgets as w

from ..bench.settings import OWN_TIME, Recipe
from ..common import text
from ..common.errors import InputError
from ..config.editing import assign
from ..config.file import checked, read_settings
from ..config.folder import Folder
from ..core.stats.runs import Run
from ..git.repository import Repository
from ..proposers.agent import installed_agents
from ..setup.drafting import draft_benchmark
from ..two_commits import run_once
from .controls import Message, row, shown
from .fields import INDENT, LOOK, WIDE, Field
from .script import FOUND, SLOW, Script
from .sources import Sources

OWN = (OWN_TIME, "cpu_ms", "memory_mb")  # what we measure of any run, whatever it prints


class BenchmarkTools:
    def __init__(
        self,
        repository: Repository,
        fields: dict[str, Field],
        script: Script,
        sources: Sources,
        save_script: Callable[[], Folder | None],
    ) -> None:
        """`save_script` returns the campaign's folder, or None if there is none yet."""
        self.repository, self.fields, self.script = repository, fields, script
        self.sources, self._save_script = sources, save_script
        self.message = Message().show("")
        self.trying = self.message.button("Try it", self._try)
        self.drafting = self.message.button("Have the agent draft it", self._draft)
        shown(self.drafting, installed_agents())
        self.metrics = w.Dropdown(
            description="It printed", layout=WIDE | {"display": "none"}, **LOOK
        )
        tools = w.VBox([row(self.trying, self.drafting, script.link), self.message], layout=INDENT)
        self.widget = w.VBox([tools, self.metrics])

    def watch(self) -> None:
        """Begin to react to changes. Call it once the fields are loaded, as that changes them."""
        self.sources.watch()
        self.metrics.observe(self._take_metric, "value")
        self.fields["benchmark.workloads"].watch(self._take_workloads)

    def _take_metric(self, _: object) -> None:
        if (name := self.metrics.value) and not self.fields["benchmark.workloads"].get():
            self.fields["benchmark.metric"].set(None if name == OWN_TIME else name)

    def _take_workloads(self, _: object) -> None:
        if self.fields["benchmark.workloads"].get():
            self.fields["benchmark.metric"].set(None)

    def _once_at_a_time(self, button: w.Button, doing: str, work: Callable[[], str]) -> None:
        """Do the work in the background with the button disabled, and show what it returns."""

        def run() -> None:
            try:
                self.message.show(work())
            finally:
                button.disabled = False

        if not button.disabled:
            button.disabled = True
            self.message.show(doing)
            self.message.in_background(run)

    def _draft(self) -> None:
        if not (goal := self.fields["goal"].get()):
            raise InputError("Write the goal first. The agent drafts the benchmark from it.")
        if not self.script.name:
            raise InputError("Choose a template first, in the project's language.")
        installed, hidden = installed_agents(), self.fields["hidden"].get() or []
        chosen = self.fields["proposer.agent"].get()
        agent = chosen if chosen in installed else installed[0]
        task = (agent, goal, self.script.name, self.script.text.value, hidden)

        def work() -> str:
            self.script.take_draft(draft_benchmark(self.repository, *task))
            return "Read the draft: every verdict will rest on it. Then tick the box, and try it."

        self._once_at_a_time(self.drafting, "The agent is reading the project…", work)

    def try_then(self, action: Callable[[], None]) -> None:
        """Try a benchmark whose settings are not known yet, and then go on."""

        def work() -> str:
            said = self.sources.try_and_fit()
            action()
            return said

        self._once_at_a_time(self.trying, "Running it once, on the last commit…", work)

    def _try(self) -> None:
        if self.script.template.value in (FOUND, SLOW):
            self.try_then(lambda: None)
            return
        if not any(self.fields[f"benchmark.{key}"].get() for key in ("command", "notebook")):
            raise InputError("Enter a command or a notebook, or choose a template.")
        self.script.require_approval()
        folder = self._save_script()
        saved = read_settings(folder.config) if folder else {}
        settings = {section: saved.get(section, {}) for section in ("benchmark", "trees")}
        for key, field in self.fields.items():
            if key.startswith(("benchmark.", "trees.")):
                assign(settings, key.split("."), field.get())
        recipe = checked(Recipe, settings)

        def work() -> str:
            with tempfile.TemporaryDirectory() as scratch:
                self.script.write_to(Path(scratch))
                place = folder.path if folder else Path(scratch)
                return self._offer(run_once(self.repository, recipe, place), recipe)

        self._once_at_a_time(self.trying, "Running it once, on the last commit…", work)

    def _offer(self, found: Run, recipe: Recipe) -> str:
        """Offer the run's metrics to choose from, and return what to tell the user."""
        benchmark = recipe.benchmark
        names = sorted(found, key=lambda name: name in OWN)  # The printed ones come first.
        options = [(f"{text.one_line(n, 60)} = {text.value(found[n])}", n) for n in names]
        self.metrics.options = [("Choose the metric", ""), *options]
        self.metrics.value = ""
        shown(self.metrics, True)
        if benchmark.is_printed:
            return f"It works: {benchmark.name} is {text.value(found[benchmark.name])}."
        if names[0] in OWN:
            return "It printed no metric, so its own time is used. Or print `METRIC name=<number>`."
        self.metrics.value = names[0]
        return "It works. Check that this is the metric that you mean."
