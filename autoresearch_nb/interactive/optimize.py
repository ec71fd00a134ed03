"""`optimize`: an ordinary campaign for a function, a cell, a text, parameters or a notebook."""

import json
import linecache
import os
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from difflib import unified_diff
from pathlib import Path
from typing import Any

from IPython.display import display

from ..api import Campaign
from ..campaign.ending import noting_its_end
from ..campaign.locks import campaign_lock
from ..common import cells, text
from ..common.errors import CampaignError, InputError, Unnoticed
from ..common.files import digest, write_file
from ..config.editing import save_settings
from ..config.file import load_config, open_repository
from ..config.folder import Folder
from ..config.overrides import Overrides, overrides_from
from ..git.repository import Repository, literal_pattern
from ..ledger.records import Reply
from ..proposers.agent import PRESETS, installed_agents
from ..proposers.protocol import Proposer, Request
from ..report import status
from ..report.html import render
from ..setup import create
from ..setup.survey.own_command import notebook_choice
from ..setup.uncommitted import our_copy, start_from
from . import packing, subjects
from .carried import FILE, SUBJECTS, Carried
from .inputs import Given
from .subjects import Subject

STAMP = "subject-stamp"  # a file, by which a later call knows its campaign
NextVersion = Callable[[str, str], str | None]
Who = str | NextVersion | None


class Optimization(Campaign):
    """A campaign with one file to edit, whose best version it can hand back."""

    _file = ""
    _carried: Carried | None = None  # None for a notebook

    def _versions(self) -> tuple[str, str]:
        """The file's text at the start, and after distill."""
        history, folder = self._history(), self._folder
        repository = open_repository(folder, load_config(folder.config))
        final = history.now.finalized.commit if history.now.finalized else history.origin
        before, after = (repository.source(c, self._file).decode() for c in (history.origin, final))
        return before, after

    @property
    def source(self) -> str:
        """The text of the best version. That is the first, unless a change has survived distill."""
        return self._versions()[1]

    @property
    def diff(self) -> str:
        before, after = (each.removesuffix("\n").split("\n") for each in self._versions())
        return "\n".join(unified_diff(before, after, "yours", "best", lineterm=""))

    @property
    def best(self) -> Any:
        """The best function or parameters, or the best text of anything else."""
        source, carried = self.source, self._carried
        if carried and carried.kind == "function":
            name = f"<best of {self.path.name}>"  # under which `inspect` and `??` find its source
            linecache.cache[name] = (len(source), None, source.splitlines(True), name)
            return carried.callable_of(source, name)
        return json.loads(source) if carried and carried.kind == "search" else source

    def _lines(self) -> list[str]:
        history, report = self._history(), os.path.relpath(self._folder.report)
        taken = "The result is `.best`. Your own code is as it was." if self.diff else ""
        lines = [status.summary_line(history) + ".", status.headline(history.now)]
        if not self.diff:
            lines += [f"{e.number}. {e.description}: {e.reason}" for e in history.experiments[-5:]]
        return [*lines, f"{taken} The report is `{report}`.".strip()]

    def __repr__(self) -> str:
        return "\n".join([*self._lines(), text.plain(self.diff)]).strip()

    def _repr_html_(self) -> str:
        return render("parts.offer", self._lines(), text.first_part(self.diff, 30_000))


