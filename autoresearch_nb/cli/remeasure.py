"""replay, import and audit: judging earlier work again."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import InputError
from .app import (
    CheckFlag,
    Dir,
    DirectionFlag,
    Into,
    MetricFlag,
    ScopeFlag,
    app,
    given,
    progress_line,
    say,
)
from .run import run_everything


def _compare_verdicts(place: Path, into: Path, name: str, opening: str) -> None:
    from ..config.folder import Folder
    from ..core.files import write_file
    from ..core.text import one_line
    from ..ledger.history import History
    from ..report.markdown import side_by_side, verdict_rows

    before, after = History.read(Folder.existing(place).ledger), History.read(Folder(into).ledger)
    write_file(into / f"{name}.md", side_by_side(before, after, name.capitalize(), opening))
    say(f"\n{opening}\n{'':4}{'was':14}{'now':14}{'gain':25}{'distill':9}")
    for number, description, was, _, now, gain, fate in verdict_rows(before, after):
        say(f"{number:>3} {was:14}{now:14}{one_line(gain, 24):25}{fate:9}{description:.50}")
    say(f"Saved as {into / name}.md")


@app.command()
def replay(place: Dir, into: Into) -> None:
    """Measure every saved patch again, without the proposer."""
    from ..campaign.setup.replay import prepare_replay
    from ..config.folder import Folder

    prepare_replay(Folder.existing(place), Folder(into))
    run_everything(Folder(into))
    _compare_verdicts(place, into, "replay", "The same patches, measured again.")


@app.command("import")
def import_log(
    log: Path, into: Into, metric: MetricFlag = None, direction: DirectionFlag = None
) -> None:
    """Read another tool's log into a campaign folder."""
    from ..config.folder import Folder
    from ..core.git.repository import Repository
    from ..importers import logs
    from ..ledger.history import History
    from ..report import status
    from ..report.markdown import write_research

    folder = Folder(into)
    logs.import_log(log, folder, metric, direction)
    with suppress(InputError):  # it need not lie in a repository
        Repository(folder.path).hide(folder.path)
    history = History.read(folder.ledger)
    write_research(folder, history)
    say(f"Imported {len(history.experiments)} rows in {len(history.segments)} segment(s).")
    say("\n".join([status.summary_line(history), *status.warnings_of(history)]))
    say(f"Next: autoresearch-nb report {into}")


@app.command()
def audit(
    place: Dir,
    into: Annotated[Path | None, typer.Option(help="Default: DIR with -audit added.")] = None,
    command: Annotated[
        str | None, typer.Option(help="The benchmark, if DIR's config lacks it.")
    ] = None,
    scope: ScopeFlag = None,
    check: CheckFlag = None,
) -> None:
    """Measure an imported log's kept commits again, and distill them."""
    from ..config.file import save_settings
    from ..config.folder import Folder
    from ..importers import audit as auditing
    from ..ledger.history import History
    from ..report.narrator import Narrator

    source = Folder.existing(place)
    target = Folder(into or source.path.with_name(f"{source.name}-audit"))
    try:
        save_settings(
            source.config, given({"scope": scope, "checks": check, "benchmark.command": command})
        )
    except InputError as error:
        raise InputError(
            f"{error}\nPass --command and --scope, or run `adopt --into {place}`."
        ) from None
    with progress_line(target.doing):
        auditing.audit(source, target, Narrator(target))
    run_everything(target)
    _compare_verdicts(place, target.path, "audit", auditing.findings(History.read(target.ledger)))
