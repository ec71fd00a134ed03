"""What a segment's benchmark is made of, so that a change to it is noticed."""

from pathlib import Path

from ..common.commands import files_named
from ..common.files import digest
from .folder import Folder
from .settings import Config


def _with_helpers(folder: Folder, config: Config, named: set[Path]) -> set[Path]:
    """These files, and those in the campaign's folder that they mention by name.

    A helper has the suffix of a named file, and is not used by the proposer or a check.
    """
    suffixes = {path.suffix for path in named if path.parent == folder.path}
    others = " ".join([config.proposer.model_dump_json(), *config.checks])
    beside = {p for p in folder.support_files() if p.parent == folder.path and p.suffix in suffixes}
    texts = " ".join(path.read_text(errors="replace") for path in named)
    return named | {p for p in beside if p.stem in texts and p.name not in others}


def benchmark_files(folder: Folder, config: Config) -> list[Path]:
    """Files outside the trees that the benchmark's command names, and scripts beside those."""
    return sorted(_with_helpers(folder, config, files_named(config.benchmark.command, folder.path)))


def script_files(folder: Folder, config: Config) -> list[Path]:
    """The scripts of the benchmark and the probe, with their helpers and those of the helpers."""
    found = files_named(config.benchmark.command, folder.path)
    found |= files_named(config.behaviour.command or "", folder.path)
    while (more := _with_helpers(folder, config, found)) != found:
        found = more
    return sorted(found)


def probe_files(folder: Folder, config: Config) -> list[Path]:
    inputs = [path for path in folder.support_files() if path.is_relative_to(folder.inputs)]
    return [*script_files(folder, config), *inputs]


def scripts_stamp(folder: Folder, config: Config) -> str:
    """A hash that changes with the benchmark's and the probe's files, and with what is compared."""
    contents = [(path.name, digest(path.read_bytes())) for path in probe_files(folder, config)]
    return digest(repr((config.behaviour, config.recipe.watched_checks, contents)))[:16]


def fingerprint(folder: Folder, config: Config) -> dict[str, str]:
    """A hash of each setting and file that decides what the benchmark measures."""
    ignored = {"unit", "timeout_s", "profile", "canary", "artifacts_mb"}
    ignored |= {"fresh_input", "repeats_input"}
    if config.benchmark.notebook:
        ignored.add("command")
    if config.benchmark.effort == "normal":  # frugal needs each metric's noise
        ignored.add("secondary")
    settings = config.benchmark.model_dump(exclude=ignored, exclude_defaults=True)
    found = {f"benchmark.{key}": digest(str(value))[:16] for key, value in settings.items()}
    if config.trees.build:
        found["trees.build"] = digest(config.trees.build)[:16]
    return found | {
        path.name: digest(path.read_bytes())[:16] for path in benchmark_files(folder, config)
    }


def changed_parts(before: dict[str, str], folder: Folder, config: Config) -> list[str]:
    after = fingerprint(folder, config)
    return sorted(name for name in {*before, *after} if before.get(name) != after.get(name))
