"""The two measured trees of one host, and what can be done with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..common.errors import InputError, base_is_broken
from ..common.progress import Progress, silent
from ..core.stats.runs import EXAMPLES, Method, Run, Runs, Scenario
from ..git.repository import Repository
from .extensions import require_same_extensions
from .meter import Meter
from .output.examples import Tables
from .pairs.live import Live
from .pairs.pace import Pace
from .pairs.runner import Runner, Side
from .results import Check, Tally
from .run import bubblewrap
from .run.role import Role
from .run.seal import ARRIVALS
from .settings import Recipe
from .tally import count_tests, falls_short
from .workspace import CommandFailed, Workspace

SeededRun = tuple[int, Run]
Tallies = dict[tuple[str, str], Tally | None]  # by git tree and check


class Tip(NamedTuple):
    """What is known of the tip on one device."""

    tree: str
    run: SeededRun | None  # that may stand in for a new one
    pace: Pace | None


@dataclass(frozen=True)
class Priors:
    """What earlier runs tell the next measurement."""

    host: str
    methods: dict[Scenario, Method]
    tips: dict[str, Tip]  # by device
    units: dict[str, str]  # by metric
    tallies: Tallies
    sealed: bool
    probe_prints_cases: bool
    doubts_base: bool  # the last experiment crashed, so the fault may not be the changes'
    curves: Path | None  # the folder in which the curves of running candidates are shown


class Bench:
    def __init__(
        self,
        repository: Repository,
        recipe: Recipe,
        campaign: Path,
        home: Path,
        progress: Progress = silent,
        origin: Path | None = None,
        device: str = "",
    ) -> None:
        self.repository, self.recipe, self.progress = repository, recipe, progress
        self.benchmark = recipe.benchmark
        self.methods: dict[Scenario, Method] = {}
        self.units: dict[str, str] = {}
        self.known: dict[str, SeededRun] = {}  # a stored run of the main scenario, by git tree
        self.tallies: Tallies = {}
        self.tables, self.meter, self.device = Tables(), Meter(), device
        self.priors: Priors | None = None
        # Names of one length, so that neither side has the longer paths.
        homes = (home / "one", home / "two")
        self.trees = [Workspace(repository, h, recipe, campaign, origin, device) for h in homes]

    @property
    def scenarios(self) -> list[Scenario]:
        return ["main", "holdout"] if self.benchmark.holdout else ["main"]

    @property
    def sealed(self) -> bool:
        return self.trees[0].sealed

    def seal(self, wanted: bool) -> str:
        """Seal both trees, or unseal them. Returns why this host cannot seal, or "" if it can.

        Where sealing is required, that reason is raised.
        """
        why = bubblewrap.obstacle() if wanted else ""
        if why and self.recipe.sandbox.mode == "required":
            raise InputError(f'sandbox.mode is "required". {why}')
        sealed = wanted and not why
        for tree in self.trees:
            if tree.sealed != sealed:
                tree.sealed = sealed
                tree.commit = None  # it is checked out again, and keeps nothing of earlier runs
        return why

    def hold(self, commit: str, beside: str | None = None) -> Workspace:
        """A built tree of this commit, if possible not the one that holds `beside`.

        A tree that holds it already is reused, so a kept candidate becomes the base with no new
        build.
        """
        # Best is a tree that holds the commit already, and next one that does not hold `beside`.
        tree = min(self.trees, key=lambda each: (each.commit != commit, each.commit == beside))
        self._prepare(tree, commit)
        return tree

    def hold_both(self, base: str, candidate: str) -> tuple[Workspace, Workspace]:
        second = self.hold(candidate, beside=base)
        first = next(tree for tree in self.trees if tree is not second)
        self._prepare(first, base)
        return first, second

    def _prepare(self, tree: Workspace, commit: str) -> None:
        if tree.commit != commit and (tree.settings.setup or tree.settings.build):
            self.progress(f"installing and building {commit[:7]}")
        tree.prepare(commit)

    def sides(self, base: str, candidate: str) -> list[Side]:
        return [Side(tree.executor, tree.tidy) for tree in self.hold_both(base, candidate)]

    def runner(self, scenario: Scenario = "main") -> Runner:
        return Runner(
            self.benchmark, self.recipe.metrics, scenario, self.units, self.tables, self.meter
        )

    def draws(
        self,
        base: str,
        candidate: str,
        scenario: Scenario = "main",
        reuse: bool = False,
        seed: int | None = None,
        calibrated: bool = True,
    ) -> Live:
        """A source of pairs for these two commits.

        `reuse` lets a stored run of the base stand in for its first one. `seed` fixes the first
        seed instead. Unless `calibrated`, the first run tells whether the benchmark scores
        examples.
        """
        method = self.methods[scenario]
        known = self._stored_run(base, method) if reuse else None
        runner = self.runner(scenario)
        runner.scores_examples = method.examples if calibrated else None
        first, second = self.sides(base, candidate)
        start = (seed, None) if seed else known
        return Live(runner, first, second, method, start, self.progress)

    def follow(self, draws: Live, base: str, candidate: str, may_end: bool) -> None:
        """Show the candidate's curve as it grows. With `may_end`, end its first run if hopeless."""
        if not (priors := self.priors):
            return
        draws.doubts_base = priors.doubts_base or not draws.method.noise
        if priors.curves and priors.curves.is_dir():
            draws.runner.curve_files[draws.candidate] = priors.curves / candidate
        tip = priors.tips.get(self.device)
        # Under frugal effort, a new run of the base is too dear to be lost with the candidate's.
        may_end = may_end and bool(draws.known or not draws.method.noise)
        if may_end and tip and tip.pace and tip.tree == self.repository.tree_of(base):
            draws.runner.paces[draws.candidate] = tip.pace

    def _stored_run(self, commit: str, method: Method) -> SeededRun | None:
        """The stored run of a commit, unless its examples' scores are needed and are gone."""
        known = self.known.get(self.repository.tree_of(commit)) if self.known else None
        if not known:
            return None
        _, run = known
        return None if method.examples and run.get(EXAMPLES) not in self.tables else known

    def arrivals(self, commit: str) -> Path:
        """Where a run of this commit is saved, until a campaign fetches it."""
        return self.trees[0].path.with_name(ARRIVALS) / self.repository.tree_of(commit)

    def remember(self, commits: tuple[str, str], runs: Runs) -> None:
        """Store the last solo run of both commits for reuse, if the metric is exact.

        They are kept only while this process lives. Later, data or tools may have changed.
        """
        if self.benchmark.name in runs.method.exact:
            seed, pair = runs.solo.seeds[-1], runs.solo.at(-1)
            trees = map(self.repository.tree_of, commits)
            self.known = {tree: (seed, run) for tree, run in zip(trees, pair, strict=True)}

    def learn(self, priors: Priors) -> None:
        self.methods = dict(priors.methods)
        self.priors, main = priors, priors.methods["main"]
        if main.noise and self.benchmark.name not in main.exact:
            tip = priors.tips.get(self.device)
            self.known = {tip.tree: tip.run} if tip and tip.run else {}
        self.units = priors.units
        self.seal(priors.sealed)
        self.tallies = priors.tallies | self.tallies

    def check(self, commit: str, commands: Sequence[str], beside: str | None = None) -> list[Check]:
        """Run these checks on a commit, up to the first that fails."""
        tree, checks = self.hold(commit, beside), []
        for command in commands:
            self.progress(f"checking: {command}")
            checks.append(self.run_check(tree, command))
            if not checks[-1].passed:
                break
            self.tallies[self.repository.tree_of(commit), command] = checks[-1].tests
        if checks:
            tree.tidy()
        return checks

    def run_check(self, tree: Workspace, command: str) -> Check:
        timeout_s = self.recipe.timeout_of(command)
        result, stdout, stderr = tree.executor.capture(Role.CHECK, command, timeout_s)
        printed = f"{result.stdout}\n{result.stderr}" if result.thinned else f"{stdout}\n{stderr}"
        output = result.tail(600) if result.ok else f"{result.tail()}\n({result.ending})"
        check = Check(command=command, passed=result.ok, seconds=round(result.wall_s, 3))
        return check.but(output=output, timed_out=result.timed_out, tests=count_tests(printed))

    def count_against(self, base: str, candidate: str, checks: list[Check]) -> list[Check]:
        """Fail a check that passed with fewer tests than on the base, if both counts repeat."""
        if failed(checks):
            return checks
        for index, check in enumerate(checks):
            command = check.command
            if (key := (self.repository.tree_of(base), command)) in self.tallies:
                if not falls_short(check.tests, self.tallies[key]):
                    continue
            elif not check.tests and command not in self.recipe.checks:
                continue  # too slow to run on the base for nothing
            on_base = self.check(base, [command], beside=candidate)[0]
            if on_base.passed and falls_short(check.tests, on_base.tests):
                again = self.check(candidate, [command], beside=base)[0]
                if falls_short(again.tests, on_base.tests):
                    return [*checks[:index], again.but(passed=False, fewer_than=on_base.tests)]
        return checks

    def check_fairly(self, base: str, candidate: str) -> list[Check]:
        """Run the checks on the candidate, and blame it only for a failure that is its own.

        A failure other than a timeout counts only if it repeats. The base must then pass that check
        within three tries, or else it is reported as broken.
        """
        if self.recipe.trees.build:
            require_same_extensions(*self.hold_both(base, candidate))
        checks = self.check(candidate, self.recipe.checks, beside=base)
        if failed(checks) and not checks[-1].timed_out:
            checks = self.check(candidate, self.recipe.checks, beside=base)
        if not (failure := failed(checks)):
            return checks
        try:
            for _ in range(3):
                if not failed(on_base := self.check(base, [failure.command], beside=candidate)):
                    return checks
        except CommandFailed as error:
            raise base_is_broken(str(error), error.output) from None
        raise base_is_broken(f"`{failure.command}` failed.", on_base[-1].output)


def failed(checks: Sequence[Check]) -> Check | None:
    """The first check that failed, if any did."""
    return next((check for check in checks if not check.passed), None)
