"""The plan form: from an empty repository to a running campaign, without editing TOML."""

import time
from pathlib import Path
from typing import Any

import ipywidgets as w

from ..campaign.setup import create
from ..campaign.setup.suggestions import suggest
from ..config.file import checked, load_config, read_settings
from ..config.fingerprint import changed_parts
from ..config.folder import Folder
from ..config.scope import is_test
from ..core import text
from ..core.compare import run_once
from ..core.errors import ConfigError, InputError
from ..core.git.repository import Repository, literal_pattern
from ..core.run import process
from ..core.settings import Recipe
from ..ledger.history import History
from ..report.overview import preflight_html
from ..report.status import campaigns_in
from .controls import Message, heading, link, row, shown
from .dashboard import Dashboard
from .fields import LOOK, WIDE
from .steps import USED_BY, make_steps

MOST_OFFERED = 3000


class PlanForm:
    def __init__(self, root: Path) -> None:
        self.repository = Repository(root, project=True)
        self.offers = suggest(self.repository.root)
        steps = make_steps(self.offers)
        self.fields = {key: field for step in steps.values() for key, field in step.items()}
        self.message, self.tried = Message().show(""), Message().show("")
        self.screen, self.below, self.editor = w.HTML(), w.VBox(), w.HTML()
        self.dashboard: Dashboard | None = None
        self.loaded: dict[str, Any] = {}
        self.start = self.message.button(
            "Start", self._start, button_style="success", disabled=True
        )
        self.again = w.Checkbox(
            description="Start a new segment", indent=False, layout={"display": "none"}
        )
        extras = {"2. Benchmark": self._benchmark_tools(), "3. Files in scope": [self._picker()]}
        children = []
        for title, step in steps.items():
            fields, tools = [field.widget for field in step.values()], extras.get(title, [])
            place = 1 if "Benchmark" in title else 0
            children += [heading(title), *fields[:place], *tools, *fields[place:]]
        save = self.message.button("Save", self._save)
        preflight = self.message.button("Run preflight", self._preflight, button_style="primary")
        actions = [heading("7. Preflight and start"), row(save, preflight, self.start, self.again)]
        self.plan = w.Accordion(
            [w.VBox([*children, *actions, self.message, self.screen])], titles=["Plan"]
        )
        known = sorted(campaigns_in(self.repository.root), key=_last_touched, reverse=True)
        options = [*((folder.name, folder) for folder in known), ("A new campaign", None)]
        self.which = w.Dropdown(description="Campaign", options=options, layout=WIDE, **LOOK)
        self.which.observe(self.message.guard(self._open), "value")
        self.fields["proposer.kind"].control.observe(
            self.message.guard(self._fit_proposer), "value"
        )
        self.fields["benchmark.workloads"].control.observe(
            self.message.guard(self._take_workloads), "value"
        )
        self.widget = w.VBox([self.which, self.plan, self.below])
        self.message.guard(self._open)()

    def _benchmark_tools(self) -> list[w.Widget]:
        languages = [
            ("I have a benchmark", None),
            *((f"Write one for me: {n}", n) for n in create.BENCHMARKS),
        ]
        self.template = w.Dropdown(description="Template", options=languages, layout=WIDE, **LOOK)
        self.template.observe(self.tried.guard(self._use_template), "value")
        self.metrics = w.Dropdown(
            description="It printed", layout=WIDE | {"display": "none"}, **LOOK
        )
        self.metrics.observe(self.tried.guard(self._take_metric), "value")
        tools = w.VBox(
            [row(self.tried.button("Try it", self._try), self.editor), self.tried],
            layout={"margin": "0 0 0 11.6em"},
        )
        return [self.template, tools, self.metrics]

    def _picker(self) -> w.Widget:
        tracked = self.repository.files(self.repository.resolve("HEAD"))
        files = [name for name in tracked if not is_test(name) and not name.startswith(".")]
        folders = sorted({f"{parent}/" for name in files for parent in Path(name).parents[:-1]})
        options = sorted([*folders[:MOST_OFFERED], *files[:MOST_OFFERED]])
        picker = w.SelectMultiple(
            description="Tracked files", options=options, rows=6, layout=WIDE, **LOOK
        )

        def pick(change: Any) -> None:
            scope = self.fields["scope"]
            dropped = [literal_pattern(name) for name in change.old]
            typed = [pattern for pattern in scope.get() or [] if pattern not in dropped]
            scope.set([*typed, *map(literal_pattern, change.new)])

        picker.observe(pick, "value")
        return picker

    @property
    def folder(self) -> Folder:
        name = self.fields["name"].get() or "campaign"
        return self.which.value or create.default_folder(self.repository, name)

    def _open(self) -> None:
        folder: Folder | None = self.which.value
        self.plan.selected_index = None if folder and folder.ledger.exists() else 0
        self._watch(folder if folder and folder.ledger.exists() else None)
        self.screen.value, self.start.disabled = "", True
        fresh: dict[str, Any] = {"name": "campaign", "checks": self.offers.checks[:1] or None}
        fresh["sandbox"] = {"mode": "auto"}
        settings = read_settings(folder.config) if folder else fresh
        for key, field in self.fields.items():
            section, _, name = key.rpartition(".")
            field.set((settings.get(section, {}) if section else settings).get(name))
        self.loaded = {key: field.get() for key, field in self.fields.items()} if folder else {}
        self._fit_proposer()

    def _watch(self, folder: Folder | None) -> None:
        if self.dashboard:
            self.dashboard.close()
        self.dashboard = Dashboard(folder) if folder else None
        self.below.children = [self.dashboard.widget] if self.dashboard else []

    def _fit_proposer(self) -> None:
        for key, kinds in USED_BY.items():
            self.fields[key].visible(self.fields["proposer.kind"].get() in kinds)

    def _use_template(self) -> None:
        if language := self.template.value:
            typed = self.fields["guards"].get() or []
            for key, value in create.template_settings(language, typed).items():
                self.fields[key].set(value)
            self.editor.value = link(self._place_template(), "Edit the benchmark")
            self.tried.show("Fill in its marked places, save it, and press Try it.")

    def _place_template(self) -> Path:
        """The folder follows the name until the first save, and the user's edits follow it."""
        earlier: Path | None = getattr(self, "_template_file", None)
        target = self.folder.path / create.BENCHMARKS[self.template.value][0]
        if earlier and earlier.name == target.name and earlier.exists() and not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(earlier.read_bytes())
        self._template_file = create.copy_template(self.template.value, self.folder)
        self.repository.hide(self.folder.path)
        return self._template_file

    def _try(self) -> None:
        typed = {key: self.fields[f"benchmark.{key}"].get() for key in ("command", "notebook")}
        if not (benchmark := {key: value for key, value in typed.items() if value}):
            raise InputError("Enter a command or a notebook, or choose a template.")
        if self.template.value:
            self._place_template()
        saved = read_settings(self.folder.config) if self.folder.config.exists() else {}
        settings = {"benchmark": benchmark, "trees": saved.get("trees", {})}
        recipe, folder = checked(Recipe, settings), self.folder

        def work() -> None:
            found = run_once(self.repository, recipe, folder.path)
            own = ("wall_ms", "cpu_ms", "memory_mb")
            names = sorted(found, key=lambda name: name in own)
            current = self.fields["benchmark.metric"].get()
            self.metrics.options = [(f"{name} = {text.value(found[name])}", name) for name in names]
            if not self.fields["benchmark.workloads"].get():
                self.metrics.value = current if current in names else names[0]
            shown(self.metrics, True)
            self.tried.show("It works. Choose the metric.")

        self.tried.show("Running it once, on the last commit…")
        self.tried.in_background(work)

    def _take_metric(self) -> None:
        if (name := self.metrics.value) and not self.fields["benchmark.workloads"].get():
            self.fields["benchmark.metric"].set(None if name == "wall_ms" else name)

    def _take_workloads(self) -> None:
        if self.fields["benchmark.workloads"].get():
            self.fields["benchmark.metric"].set(None)

    def _save(self) -> None:
        folder, kind = self.folder, self.fields["proposer.kind"].get()
        if self.which.value is None and folder.config.exists():
            self.fields["name"].error.show(
                "A campaign has this name. Open it above, or choose another.", bad=True
            )
            raise InputError("Correct the marked fields.")
        values = {
            key: field.get()
            for key, field in self.fields.items()
            if kind in USED_BY.get(key, [kind])
        }
        measured = (values[f"benchmark.{name}"] or "" for name in ("metric", "unit", "direction"))
        if not self.loaded and not create.measures_time(*measured):
            values |= {
                key: value for key, value in create.SCORE_THRESHOLDS.items() if values[key] is None
            }
        required = ("proposer.kind", "proposer.agent")
        changes = {k: v for k, v in values.items() if v != self.loaded.get(k) or k in required}
        for field in self.fields.values():
            field.error.show("")
        try:
            create.create(self.repository, folder, changes)
        except ConfigError as error:
            raise InputError(
                "\n".join(["Correct the marked fields.", *self._mark(error)])
            ) from None
        if self.template.value:
            self._place_template()
        if self.which.value is None:
            self.which.options = [(folder.name, folder), *self.which.options]
            self.which.value = folder
        self.loaded = {key: field.get() for key, field in self.fields.items()}
        self.start.disabled = self.start.disabled or bool(changes.keys() - set(required))
        self.message.show(f"Saved {folder.config.relative_to(self.repository.root)}.")

    def _mark(self, error: ConfigError) -> list[str]:
        """Put each problem beside its field, and return those that have none."""
        homeless = []
        for key, problem in error.problems.items():
            key = {"proposer": "proposer.kind", "benchmark": "benchmark.command"}.get(key, key)
            if home := next(
                (f for name, f in self.fields.items() if f"{key}.".startswith(f"{name}.")), None
            ):
                home.error.show(f"{home.control.description}: {problem}", bad=True)
            else:
                homeless.append(f"{key}: {problem}")
        return homeless

    def _preflight(self) -> None:
        self._save()
        folder = self.folder
        folder.state.mkdir(exist_ok=True)
        flags = ["--new-segment"] if self.again.value else []
        planning = process.detach(["plan", str(folder.path), *flags], folder.log)

        def work() -> None:
            while planning.poll() is None:
                self.message.show(f"Preflight: {folder.doing() or 'starting'}…")
                time.sleep(0.5)
            said = folder.log.read_text(errors="replace")
            segment = History.read(folder.ledger).planned
            config = load_config(folder.config)
            shown(self.again, segment and changed_parts(segment.fingerprint, folder, config))
            if planning.returncode:
                raise InputError(text.last_part(said, 3000))
            self.screen.value = preflight_html(History.read(folder.ledger))
            self.start.disabled, self.again.value = False, False
            self.message.show("Preflight passed.")

        self.screen.value, self.start.disabled = "", True
        self.message.in_background(work)

    def _start(self) -> None:
        self._save()
        self._watch(self.folder)
        assert self.dashboard
        self.dashboard.launch("run")
        self.plan.selected_index = None


def _last_touched(folder: Folder) -> float:
    return (folder.ledger if folder.ledger.exists() else folder.config).stat().st_mtime
