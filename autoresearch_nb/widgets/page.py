"""One campaign's part of the form. Apart from unsaved typing, it shows what is on disk."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as w

from ..common.errors import ConfigError, InputError
from ..common.file_kinds import is_test
from ..common.text import one_line
from ..config.editing import assign, setting_at
from ..config.file import load_config, read_settings
from ..config.fingerprint import changed_parts
from ..config.folder import Folder
from ..git.repository import Repository, literal_pattern
from ..proposers.agent import installed_agents
from ..report.overview import preflight_html
from ..report.state import State, where_it_starts
from ..setup import create
from ..setup.plan import SET_UP, has_passed_preflight
from ..setup.suggestions import Suggestions
from ..setup.survey.survey import Survey, settings_of, survey
from .benchmark import BenchmarkTools
from .controls import Fold, Message, heading, row, shown
from .dashboard import Dashboard
from .fields import LOOK, WIDE, Field
from .form_fields import USED_BY, first_fields, folded_fields
from .implied import Thresholds
from .lifetime import discard, discarded_on_error
from .saving import changed_settings, field_at_fault, merged_lists
from .script import FOUND, Script
from .sources import Sources

MOST_OFFERED = 3000
OUTDATED = "The settings have changed. Run preflight again."


class Page:
    def __init__(
        self,
        repository: Repository,
        offers: Suggestions,
        folder: Folder | None,
        on_created: Callable[["Page"], None],
        on_started: Callable[[], None],
    ) -> None:
        """Build the page of the campaign in `folder`, or of a new campaign if that is None."""
        offered = _offered_paths(repository)  # This can fail, so it comes before any widget.
        found = None if folder else survey(repository)
        self.repository, self.folder = repository, folder
        self._offered = (offered, offers, installed_agents())
        self._config_as_shown = self._config_on_disk()
        self._on_created, self._on_started = on_created, on_started
        self.dashboard: Dashboard | None = None
        self.loaded: dict[str, Any] = {}  # the values as last read from the file, or saved
        first, self._folds = first_fields(offers), folded_fields()
        self.fields = first | {key: f for fold in self._folds.values() for key, f in fold.items()}
        self.message, self.progress, self.screen = Message().show(""), Message().show(""), w.HTML()
        self._screen_of = ""  # the ledger's last hash when `screen` was drawn
        changed = self.message.guard(self._changed)
        self.script = Script(changed, found.offers[0].name if found and found.offers else "")
        self.sources = Sources(repository, self.fields, self.script, found)
        self.tools = BenchmarkTools(
            repository, self.fields, self.script, self.sources, self._save_script
        )
        self.chosen = Message().show(_what_was_found(found) if found else "")
        self._lay_out([*first], offered)
        self.fields["benchmark.notebook"].visible(offers.notebooks)
        with discarded_on_error(self.widget):
            self._load(read_settings(folder.config) if folder else _first_settings(found))
        self.tools.watch()
        Thresholds(self.fields)
        if found and found.offers:
            self.script.template.value = FOUND
            self._settle()
        for field in self.fields.values():
            field.watch(self.message.guard(partial(self._changed, field)))
        if folder:
            self.dashboard = Dashboard(folder, self._reflect)
            self.plan.unfold(not self.dashboard.has_begun)

    def _lay_out(self, first: list[str], offered: list[str]) -> None:
        before = {  # what stands above a field, by its key
            "benchmark.command": [heading("How is it measured?"), self.script.widget],
            "benchmark.metric": [self.tools.widget],
            "scope": [heading("What may change?"), self._picker(offered)],
        }
        fields = [part for key in first for part in (*before.get(key, []), self.fields[key].widget)]
        self.more = {
            title: Fold(title, [field.widget for field in fields.values()])
            for title, fields in self._folds.items()
        }
        button = self.message.button
        self.preflight = button("Run preflight", self._preflight, button_style="primary")
        self.stop = button("Stop preflight", self._stop_preflight, button_style="warning")
        shown(self.stop, False)
        self.start = button("Start", self._start, button_style="success", disabled=True)
        self.again = w.Checkbox(description="Start a new segment", indent=False)
        shown(self.again, False)
        actions = row(button("Save", self.save), self.preflight, self.stop, self.start, self.again)
        last = [
            heading("Try the set-up, then start"),
            actions,
            self.message,
            self.progress,
            self.screen,
        ]
        self.plan = Fold("Plan", [self.chosen, *fields, *self.more.values(), *last], is_open=True)
        self.widget = w.VBox([self.plan])

    def _picker(self, options: list[str]) -> w.Widget:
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

    def _load(self, settings: dict[str, Any]) -> None:
        for key, field in self.fields.items():
            field.set(setting_at(settings, key))
        self._fit_proposer()
        if self.folder:
            self.script.open(self.folder, self.fields["benchmark.command"].get() or "")
            self.loaded = self._values()
        if self.fields["benchmark.notebook"].get():
            self.fields["benchmark.notebook"].visible(True)
        self._settle()

    def _settle(self) -> None:
        """Note that the form holds no unsaved typing now. A saved campaign's name is fixed."""
        self._untouched = self._values()
        self.fields["name"].control.disabled = bool(self.folder)

    @property
    def has_typing(self) -> bool:
        try:
            return self._values() != self._untouched or not self.script.is_saved
        except InputError:  # Something is half typed.
            return True

    def is_up_to_date(self, offers: Suggestions) -> bool:
        """Whether a new page would show the same settings and offer the same choices."""
        if self.dashboard:
            try:
                self.dashboard.refresh()
            except Exception:  # A new one reads the ledger from its start, or shows the error.
                return False
        offered = (_offered_paths(self.repository), offers, installed_agents())
        return offered == self._offered and self._config_on_disk() == self._config_as_shown

    def _config_on_disk(self) -> bytes | None:
        if self.folder and self.folder.config.is_file():
            return self.folder.config.read_bytes()
        return None

    def discard(self) -> None:
        discard(self.widget)
        if self.dashboard:  # It is no child of the page until the campaign has begun.
            discard(self.dashboard.widget)

    def _fit_proposer(self) -> None:
        """Show only the proposer's fields that the chosen kind uses."""
        for key, kinds in USED_BY.items():
            self.fields[key].visible(self.fields["proposer.kind"].get() in kinds)

    def _values(self) -> dict[str, Any]:
        """The value of each field that is in use, by key."""
        kind, values, problems = self.fields["proposer.kind"].get(), {}, {}
        for key, field in self.fields.items():
            try:
                if key not in USED_BY or kind in USED_BY[key]:
                    values[key] = field.get()
            except InputError as error:
                problems[key] = str(error)
        if problems:
            raise ConfigError(problems)
        return values

    def _changed(self, field: Field | None = None) -> None:
        """Take back what was said of the settings as they were."""
        self._fit_proposer()
        if field:
            field.error.show("")
        if not self.tools.trying.disabled:
            self.tools.message.show("")
        self.message.show("")

    def _has_passed(self, dashboard: Dashboard) -> bool:
        """Whether preflight has passed with the settings that the form shows.

        It also offers a new segment if the saved settings no longer fit the experiments so far.
        """
        folder, history = dashboard.folder, dashboard.history
        with suppress(InputError):
            config, values = load_config(folder.config), self._values()
            changed = history.planned and changed_parts(history.planned.fingerprint, folder, config)
            shown(self.again, changed and history.now.experiments)
            tried = filter(_is_tried_by_preflight, values)
            typed = any(values[key] != self.loaded.get(key) for key in tried)
            saved = self.script.is_saved and not typed
            return saved and has_passed_preflight(folder, config, history)
        return False

    def _reflect(self, dashboard: Dashboard) -> None:
        """Bring the page into line with the campaign, after each refresh of its dashboard."""
        self.script.follow(dashboard.folder)
        running, begun = dashboard.running, dashboard.has_begun
        preflight_failed = dashboard.current.bad and not begun
        passed = self._has_passed(dashboard) and not preflight_failed
        self.preflight.disabled = running
        shown(self.stop, running and dashboard.is_in_preflight)
        self.start.disabled = running or not passed
        self.widget.children = [dashboard.widget, self.plan] if begun else [self.plan]
        said, bad = _preflight_state(dashboard, passed)
        start = f" {where_it_starts(self.repository, dashboard.history)}" if passed else ""
        self.progress.show(said if running or bad else f"{said}{start}".strip(), bad)
        if not begun and dashboard.message.value and not self.message.value:
            # The dashboard is not shown yet, so its message is shown here.
            self.message.value = dashboard.message.value
            shown(self.message, True)
        wanted = dashboard.ledger.last_hash if passed and not running else ""
        if wanted != self._screen_of:
            self._screen_of = wanted
            self.screen.value = preflight_html(dashboard.history) if wanted else ""

    def _save_script(self) -> Folder | None:
        if self.folder:
            self.message.show(self.script.save(self.folder))
        return self.folder

    def save(self) -> Dashboard:
        """Write the settings and the script, and return the campaign's dashboard."""
        for field in self.fields.values():
            field.error.show("")
        self.script.require_approval()
        if self.sources.is_untried:
            raise InputError("Press Try it first. That cuts the benchmark down to short runs.")
        edited_elsewhere = self._config_on_disk() != self._config_as_shown
        name = self.fields["name"].get()
        folder = self.folder or create.default_folder(self.repository.root, name or "campaign")
        try:
            if not (self.folder or name):
                raise ConfigError({"name": "give it one, such as faster-parsing."})
            if not self.folder and folder.config.exists():
                raise ConfigError({"name": "a campaign has this name. Open it, or choose another."})
            create.create(self.repository, folder, self._changes())
        except ConfigError as error:
            raise InputError("\n".join(self._mark(error))) from None
        note = self.script.save(folder)
        self.sources.write_to(folder)
        self.loaded, self.folder = self._values(), folder
        if not edited_elsewhere:
            self._config_as_shown = self._config_on_disk()
        self._settle()
        self.message.show(
            f"Saved {folder.config.relative_to(self.repository.root)}. {note}".strip()
        )
        if not self.dashboard:
            self.dashboard = Dashboard(folder, self._reflect)
            self._on_created(self)
        return self.dashboard

    def _changes(self) -> dict[str, Any]:
        """The settings to write: only those typed, so that edits of the file are not undone."""
        values = self._values()
        saved = read_settings(self.folder.config) if self.folder else {}
        merged = merged_lists(self.loaded, values, saved) if self.folder else {}
        changes = changed_settings(self.loaded, values | merged)
        for key, value in merged.items():
            self.fields[key].set(value)
        return changes

    def _mark(self, error: ConfigError) -> list[str]:
        """Put each problem beside its field, and return the lines to show beside the buttons."""
        without_field, marked = [], []
        for key, problem in error.problems.items():
            if not (home := field_at_fault(key, problem, self.fields)):
                without_field.append(f"{key}: {problem}")
                continue
            field = self.fields[home]
            field.error.show(f"{field.label}: {problem}", bad=True)
            marked.append(field.label)
            for title, fold in self._folds.items():
                if home in fold:
                    self.more[title].unfold()
        if not marked:
            return without_field
        return [f"Correct the marked fields: {', '.join(marked)}.", *without_field]

    def _preflight(self) -> None:
        if self.sources.is_untried:
            self.tools.try_then(self.message.guard(self._preflight))
        elif not self.preflight.disabled:
            flags = ["--new-segment"] if self.again.value else []
            self.save().launch("plan", *flags)
            self.again.value = False

    def _stop_preflight(self) -> None:
        if self.dashboard:
            self.dashboard.stop_it()

    def _start(self) -> None:
        if self.start.disabled:
            return
        if not self._has_passed(dashboard := self.save()):
            raise InputError(OUTDATED)
        dashboard.launch("run")
        self.plan.unfold(False)
        self._on_started()


