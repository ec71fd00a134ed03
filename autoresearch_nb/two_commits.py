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

from .behaviour.probing import ProbingBench
from .bench.bench import failed
from .bench.canary.scope import canaries
from .bench.canary.two_trees import prove_each_tree
from .bench.extensions import require_checkouts_extensions
from .bench.pairs.calibrate import first_choice, settle_pairing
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
    gated: bool = False  # a loss over `max_loss_pct` fails it
    code: Callable[[str], list[str]] | None = None  # the files of a commit that must be seen to run
    campaign: Path | None = None
    scripts: Collection[str] = ()  # of the benchmark


class Examined(Frozen):
    base: str
    candidate: str
    base_commit: str
    commit: str
    comparison: Comparison | None = None  # None if the candidate failed
    note: str = ""  # on which commits were compared
    loss: str = ""
    failure: str = ""
    output: str = ""
    checks: list[Check] = []
    probed: Probed | None = None

    @property
    def refusal(self) -> InputError:
        return InputError(f"At {self.candidate}: {self.failure}\n{self.output}".strip())


@contextmanager
def _temporary_bench(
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
    """Whatever is wrong with the base or with the commands is raised."""
    commits = commit_of(repository, base), commit_of(repository, candidate)
    found = Examined(base=base, candidate=candidate, base_commit=commits[0], commit=commits[1])
    if base != WORKING_TREE:
        found = _allow_for_later_commits(repository, found, terms.gated)
        commits = found.base_commit, found.commit
    with _temporary_bench(repository, recipe, terms.campaign or repository.root, progress) as bench:
        bench.methods["main"] = Method(pairing=first_choice(recipe.benchmark))
        try:
            require_checkouts_extensions(bench.hold(commits[0]))
        except CommandFailed as failure:
            raise InputError(f"At {base}: {failure}\n{failure.output}") from None
        try:
            found = _check(bench, found)
        except CampaignError as error:
            raise InputError(str(error)) from None
        return found if found.failure else _measure(bench, found, terms)


def _allow_for_later_commits(repository: Repository, found: Examined, gated: bool) -> Examined:
    """A gate holds a branch to where it began, since it cannot lose what the base gained later."""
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
    if ref != WORKING_TREE:
        return repository.resolve(ref)
    head = repository.resolve("HEAD")
    return repository.commit(repository.working_tree(), head, "The working tree")


def _check(bench: ProbingBench, found: Examined) -> Examined:
    commits = found.base_commit, found.commit
    try:
        checks = bench.count_against(*commits, bench.check_fairly(*commits))
    except CommandFailed as failure:
        return found.but(failure=str(failure), output=failure.output)
    if check := failed(checks):
        return found.but(failure=f"`{check.command}` {check.failure}.", output=check.output)
    probed = bench.probe(*commits, []) if bench.differ else None
    if probed and (difference := probed.difference):
        return found.but(failure=difference.reason, output=str(difference))
    if probed and not probed.cases:
        raise InputError(
            'The probe printed no case. It must print `{"input": …, "result": …}` lines.'
        )
    return found.but(checks=checks, probed=probed)


def _measure(bench: ProbingBench, found: Examined, terms: Terms) -> Examined:
    commits = found.base_commit, found.commit
    draws = bench.draws(*commits, calibrated=False)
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
    how = "in turns" if draws.method.pairing == "turns" else "serially"
    notes = [f"Measured {how}, because {draws.method.why}."] if draws.method.why else []
    notes += [found.note] if found.note else []
    bench.methods["main"], changed = draws.method, _changed_files(bench.repository, *commits)
    if own := one_line(", ".join(name for name in changed if name in terms.scripts)):
        notes.append(f"Each side ran its own version of {own}.")
    if terms.code:
        notes += prove_each_tree(bench, commits, changed, terms.code)
    elif comparison.verdict in ("no_effect", "unresolved"):
        # No difference is also what two trees show when they run one and the same code.
        notes += filter(None, [_unnoticed(bench, found.commit, changed)])
    if (comparison.best_pct or 0) > 90:
        best = max(comparison.workloads, key=lambda row: row.gain_pct, default=None)
        whose = f" of {one_line(best.name, 100)}" if best else ""
        notes.append(f"The gain{whose} is over 90%. Check that the work is still being done.")
    if len({*map(bench.repository.tree_of, commits)}) == 1:
        notes.append("Both sides hold the same files, so any difference is noise.")
    return found.but(comparison=comparison.but(warnings=[*comparison.warnings, *notes]), loss=loss)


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


def _unnoticed(bench: ProbingBench, commit: str, files: list[str]) -> str:
    try:
        canaries(bench, commit, files, checks=False)
    except Unnoticed as refusal:
        return refusal.finding
    return ""


def run_once(repository: Repository, recipe: Recipe, campaign: Path) -> Run:
    """What the benchmark prints in a tree of HEAD, so that the checkout is not written to."""
    # Nothing is judged, so any direction will do.
    recipe = recipe.but(benchmark=recipe.benchmark.but(direction=recipe.benchmark.direction))
    with _temporary_bench(repository, recipe, campaign, silent) as bench:
        tree = bench.hold(repository.resolve("HEAD"))
        run = bench.runner().run([Side(tree.executor)], seed=1)[0]
    return {name: value for name, value in run.items() if not name.startswith("_")}
