"""Turning another tool's setup files into a campaign."""

import json
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..campaign.backup import Backup
from ..common.errors import InputError
from ..common.files import copy_file, copy_folder, read_text
from ..common.text import one_line
from ..config.folder import Folder
from ..git.repository import Repository
from ..setup.create import create, implied_settings
from .claims import key, read_direction
from .document import (
    Sections,
    closing_patterns,
    items_under,
    named_paths,
    read_guards,
    read_sections,
)
from .logs import LARGEST_LOG

# For each of the other tools' files, by its role: the names that it may have.
PLACES = {
    "document": [".auto/prompt.md", "autoresearch.md", "interlab.md"],
    "benchmark": [".auto/measure.sh", "autoresearch.sh", "interlab.sh"],
    "checks": [".auto/checks.sh", "autoresearch.checks.sh"],
    "ideas": [".auto/ideas.md", "autoresearch.ideas.md", "interlab.ideas.md"],
    "hooks": [".auto/hooks", "autoresearch.hooks"],
    "config": [".auto/config.json", "autoresearch.config.json"],
    "log": [".auto/log.jsonl", "autoresearch.jsonl", "interlab.jsonl"],
}
BUDGET = {
    "maxiterations": "max_iterations",
    "maxexperiments": "max_iterations",
    "maxcrashes": "max_crashes",
    "maxnoimprovement": "max_misses",
}
DATA_FILE = re.compile(
    r"(?<![\w./-])[\w./-]*\w\.(?:txt|jsonl?|[ct]sv|log|out|xml|ya?ml|np[yz]|pkl|pt|bin|dat)\b(?!\()"
)
OFF_LIMITS = "offlimits outofscope donottouch donotmodify donotedit readonly".split()
# The sections of the document that are not reported as left behind.
CARRIED = [
    *"objective goal filesinscope scope constraints guards metrics howtorun".split(),
    *OFF_LIMITS,
]


def adopt(repository: Repository, into: Folder, given: dict[str, Any]) -> list[str]:
    """Create a campaign from the other tool's files, and list what could not be carried over.

    The settings in `given` override what those files say.
    """
    root, inner = repository.root, _working_folder(repository.root)
    found = _find_files(root, inner)
    sections = read_sections(read_text(root / found["document"])) if found["document"] else {}
    stated = _stated(root, found)
    if found["benchmark"]:
        command = _command_for(found["benchmark"], root, inner)
    elif not (command := stated.get("benchmarkcommand", "")):
        raise InputError(
            f"{root / inner} has none of {', '.join(PLACES['benchmark'])}. Use `init` instead."
        )
    guards, prose_guards = read_guards(items_under(sections, "guards"))
    listed = items_under(sections, "filesinscope", "scope")
    scope = stated.get("filesinscope") or named_paths(listed, root, inner)
    off_limits = items_under(sections, *OFF_LIMITS)
    tracked = repository.files(repository.resolve("HEAD"))
    closing = {item: closing_patterns(item, tracked, root, inner) for item in off_limits}
    scripts = [name for name in (found["benchmark"], found["checks"]) if name]
    closed = [pattern for patterns in closing.values() for pattern in patterns]
    if inner:
        closed += [f"!{script}" for script in scripts]
    checks, order_notes = _checks(repository, found["checks"], command, inner)
    goal = one_line(" ".join(items_under(sections, "objective", "goal")), 300)
    constraints = items_under(sections, "constraints")
    constraints += [*(f"Off limits: {item}" for item in off_limits), *prose_guards]
    settings: dict[str, Any] = {
        "goal": goal or stated.get("name"),
        "scope": scope and [*scope, *closed],
        "checks": checks or None,
        "guards": guards or None,
        "constraints": constraints or None,
        "benchmark.command": command,
        **_metric_settings(sections, stated),
        "proposer.kind": "manual",
        **{f"budget.{ours}": stated[name] for name, ours in BUDGET.items() if stated.get(name)},
    }
    create(repository, into, _completed(settings | given, scripts))
    _copy(root, into, found, scripts)
    Backup.of(into, repository).update(into)
    pathless = [item for item, patterns in closing.items() if not patterns]
    return [*order_notes, *_left_behind(found, sections, pathless, prose_guards)]


def _find_files(root: Path, inner: str) -> dict[str, str]:
    """The path of the other tool's file for each role. Empty where there is none."""
    found = {}
    for role, names in PLACES.items():
        paths = (start + name for start in (inner, "") for name in names)
        found[role] = next((path for path in paths if (root / path).exists()), "")
    return found


def _command_for(script: str, root: Path, inner: str) -> str:
    """The command that runs a script from the tool's working folder."""
    line = f"bash {shlex.quote(os.path.relpath(root / script, root / inner))}"
    return f"cd {shlex.quote(inner)} && {line}" if inner else line


