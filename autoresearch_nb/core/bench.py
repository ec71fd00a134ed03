"""The two measured trees of one host, and what can be done with them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ..campaign.priors import Priors
from ..config.settings import Config
from ..ledger.facts import Check
from .errors import CampaignError
from .git.repository import Repository
from .measure.live import Live
from .measure.runner import Runner, Side
from .stats.runs import Method, Run, Runs, Scenario
from .workspace import CommandFailed, Tree

SLOW_TIMEOUT_S = 4 * 3600  # for setup, build and final_checks


class Bench:
    def __init__(
        self,
        repository: Repository,
        config: Config,
        campaign: Path,
        home: Path,
        progress: Callable[[str], None] = lambda _: None,
        origin: Path | None = None,
    ) -> None:
        self.repository, self.config, self.progress = repository, config, progress
        self.methods: dict[Scenario, Method] = {}
        self.units: dict[str, str] = {}
        self.known: dict[str, tuple[int, Run]] = {}  # a stored run of main, by git tree
        timeout_s = max(config.benchmark.timeout_s, SLOW_TIMEOUT_S)
        # Names of one length, so that neither side has the longer paths.
        self.trees = [
            Tree(repository, home / name, config.trees, campaign, timeout_s, origin)
            for name in ("one", "two")
        ]

    @property
    def scenarios(self) -> list[Scenario]:
        return ["main", "holdout"] if self.config.benchmark.holdout else ["main"]

    def hold(self, commit: str, beside: str | None = None) -> Tree:
        """A built tree of this commit. A kept candidate becomes the base without a new build."""
        ranked = sorted(self.trees, key=lambda t: (t.commit != commit, t.commit == beside))
        ranked[0].prepare(commit)
        return ranked[0]

    def sides(self, base: str, candidate: str) -> list[Side]:
        second = self.hold(candidate, beside=base)
        first = next(tree for tree in self.trees if tree is not second)
        first.prepare(base)
        return [Side(tree.root, tree.env, tree.tidy) for tree in (first, second)]

    def runner(self, scenario: Scenario = "main") -> Runner:
        return Runner(self.config.benchmark, self.config.metrics, scenario, self.units)

    def draws(
        self,
        base: str,
        candidate: str,
        scenario: Scenario = "main",
        reuse: bool = False,
        seed: int | None = None,
    ) -> Live:
        method = self.methods[scenario]
        known = self.known.get(self.repository.tree_of(base)) if reuse and self.known else None
        first, second = self.sides(base, candidate)
        start = (seed, None) if seed else known
        return Live(self.runner(scenario), first, second, method, start, self.progress)

    def remember(self, commits: tuple[str, str], runs: Runs) -> None:
        """Exact values hold while this process lives. Later, data or tools may have changed."""
        if self.config.benchmark.name in runs.method.exact:
            seed, pair = runs.solo.seeds[-1], runs.solo.at(-1)
            trees = map(self.repository.tree_of, commits)
            self.known = {tree: (seed, run) for tree, run in zip(trees, pair, strict=True)}

    def learn(self, priors: Priors) -> None:
        self.methods = dict(priors.methods)
        self.known |= priors.runs
        self.units = priors.units

    def check(self, commit: str, commands: Sequence[str], beside: str | None = None) -> list[Check]:
        """Up to the first that fails."""
        tree, checks = self.hold(commit, beside), []
        for command in commands:
            self.progress(f"checking: {command}")
            result = tree.run(command, self.check_timeout_s(command))
            output = result.tail(600) if result.ok else f"{result.tail()}\n({result.ending})"
            seconds = round(result.wall_s, 3)
            checks.append(Check(command=command, passed=result.ok, seconds=seconds, output=output))
            if not result.ok:
                break
        if checks:
            tree.tidy()
        return checks

    def check_timeout_s(self, command: str) -> float | None:
        slow = command in self.config.final_checks and command not in self.config.checks
        return None if slow else self.config.check_timeout_s or self.config.benchmark.timeout_s

    def check_fairly(self, base: str, candidate: str) -> list[Check]:
        """A failure counts only if it repeats. Then the base must still pass."""
        checks = self.check(candidate, self.config.checks, beside=base)
        if failed(checks) and "timed out" not in checks[-1].output[-40:]:
            checks = self.check(candidate, self.config.checks, beside=base)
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
    return next((check for check in checks if not check.passed), None)


def base_is_broken(what: str, output: str) -> CampaignError:
    return CampaignError(
        f"{what} This happened on the base, so no change is blamed. "
        f"Mend the command or its environment and run again.\n{output}"
    )
