"""Judging every kept change again on the final tree."""

from bisect import bisect_left

from ...config.fingerprint import scripts_stamp
from ...core import text
from ...core.errors import InputError, Paused
from ...core.keys import redact
from ...core.version import RULES
from ...ledger.records import (
    Distilled,
    Distilling,
    Experiment,
    Fate,
    Fault,
    Finding,
    Proposal,
    Question,
    Reply,
)
from ...ledger.segment import SegmentHistory
from ...proposers.protocol import Proposer
from ...rules.findings import main_only_warnings, total_warnings
from ...rules.verdict import is_simpler, required_gain
from ..experiment.proposing import Proposing
from ..journal import Journal
from ..knowledge.brief import simplify_brief
from ..project import Project
from .entangled import judge_entangled
from .outputs import with_fresh_outputs
from .standing import Standing
from .steps import Steps

SIMPLIFY_ROUNDS = 3
JUDGING = {"thresholds", "checks", "final_checks", "guards", "lcov", "sandbox"}


def is_distill_current(project: Project, now: SegmentHistory) -> bool:
    """Whether distill has begun, under the settings and the probe that are in force."""
    config, earlier = project.config, now.distilled_under
    if not (now.distilling and earlier):
        return False
    if (config.behaviour or earlier.behaviour) and now.distilled_scripts != scripts_stamp(
        project.folder, config
    ):
        return False
    # The ledger's copy has had its keys taken out.
    ours, theirs = (redact(c.model_dump_json(include=JUDGING)) for c in (config, earlier))
    return ours == theirs


def distill(
    project: Project,
    journal: Journal,
    steps: Steps,
    proposing: Proposing,
    proposer: Proposer | None,
) -> Distilled:
    now = journal.now
    if now.uncarried:
        raise InputError(
            f"A rebase is unfinished. First: autoresearch-nb rebase {project.folder.path} "
            f"--onto {now.segment.onto[:12]}"
        )
    begun_under_other_rules = now.distilling and now.distilling.rules != RULES and not now.distilled
    if begun_under_other_rules or not is_distill_current(project, now):
        journal.record(Distilling(tip=now.tip))
    if now.distilled:
        return now.distilled
    pruned = Pruning(project, journal, steps, proposing).run(proposer)
    return journal.record(with_fresh_outputs(project, journal, steps.measurer, pruned))