def _first_settings(found: Survey | None) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for key, value in settings_of(found.choices if found else []).items():
        assign(settings, key.split("."), value)
    return settings


def _what_was_found(found: Survey) -> str:
    lines = [f"{each.what}: {one_line(each.shown, 120)}. {each.why}" for each in found.choices]
    lines += [f"Benchmark: {each.whole.shown}. {each.whole.why}" for each in found.offers[:1]]
    return "\n".join(["This was found in the project. Give a name, and run preflight.", *lines])


def _preflight_state(dashboard: Dashboard, passed: bool) -> State:
    """What to say under the buttons for preflight and Start."""
    state, running, begun = dashboard.current, dashboard.running, dashboard.has_begun
    if dashboard.history.planned and not (passed or running or state.bad):
        return State(OUTDATED)
    if begun and dashboard.command != "plan":
        return State("")  # The dashboard above says it.
    if begun and passed and not (running or state.bad):
        return State("Preflight passed.")
    return state


def _offered_paths(repository: Repository) -> list[str]:
    """The tracked files and folders from which a scope can be picked."""
    tracked = repository.files(repository.resolve("HEAD"))
    files = [name for name in tracked if not is_test(name) and not name.startswith(".")]
    folders = sorted({f"{parent}/" for name in files for parent in Path(name).parents[:-1]})
    return sorted([*folders[:MOST_OFFERED], *files[:MOST_OFFERED]])


def _is_tried_by_preflight(key: str) -> bool:
    return key.partition(".")[0] in SET_UP
