"""From report.ipynb to the one offline file report.html."""

from contextlib import suppress
from pathlib import Path

from ..common import text
from ..common.errors import InputError
from ..common.files import write_file
from ..common.imports import import_for_notebooks
from ..config.folder import Folder
from ..ledger.history import History
from . import markdown
from .html import TEMPLATES


def read_for_report(folder: Folder) -> History:
    history = History.read(folder.ledger)
    if not history.segments:
        raise InputError(f"Nothing has been measured yet. Run: autoresearch-nb run {folder.path}")
    return history


def export_html(folder: Folder, notebook: Path) -> Path:
    """Write report.html and report.md, and return the path of the first.

    The page holds the notebook's outputs without its code, and lets nothing load or run.
    """
    nbformat, nbconvert = import_for_notebooks("nbformat"), import_for_notebooks("nbconvert")
    history = read_for_report(folder)
    exporter = nbconvert.TemplateExporter(
        template_name="base", template_file="page.html.j2", extra_template_paths=[str(TEMPLATES)]
    )
    title = text.without_home(history.now.segment.name)
    page, _ = exporter.from_notebook_node(nbformat.read(notebook, 4), {"title": title})
    write_file(folder.report, page)
    write_file(folder.path / "report.md", markdown.pull_request_summary(folder, history))
    with suppress(OSError):
        write_file(folder.reported, history.last_hash)
    return folder.report
