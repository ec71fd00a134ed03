"""Which files a shell command names or runs."""

import re
import shlex
from pathlib import Path, PurePosixPath

# A path that starts a command, unless it is in a `bin/`, or one that follows an interpreter.
SCRIPT = re.compile(
    r"(?:(?:^|[;&|])\s*(?:\w+=\S*\s+)*(?=[\w.-]*/[\w./-]+(?:\s|$))(?!\S*bin/)"
    r"|(?<![\w.])(?:python[\d.]*|sh|bash|node|php|ruby|perl)\s+(?:-[^mc\s]\S*\s+)*)([\w./-]+)"
)
LARGEST_SCRIPT = 2**20


def command_words(command: str) -> list[str]:
    try:
        return [word.rstrip(";") for word in shlex.split(command)]
    except ValueError:
        return command.split()


def scripts_of(command: str) -> set[str]:
    """The files that a command runs, as opposed to those that it is merely given."""
    scripts = {str(PurePosixPath(path)) for path in SCRIPT.findall(re.sub("[\"']", "", command))}
    scripts |= {f"{name.replace('.', '/')}.py" for name in re.findall(r"-m\s+([\w.]+)", command)}
    runners = {"make": "Makefile", "just": "justfile", "npm": "package.json"}
    return scripts | {file for name, file in runners.items() if name in command.split()}


def files_named(command: str, campaign: Path) -> set[Path]:
    """The small files outside the trees that a command names, as in the campaign's folder."""
    # A placeholder stands for the folder until the words are split, as its path may hold spaces.
    command = re.sub(r"\$\{?AUTORESEARCH_CAMPAIGN\}?", "/\0", command)
    words = [word.replace("/\0", str(campaign)) for word in command_words(command)]
    named = {path for path in map(Path, words) if path.is_absolute() and path.is_file()}
    return {p for p in named if p.stat().st_size < LARGEST_SCRIPT and p.suffix[1:].isalpha()}
