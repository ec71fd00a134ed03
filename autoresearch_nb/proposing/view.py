"""What a sealed proposer finds of the machine: not the checkout, git, the ledger or other trees."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..bench.run.seal import Access, Mounts
from ..campaign.hiding import HOLDOUT_NAME
from ..campaign.project import Project
from ..common.commands import command_words
from ..config.fingerprint import script_files
from ..config.folder import DOCUMENTS, GENERATED
from ..proposers.agent import PRESETS

MOST_COVERED = 300  # each hidden path takes a mount, so beyond this their folders are hidden


def proposers_view(project: Project, own: list[Path]) -> Mounts:
    """What a sealed proposer cannot see, may read and may write. `own` are its own folders."""
    folder, repository, hiding = project.folder, project.repository, project.hiding
    listing = repository.worktree_listing()
    worktrees = [
        Path(line.removeprefix("worktree ")) for line in listing if line.startswith("worktree ")
    ]
    checkouts = [
        repository.top,
        *(p for p in worktrees if not p.is_relative_to(folder.trees.parent)),
    ]
    unseen = [*checkouts, repository.common, folder.path, folder.trees.parent]
    # What it may read all the same, each with the name by which `hidden` would match it.
    lent = {repository.root / name: name for name in (*project.config.trees.link, ".venv")}
    lent |= {p: os.path.relpath(p, repository.root) for p in _programs(project, checkouts)}
    lent |= {path: path.name for path in _for_its_command(project)}
    covered = [p for path, name in lent.items() for p in hiding.under(path, name, follow=True)]
    while len(covered) > MOST_COVERED:
        deepest = max(len(path.parts) for path in covered)
        covered = list({path.parent if len(path.parts) == deepest else path for path in covered})
    if project.config.benchmark.holdout:
        covered += script_files(folder, project.config)
    return [
        *((path, Access.NONE) for path in (*unseen, *covered)),
        *((path, Access.READ) for path in lent),
        *((path, Access.WRITE) for path in (*own, *_logins(project))),
    ]


def _programs(project: Project, checkouts: list[Path]) -> Iterator[Path]:
    """What a proposer needs from a checkout: environments on PATH, files that its command names."""
    commands = [member.command or "" for member in project.config.proposer.members]
    named = [Path(word) for command in commands for word in command_words(command)]
    for path in (*map(Path, os.environ.get("PATH", "").split(os.pathsep)), *named):
        if path.is_absolute() and any(top in path.parents for top in checkouts):
            folder = path if os.path.isdir(path) else path.parent
            installed = folder.name in ("bin", ".bin") and folder.parent not in checkouts
            yield folder.parent if installed else path


def _for_its_command(project: Project) -> Iterator[Path]:
    """The user's files in the campaign's folder, which a proposer's command may need.

    Those that may give the holdout away are left out.
    """
    folder, config = project.folder, project.config
    commands = " ".join(member.command or "" for member in config.proposer.members)
    scripts = script_files(folder, config) if config.benchmark.holdout else []
    sources = " ".join(path.read_text(errors="replace") for path in scripts)
    if not commands.strip():
        return
    for path in folder.path.iterdir():
        ours = GENERATED.fullmatch(path.name) or path.name in (*DOCUMENTS, "__pycache__", ".git")
        used = re.search(rf"\b{re.escape(path.name)}\b", sources) and path.name not in commands
        if not (ours or used or HOLDOUT_NAME.search(path.name)):
            yield path


def _logins(project: Project) -> Iterator[Path]:
    """Where the agents keep their logins, which they renew as they work."""
    for member in project.config.proposer.members:
        if member.kind == "command":
            agents = list(PRESETS)  # a command of the user's may start any of them
        else:
            agents = [member.agent] if member.agent else []
        for place in (place for agent in agents for place in PRESETS[agent].state.split()):
            if (path := Path(os.path.expandvars(place)).expanduser()).is_absolute():
                yield path