def optimize(
    subject: Any,
    evaluate: Callable[[Any, int], Any] | None = None,
    *,
    inputs: Given = None,
    direction: str | None = None,
    proposer: Who = None,
    name: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Optimization:
    """Make a function or a notebook faster, or improve the score of a text or of parameters.

    `proposer` is a coding agent's name, a `provider:model`, or a function `(current, brief)` that
    returns the next version or None. `settings` are keys of campaign.toml. The same call resumes.
    """
    if evaluate is None and isinstance(subject, str | Path) and cells.is_notebook(str(subject)):
        given = overrides_from({"benchmark.direction": direction}) | overrides_from(settings)
        return _of_notebook(Path(subject), proposer, name, given)
    if isinstance(subject, str):
        found = subjects.of_text(subject, evaluate, direction)
    elif isinstance(subject, Mapping):
        found = subjects.of_parameters(subject, evaluate, direction)
    elif callable(subject) and evaluate is None:
        found = subjects.of_function(subject, inputs)
    else:
        raise InputError(
            "Give a function with `inputs=`, a notebook's path, or a text or a dictionary of "
            "parameters with `evaluate`."
        )
    return optimize_subject(found, proposer, name, overrides_from(settings))


def optimize_subject(
    subject: Subject, proposer: Who, name: str | None, given: Overrides
) -> Optimization:
    stamp, carried = packing.stamp_of(subject), subject.carried
    folder = create.default_folder(Path.cwd(), name or f"{subject.name[:30]}-{stamp[:6]}")
    if carried.kind == "search" and proposer not in (None, "search"):
        raise InputError("Parameters are searched by Optuna, so leave `proposer` out.")
    given = _proposer_settings(proposer, given, needed=carried.kind != "search") | given
    if not _resumes(folder, stamp, given):
        packing.packed(carried, folder.path)  # to refuse at once what cannot leave the kernel
        subject = subjects.tried_once(subject)
        repository = our_copy(folder, {SUBJECTS[carried.kind]: subject.source})
        write_file(folder.path / FILE, packing.packed(subject.carried, folder.path))
        write_file(folder.path / "bench.py", packing.benchmark_script(carried))
        _create(
            repository,
            folder,
            {"scope": [SUBJECTS[carried.kind]]} | subject.settings | given,
            stamp,
        )
    return _run(folder, SUBJECTS[carried.kind], carried, proposer)


def _of_notebook(path: Path, proposer: Who, name: str | None, given: Overrides) -> Optimization:
    stamp = digest(cells.as_text(path.read_bytes()) if path.is_file() else b"")[:12]
    folder = create.default_folder(Path.cwd(), name or f"{path.stem[:30]}-{stamp[:6]}")
    given = {key: value for key, value in given.items() if value is not None}
    given = _proposer_settings(proposer, given, needed=True) | given
    if not _resumes(folder, stamp, given):
        repository, file, settings, note = start_from(path, folder)
        print(note, end="\n" if note else "")
        settings |= {"scope": [literal_pattern(file)], "benchmark.notebook": file}
        if "benchmark.metric" not in given:
            settings |= {
                "goal": "Make it faster, with the same results",
                **notebook_choice(file).settings,
            }
        _create(repository, folder, settings | given, stamp)
    return _run(folder, load_config(folder.config).benchmark.notebook or "", None, proposer)


def _create(repository: Repository, folder: Folder, settings: Overrides, stamp: str) -> None:
    settings = {key: value for key, value in settings.items() if value is not None}
    write_file(folder.path / STAMP, stamp)
    create.create(repository, folder, settings | create.implied_settings(settings))


def _resumes(folder: Folder, stamp: str, given: Overrides) -> bool:
    """Whether the campaign exists. If so, it takes the settings of this call."""
    if not folder.config.exists():
        return False
    if not (folder.path / STAMP).is_file() or (folder.path / STAMP).read_text() != stamp:
        raise InputError(
            f"The campaign {folder.name} is for other code or data. Give this one another `name`."
        )
    save_settings(folder.config, given)
    return True


def _proposer_settings(proposer: Who, given: Overrides, needed: bool) -> Overrides:
    if not needed or "proposer.kind" in given:
        return {}
    if callable(proposer):
        return {"proposer.kind": "manual"}
    chosen = proposer or next(iter(installed_agents()), "")
    if chosen in PRESETS:
        return {"proposer.kind": "agent", "proposer.agent": chosen}
    if ":" in chosen:
        return {"proposer.kind": "llm", "proposer.model": chosen}
    raise InputError(
        f"Name a proposer: one of {', '.join(PRESETS)} that is installed, a `provider:model`, or a "
        "function `(current, brief)` that returns the next version."
    )


class OfTexts(Proposer):
    """The user's function from the best version so far to the next."""

    repairs = False  # or `current` would now and then be a broken one

    def __init__(self, file: str, function: NextVersion) -> None:
        self.file, self.function = file, function

    def propose(self, request: Request) -> Reply:
        current = cells.read_source(path := request.tree.root / self.file).decode()
        if (proposed := self.function(current, request.brief)) is None:
            return Reply(complete=True)
        if not isinstance(proposed, str):
            raise InputError("The proposer must return the next version as text, or None.")
        cells.write_source(path, proposed.encode())
        new = (Counter(proposed.splitlines()) - Counter(current.splitlines())).keys()
        return Reply(description=text.one_line(" ".join(new), 70) or "Remove lines")


def _run(folder: Folder, file: str, carried: Carried | None, proposer: Who) -> Optimization:
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    has_widgets = hasattr(shell, "kernel")
    work = Optimization(folder, quiet=has_widgets)
    work._file, work._carried = file, carried
    if has_widgets:
        display(work.dashboard())
    try:
        with campaign_lock(folder, "run"), noting_its_end(folder):
            _loop(work, folder, OfTexts(file, proposer) if callable(proposer) else None)
            stopped = work._history().now.stopped
            if stopped and not stopped.resumable:
                work.distill()
                work.finalize()
            work.report()
    except KeyboardInterrupt:
        raise CampaignError("Stopped. Nothing is lost: run the cell again to resume.") from None
    return work


def _loop(work: Optimization, folder: Folder, propose: Proposer | None) -> None:
    try:
        work.loop(propose)
    except Unnoticed:
        if not (work._carried and work._carried.kind == "text"):
            raise
        # A first text may score no better than nonsense does. The report says that this is waived.
        save_settings(folder.config, {"benchmark.canary": False})
        work.loop(propose)
