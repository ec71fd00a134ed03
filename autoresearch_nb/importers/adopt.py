"""Turning another tool's setup files into a campaign."""

import json
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from ..campaign.backup import Backup
from ..common.errors import InputError
from ..common.files import copy_file, copy_folder, read_text
from ..common.text import one_line
from ..config.folder import Folder
from ..core.stats.guards import parse_guard
from ..git.repository import Repository
from ..setup.create import create, implied_settings
from .claims import key, read_direction
from .logs import LARGEST_LOG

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
CARRIED = [
    *"objective goal filesinscope scope constraints guards metrics howtorun".split(),
    *OFF_LIMITS,
]
EXCEPTION = re.compile(r"(?i)\b(?:except|outside|other than|apart from|but not|unless)\b")


def adopt(repository: Repository, into: Folder, given: dict[str, Any]) -> list[str]:
    """Returns what could not be carried over. `given` has the last word."""
    root, inner = repository.root, _working_folder(repository.root)
    found = {
        role: next(
            (n for start in (inner, "") for name in names if (root / (n := start + name)).exists()),
            "",
        )
        for role, names in PLACES.items()
    }

    def running(script: str) -> str:
        line = f"bash {shlex.quote(os.path.relpath(root / script, root / inner))}"
        return f"cd {shlex.quote(inner)} && {line}" if inner else line

    sections = _sections(read_text(root / found["document"])) if found["document"] else {}
    stated = _stated(root, found)
    command = running(found["benchmark"]) if found["benchmark"] else stated.get("benchmarkcommand")
    if not command:
        raise InputError(
            f"{root / inner} has none of {', '.join(PLACES['benchmark'])}. Use `init` instead."
        )
    guards, lost = _guards(_items(sections, "guards"))
    metrics = " ".join(line for line in sections.get("metrics", []) if "rimary" in line)
    primary = re.search(r"rimary\W+([\w.µ]+)", metrics)
    sense = re.search(r"(?i)\b(lower|higher)\b", metrics)
    scope = stated.get("filesinscope") or _paths(
        _items(sections, "filesinscope", "scope"), root, inner
    )
    off_limits = _items(sections, *OFF_LIMITS)
    tracked = repository.files(repository.resolve("HEAD"))
    closing = {item: _closing_patterns(item, tracked, root, inner) for item in off_limits}
    scripts = [name for name in (found["benchmark"], found["checks"]) if name]
    closed = [pattern for patterns in closing.values() for pattern in patterns]
    closed += [f"!{script}" for script in scripts] if inner else []
    check, order = found["checks"] and running(found["checks"]), []
    if check and (product := _reads_product(repository, found["checks"])):
        check = f"({command}) >/dev/null && {check}"
        order = [f"The order: the checks use {product}, so the check runs the benchmark first."]
    elif check:
        order = [
            "The order: checks run before the benchmark here. If yours need what it writes, "
            "start the check with it."
        ]
    settings: dict[str, Any] = {
        "goal": one_line(" ".join(_items(sections, "objective", "goal")), 300)
        or stated.get("name"),
        "scope": scope and [*scope, *closed],
        "checks": [check] if check else None,
        "guards": guards or None,
        "constraints": _items(sections, "constraints")
        + [f"Off limits: {i}" for i in off_limits]
        + lost
        or None,
        "benchmark.command": command,
        "benchmark.metric": stated.get("metricname") or (primary and primary[1]),
        "benchmark.unit": stated.get("metricunit") or None,
        "benchmark.direction": read_direction(
            stated.get("bestdirection") or stated.get("direction") or (sense and sense[1])
        ),
        "proposer.kind": "manual",
        **{
            f"budget.{ours}": stated[theirs]
            for theirs, ours in BUDGET.items()
            if stated.get(theirs)
        },
    } | given
    for name in ("scope", "benchmark.metric"):
        if not settings[name]:
            flag = name.rpartition(".")[2]
            raise InputError(f"The setup does not state the {flag}. Add --{flag}.")
    settings |= implied_settings(settings)
    # Older commits lack the scripts, and they may never have been committed.
    if scripts:
        settings["trees.setup"] = 'cp -R "$AUTORESEARCH_CAMPAIGN/adopted/." .'
    create(repository, into, settings)
    _copy(root, into, found, scripts)
    Backup.of(into, repository).update(into)
    return [
        *order,
        *(
            f"`{item}` is off limits in words only: it names no path."
            for item, patterns in closing.items()
            if not patterns
        ),
        *(f"The guard `{guard}` is prose, so it became a constraint." for guard in lost),
        *(
            f"The section `{name}` of {found['document']}."
            for name in sections
            if name not in CARRIED and sections[name] and name
        ),
        *([f"Other settings in {found['config']}."] if found["config"] else []),
        *(
            [f"The log. To read it: autoresearch-nb import {found['log']} --into DIR"]
            if found["log"]
            else []
        ),
        "The agent. Set [proposer] in campaign.toml; until then it is `manual`.",
    ]


