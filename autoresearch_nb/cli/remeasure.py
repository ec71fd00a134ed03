"""replay, import and audit: judging earlier work again."""

from contextlib import suppress
from pathlib import Path

from typer import Option

from ..common.errors import InputError
from ..common.files import write_file
from ..common.text import one_line
from ..config.folder import Folder
from .app import (
    Better,
    Checks,
    Dir,
    InScope,
    Into,
    Metric,
    app,
    given,
    history_of,
    progress_line,
    say,
)
from .run import run_everything


def _compare_verdicts(place: Path, into: Path, name: str, opening: str) -> None:
    """Print the old verdicts beside the new, and save them in `into` as `name`.md."""
    from ..report.markdown import side_by_side, verdict_rows

    before, after = history_of(Folder.existing(place)), history_of(Folder(into))
    write_file(into / f"{name}.md", side_by_side(before, after, name.capitalize(), opening))
    say(f"\n{opening}\n{'':4}{'was':14}{'now':14}{'gain':25}{'distill':9}")
    for row in verdict_rows(before, after):
        statuses, gain = f"{row.old_status:14}{row.new_status:14}", one_line(row.new_figure, 24)
        say(f"{row.number:>3} {statuses}{gain:25}{row.fate:9}{row.description:.50}")
    say(f"Saved as {into / name}.md")


@app.command()
def replay(place: Dir, into: Into) -> None:
    """Measure every saved patch again, without the proposer."""
    from ..setup.replay import prepare_replay

    prepare_replay(Folder.existing(place), Folder(into))
    run_everything(Folder(into))
    _compare_verdicts(place, into, "replay", "The same patches, measured again.")


@app.command("import")
def import_log(log: Path, into: Into, metric: Metric = None, direction: Better = None) -> None:
    """Read another tool's log into a campaign folder."""
    from ..campaign.backup import Backup
    from ..git.repository import Repository
    from ..importers import logs
    from ..report import status
    from ..report.markdown import write_research
    from ..report.warnings import warnings_of

    folder = Folder(into)
    logs.import_log(log, folder, metric, direction)
    with suppress(InputError):  # it need not lie in a repository
        repository = Repository(folder.path)
        repository.hide(folder.path)
        Backup.of(folder, repository).begin(folder)
    history = history_of(folder)
    write_research(folder, history)
    say(f"Imported {len(history.experiments)} rows in {len(history.segments)} segment(s).")
    say("\n".join([status.summary_line(history), *warnings_of(history)]))
    say(f"Next: autoresearch-nb report {into}")


@app.command()
def audit(
    place: Dir,
    into: Path | None = Option(None, help="Default: DIR with -audit added."),
    command: str | None = Option(None, help="The benchmark, if DIR's config lacks it."),
    scope: InScope = None,
    check: Checks = None,
) -> None:
    """Measure an imported log's kept commits again, and distill them."""
    from ..config.editing import save_settings
    from ..importers import audit as auditing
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
    _compare_verdicts(place, target.path, "audit", auditing.findings(history_of(target)))
