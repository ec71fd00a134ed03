"""Finding a fixed seed. Under one, a change that only shifts the random numbers can win by luck."""

import re

from ..campaign.project import Project
from ..changes.diff import code_lines
from ..changes.shortcuts.lines import SEED
from ..common.commands import scripts_of
from ..common.text import one_line
from ..config.fingerprint import script_files
from ..core.stats.runs import Method

VARIABLE = "AUTORESEARCH_SEED"
# These calls seed a generator that the whole program shares.
SHARED_SEED = re.compile(
    r"\b(?:random\.seed|manual_seed|set_seed|seed_everything|srand)\(\s*\d+\s*\)"
)
RANDOMNESS = re.compile(r"(?i)rand|rng|shuffle|seed|dropout")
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
    pattern, sources = (SHARED_SEED, editable) if follows_ours else (SEED, editable | scripts)
    for name, text in sources.items():
        if VARIABLE in text:
            continue
        for line in code_lines(text):
            if pattern.search(line):
                return f"{one_line(name, 80)}: `{one_line(line, 100)}`"
    return ""
