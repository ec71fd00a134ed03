"""The flags that say how to measure commits with no campaign, for `compare` and `bisect`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..common.errors import ConfigError, InputError
from ..common.progress import Progress
from ..config.folder import Folder
from .app import given, progress_line

if TYPE_CHECKING:
    from ..config.settings import Config
    from ..git.repository import Repository
    from ..two_commits import Terms

Command = Annotated[str | None, Option(help="The benchmark, run in a tree of each commit.")]
Pairing = Annotated[str, Option(help="auto, duet, turns or serial.")]
Pattern = Annotated[str | None, Option(help="A regular expression for the value.")]
FromCampaign = Annotated[Path | None, Option(help="Take all of these from this folder. Flags win.")]
Timeout = Annotated[float | None, Option(help="For one run.")]
NoCanary = Annotated[
    bool, Option("--no-canary", help="Do without the proof that each tree is run.")
]
FAILED = 3  # the exit code when the candidate fails or loses

# The flag for each setting whose flag is not simply named after it.
FLAGS = {
    "checks": "check",
    "guards": "guard",
    "benchmark": "workload",
    "benchmark.workloads": "workload",
    "behaviour.command": "probe",
    "behaviour.ignore": "ignore",
}


def benchmark_flags(pairing: str, no_canary: bool, **others: object) -> dict[str, object]:
    """The `[benchmark]` settings that were given."""
    others |= {"pairing": None if pairing == "auto" else pairing}
    return given(others | {"canary": False if no_canary else None})


def require_writable(flag: str, file: Path | None) -> None:
    if file and (file.is_dir() or not file.resolve().parent.is_dir()):
        raise InputError(f"{flag} cannot write {file}. Name a file in a folder that exists.")


def require_percent(fail_on_loss: float | None) -> None:
    if fail_on_loss is not None and not 0 <= fail_on_loss < float("inf"):
        raise InputError("--fail-on-loss takes a loss in percent, such as 2.")


@contextmanager
def showing_progress(quiet: bool) -> Iterator[Progress]:
    doing = ""

    def progress(text: str, fleeting: bool = False) -> None:
        nonlocal doing
        doing = text

    with nullcontext() if quiet else progress_line(lambda: doing):
        yield progress


def config_of_flags(folder: Folder | None, flags: dict[str, Any]) -> tuple["Config", "Repository"]:
    """The config that the flags give, over the campaign's if there is one, and its repository."""
    from ..config.file import load_config, open_repository, read_settings, validate
    from ..git.repository import Repository

    if not (folder or flags["benchmark"].get("command")):
        raise InputError("Say how to measure, with --command or --campaign.")
    settings: dict[str, Any] = {"scope": ["**"], "proposer": {"kind": "manual"}}
    if folder:
        own, settings = load_config(folder.config).benchmark, read_settings(folder.config)
        if flags["benchmark"].get("metric", own.name) != own.name:
            # The campaign's direction and unit belong to its own metric.
            for key in ("direction", "unit"):
                settings["benchmark"].pop(key, None)
        if flags["benchmark"].keys() & {"metric", "workloads"}:
            settings["benchmark"] |= {"metric": None, "workloads": [], "objectives": {}}
    for key, value in flags.items():
        if value and isinstance(value, dict):
            settings[key] = settings.get(key, {}) | value
        elif value:
            settings[key] = value
    try:
        config = validate(settings)
    except ConfigError as error:
        key, problem = next(iter(error.problems.items()))
        flag = FLAGS.get(key) or key.rpartition(".")[2].replace("_", "-")
        if key == "benchmark":
            problem = "takes the place of --metric. Give one of them."
        raise InputError(f"--{flag} {problem}") from None
    repository = open_repository(folder, config) if folder else Repository(Path.cwd(), project=True)
    return config, repository


def terms_of(
    config: "Config", repository: "Repository", folder: Folder | None, fail_on_loss: float | None
) -> "Terms":
    from ..common.file_kinds import is_source
    from ..config.scope import Scope
    from ..two_commits import Terms

    place, limits = folder.path if folder else repository.root, config.criteria

    def code(commit: str) -> list[str]:
        files = repository.files(commit)
        editable = Scope.of(config, place, repository.root, files).editable(files)
        return editable if folder else list(filter(is_source, editable))

    gated = fail_on_loss is not None
    return Terms(
        guards=config.guards,
        min_gain_pct=limits.min_gain_pct,
        max_loss_pct=limits.max_loss_pct if fail_on_loss is None else fail_on_loss,
        gated=gated,
        code=code if gated or folder else None,
        campaign=place,
        scripts=Scope(config).benchmark,
    )
