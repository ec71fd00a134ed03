"""The control of the comparison: do the cases and checks notice faults that are planted?"""

import random
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, zip_longest

from ...bench.canary.breaking import builds
from ...bench.results import Planted
from ...bench.run.role import Role
from ...bench.workspace import Workspace
from ...common.file_kinds import is_source, is_test
from ...common.text import last_line
from ..cases import Key, agree
from ..changed import hunks_by_file
from ..probe import Probe, ProbeSeed
from ..probing import ProbingBench, Source
from .mistakes import Mistake, mistakes_in, without_mistake

MOST_FAULTS, MOST_OPTIONS = 20, 5
CASES_S, CHECKS_S = 70, 30  # no further fault is tried on the cases, or the checks, after so long
FIRST_CASES, MOST_CASES = 150, 2500
SLOWEST_CASE_S = 1  # beyond a second's grace. A fault often makes a loop endless.
NONSENSE = re.compile(r'(\{"raised": ")?(Type|Attribute|Name|UnboundLocal|Syntax)Error\b')


class _Nonsense(Exception):
    """The mistake makes code that cannot run. Any case would notice that, so it shows nothing."""


def plant_faults(bench: ProbingBench, base: str, final: str, seeds: Sequence[ProbeSeed]) -> Planted:
    """Make small mistakes in the changed lines of `final`, one at a time."""
    mistakes = chosen(_all_mistakes(bench, base, final), random.Random(final))
    sources = list(bench.sources(base, final, seeds))
    intact, tree = bench.hold_both(base, final)
    batches = [batch for source in sources for batch in _batches(source, intact)]
    if not (mistakes and batches):
        return Planted()
    try:
        tried = _try_on_cases(bench, tree, mistakes, batches)
        missed = [mistake for mistake, shown in tried.items() if not (shown or mistake.option)]
        by_checks = _caught_by_checks(bench, tree, missed)
    finally:
        tree.commit = None  # to be checked out afresh
    return tally([*tried], [mistake for mistake, shown in tried.items() if shown], by_checks)


def _all_mistakes(bench: ProbingBench, base: str, final: str) -> list[Mistake]:
    read = bench.repository.read
    return [
        mistake
        for name, hunks in hunks_by_file(bench.repository, base, final).items()
        if is_source(name) and not is_test(name)
        for mistake in mistakes_in(name, read(base, name), read(final, name), hunks)
    ]


def chosen(mistakes: list[Mistake], rng: random.Random) -> list[Mistake]:
    """Mistakes to try in turn, spread over the functions and their lines. Some are spare."""
    options = [mistake for mistake in mistakes if mistake.option]
    by_function: dict[tuple[str, str], dict[int, list[Mistake]]] = defaultdict(dict)
    for mistake in rng.sample(mistakes, len(mistakes)):
        if not mistake.option:
            by_function[mistake.file, mistake.function].setdefault(mistake.line, []).append(mistake)
    spread = _in_turn([_in_turn([*lines.values()]) for lines in by_function.values()])
    return [*options[:MOST_OPTIONS], *spread[: 2 * MOST_FAULTS]]


def _in_turn(groups: list[list[Mistake]]) -> list[Mistake]:
    return [mistake for mistake in chain(*zip_longest(*groups)) if mistake]


def tally(tried: list[Mistake], by_cases: list[Mistake], by_checks: list[Mistake]) -> Planted:
    """An option counts as tried only if a case depends on it, since a check tries few inputs."""
    faults = [mistake for mistake in tried if not mistake.option]
    caught = [mistake for mistake in faults if mistake in (*by_cases, *by_checks)]
    noticed = {(mistake.file, mistake.line) for mistake in caught}
    missed = [mistake for mistake in faults if (mistake.file, mistake.line) not in noticed]
    functions = [mistake.function for mistake in faults if mistake.function]
    # One mistake may change nothing by chance, so a function is named only after several.
    unseen = {name for name in functions if functions.count(name) > 1} - {
        m.function for m in caught
    }
    return Planted(
        planted=len(faults),
        caught=len(caught),
        by_cases=sum(mistake in by_cases for mistake in faults),
        unnoticed=_lines_by_file(missed),
        in_functions=_lines_by_file([mistake for mistake in missed if mistake.function]),
        unseen_functions=sorted(unseen),
        untried_options=[
            f"{m.function}({m.option}=…)" for m in tried if m.option and m not in by_cases
        ],
    )


def _lines_by_file(mistakes: list[Mistake]) -> dict[str, list[int]]:
    files = sorted({mistake.file for mistake in mistakes})
    return {file: sorted({m.line for m in mistakes if m.file == file}) for file in files}


