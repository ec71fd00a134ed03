"""Writing a new campaign: suggestions from the project, benchmark templates and example hooks."""

import json
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...config.file import load_config, save_settings
from ...config.folder import Folder
from ...config.settings import Config
from ...core.errors import InputError
from ...core.files import read_text
from ...core.git.repository import Repository
from ...core.settings import Benchmark
from ...core.text import slug

TEMPLATES = Path(__file__).parents[2] / "templates"
# The file, what runs it, and the counter that it prints.
BENCHMARKS = {
    "python": ("bench.py", "python", None),
    "node": ("bench.mjs", "node", None),
    "php": ("bench.php", "php", None),
    "shell": ("bench.sh", "bash", None),
    "laravel": ("bench-laravel.php", "php", "query_count"),
}
SCORE_THRESHOLDS = {"thresholds.min_gain_pct": 0.1, "thresholds.complex_min_gain_pct": 0.25}


def default_folder(repository: Repository, name: str) -> Folder:
    return Folder(repository.root / "autoresearch" / slug(name))


def template_settings(language: str) -> dict[str, Any]:
    if language not in BENCHMARKS:
        raise InputError(
            f"There is no template `{language}`. Choose from: {', '.join(BENCHMARKS)}."
        )
    file, program, counter = BENCHMARKS[language]
    return {
        "benchmark.command": f'{program} "$AUTORESEARCH_CAMPAIGN/{file}"',
        "benchmark.metric": "time_ms",
        "benchmark.unit": "ms",
        "benchmark.cold_metric": "cold_ms",
        "benchmark.holdout": True,
        "benchmark.counter": counter,
    }


def copy_template(language: str, folder: Folder) -> Path:
    """One that is there already is the user's, and stays."""
    target = folder.path / BENCHMARKS[language][0]
    if not target.exists():
        folder.path.mkdir(parents=True, exist_ok=True)
        shutil.copy(TEMPLATES / target.name, target)
    return target


def measures_time(metric: str | None, unit: str, direction: str) -> bool:
    fields = {"metric": metric or None, "unit": unit, "direction": direction}
    return Benchmark.model_construct(command="", **fields).is_time  # type: ignore[arg-type]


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
        shutil.copytree(TEMPLATES / "hooks", folder.hooks)
    if config.proposer.kind == "patches":
        folder.locate(config.proposer.path).mkdir(parents=True, exist_ok=True)
    return config


@dataclass
class Suggestions:
    checks: list[str]
    benchmarks: list[str]


def suggest(root: Path) -> Suggestions:
    def text(name: str) -> str:
        with suppress(InputError):
            return read_text(root / name)
        return ""

    def scripts(name: str) -> list[str]:
        with suppress(ValueError, AttributeError, TypeError):
            return list(json.loads(text(name)).get("scripts", {}))
        return []

    def recipes(name: str) -> list[str]:
        return re.findall(r"(?m)^@?([\w-]+)(?: [^:=\n]*)?:(?!=)", text(name))

    tasks = {
        "make": recipes("Makefile"),
        "just": recipes("justfile"),
        "npm run": scripts("package.json"),
        "composer run": scripts("composer.json"),
    }
    named = [(f"{runner} {task}", task) for runner, each in tasks.items() for task in each]
    found = Suggestions(
        checks=[c for c, task in named if re.fullmatch(r"tests?|check|lint|typecheck", task)],
        benchmarks=[c for c, task in named if re.fullmatch(r"(bench|perf)[\w:-]*", task)],
    )
    if project := text("pyproject.toml"):
        uses_pytest = "pytest" in project or any(root.glob("tests/test_*.py"))
        found.checks.insert(0, "python -m pytest -q -x" if uses_pytest else "python -m unittest")
        if "pytest-benchmark" in project:
            found.benchmarks.append(
                'python -m pytest -q --benchmark-only --benchmark-json "$AUTORESEARCH_OUTPUT"'
            )
    if "phpunit" in text("composer.json"):
        found.checks.append("vendor/bin/phpunit")
    if text("Cargo.toml"):
        found.checks.append("cargo test --quiet")
        found.benchmarks.append(
            "cargo bench --quiet" if (root / "benches").is_dir() else "cargo run --release --quiet"
        )
    if text("go.mod"):
        found.checks.append("go test ./...")
        found.benchmarks.append("go test -run '^$' -bench . ./...")
    found.benchmarks += [f"python {path.name}" for path in sorted(root.glob("bench*.py"))]
    return found
