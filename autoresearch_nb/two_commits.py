"""Measuring refs of a repository, with no campaign."""

import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from .behaviour.probe import ProbeSeed
from .behaviour.probing import MOST_SEEDS_OF_TESTS, ProbingBench
from .bench.bench import failed
from .bench.canary.scope import canaries
from .bench.canary.two_trees import prove_each_tree
from .bench.extensions import require_checkouts_extensions
from .bench.pairs.calibrate import first_choice, settle_pairing
from .bench.pairs.live import new_seed
from .bench.pairs.runner import RunFailed, Side
from .bench.results import Check, Probed
from .bench.settings import Benchmark, Recipe
from .bench.workspace import CommandFailed
from .common.errors import CampaignError, InputError, Unnoticed
from .common.frozen import Frozen
from .common.lock import host_lock
from .common.progress import Progress, silent
from .common.text import count, one_line
from .core.stats.draws import Seeded
from .core.stats.guards import find_breach
from .core.stats.regression import decide_regression
from .core.stats.runs import Comparison, Method, Run
from .git.fixtures import gather
from .git.key_files import learn_keys
from .git.repository import Repository
from .git.worktree import forget_worktrees

WORKING_TREE = "."


class Terms(NamedTuple):
    """What a candidate is held to, beside the recipe's checks and probe."""

    guards: Sequence[str] = ()
    min_gain_pct: float = 2
    max_loss_pct: float = 2
    gated: bool = False  # whether a loss over `max_loss_pct` fails the candidate
    code: Callable[[str], list[str]] | None = None  # the files of a commit that must be seen to run
    campaign: Path | None = None
    scripts: Collection[str] = ()  # the benchmark's own files


class Examined(Frozen):
    """What checking and measuring a candidate against a base showed."""

    base: str
    candidate: str
    base_commit: str
    commit: str
    comparison: Comparison | None = None  # None if the candidate failed
    note: str = ""  # on which commits were compared
    loss: str = ""  # describes a loss over the limit, if the terms are gated
    failure: str = ""
    output: str = ""
    checks: list[Check] = []
    probed: Probed | None = None

    @property
    def commits(self) -> tuple[str, str]:
        return self.base_commit, self.commit

    @property
    def refusal(self) -> InputError:
        return InputError(f"At {self.candidate}: {self.failure}\n{self.output}".strip())


@contextmanager
def temporary_bench(
    repository: Repository, recipe: Recipe, campaign: Path, progress: Progress
) -> Iterator[ProbingBench]:
    home = Path(tempfile.mkdtemp(prefix="autoresearch-nb-")).resolve()
    try:
        gather(repository, home / "fixtures", skip=[])
        learn_keys(repository, chain((home / "fixtures").rglob("*"), campaign.glob(".env*")))
        with host_lock(progress):
            # Two commits may differ in anything, so neither takes over the other's setup.
            yield ProbingBench(repository, recipe.but(scope=[]), campaign, home, progress)
    except (CommandFailed, RunFailed) as failure:
        raise InputError(f"{failure}\n{failure.output}") from None
    finally:
        shutil.rmtree(home, ignore_errors=True)
        forget_worktrees(repository, home)


def compare_refs(
    where: Path, base: str, candidate: str, recipe: Recipe, progress: Progress = silent
) -> Comparison:
    found = examine(Repository(where, project=True), base, candidate, recipe, Terms(), progress)
    if not found.comparison:
        raise found.refusal
    return found.comparison


def examine(
    repository: Repository,
    base: str,
    candidate: str,
    recipe: Recipe,
    terms: Terms,
    progress: Progress = silent,
) -> Examined:
    """Check and measure a candidate against a base.

    A failure of the candidate is part of the result. Whatever is wrong with the base or with the
    commands is raised.
    """
    found = Examined(
        base=base,
        candidate=candidate,
        base_commit=commit_of(repository, base),
        commit=commit_of(repository, candidate),
    )
    if base != WORKING_TREE:
        found = _allow_for_later_commits(repository, found, terms.gated)
    with temporary_bench(repository, recipe, terms.campaign or repository.root, progress) as bench:
        bench.methods["main"] = Method(pairing=first_choice(recipe.benchmark))
        try:
            require_checkouts_extensions(bench.hold(found.base_commit))
        except CommandFailed as failure:
            raise InputError(f"At {base}: {failure}\n{failure.output}") from None
        try:
            found = _check(bench, found)
        except CampaignError as error:
            raise InputError(str(error)) from None
        return found if found.failure else _measure(bench, found, terms)


def _allow_for_later_commits(repository: Repository, found: Examined, gated: bool) -> Examined:
    """Add a note if the base has commits that the candidate lacks.

    If `gated`, the base also moves back to where the candidate branched off, since a branch cannot
    lose what the base gained later.
    """
    fork = repository.fork_point(found.base_commit, found.commit)
    if fork == found.base_commit:
        return found
    if fork is None:
        return found.but(
            note=f"This clone does not show where the candidate branched from {found.base}, so "
            "later gains there count against it. Fetch more history."
        )
    missed = count(len(repository.commits_between(fork, found.base_commit)), "commit")
    behind = f"The candidate is {missed} behind {found.base}"
    if gated and fork != found.commit:
        note = f"{behind}, so it is compared with {fork[:7]}, where it branched off."
        return found.but(base=fork[:12], base_commit=fork, note=note)
    return found.but(note=f"{behind}, whose later changes are part of this difference.")


