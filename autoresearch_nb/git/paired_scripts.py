"""Scripts that jupytext pairs with a notebook. Opening the notebook takes its cells from them."""

from contextlib import suppress
from typing import Any

from ..common import cells
from ..common.errors import InputError
from ..common.imports import import_for_notebooks
from .merge import merge_lines
from .repository import Repository


class OutOfStep(InputError):
    """A script differs from its notebook in lines that a change alters."""


def paired_scripts(repository: Repository, commit: str, name: str) -> dict[str, Any]:
    """The committed files that are paired with a notebook, each with its jupytext format."""
    if not (notebook := cells.parse(repository.read(commit, name))):
        return {}
    settings, pairing = (import_for_notebooks(f"jupytext.{m}") for m in ("config", "paired_paths"))
    path, committed = str(repository.root / name), set(repository.files(commit))
    with suppress(ValueError):  # jupytext cannot use such a pairing either
        formats = notebook.get("metadata", {}).get("jupytext", {}).get("formats")
        if not formats and (config := settings.load_jupytext_config(path)):
            formats = config.default_formats(path)
        partners = pairing.paired_paths(path, "ipynb", formats) if formats else []
        named = {other.removeprefix(f"{repository.root}/"): form for other, form in partners}
        return {other: form for other, form in named.items() if other in committed - {name}}
    return {}


def with_scripts_in_step(repository: Repository, parent: str, tree: str) -> tuple[str, list[str]]:
    """The tree with each notebook's change made in its scripts too, and those scripts' names."""
    contents, scripts = {}, []
    for name in repository.changed_notebooks(parent, tree):
        for script, form in paired_scripts(repository, parent, name).items():
            before, after = (
                _as_script(repository.read(each, name), form) for each in (parent, tree)
            )
            if not after:  # the notebook is deleted or damaged
                continue
            if (merged := merge_lines(before, repository.read(parent, script), after)) is None:
                raise OutOfStep(
                    f"{script} is paired with {name}, and differs from it where this changes it. "
                    "Run `jupytext --sync`, commit, and rebase the campaign."
                )
            # A script that the change has edited in some other way is left as it is.
            if repository.read(tree, script) in (repository.read(parent, script), merged):
                contents[script] = merged
                scripts.append(script)
    if contents:
        tree = repository.rewritten(tree, contents)
    return tree, scripts


def _as_script(content: bytes, form: dict[str, str]) -> bytes:
    """A notebook as a script, with no header, so that a merge leaves the script's own as it is."""
    if not (notebook := cells.parse(content)):
        return b""
    notebook["metadata"] = {"jupytext": {"notebook_metadata_filter": "-all"}}
    node = import_for_notebooks("nbformat").v4.to_notebook(notebook)
    wanted = {key: form[key] for key in ("extension", "format_name") if key in form}
    return str(import_for_notebooks("jupytext").writes(node, wanted)).encode()
