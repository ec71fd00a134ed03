"""The tree that distill has reached, and what has become of each kept change."""

from ...core import text
from ...ledger.records import (
    Experiment,
    Fate,
    Finding,
)
from ..journal import Journal
from ..project import Project
from .search import as_one_change, searched
from .steps import Steps


class Standing:
    def __init__(self, project: Project, journal: Journal, steps: Steps) -> None:
        self.config, self.repository = project.config, project.repository
        self.journal, self.now = journal, journal.now
        self.step, self.began = steps.take, steps.began
        self.base, self.current = self.now.segment.base_commit, self.now.tip
        self.accepted = {n: ruling for n, ruling in self.now.rulings.items() if ruling.accepted}
        self.line, waiting = self.with_search_as_one(project), Finding.of(True, "A simplification.")
        held = {e.number for e in self.line}
        gone = [
            e
            for e in self.now.experiments
            if e.number not in held and (e.kept or e.number in self.now.rulings)
        ]
        self.fates = {
            f"gone {e.number}": self.fate(e, Finding.of(False, self.why_gone(e))) for e in gone
        }
        self.fates |= {e.commit: self.fate(e, waiting) for e in self.line}
        self.simplifications = [
            e for e in self.line if e.trial.verdict.simplification and e.number not in self.accepted
        ]
        self.gains = [e for e in self.line if e not in self.simplifications]

    def with_search_as_one(self, project: Project) -> list[Experiment]:
        line = self.now.line
        if not (steps := searched(line)) or steps[-1].commit != self.current or self.accepted:
            return line
        about = [self.fate(steps[-1], Finding.of(True, ""))]

        def removal(title: str, without: str, with_it: str) -> Finding:
            return self.step("removal", title, about, without, with_it, whole=False).finding

        whole = as_one_change(project, steps, removal)
        self.current = whole.commit
        return [*line[: -len(steps)], whole]

    def fate(self, e: Experiment, finding: Finding) -> Fate:
        fields = e.model_dump(include={"number", "parent", "commit", "change", "patch"})
        stones = self.now.stones_of(e) if e.lineage.move != "pair" else []
        brought = "; ".join(f"{stone.number}, {stone.description}" for stone in stones)
        description = e.description + f" (with {text.one_line(brought, 300)})" * bool(stones)
        return Fate(**fields, description=description, finding=finding)

    def why_gone(self, e: Experiment) -> str:
        if (ruling := self.now.rulings.get(e.number)) and not ruling.accepted:
            return str(ruling)
        if any(held.number == e.number for held in self.now.line):
            return (
                f"The search went on to experiment {self.line[-1].number}, which is judged whole."
            )
        if holder := next((held for held in self.line if e in self.now.stones_of(held)), None):
            return f"It is judged as a part of experiment {holder.number}."
        return "A fresh start replaced the tip that held it."

    @property
    def survivors(self) -> list[Fate]:
        return [fate for fate in self.fates.values() if fate.finding.stays]

    def settle(self, commit: str, finding: Finding) -> None:
        self.fates[commit] = self.fates[commit].but(finding=finding)

    def shift(self, fates: list[Fate], onto: str, undo: bool = False) -> str | None:
        """Apply or revert changes. The same call always gives the same commit."""
        commit: str | None = onto
        for fate in reversed(fates) if undo else fates:
            ends = (fate.commit, fate.parent) if undo else (fate.parent, fate.commit)
            commit = commit and self.repository.replay(*ends, commit, "distill", 0, closely=True)
        return commit

    def as_ruled(self, fate: Fate, finding: Finding) -> Finding:
        if not (ruling := self.accepted.get(fate.number)):
            return finding
        reason = f"{ruling} Distill found: {finding.reason}"
        return finding.but(outcome="kept", stays=True, small=False, reason=reason)
