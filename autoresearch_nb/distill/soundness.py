"""Whether a tree is sound, and which change is to blame if it is not."""

from bisect import bisect_left

from ..common.errors import InputError
from ..ledger.records import Fault, Finding
from .questions.fault import ShowsFault
from .questions.soundness import AllChecks, GainLasts, SameResults
from .standing import Standing


class Soundness:
    def __init__(self, standing: Standing, has_cases: bool, sealed: bool) -> None:
        self.standing, self.has_cases, self.sealed = standing, has_cases, sealed
        self.faults: list[Fault] = []  # confirmed once, and from then on looked for in every tree

    def passes(self, commit: str) -> bool:
        return self._examine(commit).stays

    def confirms(self, fault: Fault) -> bool:
        """Whether a fault shows again in the current tree."""
        shows = not self._look_for(fault, self.standing.current).stays
        if shows and fault not in self.faults:
            self.faults.append(fault)
        return shows

    def difference(self, commit: str, against: str) -> Finding | None:
        """The finding, if some case gives another result."""
        if not self.has_cases:
            return None
        title = self._titled("Same results", commit)
        finding = self.standing.examiner.ask(SameResults(), title, against, commit).finding
        return None if finding.stays else finding

    def drop_culprit(self) -> None:
        """Take changes off, newest first. The one whose removal mends the tree broke it."""
        standing, survivors = self.standing, self.standing.survivors
        failure = self._examine(standing.current)
        if not self.passes(standing.base):
            sealed = ", or allow what they need under [sandbox]" if self.sealed else ""
            raise InputError(f"On the base already, {failure.reason} Correct final_checks{sealed}.")
        trees = self._peeled()
        taken = bisect_left(trees, True, key=self.passes)
        found_by_peeling = taken < len(trees)
        suspects = survivors[-taken:] if found_by_peeling else survivors
        mended = trees[taken] if found_by_peeling else standing.base
        without_first = standing.without(suspects[:1], standing.current)
        is_a_guess = not found_by_peeling and len(trees) < len(survivors)  # a conflict hid it
        if without_first and (not is_a_guess or self.passes(without_first)):
            suspects, mended = suspects[:1], without_first
        company = " and the changes around it" if len(suspects) > 1 else ""
        for fate in suspects:
            standing.settle(fate, Finding.of(False, f"With it{company}: {failure.reason}"))
        standing.current = mended

    def _peeled(self) -> list[str]:
        """The current tree, that without its newest change, and so on, until one conflicts."""
        trees = [self.standing.current]
        for fate in reversed(self.standing.survivors[1:]):
            if (peeled := self.standing.without([fate], trees[-1])) is None:
                break
            trees.append(peeled)
        return trees

    def _examine(self, commit: str) -> Finding:
        """The checks, the cases, larger input, and each known fault. The first objection stands."""
        base, title = self.standing.base, self._titled("All checks", commit)
        checks = self.standing.examiner.ask(AllChecks(), title, base, commit).finding
        if not checks.stays or commit == base:
            return checks
        if differs := self.difference(commit, base):
            return differs
        if loss := self._loss_on_larger_input(commit):
            return loss
        looks = (self._look_for(fault, commit) for fault in self.faults)
        return next((found for found in looks if not found.stays), checks)

    def _loss_on_larger_input(self, commit: str) -> Finding | None:
        """The finding, if there is such a loss. One that the user has accepted does not count."""
        if not self.has_cases:
            return None
        standing, title = self.standing, self._titled("Larger input", commit)
        finding = standing.examiner.ask(GainLasts(), title, standing.base, commit).finding
        accepted = [fate for fate in standing.survivors if fate.number in standing.accepted]
        if (
            not finding.stays
            and accepted
            and (allowed := standing.applied(accepted, standing.base))
        ):
            title = f"{title}, beside what was accepted"
            finding = standing.examiner.ask(GainLasts(), title, allowed, commit).finding
        return None if finding.stays else finding

    def _look_for(self, fault: Fault, commit: str) -> Finding:
        title = f"{fault.secondary or f'Seed {fault.seed}'}, on {commit[:7]}"
        question = ShowsFault(fault=fault)
        return self.standing.examiner.ask(question, title, self.standing.base, commit).finding

    def _titled(self, what: str, commit: str) -> str:
        return what if commit == self.standing.current else f"{what}, on {commit[:7]}"
