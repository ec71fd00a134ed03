"""Finding a fixed seed. Under one, a change that only shifts the random numbers can win by luck."""

import re
from pathlib import PurePosixPath

from ..campaign.project import Project
from ..changes.diff import code_lines
from ..changes.shortcuts.lines import SEED
from ..common.commands import scripts_of
from ..common.file_kinds import is_source, is_test
from ..common.text import one_line
from ..config.fingerprint import script_files
from ..core.stats.runs import Method

VARIABLE = "AUTORESEARCH_SEED"
SETTINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg")
# These calls seed a generator that the whole program shares.
SHARED_SEED = re.compile(
    r"\b(?:random\.seed|manual_seed|set_seed|seed_everything|srand)\(\s*\d+\s*\)"
)
RANDOMNESS = re.compile(r"(?i)rand|rng|shuffle|seed|dropout")
# As in `{"seed": 42}`, `"--seed", type=int, default=42` and `get("SEED", "42")`.
DEFAULT_SEED = re.compile(r"(?i)seed[\"']\s*(?:[:,]\s*[\"']?|,.*\bdefault\s*=\s*)\d")
DRAWS_A_NUMBER = re.compile(
    r"(?i)\b(?:rand(?:om|n|int|range|perm)?|shuffle|choices?|gauss|permutation|dropout)\("
)
MOST_READ = 500


def fixed_seed(project: Project, base: str, method: Method) -> str:
    """The file and the line that fix the seed of a score. Empty if none is found."""
    benchmark, repository = project.config.benchmark, project.repository
    if not benchmark.is_score or method.clocked:
        return ""

    def text_of(name: str) -> str:
        return repository.source(base, name).decode(errors="replace")

    editable = {name: text_of(name) for name in project.editable(base)[:MOST_READ]}
    if not any(map(RANDOMNESS.search, editable.values())):
        return ""  # the code in scope uses no random numbers, so a change does not shift them
    scripts = {
        p.name: p.read_text(errors="replace") for p in script_files(project.folder, project.config)
    }
    scripts |= {name: text_of(name) for name in scripts_of(benchmark.command)}
    follows_ours = (
        benchmark.notebook  # which is given `seed` as a parameter
        or any(VARIABLE in text for text in (benchmark.command, *scripts.values()))
        or repository.containing(base, VARIABLE)
    )
    if follows_ours:  # so only a seed for the whole program can undo that
        return _first_line([SHARED_SEED], editable)
    used = editable | scripts
    used |= {name: text_of(name) for name in _named_in(used, repository.files(base))[:MOST_READ]}
    found = _first_line([SEED, DEFAULT_SEED], used)
    # Random numbers that give the same score in every run have a fixed seed, wherever it is set.
    if not found and benchmark.name in method.exact:
        return _first_line([DRAWS_A_NUMBER], editable)
    return found


def _named_in(sources: dict[str, str], files: list[str]) -> list[str]:
    """The modules and settings files whose names stand in these sources."""
    words = {word for text in sources.values() for word in re.findall(r"[\w-]+", text)}
    named = (name for name in files if PurePosixPath(name).stem in words and not is_test(name))
    return [name for name in named if is_source(name) or name.endswith(SETTINGS)]


def _first_line(patterns: list[re.Pattern[str]], sources: dict[str, str]) -> str:
    for name, text in sources.items():
        for line in code_lines(text) if VARIABLE not in text else []:
            if any(pattern.search(line) for pattern in patterns):
                return f"{one_line(name, 80)}: `{one_line(line, 100)}`"
    return ""
