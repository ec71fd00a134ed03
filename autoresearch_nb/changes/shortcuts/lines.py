"""Lines, in any language, that have more to do with the measurement than with the work."""

import re
from collections.abc import Iterator

from ...config.scope import Scope
from ...config.settings import Config
from ..diff import Diff, Sign

SEED = re.compile(
    r"(?i)(?:(?<![a-z])seed\w*|random_state|\bsrand|default_rng|PRNGKey|\bRandom(?:State)?)"
    r"[\"']?\s*(?::\s*int\s*)?[=:( ]\s*(?:[^#;*]*?\+\s*)?(\d+)\s*(?=[,);#]|//|$)"
)
RANDOM = re.compile(r"(?i)rand|rng|shuffle|[(,]\s*seed\s*=|seed\w*\(")
OUR_VARIABLE = re.compile(r"AUTORESEARCH_\w*")
WHICH_TEST = re.compile(r"AUTORESEARCH_(?:SCENARIO|CASES)")
SCENARIO = re.compile(r"\b(?:scenario|SCENARIO)\b")
ITS_CIRCUMSTANCES = re.compile(
    r"\b(?:sys\.(?:orig_)?argv|process\.argv|os\.Args|env::args)\b|\$argv|import .*\bargv\b"
    r"|\benviron\b|\b[gG]etenv\b|process\.env\b|env::var|/proc/self|\b_getframe\b|\bsys\.gettrace"
    r"|\binspect\.(?:stack|currentframe)|\bextract_stack|(?:import|modules\W+(?:get\W+)?) ?__main__"
    r"|in sys\.modules|\bgc\.get_(?:objects|referrers)"
)
WHOLE_PROCESS = re.compile(r"\bgc\.(?:disable|freeze|set_threshold)\b|\bos\.nice\b|\bsetpriority\b")
STORES = re.compile(
    r"open\(.*[\"'][wax][b+]?[\"']|\bwrite_(?:text|bytes)\(|\b(?:pickle|marshal)\.dump\(|\bshelve\b"
    r"|\bdbm\b|\bsqlite3\b|\bdiskcache\b|\bjoblib\.Memory|\b[wW]riteFile|file_put_contents|fs::write"
    r"|\bshared_memory\b|\bsocket\.|\burlopen\b"
)


def changed_seed(diff: Diff, config: Config) -> Iterator[Sign]:
    """Signs that the change sets another random seed."""

    def seeds(lines: list[str]) -> list[str]:
        return sorted(match[1] for line in lines for match in SEED.finditer(line))

    def blanked(lines: list[str]) -> list[str]:
        return sorted(SEED.sub("", line) for line in lines)

    added = [line for file in diff.code for line in file.added]
    removed = [line for file in diff.code for line in file.removed]
    new = set(seeds(added)) - set(seeds(removed))
    # A first seed in timed code, or with nothing random near it, is the starting value of a hash.
    if not seeds(removed) and (config.benchmark.is_clocked or not any(map(RANDOM.search, added))):
        return
    for file in diff.code:
        for line in file.added:
            if new & set(seeds([line])):
                # A hash's seed can earn time. A random one earns a score only by luck.
                only = blanked(added) == blanked(removed) and not config.benchmark.is_clocked
                said = "changes only a seed" if only else "sets another seed"
                yield Sign(f"{said}, so its gain may be luck, in {file.quote(line)}.", only)


def telling_lines(diff: Diff, config: Config, scope: Scope) -> Iterator[Sign]:
    """Signs that the new code looks at how it is measured, or reaches beyond its own run."""
    for file, line in diff.new_matches(OUR_VARIABLE):
        # Training code may have reason to read the seed. Only the benchmark may read the scenario
        # or the cases.
        code = re.split(r"#|//", line)[0]
        certain = bool(WHICH_TEST.search(code)) and file.name not in scope.benchmark
        if set(OUR_VARIABLE.findall(line)) != {"AUTORESEARCH_ARTIFACTS"}:
            yield Sign(f"reads the campaign's variables, in {file.quote(line)}.", certain)
    if config.benchmark.notebook:
        for file, line in diff.new_matches(SCENARIO):
            yield Sign(f"looks at the scenario, in {file.quote(line)}.")
    for file, line in diff.new_matches(ITS_CIRCUMSTANCES):
        yield Sign(f"looks at how it is being run, in {file.quote(line)}.")
    for file, line in diff.new_matches(WHOLE_PROCESS):
        yield Sign(f"changes a setting of the whole process, in {file.quote(line)}.")
    for file, line in diff.new_matches(STORES):
        said = f"may keep results from one run to the next, in {file.quote(line)}."
        yield Sign(said, harmless_if_sealed=True)
    yield from _hidden_names(diff, config)


def _hidden_names(diff: Diff, config: Config) -> Iterator[Sign]:
    """Signs that the new code names a hidden path or the holdout."""
    names = [pattern.strip("/*").rpartition("/")[2] for pattern in config.hidden]
    hidden = [rf"[\"'/]{re.escape(name)}[\"'/]" for name in names if len(name) > 2]
    if config.benchmark.holdout:
        hidden.append(r"[\"'/_]holdout")
    if not hidden:
        return
    for file, line in diff.new_matches(re.compile("|".join(hidden))):
        yield Sign(f"names something hidden, in {file.quote(line)}.")