def _checks(
    repository: Repository, script: str, benchmark: str, inner: str
) -> tuple[list[str], list[str]]:
    """The checks, and a note for the user that here they run before the benchmark."""
    if not script:
        return [], []
    check = _command_for(script, repository.root, inner)
    if product := _reads_product(repository, script):
        check = f"({benchmark}) >/dev/null && {check}"
        note = f"The order: the checks use {product}, so the check runs the benchmark first."
    else:
        note = (
            "The order: checks run before the benchmark here. If yours need what it writes, "
            "start the check with it."
        )
    return [check], [note]


def _metric_settings(sections: Sections, stated: dict[str, Any]) -> dict[str, Any]:
    """The metric, its unit and its direction: as stated, or else as the document has them."""
    metrics = " ".join(line for line in sections.get("metrics", []) if "rimary" in line)
    primary = re.search(r"rimary\W+([\w.µ]+)", metrics)  # "Primary" or "primary"
    sense = re.search(r"(?i)\b(lower|higher)\b", metrics)
    direction = stated.get("bestdirection") or stated.get("direction") or (sense and sense[1])
    return {
        "benchmark.metric": stated.get("metricname") or (primary and primary[1]),
        "benchmark.unit": stated.get("metricunit") or None,
        "benchmark.direction": read_direction(direction),
    }


def _completed(settings: dict[str, Any], scripts: list[str]) -> dict[str, Any]:
    """Add the settings that follow from these. Raise if the scope or the metric is missing."""
    for name in ("scope", "benchmark.metric"):
        if not settings[name]:
            flag = name.rpartition(".")[2]
            raise InputError(f"The setup does not state the {flag}. Add --{flag}.")
    settings = settings | implied_settings(settings)
    # Older commits lack the scripts, and they may never have been committed.
    if scripts:
        settings["trees.setup"] = 'cp -R "$AUTORESEARCH_CAMPAIGN/adopted/." .'
    return settings


def _left_behind(
    found: dict[str, str], sections: Sections, pathless: list[str], prose_guards: list[str]
) -> list[str]:
    """Tell the user what was not carried over, or only as words for the proposer."""
    notes = [f"`{item}` is off limits in words only: it names no path." for item in pathless]
    notes += [f"The guard `{guard}` is prose, so it became a constraint." for guard in prose_guards]
    notes += [
        f"The section `{name}` of {found['document']}."
        for name in sections
        if name not in CARRIED and sections[name] and name
    ]
    if found["config"]:
        notes.append(f"Other settings in {found['config']}.")
    if found["log"]:
        notes.append(f"The log. To read it: autoresearch-nb import {found['log']} --into DIR")
    return [*notes, "The agent. Set [proposer] in campaign.toml; until then it is `manual`."]


def _working_folder(root: Path) -> str:
    """The folder where the tool's files lie and its scripts run: pi-autoresearch's `workingDir`.

    It is relative to the root and ends in a slash, or it is empty.
    """
    settings = next((name for name in PLACES["config"] if (root / name).exists()), "")
    if not (named := _stated(root, {"log": "", "config": settings}).get("workingdir")):
        return ""
    place = (root / Path(str(named)).expanduser()).resolve()
    if not place.is_dir():
        raise InputError(
            f"{settings} names the workingDir {named}, which is no folder. Correct it."
        )
    if not place.is_relative_to(root) or (place != root and (place / ".git").exists()):
        raise InputError(
            f"{settings} names the workingDir {place}, another project. Run `adopt` there."
        )
    return "" if place == root else f"{place.relative_to(root)}/"


def _reads_product(repository: Repository, script: str) -> str:
    """Find a data file that the checks name and that is not committed. Empty if there is none.

    Such a file may be one that the benchmark writes.
    """
    code = re.sub(r"(?m)^\s*#.*|\d?>>? *\S+", "", read_text(repository.root / script))
    committed = {Path(name).name for name in repository.files(repository.resolve("HEAD"))}
    return next((name for name in DATA_FILE.findall(code) if Path(name).name not in committed), "")


def _copy(root: Path, into: Folder, found: dict[str, str], scripts: list[str]) -> None:
    for name in scripts:
        copy_file(root / name, into.path / "adopted" / name)
    if found["ideas"] and not into.ideas.exists():
        copy_file(root / found["ideas"], into.ideas)
    if found["hooks"]:
        copy_folder(root / found["hooks"], into.hooks)


def _stated(root: Path, found: dict[str, str]) -> dict[str, Any]:
    """The settings in the log's last config line and, over those, in the settings file."""
    log = read_text(root / found["log"], LARGEST_LOG) if found["log"] else ""
    texts = re.findall(r'(?m)^.*"type": ?"config".*$', log)[-1:]
    if found["config"]:
        texts.append(read_text(root / found["config"]))
    stated: dict[str, Any] = {}
    for text in texts:
        with suppress(ValueError, AttributeError):
            stated |= {key(name): value for name, value in json.loads(text).items()}
    return stated
