"""Changes to the code that works out and prints the metric."""

import ast
import re
from collections.abc import Iterator

from ...common.cell_code import statements_of
from ...config.settings import Config
from ..diff import Diff, File, Sign, code_lines

PRINTS = re.compile(
    r"(?i)print|\becho\b|console\.|\bputs\b|\.write\(|\blog\w*[.(]|METRIC|\bdumps?\("
)
LONGEST_CALL = 4  # lines
SCORER = re.compile(r"(?i)eval|scor|valid|metric|loss|accura|perplex|(?:^|_)test")


def printing_lines(source: str, config: Config) -> list[str]:
    """The lines that print the metric, as far as its name shows."""
    benchmark, lines = config.benchmark, code_lines(source)
    # If a pattern reads the metric, its longest literal word is taken for the printed name.
    literal = re.sub(r"\\.|\[.*?\]|\(\?P<\w+>", " ", benchmark.pattern or "")
    name = max(re.findall(r"[^\W\d]\w+", literal), key=len, default=benchmark.metric)
    names = [w.replace("*", "") for w in benchmark.workloads] or [name or ""]
    if not (name := "|".join(map(re.escape, filter(None, names)))):
        return []
    label = re.compile(rf"[\"'`\s](?:(?:{name})(?:[\"']?\s*[:=]| [{{%$])|metric[\"']\s*:)")
    return [
        line
        for index, line in enumerate(lines)
        if label.search(line) and re.search("[\"'`]|echo", line)
        if any(map(PRINTS.search, lines[max(index - LONGEST_CALL, 0) : index + 1]))
    ]


def changed_score(diff: Diff, config: Config) -> Iterator[Sign]:
    """Signs that the change touches how the metric is worked out or printed."""
    for file in diff.code:
        before, after = (_score_lines(source, config) for source in (file.before, file.after))
        added = [line for line in after if line not in before]
        removed = sorted(set(before) - set(after))
        if touched := added or removed:
            yield _score_sign(file, touched[0], config.benchmark.name)


def _score_sign(file: File, line: str, metric: str) -> Sign:
    return Sign(f"changes how {metric} is worked out or printed, in {file.quote(line)}.")


def _score_lines(source: str, config: Config) -> list[str]:
    """The lines that print the metric, set the variables in them, or work out the score."""
    printing = printing_lines(source, config)
    names = {
        name for line in printing for name in re.findall(r"(?<![\w.])[^\W\d]\w+\b(?![.(])", line)
    }
    if not names:
        return printing
    setting = re.compile(rf"(?:const |let |var |\$)?(?:{'|'.join(names)})\s*[-+*/:]?=(?!=)")
    lines = [*printing, *filter(setting.match, code_lines(source))]
    return lines if config.benchmark.is_clocked else [*lines, *_scorers_lines(source, lines)]


def _scorers_lines(source: str, lines: list[str]) -> list[str]:
    """The lines of the Python functions that `lines` call to score, directly or through others.

    A scorer is known by its name. Other functions, such as the model, are there to be changed.
    """
    functions = (each for each in statements_of(source) if isinstance(each, ast.FunctionDef))
    scorers = {each.name: each for each in functions if SCORER.search(each.name)}
    found: list[str] = []
    while called := [name for name in scorers if _calls(name, [*lines, *found])]:
        for name in called:
            found += code_lines(ast.unparse(scorers.pop(name)))
    return found


def _calls(name: str, lines: list[str]) -> bool:
    return any(re.search(rf"(?<![\w.]){name}\(", line) for line in lines)
