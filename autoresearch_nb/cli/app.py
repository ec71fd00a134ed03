"""What the commands share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option
from typer.core import TyperGroup

from ..common.keys import redact
from ..common.text import plain
from ..common.version import __version__
from ..config.folder import Folder, only_campaign

if TYPE_CHECKING:
    from ..ledger.history import History

GROUPS = {
    "Start here": "demo lab init run status report",
    "Compare two commits": "compare bisect share",
    "Steer a campaign": "stop try measure drop accept rebase",
    "Run one phase": "plan distill finalize notebook",
    "Check a result": "verify replay artifacts export",
    "Come from another tool": "adopt import audit",
    "Keep house": "restore archive clear memory mcp",
}


class GroupedHelp(TyperGroup):
    """Lists the commands under headings, with those that a newcomer needs first."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, names in GROUPS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(name, self.commands[name].get_short_help_str(90)) for name in names.split()]
                )


app = typer.Typer(
    cls=GroupedHelp,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
Dir = Annotated[Path, typer.Argument(metavar="DIR", help="The campaign's folder.")]
TheCampaign = Annotated[
    Path,
    typer.Argument(
        metavar="[DIR]",
        default_factory=only_campaign,
        show_default=False,
        help="The campaign's folder, if the project has several.",
    ),
]
Into = Annotated[Path, typer.Option(help="The new campaign's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Metric = Annotated[str | None, typer.Option(help="The name of the metric.")]
Workloads = Annotated[
    list[str] | None,
    typer.Option("--workload", help="In place of --metric; * matches. Repeatable."),
]
Build = Annotated[str | None, typer.Option(help="Run for each commit, untimed.")]
Setup = Annotated[str | None, typer.Option(help="Run once in each tree, such as `npm ci`.")]
Guards = Annotated[
    list[str] | None, typer.Option("--guard", help="Such as 'memory_mb < 512'. Repeatable.")
]
InScope = Annotated[list[str] | None, typer.Option(help="A pattern of files to edit. Repeatable.")]
Checks = Annotated[list[str] | None, typer.Option("--check", help="Must pass. Repeatable.")]


Better = Annotated[Literal["lower", "higher"] | None, typer.Option(help="Which way is better.")]


def _version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def about(
    version: bool = Option(False, "--version", callback=_version, help="Print it."),
) -> None:
    """Try one change at a time, keep what beats the noise, and hand back a branch to merge."""


def given(settings: dict[str, object]) -> dict[str, object]:
    """The settings without those whose flags were left out."""
    return {name: value for name, value in settings.items() if value not in (None, [])}


def history_of(folder: Folder) -> "History":
    from ..ledger.history import History

    return History.read(folder.ledger)


def say(line: str) -> None:
    print(redact(plain(line)), flush=True)


@contextmanager
def progress_line(doing: Callable[[], str]) -> Iterator[None]:
    """Show what `doing` returns on one line that is rewritten, if the output is a terminal."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    def line() -> Text:
        return Text(f"    … {doing()}", style="dim", no_wrap=True, overflow="ellipsis")

    if not sys.stdout.isatty():
        yield
        return
    with Live(
        console=Console(soft_wrap=True), get_renderable=line, transient=True, refresh_per_second=2
    ):
        yield
