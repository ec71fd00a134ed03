"""Writing a new campaign, with a benchmark template and example hooks."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..bench.settings import Benchmark
from ..campaign.backup import Backup
from ..campaign.locks import is_running
from ..common import cells
from ..common.errors import InputError, UnclearDirection
from ..common.files import copy_file, copy_folder
from ..common.package import INSIDE, TEMPLATES
from ..common.text import name_for
from ..config.editing import save_settings
from ..config.file import load_config
from ..config.folder import Folder
from ..config.settings import Config
from ..git.repository import Repository, is_lfs_pointer

# By language: the template's file, the program that runs it, and the counter that it prints.
BENCHMARKS = {
    "python": ("bench.py", "python", None),
    "node": ("bench.mjs", "node", None),
    "php": ("bench.php", "php", None),
    "shell": ("bench.sh", "bash", None),
    "laravel": ("bench-laravel.php", "php", "query_count"),
}
# These tools report times, whatever the metric is called, so preflight can tell the direction.
BENCHMARK_TOOL = re.compile(r"hyperfine|pyperf|jmh|--benchmark| -bench\b|(cargo|vitest) bench")
SAME_OUTPUT = "output_crc == base"  # the guard that goes with a template
SCORE_THRESHOLDS = {"thresholds.min_gain_pct": 0.1, "thresholds.complex_min_gain_pct": 0.25}


def default_folder(root: Path, name: str) -> Folder:
    return Folder(root / "autoresearch" / name_for(name))


def template_settings(language: str, guards: Sequence[str] = ()) -> dict[str, Any]:
    """The settings that go with a template, by dotted key. The user's own `guards` are kept."""
    if language not in BENCHMARKS:
        raise InputError(
            f"There is no template `{language}`. Choose from: {', '.join(BENCHMARKS)}."
        )
    file, program, counter = BENCHMARKS[language]
    command = f'{program} "$AUTORESEARCH_CAMPAIGN/{file}"'
    checksum = [] if language == "laravel" else [SAME_OUTPUT]
    return {
        "guards": [*dict.fromkeys([*guards, *checksum])] or None,
        "behaviour.command": f"{command} --cases" if _kit(file) else None,
        "benchmark.command": command,
        "benchmark.metric": "time_ms",
        "benchmark.unit": "ms",
        "benchmark.cold_metric": "cold_ms",
        "benchmark.holdout": True,
        "benchmark.fresh_input": None if language == "laravel" else True,
        "benchmark.counter": counter,
    }


def copy_template(language: str, folder: Folder) -> Path:
    """Copy a template and its kit into the folder, and return the file that the user edits.

    A file that is there already is the user's, and stays.
    """
    file, _, _ = BENCHMARKS[language]
    target = folder.path / file
    folder.path.mkdir(parents=True, exist_ok=True)
    for source in (TEMPLATES / target.name, *_kit(target.name)):
        if not (folder.path / source.name).exists():
            copy_file(source, folder.path / source.name)
    return target


def _kit(file: str) -> list[Path]:
    """The files that do a template's timing and probing, so that the file to edit stays short."""
    return sorted(INSIDE.glob(f"autoresearch_*{Path(file).suffix}"))


def require_readable_notebooks(repository: Repository, commit: str, names: Sequence[str]) -> None:
    for name in filter(cells.is_notebook, names):
        if is_lfs_pointer(repository.read(commit, name)):
            raise InputError(
                f"{name} is stored in Git LFS, where its cells cannot be compared or merged. Take "
                f"it out: remove its pattern from .gitattributes, run `git add --renormalize "
                f"{shlex.quote(name)}`, and commit."
            )


def _benchmark_of(settings: Mapping[str, Any]) -> Benchmark:
    """The benchmark as far as its names tell, though its settings may be incomplete."""
    names = ("metric", "unit", "direction", "workloads", "objectives", "pattern")
    given = {name: value for name in names if (value := settings.get(f"benchmark.{name}"))}
    return Benchmark.model_construct(command="", **given).with_evident_direction()


def is_a_score(settings: Mapping[str, Any]) -> bool:
    benchmark = _benchmark_of(settings)
    return not (benchmark.is_clocked or benchmark.workloads)


def implied_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The direction and the thresholds that a new campaign's metric implies, by dotted key."""
    benchmark = _benchmark_of(settings)
    implied: dict[str, Any] = {}
    if benchmark.states_direction or benchmark.evident_direction:
        implied["benchmark.direction"] = benchmark.direction
        if is_a_score(settings):
            implied |= SCORE_THRESHOLDS
    elif benchmark.metric and not BENCHMARK_TOOL.search(settings.get("benchmark.command") or ""):
        raise UnclearDirection(benchmark.metric)
    return {key: value for key, value in implied.items() if settings.get(key) is None}


def create(repository: Repository, folder: Folder, settings: Mapping[str, Any]) -> Config:
    """Write campaign.toml from dotted keys, or update the one that is there."""
    repository.resolve("HEAD")
    folder.require_unused()
    new, changes = not folder.config.exists(), dict(settings)
    if repository.prefix or not folder.path.is_relative_to(repository.top):
        changes = {"repo": os.path.relpath(repository.root, folder.path), **changes}
    save_settings(folder.config, changes)
    config = load_config(folder.config)
    repository.hide(folder.path)
    if new and not folder.hooks.exists():
        copy_folder(TEMPLATES / "hooks", folder.hooks)
    if config.proposer.kind == "patches":
        folder.locate(config.proposer.path).mkdir(parents=True, exist_ok=True)
    if not is_running(folder):
        Backup.of(folder, repository).begin(folder)
    return config
