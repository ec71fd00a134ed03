"""Distill's steps. Each is looked up in the ledger before it is run, so that distill resumes."""

import random
import time

from ...config.settings import Config
from ...core.behaviour.probe import Draw
from ...core.errors import Paused
from ...core.results import Check
from ...core.stats.runs import Scenario
from ...ledger.patch_files import save_patch
from ...ledger.records import Change, Fate, Fault, Proposal, Question, Step
from ...ledger.segment import SegmentHistory
from ...rules.findings import Inquiry, was_keep
from .. import artifacts
from ..journal import Journal
from ..measurer import Measurer
from ..project import Project
from .measuring import compare_behaviour, follow_lines, measure_step, run_all_checks


def fresh_draws(config: Config, now: SegmentHistory) -> list[Draw]:
    """New in each distill, and the same for every tree of one."""
    if now.known_cases is None or not now.distilling:
        return []
    rng = random.Random(now.distilling.time)
    seeds = [rng.randrange(1, 2**31) for _ in range(5)]
    other: Scenario = "holdout" if config.benchmark.holdout else "main"
    return [*map(Draw, seeds[:3]), *(Draw(seed, other) for seed in seeds[3:])]


class Steps:
    def __init__(self, project: Project, journal: Journal, measurer: Measurer) -> None:
        self.project, self.journal, self.measurer = project, journal, measurer
        self.began = time.time()

    def take(
        self,
        question: Question,
        title: str,
        about: list[Fate],
        base: str,
        candidate: str,
        made: Proposal | None = None,
        fault: Fault | None = None,
        attempt: int = 0,
        whole: bool = True,
    ) -> Step:
        """`whole`: the two trees differ by just the one change that it is about."""
        project, repository, now = self.project, self.project.repository, self.journal.now
        key = f"{question} {repository.tree_of(base)[:12]} {repository.tree_of(candidate)[:12]}"
        key += f" {fault.seed or fault.secondary}" if fault else f" again {attempt}" * bool(attempt)
        known = now.steps.get(key)
        # A check that failed in an earlier run may have been mended since.
        if known and (question != "checks" or known.finding.stays or known.time > self.began):
            return known
        if project.folder.stop_request.exists():
            project.folder.stop_request.unlink()
            raise Paused("Stopped by the user. Run again to resume distill.")
        self.journal.doing(title)
        numbers, removal = [fate.number for fate in about], question == "removal"
        change = made.change if made else about[0].change if removal and whole else Change()
        if question == "checks":
            commits, passed = (now.segment.base_commit, candidate), self._passed_on(candidate)
            found = self.measurer.measure(run_all_checks, *commits, passed=passed)
        elif question == "behaviour":
            cases = {"known": now.differences, "draws": fresh_draws(project.config, now)}
            found = self.measurer.measure(compare_behaviour, base, candidate, **cases)
        elif question == "lines":
            draws = fresh_draws(project.config, now)
            found = self.measurer.measure(follow_lines, base, candidate, draws=draws)
        else:
            inquiry = Inquiry(
                question, change, removal and was_keep(now.experiments, numbers), fault
            )
            found = self.measurer.measure(
                measure_step, base, candidate, config=project.config, inquiry=inquiry
            )
        if question == "total":
            place = artifacts.of_final(project.folder, repository.tree_of(candidate))
            artifacts.fetch(project, self.journal, candidate, place, "The final tree")
            artifacts.make_room(project, now, place)
        for commit in (base, candidate):
            project.branches.keep(commit)
        step = Step(key=key, question=question, title=title, numbers=numbers, **found._asdict())
        if made:
            label = f"distill{self.journal.history.step_count + 1:03}-simplify"
            patch, patch_hash = save_patch(project.folder.patches, repository, label, made)
            step = step.but(patch=patch, patch_hash=patch_hash)
        return self.journal.record(
            step.but(base=base, candidate=candidate, change=change, fault=fault)
        )

    def _passed_on(self, commit: str) -> list[Check]:
        """The checks that this run of distill made before it dropped a change to reach the tree."""
        tree_of = self.project.repository.tree_of
        for step in self.journal.now.steps.values():
            dropped = step.question == "removal" and not step.finding.stays
            if dropped and step.time > self.began and tree_of(step.base) == tree_of(commit):
                return step.checks
        return []