def _working_folder(root: Path) -> str:
    """pi's `workingDir`, where its files lie and its scripts run. Empty, or ends in a slash."""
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
    """A file that the checks name and that is not committed, so the benchmark may make it."""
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
    """The log's last config line, with the settings file."""
    log = read_text(root / found["log"], LARGEST_LOG) if found["log"] else ""
    texts = re.findall(r'(?m)^.*"type": ?"config".*$', log)[-1:]
    stated: dict[str, Any] = {}
    for text in [*texts, *([read_text(root / found["config"])] if found["config"] else [])]:
        with suppress(ValueError, AttributeError):
            stated |= {key(name): value for name, value in json.loads(text).items()}
    return stated


def _sections(document: str) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    heading = ""
    for line in re.sub(r"(?s)```.*?```", "", document).split("\n"):
        if match := re.match(r"#{2,3} +(.*)", line):
            heading = key(re.sub(r"\(.*\)", "", match[1]))
        elif line.strip() and not line.startswith("#"):
            sections.setdefault(heading, []).append(
                re.sub(r"^\s*([-*+]|\d+\.)\s+", "", line).strip()
            )
    return sections


def _items(sections: dict[str, list[str]], *names: str) -> list[str]:
    return [item for name in names for item in sections.get(name, [])]


def _paths(items: list[str], root: Path, inner: str) -> list[str]:
    """What a line starts with or quotes, if the project has such a path."""
    heads = [re.split(r" [—–-] |: ", item)[0] for item in items]
    words = [w for head in heads for w in re.findall(r"`([^`]+)`", head) or head.split()[:1]]
    relative = [w.strip(",:").removeprefix("./") for w in words if not re.search(r"^/|\.\.", w)]
    placed = (
        [s + w for s in (inner, "") if any(root.glob(re.sub(r"\*\*(?=[^/])", "*", s + w)))]
        for w in relative
        if w
    )
    return [places[0] for places in placed if places]


def _closing_patterns(item: str, tracked: list[str], root: Path, inner: str) -> list[str]:
    """Scope patterns that close every path in a line. What it excepts stays as the scope has it."""

    def paths(text: str) -> list[str]:
        found, unmarked = [], re.sub(r"(?<!\S)\*\*(\w[^*]*)\*\*", r"\1", text)  # without bold type
        for word in (each.rstrip(".") for each in re.findall(r"[\w./*-]+", unmarked)):
            namesakes = [name for name in tracked if "." in word and name.endswith(f"/{word}")]
            # A plain word is a path only if the line starts with it or quotes it.
            if re.search(r"[./]", word) or text.startswith(word) or f"`{word}`" in text:
                found += _paths([word], root, inner) or namesakes
        return found

    closed, *excepted = map(paths, EXCEPTION.split(item, maxsplit=1))
    spared = GitIgnoreSpec.from_lines(excepted[0] if excepted else [])
    if inside := [*spared.match_files(tracked)]:
        closed = [
            name
            for name in GitIgnoreSpec.from_lines(closed).match_files(tracked)
            if name not in inside
        ]
    return [f"!{path}" for path in closed]


def _guards(items: list[str]) -> tuple[list[str], list[str]]:
    usable, prose = [], []
    for item in items:
        written = (re.findall(r"`([^`]*[<>=][^`]*)`", item) or [item.replace("`", "")])[0]
        try:
            if " " in parse_guard(written).metric:
                raise ValueError
            usable.append(written)
        except ValueError:
            prose.append(item)
    return usable, prose