def commit_of(repository: Repository, ref: str) -> str:
    """The commit that a ref names. For the working tree, one is made of its files."""
    if ref != WORKING_TREE:
        return repository.resolve(ref)
    head = repository.resolve("HEAD")
    return repository.commit(repository.working_tree(), head, "The working tree")


def _check(bench: ProbingBench, found: Examined) -> Examined:
    """Run the checks and the probe, and add what they show to `found`."""
    commits = found.commits
    try:
        checks = bench.count_against(*commits, bench.check_fairly(*commits))
    except CommandFailed as failure:
        return found.but(failure=str(failure), output=failure.output)
    if check := failed(checks):
        return found.but(failure=f"`{check.command}` {check.failure}.", output=check.output)
    # There is no distill to look again later, so the tests' calls get its longer comparison now.
    probed = bench.probe(*commits, [], [ProbeSeed(new_seed()) for _ in range(MOST_SEEDS_OF_TESTS)])
    if difference := probed.difference:
        return found.but(failure=difference.reason, output=str(difference))
    if bench.differ and probed.cases == probed.of_tests:
        raise InputError(
            'The probe printed no case. It must print `{"input": …, "result": …}` lines.'
        )
    return found.but(checks=checks, probed=probed if probed.cases or probed.note else None)


def _measure(bench: ProbingBench, found: Examined, terms: Terms) -> Examined:
    """Run the benchmark on both commits, and add the comparison or the failure to `found`."""
    draws = bench.draws(*found.commits, calibrated=False)
    try:
        settle_pairing(draws)
        comparison, loss, breach = draws.ask(partial(_decide, bench.benchmark, terms))
    except RunFailed as failure:
        if failure.side is draws.base:
            raise InputError(
                f"At {found.base}: {draws.explain(failure)}\n{failure.output}"
            ) from None
        return found.but(failure=draws.explain(failure), output=failure.output)
    if breach:
        return found.but(failure=breach)
    bench.methods["main"] = draws.method
    notes = _notes_on_method(draws.method, found)
    notes += _notes_on_code(bench, found, terms, comparison)
    notes += _notes_on_result(bench.repository, found, comparison)
    return found.but(comparison=comparison.but(warnings=[*comparison.warnings, *notes]), loss=loss)


def _notes_on_method(method: Method, found: Examined) -> list[str]:
    """Why the pairs were no plain duets, and which commits were compared."""
    notes = []
    if method.why:
        how = {"duet": "in a duet", "turns": "in turns", "serial": "serially"}[method.pairing]
        notes.append(f"Measured {how}, because {method.why}.")
    if found.note:
        notes.append(found.note)
    return notes


def _notes_on_code(
    bench: ProbingBench, found: Examined, terms: Terms, comparison: Comparison
) -> list[str]:
    """Doubts about which code each side ran. This may run the canary, which may raise."""
    notes = []
    changed = _changed_files(bench.repository, *found.commits)
    if scripts := one_line(", ".join(name for name in changed if name in terms.scripts)):
        notes.append(f"Each side ran its own version of {scripts}.")
    if terms.code:
        notes += prove_each_tree(bench, found.commits, changed, terms.code)
    elif comparison.verdict in ("no_effect", "unresolved"):
        # Two trees that run one and the same code also show no difference.
        notes += filter(None, [unnoticed_change(bench, *found.commits)])
    return notes


def _notes_on_result(repository: Repository, found: Examined, comparison: Comparison) -> list[str]:
    """Reasons not to take the measured difference at face value."""
    notes = []
    if (comparison.best_pct or 0) > 90:
        best = max(comparison.workloads, key=lambda row: row.gain_pct, default=None)
        whose = f" of {one_line(best.name, 100)}" if best else ""
        notes.append(f"The gain{whose} is over 90%. Check that the work is still being done.")
    if repository.tree_of(found.base_commit) == repository.tree_of(found.commit):
        notes.append("Both sides hold the same files, so any difference is noise.")
    return notes


def _decide(benchmark: Benchmark, terms: Terms, draws: Seeded) -> tuple[Comparison, str, str]:
    """The comparison, any loss that fails the gate, and any broken guard."""
    criteria = replace(
        benchmark.criteria, min_gain_pct=terms.min_gain_pct, max_loss_pct=terms.max_loss_pct
    )
    found, loss = decide_regression(criteria, draws, terms.gated)
    breach = find_breach(terms.guards, draws)
    return found, loss, breach.message if breach else ""


def _changed_files(repository: Repository, base: str, candidate: str) -> list[str]:
    changed = set(repository.changed(base, candidate))
    return [name for name in repository.files(candidate) if repository.prefix + name in changed]


def unnoticed_change(bench: ProbingBench, base: str, commit: str) -> str:
    """Break the changed files, and return the canary's finding if the benchmark does not notice."""
    try:
        canaries(bench, commit, _changed_files(bench.repository, base, commit), checks=False)
    except Unnoticed as refusal:
        return refusal.finding
    return ""


def run_once(repository: Repository, recipe: Recipe, campaign: Path) -> Run:
    """Run the benchmark once, and return its metrics.

    It runs in a tree of HEAD, so that the checkout is not written to.
    """
    # Nothing is judged, so any direction will do. Stating one keeps the run from asking for it.
    recipe = recipe.but(benchmark=recipe.benchmark.but(direction=recipe.benchmark.direction))
    with temporary_bench(repository, recipe, campaign, silent) as bench:
        tree = bench.hold(repository.resolve("HEAD"))
        run = bench.runner().run([Side(tree.executor)], seed=1)[0]
    return {name: value for name, value in run.items() if not name.startswith("_")}