class _Batch:
    """Cases that each fault is given, in one order, since one may leave state for the next."""

    def __init__(self, probe: Probe, seed: ProbeSeed, inputs: list[str], usual_s: float) -> None:
        self.replay = partial(probe.replay, seed=seed, inputs=inputs, usual_s=usual_s)
        self.sound: dict[Key, str] = {}  # the results that a tree without a fault always gave

    def run_without_fault(self, tree: Workspace, first: bool = False) -> None:
        lines = self.replay(tree).lines
        self.sound = lines if first else {k: v for k, v in self.sound.items() if lines.get(k) == v}

    def witnesses(self, tree: Workspace, tolerance: float) -> set[Key]:
        """The cases whose results the fault in this tree alters."""
        cases = self.replay(tree)
        found = {
            key
            for key, line in self.sound.items()
            if key not in cases.lines or not agree(line, cases.lines[key], tolerance)
        }
        last_words = last_line(cases.output)
        said = [cases.result(key) if key in cases.lines else last_words for key in found]
        if found and all(map(NONSENSE.match, said)):
            raise _Nonsense
        return found


def _batches(source: Source, base: Workspace) -> Iterator[_Batch]:
    """A few of the source's cases, which show most faults at once, and then all of them."""
    differ, seed = source.differ, source.seeds[0]
    cases = differ.cases_of(base, seed)
    inputs = [written for written in cases.inputs if not differ.is_left_out(written)][:MOST_CASES]
    # A probe of the user's own may print all its cases, whatever is asked of it.
    if (
        len(inputs) > FIRST_CASES
        and len(differ.probe.replay(base, seed, inputs[:1], cases.seconds).lines) == 1
    ):
        usual_s = min(cases.seconds, SLOWEST_CASE_S)
        yield _Batch(differ.probe, seed, inputs[:: len(inputs) // FIRST_CASES + 1], usual_s)
        yield _Batch(differ.probe, seed, inputs, usual_s)
    elif inputs:
        yield _Batch(differ.probe, seed, inputs, cases.seconds)


@contextmanager
def _holding(tree: Workspace, contents: dict[str, bytes]) -> Iterator[bool]:
    """Give files other contents for a while. Gives whether the tree then builds."""
    originals = {name: (tree.root / name).read_bytes() for name in contents}
    try:
        _write(tree, contents)
        yield not tree.settings.build or builds(tree)
    finally:
        _write(tree, originals)


def _write(tree: Workspace, contents: dict[str, bytes]) -> None:
    for name, content in contents.items():
        path = tree.root / name
        path.write_bytes(content)
        # Python would take the bytecode of a file of the same size and second to be current.
        for compiled in path.parent.glob(f"__pycache__/{path.stem}.*.pyc"):
            compiled.unlink()


def _try_on_cases(
    bench: ProbingBench, tree: Workspace, mistakes: list[Mistake], batches: list[_Batch]
) -> dict[Mistake, bool]:
    """Whether a case shows each mistake, for those that can run and that there is time for."""
    until, tolerance = time.monotonic() + CASES_S, bench.recipe.behaviour.tolerance
    plain = {m.file: without_mistake(m.file, (tree.root / m.file).read_bytes()) for m in mistakes}
    with _holding(tree, plain):
        for batch in batches:
            batch.run_without_fault(tree, first=True)
            batch.run_without_fault(tree)
    shown: dict[Mistake, tuple[_Batch, set[Key]] | None] = {}
    for mistake in mistakes:
        faults = sum(not each.option for each in shown)
        if faults == MOST_FAULTS or (shown and time.monotonic() > until):
            break
        bench.progress(f"planted fault {faults + 1}")
        with _holding(tree, {mistake.file: mistake.content()}) as built, suppress(_Nonsense):
            if built:
                tries = ((batch, batch.witnesses(tree, tolerance)) for batch in batches)
                shown[mistake] = next((each for each in tries if each[1]), None)
    # A result that varies by itself would seem to show every fault.
    with _holding(tree, plain):
        for batch in {each[0] for each in shown.values() if each}:
            batch.run_without_fault(tree)
    return {m: bool(each and each[1] & each[0].sound.keys()) for m, each in shown.items()}


def _caught_by_checks(bench: ProbingBench, tree: Workspace, missed: list[Mistake]) -> list[Mistake]:
    caught, until = list[Mistake](), time.monotonic() + CHECKS_S
    for mistake in missed:
        with _holding(tree, {mistake.file: mistake.content()}):
            for command in bench.recipe.checks:
                if (left_s := until - time.monotonic()) <= 0:
                    return caught
                bench.progress(f"planted fault: {command}")
                result = tree.executor.run(Role.CHECK, command, left_s)
                if not result.ok and not result.timed_out:
                    caught.append(mistake)
                    break
    return caught
