"""Answering a search's questions with real runs, and keeping the answers so that it can resume."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..bench.bench import Bench, failed
from ..bench.pairs.calibrate import first_choice, settle_pairing
from ..bench.pairs.runner import RunFailed
from ..bench.settings import Recipe
from ..bench.workspace import CommandFailed
from ..common.commands import files_named
from ..common.errors import InputError
from ..common.file_kinds import is_source, is_test
from ..common.files import digest, write_file
from ..common.progress import Progress
from ..common.text import count, last_part
from ..core.stats.contest import Contest
from ..core.stats.draws import Seeded
from ..core.stats.runs import Method
from ..git.repository import Repository
from ..two_commits import Terms, commit_of, temporary_bench, unnoticed_change
from .search import Findings, Question, Search, Step


class Bisection(NamedTuple):
    line: list[str]  # from the good commit to the bad one, along first parents
    found: Findings
    subjects: dict[str, str]  # by commit
    note: str  # a doubt that the benchmark ran each commit's code, or empty
    is_a_time: bool


def first_parents(repository: Repository, old: str, new: str) -> list[str]:
    listed = repository.git("rev-list", "--first-parent", "--reverse", new, f"^{old}", "--")
    return [old, *listed.split()]


def _merged_line(repository: Repository, commit: str) -> list[str]:
    ours, theirs = repository.find(f"{commit}^1"), repository.find(f"{commit}^2")
    fork = repository.fork_point(ours, theirs) if ours and theirs else None
    return first_parents(repository, fork, theirs) if fork and theirs else []


def _code_commits(repository: Repository, old: str, new: str) -> set[str]:
    """The commits of a range that change source code, each against its first parent."""
    options = ["-z", "--format=/%H", "--name-only", "--diff-merges=first-parent"]
    found, commit = set(), ""
    for entry in repository.git("log", *options, new, f"^{old}", "--").split("\0"):
        if entry.startswith("/"):  # as no path in a repository does
            commit = entry[1:]
        elif is_source(path := entry.lstrip("\n")) and not is_test(path):
            found.add(commit)
    return found


def bisect(
    repository: Repository,
    good: str,
    bad: str,
    recipe: Recipe,
    terms: Terms,
    progress: Progress,
    say: Callable[[str], None],
) -> Bisection:
    old, new = commit_of(repository, good), commit_of(repository, bad)
    if old == new or repository.fork_point(old, new) != old:
        raise InputError(f"{good} is not an earlier commit of {bad}. Name the good one first.")
    line, campaign = first_parents(repository, old, new), terms.campaign or repository.root
    scripts = sorted(files_named(recipe.benchmark.command, campaign))
    asked = [line[:-1], repository.tree_of(new), recipe, terms.max_loss_pct]
    stamp = digest(repr([*asked, *map(Path.read_bytes, scripts)]))[:16]
    store = repository.git_dir / "autoresearch-nb-bisect" / f"{stamp}.json"
    with temporary_bench(repository, recipe, campaign, progress) as bench:
        steps = Steps(bench, terms, store, say)
        with_code, merged = _code_commits(repository, old, new), partial(_merged_line, repository)
        found = Search(steps.ask, terms.max_loss_pct, with_code, merged).run(line)
        if broken := found.whole.broken:
            store.unlink()
            raise InputError(
                f"At {good if broken == old else bad}: {found.whole.why}\nBoth ends must run. If "
                "the benchmark is newer than one, keep it outside the repository, and name it by "
                "its full path."
            )
        note = "" if found.whole.loses else unnoticed_change(bench, old, new)
    store.unlink()
    listed = repository.git("log", "--no-walk", "--format=%H %s", *_of_interest(found, line), "--")
    subjects = {row[: len(old)]: row[len(old) + 1 :] for row in listed.splitlines()}
    return Bisection(line, found, subjects, note, recipe.benchmark.is_time)


def _of_interest(found: Findings, line: list[str]) -> set[str]:
    losses = [*found.culprits, *found.spread, *found.lesser]
    return {
        line[0],
        line[-1],
        *found.skipped,
        *(c for loss in losses for c in (loss.old, loss.new)),
    }


class Steps:
    """Compares commits. An answer that is in the store, from an earlier run, is used again."""

    def __init__(self, bench: Bench, terms: Terms, store: Path, say: Callable[[str], None]) -> None:
        self.bench, self.store, self.say = bench, store, say
        self.criteria = replace(bench.benchmark.criteria, max_loss_pct=terms.max_loss_pct)
        self.known = json.loads(store.read_bytes()) if store.exists() else {}
        if self.known:
            say(f"Resuming, with {count(len(self.known), 'comparison')} made already.")
        self._passed: set[str] = set()  # the commits that have passed the checks
        self._is_settled = False  # whether the pairing has been chosen
        bench.methods["main"] = Method(pairing=first_choice(bench.benchmark))

    def ask(self, question: Question) -> Step:
        key = " ".join(map(str, question))
        if key not in self.known:
            step = self._measure(question)
            found = step.comparison.gain if step.comparison else f"{step.broken[:7]} does not run"
            self.say(f"From {question.old[:7]} to {question.new[:7]}: {found}")
            self.known[key] = step.model_dump(mode="json")
            write_file(self.store, json.dumps(self.known))
        return Step.model_validate(self.known[key])

    def _measure(self, question: Question) -> Step:
        old, new, *_ = question
        for commit, other in ((old, new), (new, old)):
            if why := self._why_unfit(commit, other):
                return Step(broken=commit, why=why)
        draws = self.bench.draws(old, new, calibrated=False)
        try:
            if not self._is_settled:
                settle_pairing(draws)
                self.bench.methods["main"], self._is_settled = draws.method, True
            return draws.ask(self._confirm if question.confirms else self._test)
        except RunFailed as failure:
            broken = old if failure.side is draws.base else new
            return Step(broken=broken, why=f"{failure}\n{last_part(failure.output, 1000)}".strip())

    def _why_unfit(self, commit: str, beside: str) -> str:
        """Why a commit cannot be measured: it does not build, or fails a check. Empty if it can."""
        try:
            self.bench.hold(commit, beside)
        except CommandFailed as failure:
            return f"{failure}\n{last_part(failure.output, 1000)}".strip()
        if commit not in self._passed:
            if check := failed(self.bench.check(commit, self.bench.recipe.checks, beside)):
                return f"`{check.command}` {check.failure}."
            self._passed.add(commit)
        return ""

    def _test(self, draws: Seeded) -> Step:
        # Half of the least loss, so that one of just that size is still followed.
        half_pct = self.criteria.max_loss_pct / 2
        contest = Contest.of(draws, replace(self.criteria, max_loss_pct=half_pct))
        loses = contest.loses(half_pct)
        found = contest.so_far()
        if not loses and (found.low_pct or 0) < -self.criteria.max_loss_pct:
            found = contest.summarize()  # The gate gives up early, and a loss is not ruled out.
        return Step(comparison=found, loses=loses)

    def _confirm(self, draws: Seeded) -> Step:
        found = Contest.of(draws, self.criteria).summarize()
        loses = found.verdict == "worse" or any(row.verdict == "worse" for row in found.workloads)
        return Step(comparison=found, loses=loses and not found.flattered)
