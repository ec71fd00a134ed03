"""Asking distill's questions. A step that the ledger holds is not run again, so distill resumes."""

import platform
import random
import time
from collections.abc import Sequence

from ..behaviour.probe import ProbeSeed
from ..behaviour.probing import ProbingBench
from ..bench.meter import exceeded
from ..bench.results import Check
from ..campaign import artifacts
from ..campaign.journal import Journal
from ..campaign.limits.budget import effort_in, headline_runs, price_of
from ..campaign.measurer import Measurer
from ..campaign.project import Project
from ..common.errors import Paused
from ..config.settings import Config
from ..core.stats.runs import Scenario
from ..ledger.patch_files import save_patch
from ..ledger.records import Proposal, Step
from ..ledger.segment import SegmentHistory
from .questions.question import Context, Evidence, Question
from .questions.removal import Removal

# In runs, where one run decided each experiment.
LEAST_FOR_DOUBTS, SHARE_FOR_DOUBTS, A_FRUGAL_REMOVAL = 16, 0.15, 10


def fresh_seeds(config: Config, now: SegmentHistory) -> list[ProbeSeed]:
    """New in each distill, and the same for every tree of one."""
    if now.known_cases is None or not now.distilling:
        return []
    rng = random.Random(now.distilling.time)
    seeds = [rng.randrange(1, 2**31) for _ in range(5)]
    other: Scenario = "holdout" if config.benchmark.holdout else "main"
    return [*map(ProbeSeed, seeds[:3]), *(ProbeSeed(seed, other) for seed in seeds[3:])]


class Examiner:
    def __init__(self, project: Project, journal: Journal, measurer: Measurer) -> None:
        self.project, self.journal, self.measurer = project, journal, measurer
        self.began = time.time()

    def ask(
        self,
        question: Question,
        title: str,
        base: str,
        candidate: str,
        about: Sequence[int] = (),
        made: Proposal | None = None,
        attempt: int = 0,
    ) -> Step:
        """Answer a question about two trees, and record that as a step.

        `about` numbers the experiments in question. `made` is a proposal whose patch is to be
        saved. A later `attempt` is measured anew, though the trees are the same.
        """
        key = self._key(question, base, candidate, attempt)
        if (known := self.journal.now.steps.get(key)) and self._still_holds(question, known):
            return known
        if self.project.folder.stop_request.exists():
            self.project.folder.stop_request.unlink()
            raise Paused("Stopped by the user. Run again to resume distill.")
        self.journal.doing(title)
        context = self._context(candidate)
        left = (
            0 if question.kind == "total" else headline_runs(self.project.config, self.journal.now)
        )
        evidence, host = self.measurer.measure_leaving(
            left, _answer, base, candidate, question=question, context=context
        )
        if question.saves_artifacts:
            self._fetch_artifacts(candidate)
        for commit in (base, candidate):
            self.project.branches.keep(commit)
        patch, patch_hash = self._save_patch(made) if made else ("", "")
        step = self.journal.record(
            Step(
                key=key,
                question=question.kind,
                title=title,
                numbers=list(about),
                base=base,
                candidate=candidate,
                change=question.change,
                strong=question.strong,
                fault=question.fault,
                noise_pct=question.noise_pct,
                patch=patch,
                patch_hash=patch_hash,
                host=host,
                **evidence._asdict(),
            )
        )
        self.journal.write_notebook(step)
        return step

    def is_new(self, step: Step) -> bool:
        """Whether this run of distill took it, and not an earlier one that was interrupted."""
        return step.time > self.began

    @property
    def has_time(self) -> bool:
        """Whether `max_minutes` leaves time for a step that only informs the report."""
        return self.measurer.left().max_minutes > 0

    def can_ask(self, question: Question, base: str, candidate: str) -> bool:
        """Whether the answer is on record, or there are runs to spare for it."""
        known = self.journal.now.steps.get(self._key(question, base, candidate, attempt=0))
        return bool(known and self._still_holds(question, known)) or self.has_runs_to_spare

    @property
    def has_runs_to_spare(self) -> bool:
        """Whether one more question can be measured, and leave enough for the headline."""
        config, history = self.project.config, self.journal.history
        now, price = history.now, price_of(history)
        assert now.segment.preflight and price
        effort = effort_in(config, now.segment.preflight)
        if not effort.each_change:  # Where runs are dear, distill takes only a share of them.
            in_the_loop = sum(e.spent.runs for e in now.experiments)
            in_distill = sum(step.spent.runs for step in now.steps.values())
            if in_distill >= max(LEAST_FOR_DOUBTS + effort.pruning, SHARE_FOR_DOUBTS * in_the_loop):
                return False
        needed = price.of(effort.each_change or effort.pruning or A_FRUGAL_REMOVAL)
        return not exceeded(needed, self.measurer.left(effort.headline))

    def _key(self, question: Question, base: str, candidate: str, attempt: int) -> str:
        tree_of = self.project.repository.tree_of
        key = f"{question.kind} {tree_of(base)[:12]} {tree_of(candidate)[:12]}"
        if fault := question.fault:
            return f"{key} {fault.seed or fault.secondary}"
        return f"{key} again {attempt}" if attempt else key

    def _still_holds(self, question: Question, step: Step) -> bool:
        may_change = step.finding.unjudged or (
            question.failure_may_be_mended and not step.finding.stays
        )
        return self.is_new(step) or not may_change

    def _context(self, candidate: str) -> Context:
        config, now = self.project.config, self.journal.now
        seeds = fresh_seeds(config, now)
        return Context(config.criteria, now.differences, seeds, self._passed_on(candidate))

    def _passed_on(self, commit: str) -> list[Check]:
        """The checks that this run of distill made before it dropped a change to reach the tree."""
        tree_of = self.project.repository.tree_of
        for step in self.journal.now.steps.values():
            dropped = step.question == Removal.kind and not step.finding.stays
            if dropped and self.is_new(step) and tree_of(step.base) == tree_of(commit):
                return step.checks
        return []

    def _fetch_artifacts(self, commit: str) -> None:
        project = self.project
        place = artifacts.of_final(project.folder, project.repository.tree_of(commit))
        artifacts.fetch(project, self.journal, commit, place, "The final tree")
        artifacts.make_room(project, self.journal.now, place)

    def _save_patch(self, made: Proposal) -> tuple[str, str]:
        label = f"distill{self.journal.history.step_count + 1:03}-simplify"
        return save_patch(self.project.folder.patches, self.project.repository, label, made)


def _answer(
    bench: ProbingBench, base: str, candidate: str, question: Question, context: Context
) -> tuple[Evidence, str]:
    return question.answer(bench, base, candidate, context), platform.node()