class Pruning(Standing):
    def __init__(
        self, project: Project, journal: Journal, steps: Steps, proposing: Proposing
    ) -> None:
        super().__init__(project, journal, steps)
        self.proposing = proposing
        self.warnings: list[str] = []
        self.faults: list[Fault] = []  # which no tree may show

    def run(self, proposer: Proposer | None) -> Distilled:
        if self.gains:
            gain = self.measure("gain", "Base against tip", [], self.base)
            if gain.stays or gain.fault or self.accepted:
                self.remove_each()
            else:
                self.keep_only_simplifications(gain)
        self.test_simplifications()
        self.bring_back_small_gains()
        if proposer and proposer.takes_brief and self.survivors:
            self.simplify(proposer)
        total = self.measure_sound_tree()
        if total:
            self.step("lines", "Changed lines", [], self.base, self.current)
        fates = list(self.fates.values())
        warnings = [*dict.fromkeys(self.warnings), *total_warnings(self.config, total)]
        warnings += main_only_warnings(self.config, fates)
        return Distilled(commit=self.current, fates=fates, total=total, warnings=warnings)

    def measure_sound_tree(self) -> Finding | None:
        """Drop changes until the checks pass and the total shows no fault. None if all go."""
        while self.survivors:
            if self.passes(self.current):
                total = self.measure("total", "Base against final", [], self.base)
                if not total.fault:
                    return total
            self.drop_culprit()
            self.remove_each()  # others may have earned their place only beside it
            self.bring_back_small_gains()
        return None

    def measure(self, question: Question, title: str, about: list[Fate], base: str) -> Finding:
        """Against the current tree. A fault that shows again is held against every later tree."""
        attempt = failed_now = 0
        while True:
            step = self.step(question, title, about, base, self.current, attempt=attempt)
            if not (fault := step.finding.fault):
                return step.finding
            if not self.look_for(fault, self.current).stays:
                self.faults += [fault] * (fault not in self.faults)
                return step.finding
            reason = step.finding.reason
            self.warnings.append(f"This happened in distill, and did not repeat: {reason}")
            attempt, failed_now = attempt + 1, failed_now + (step.time > self.began)
            if failed_now > 1:
                raise Paused(
                    f"The kept changes fail now and then, and none can be blamed. {reason} Look "
                    "for the cause, and run again."
                )

    def look_for(self, fault: Fault, commit: str) -> Finding:
        title = f"{fault.secondary or f'Seed {fault.seed}'}, on {commit[:7]}"
        return self.step("fault", title, [], self.base, commit, fault=fault).finding

    def remove_each(self) -> None:
        def worth(e: Experiment) -> tuple[bool, float]:
            cost = max(e.change.growth, 1) + self.config.thresholds.complex_lines * len(
                e.change.flags
            )
            return e.status == "keep", (e.gain_pct or 100) / cost

        waiting = [self.fates[e.commit] for e in sorted(self.gains, key=worth)]
        waiting = [fate for fate in waiting if fate.finding.stays]
        while waiting:
            before, blocked, tangled = self.current, [], []
            for fate in waiting:
                if (without := self.shift([fate], self.current, undo=True)) is None:
                    blocked.append(fate)
                    tangled.append(fate)
                    continue
                title = f"Without {fate.number}: {fate.description}"
                finding = self.as_ruled(fate, self.measure("removal", title, [fate], without))
                self.settle(fate.commit, finding)
                self.current = self.current if finding.stays else without
                blocked += [fate] * (finding.outcome == "unmeasured")
            for fate in reversed(tangled):
                if self.current == before:
                    judge_entangled(self, fate)
            # What a dropped change held in place may come loose.
            standing = {fate.commit for fate in self.survivors} if self.current != before else ()
            waiting = [fate for fate in blocked if fate.commit in standing]

    def keep_only_simplifications(self, no_gain: Finding) -> None:
        dropped = Finding.of(False, no_gain.reason)
        self.warnings.append(f"{no_gain.reason} Only simplifications are kept.")
        self.current = self.base
        for e in self.line:
            simpler = e.trial.verdict.simplification
            if simpler and (applied := self.shift([self.fates[e.commit]], self.current)):
                self.current = applied
            else:
                self.settle(e.commit, dropped)

    def test_simplifications(self) -> None:
        commits = {e.commit for e in self.simplifications}
        loose = [
            fate
            for fate in self.survivors
            if fate.commit in commits and self.shift([fate], self.current, undo=True)
        ]
        if loose and (without := self.shift(loose, self.current, undo=True)):
            title = "Without the simplifications"
            finding = self.measure("harmless", title, loose, without)
            alone = {"main": finding.main if len(loose) == 1 else None}
            for fate in loose:
                self.settle(fate.commit, finding.but(**alone))
            self.current = self.current if finding.stays else without

    def bring_back_small_gains(self) -> None:
        limit, together, small = self.config.thresholds.min_gain_pct, self.current, []
        for fate in self.fates.values():
            simple = required_gain(self.config, fate.change) <= limit
            if fate.finding.small and simple and (applied := self.shift([fate], together)):
                together = applied
                small.append(fate)
        if len(small) < 2:
            return
        title = f"The {len(small)} small gains together"
        finding = self.step("together", title, small, self.current, together).finding
        if finding.stays:
            self.current = together
            reason = f"Small alone, but {len(small)} such changes earn {limit:g}% together."
            back = {"outcome": "kept", "stays": True, "small": False, "reason": reason}
            for fate in small:
                self.settle(fate.commit, fate.finding.but(**back))

    def simplify(self, proposer: Proposer) -> None:
        # Each step is held against the tree before the first, so that small losses cannot add up.
        before, failed = self.current, list[str]()
        for round_ in range(1, SIMPLIFY_ROUNDS + 1):
            made = self.propose_simpler(proposer, f"simplify-{round_}", failed)
            if (
                made is None
                or made.reply.rejection
                or made.reply.failure
                or not is_simpler(made.change)
            ):
                return
            title = f"Simplify: {made.reply.description}"
            step = self.step("simplify", title, [], before, made.commit, made)
            finding = step.finding
            if finding.stays and (probed := self.probed(made.commit, before)):
                finding = finding if probed.stays else probed
            if not finding.stays or not self.repository.diff(self.base, made.commit):
                failed.append(f"{made.reply.description}: {finding.reason}")
                continue
            self.current = made.commit
            fields = made.model_dump(include={"number", "parent", "commit", "change"})
            fields |= {"description": made.reply.description, "patch": step.patch}
            self.fates[made.commit] = Fate(**fields, finding=step.finding)

    def propose_simpler(self, proposer: Proposer, step: str, failed: list[str]) -> Proposal | None:
        if step in self.now.step_proposals or self.proposing.out_of_money:
            return self.now.step_proposals.get(step)
        diff = self.repository.diff(self.base, self.current)
        brief = simplify_brief(self.config, self.now, diff, failed)
        draft = Proposal(number=0, step=step, parent=self.current, reply=Reply())
        try:
            return self.proposing.ask(proposer, draft, 0, brief, "simplify")
        except (InputError, Paused) as error:
            self.warnings.append(f"The diff was not simplified. {text.one_line(str(error))}")
            return None

    def passes(self, commit: str) -> bool:
        return self.checked(commit).stays

    def checked(self, commit: str) -> Finding:
        title = "All checks" if commit == self.current else f"All checks, on {commit[:7]}"
        checks = self.step("checks", title, [], commit, commit).finding
        if not checks.stays or commit == self.base:
            return checks
        if (probed := self.probed(commit, self.base)) and not probed.stays:
            return probed
        looks = (self.look_for(fault, commit) for fault in self.faults)
        return next((found for found in looks if not found.stays), checks)

    def probed(self, commit: str, against: str) -> Finding | None:
        if self.now.known_cases is None:
            return None
        title = "The probe" if commit == self.current else f"The probe, on {commit[:7]}"
        return self.step("behaviour", title, [], against, commit).finding

    def drop_culprit(self) -> None:
        """Take changes off, newest first. The one whose removal mends the checks broke them."""
        failure, survivors = self.checked(self.current), self.survivors
        if not self.passes(self.base):
            sealed = ", or allow what they need under [sandbox]" * self.now.sealed
            raise InputError(f"On the base already, {failure.reason} Correct final_checks{sealed}.")
        trees = [self.current]
        for fate in reversed(survivors[1:]):
            if (peeled := self.shift([fate], trees[-1], undo=True)) is None:
                break
            trees.append(peeled)
        taken = bisect_left(trees, True, key=self.passes)
        taken, mended = (taken, trees[taken]) if taken < len(trees) else (len(survivors), self.base)
        suspects = survivors[-taken:]
        alone = self.shift(suspects[:1], self.current, undo=True)
        if taken >= len(trees) and len(trees) < len(survivors):  # a conflict hid the culprit
            alone = alone if alone and self.passes(alone) else None
        for fate in suspects[:1] if alone else suspects:
            company = "" if alone or len(suspects) == 1 else " and the changes around it"
            reason = f"With it{company}: {failure.reason}"
            self.settle(fate.commit, Finding.of(False, reason))
        self.current = alone or mended
