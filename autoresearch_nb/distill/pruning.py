"""Which changes stay: each must earn its place beside the others, in a tree that is sound."""

from collections.abc import Sequence

from ..common.errors import Paused
from ..core.criteria import Criteria
from ..core.stats.runs import Comparison
from ..ledger.records import Experiment, Fate, Finding
from .entangled import judge_entangled
from .fates import NOT_YET_JUDGED
from .questions.gain import AnyGain
from .questions.measured import UNJUDGED
from .questions.question import Question
from .questions.removal import Together, leans_to_a_gain
from .questions.simplification import Harmless
from .questions.total import Total
from .soundness import Soundness
from .standing import Standing

NEVER_ALONE = "Never shown by itself: fresh runs measure only the total."


def earns_together(total: Comparison, criteria: Criteria) -> bool:
    """Where one run decided each change, the total is the test that they must pass together.

    It is made on very few pairs. So a total that only leans to a gain passes, and is left in doubt.
    """
    is_enough = total.gain_pct is None or total.gain_pct >= criteria.min_gain_pct
    return is_enough and (total.verdict == "better" or leans_to_a_gain(total))


class Pruning:
    def __init__(self, standing: Standing, soundness: Soundness, criteria: Criteria) -> None:
        self.standing, self.soundness, self.criteria = standing, soundness, criteria
        self.warnings: list[str] = []
        self._brought_back: set[str] = set()  # commits; each gets one second hearing
        self.simplifications = [
            e
            for e in standing.line
            if e.trial.verdict.simplification and e.number not in standing.accepted
        ]
        self.gains = [e for e in standing.line if e not in self.simplifications]

    def prune(self) -> None:
        """Drop the changes that do not earn their place."""
        # One question can spare one for each change, unless the loop has answered it already.
        is_answered = self.standing.winners or self.standing.explored
        if not is_answered and (no_gain := self._no_gain_at_all()):
            self._keep_only_simplifications(no_gain)
        else:
            self._remove_each()
        self._test_simplifications()
        self._bring_back_small_gains()

    def measure_sound_tree(self) -> Finding | None:
        """Drop changes until the checks pass and the total shows no fault. None if all go."""
        while self.standing.survivors:
            if self.soundness.passes(self.standing.current):
                total = self._measure(Total(), "Base against final", self.standing.base)
                if too_little := self._too_little_together(total):
                    self._keep_only_simplifications(too_little)
                    continue
                if not total.fault:
                    self._leave_the_rest_to_the_total()
                    return total
            self.soundness.drop_culprit()
            self._remove_each()  # others may have earned their place only beside it
            self._bring_back_small_gains()
        return None

    def _no_gain_at_all(self) -> Finding | None:
        standing = self.standing
        if not self.gains or standing.accepted:
            return None
        if not standing.examiner.can_ask(AnyGain(), standing.base, standing.current):
            return None
        gain = self._measure(AnyGain(), "Base against tip", standing.base)
        return None if gain.stays or gain.fault else gain

    def _too_little_together(self, total: Finding) -> Finding | None:
        """Why none of the changes that were kept for a gain should stay, if the total is poor."""
        standing, main, required = self.standing, total.main, self.criteria.min_gain_pct
        gains = [e for e in self.gains if standing.fates[e.commit].finding.stays]
        if not (main and gains) or standing.accepted or total.unjudged:
            return None
        if not standing.explored:
            return None if main.verdict == "better" else self._no_gain_at_all()
        if earns_together(main, self.criteria):
            return None
        reason = f"Measured afresh, the changes together do not earn the required {required:g}%."
        return Finding.of(False, reason)

    def _measure(
        self, question: Question, title: str, base: str, about: Sequence[Fate] = ()
    ) -> Finding:
        """Compare the current tree with `base`: the campaign's, or itself with changes taken out.

        After a fault that does not repeat, it asks again.
        """
        examiner, current = self.standing.examiner, self.standing.current
        numbers, attempt, failed_in_this_run = [fate.number for fate in about], 0, 0
        while True:
            step = examiner.ask(question, title, base, current, numbers, attempt=attempt)
            finding = step.finding
            if not finding.fault or self.soundness.confirms(finding.fault):
                return finding
            self.warnings.append(f"This happened in distill, and did not repeat: {finding.reason}")
            attempt += 1
            failed_in_this_run += examiner.is_new(step)
            if failed_in_this_run > 1:
                raise Paused(
                    f"The kept changes fail now and then, and none can be blamed. {finding.reason} "
                    "Look for the cause, and run again."
                )

    def _remove_each(self) -> None:
        """Take each change out in turn, the least worthy first, and see whether it is missed."""
        standing = self.standing
        in_order = (
            self._most_doubtful() if standing.explored else sorted(self.gains, key=self._worth)
        )
        waiting = [standing.fates[e.commit] for e in in_order]
        while waiting := [fate for fate in waiting if standing.fates[fate.commit].finding.stays]:
            before = standing.current
            to_retry = self._remove_those_that_come_off(waiting)
            if standing.current == before:
                return
            # What a dropped change held in place may have come loose.
            waiting = [*to_retry, *self._bring_back_what_a_leak_hid(waiting)]

    def _most_doubtful(self) -> list[Experiment]:
        """The changes of one run each, with those first whose fate more runs are likeliest to turn.

        First come those that cost more than they gain. With a holdout, the largest gain is next,
        since it may be a leak. Then come the closest calls.
        """
        criteria = self.criteria
        by_gain = sorted(self.gains, key=lambda e: e.gain_pct or 0)
        costly = [e for e in by_gain if e.status != "keep" and e.change.why_complex(criteria)]
        largest = by_gain[-1:] if criteria.has_holdout else []
        return [*{e.number: e for e in (*costly, *largest, *by_gain)}.values()]

    def _bring_back_what_a_leak_hid(self, judged: list[Fate]) -> list[Fate]:
        """Beside a change that has seen the answers, no other can show its worth."""
        standing, back = self.standing, []
        findings = [standing.fates[fate.commit].finding for fate in judged]
        last_leak = max((at for at, found in enumerate(findings) if found.main_only), default=0)
        for fate, finding in zip(judged[:last_leak], findings, strict=False):
            if finding.stays or fate.commit in self._brought_back:
                continue
            if applied := standing.applied([fate], standing.current):
                standing.current = applied
                standing.settle(fate, NOT_YET_JUDGED)
                self._brought_back.add(fate.commit)
                back.append(fate)
        return back

    def _remove_those_that_come_off(self, waiting: list[Fate]) -> list[Fate]:
        """One round. Returns the changes that could not be judged alone, for the next.

        Those are the entangled ones, and those without which the benchmark does not run.
        """
        standing, before = self.standing, self.standing.current
        to_retry, entangled = [], []
        for fate in waiting:
            if (without := standing.without([fate], standing.current)) is None:
                to_retry.append(fate)
                entangled.append(fate)
                continue
            if not standing.examiner.can_ask(standing.removal([fate]), without, standing.current):
                continue
            title = f"Without {fate.number}: {fate.description}"
            finding = self._measure(standing.removal([fate]), title, without, [fate])
            finding = standing.as_ruled(fate, finding)
            standing.settle(fate, finding)
            if not finding.stays:
                standing.current = without
            if finding.outcome == "unmeasured":
                to_retry.append(fate)
        for fate in reversed(entangled):
            if standing.current == before:  # or the next round may get it off alone
                judge_entangled(standing, fate)
        return to_retry

    def _leave_the_rest_to_the_total(self) -> None:
        """Say of the changes that no runs were left for that they were not judged alone."""
        standing = self.standing
        finding = Finding(outcome="unmeasured", stays=True, reason=UNJUDGED, unjudged=True)
        if standing.explored:
            finding = Finding(outcome="unresolved", stays=True, reason=NEVER_ALONE)
        for fate in standing.survivors:
            if fate.finding == NOT_YET_JUDGED:
                standing.settle(fate, standing.as_ruled(fate, finding))

    def _worth(self, e: Experiment) -> tuple[bool, float]:
        """Tentative changes come first, and then those with the least gain for each line."""
        lines = max(e.change.growth, 1) + self.criteria.complex_lines * len(e.change.flags)
        gain = 100 if e.gain_pct is None else e.gain_pct  # one from a base of 0 has no size
        return e.status == "keep", gain / lines

    def _keep_only_simplifications(self, no_gain: Finding) -> None:
        standing = self.standing
        self.warnings.append(f"{no_gain.reason} Only simplifications are kept.")
        standing.current = standing.base
        for e in standing.line:
            fate = standing.fates[e.commit]
            if not fate.finding.stays:  # for a reason of its own
                continue
            simpler = e.trial.verdict.simplification
            if simpler and (applied := standing.applied([fate], standing.current)):
                standing.current = applied
            else:
                standing.settle(fate, Finding.of(False, no_gain.reason))

    def _test_simplifications(self) -> None:
        """Each was shown to lose little. Together they might lose much."""
        standing, commits = self.standing, {e.commit for e in self.simplifications}
        loose = [
            fate
            for fate in standing.survivors
            if fate.commit in commits and standing.without([fate], standing.current)
        ]
        if not (loose and (without := standing.without(loose, standing.current))):
            return
        if not standing.examiner.can_ask(Harmless(), without, standing.current):
            return
        finding = self._measure(Harmless(), "Without the simplifications", without, loose)
        for fate in loose:  # a figure of several is not one of each
            standing.settle(fate, finding if len(loose) == 1 else finding.but(main=None))
        if not finding.stays:
            standing.current = without

    def _bring_back_small_gains(self) -> None:
        """Plain changes whose gains are real but too small may earn the required gain together."""
        standing, required = self.standing, self.criteria.min_gain_pct
        together, small = standing.current, []
        for fate in standing.fates.values():
            is_plain = fate.change.required_gain(self.criteria) <= required
            if fate.finding.small and is_plain and (applied := standing.applied([fate], together)):
                together = applied
                small.append(fate)
        if len(small) < 2:
            return
        title, about = f"The {len(small)} small gains together", [fate.number for fate in small]
        step = standing.examiner.ask(Together(), title, standing.current, together, about)
        if step.finding.stays:
            standing.current = together
            reason = (
                f"Small alone, but {len(small)} such changes together earn the required "
                f"{required:g}%."
            )
            for fate in small:
                back = fate.finding.but(outcome="kept", stays=True, small=False, reason=reason)
                standing.settle(fate, back)
