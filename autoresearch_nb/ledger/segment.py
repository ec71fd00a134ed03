"""What the records of one segment add up to."""

from dataclasses import dataclass, field
from statistics import median

from ..bench.results import Difference
from ..config.settings import Config
from ..core.ratchet import Link, Ratchet
from ..core.stats.frugal import explores
from ..core.stats.runs import BASE, CANDIDATE, EXAMPLES, Runs, Scores
from . import records as r


@dataclass
class SegmentHistory:
    """One segment, with what happened in it."""

    segment: r.Segment
    experiments: list[r.Experiment] = field(default_factory=list)
    ratchet: Ratchet = field(init=False)
    rulings: dict[int, r.Ruling] = field(default_factory=dict)
    all_rulings: list[r.Ruling] = field(default_factory=list)  # also those that later ones undid
    first_trials: dict[int, r.Experiment] = field(default_factory=dict)  # of those measured again
    retrials: int = 0  # experiments measured again since the last stop
    pending: dict[int, r.Proposal] = field(default_factory=dict)
    profiles: list[r.Profile] = field(default_factory=list)
    scripts: r.Scripts | None = None
    sealing: r.Sealing | None = None
    differences: list[Difference] = field(default_factory=list)
    stopped: r.Stopped | None = None
    distilling: r.Distilling | None = None
    steps: dict[str, r.Step] = field(default_factory=dict)
    step_proposals: dict[str, r.Proposal] = field(default_factory=dict)
    distilled: r.Distilled | None = None
    was_distilled: bool = False  # at any time, also if that no longer stands
    distilled_under: Config | None = None  # the config when distill began
    distilled_scripts: str = ""  # the stamp of the benchmark and the probe then
    finalized: r.Finalized | None = None
    earlier_final: str = ""  # the branch that holds earlier segments' result
    inherits: bool = False  # its base holds changes of earlier segments
    units: dict[str, str] | None = None  # in which each metric is kept
    seconds: float = 0
    warnings: list[str] = field(default_factory=list)  # of the set-up, as last looked at
    judged_under: dict[int, Config | None] = field(default_factory=dict)  # by experiment
    tried_config: Config | None = None  # the last that passed preflight
    overrides: list[str] = field(default_factory=list)  # of each run that had any
    answered: int = 0  # how many experiments there were when the user last stepped in
    _linked: dict[int, r.Experiment] = field(default_factory=dict)  # as each entered the line

    # A fresh start is made on the base and measured against the tip, so its distance from the base
    # includes that of the line which it faced.
    _line_faced: dict[int, tuple[Runs, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.ratchet = Ratchet.on(self.segment.base_commit)

    @property
    def line(self) -> list[r.Experiment]:
        """The changes that the tip holds, oldest first."""
        return [self._linked[link.number] for link in self.ratchet.line]

    @property
    def kept(self) -> list[r.Experiment]:
        return [experiment for experiment in self.experiments if experiment.kept]

    @property
    def accepted(self) -> set[int]:
        return {number for number, ruling in self.rulings.items() if ruling.accepted}

    @property
    def uncarried(self) -> list[r.Carried]:
        """The changes that a rebase has yet to judge."""
        done = [e.lineage.carries for e in self.experiments] if self.segment.carries else []
        return [change for change in self.segment.carries if change not in done]

    @property
    def left_behind(self) -> list[r.Experiment]:
        """The changes that a rebase has judged, and that the tip does not hold."""
        held = self.ratchet.held
        carried = (e for e in self.experiments if e.lineage.carries and not e.kept)
        return [e for e in carried if e.number not in held]

    @property
    def sealed(self) -> bool:
        return bool(self.sealing and self.sealing.wanted and not self.sealing.obstacle)

    @property
    def known_cases(self) -> list[Difference] | None:
        """The cases that have ever differed. None if neither a probe nor the tests give any."""
        return list(self.differences) if self.scripts and self.scripts.gives_cases else None

    def final_step(self, question: r.QuestionKind) -> r.Step | None:
        """Distill's step of this kind that set the final tree beside the base."""
        total, steps = self.distilled and self.distilled.total, self.steps.values()
        trees = {s.tree for s in steps if s.question == "total" and s.finding == total}
        asked = [s for s in steps if s.question == question and s.tree in trees]
        on_base = [s for s in asked if s.base == self.segment.base_commit]
        return (on_base or asked)[-1] if asked else None

    @property
    def fates(self) -> list[r.Fate]:
        return self.distilled.fates if self.distilled else []

    @property
    def explored(self) -> bool:
        """Whether one run decides each experiment."""
        config, preflight = self.segment.config, self.segment.preflight
        if not (config and preflight):
            return False
        return explores(config.criteria, preflight.calibration["main"].method)

    @property
    def unjudged(self) -> bool:
        """Whether distill left something undone because the budget ran out."""
        findings = [fate.finding for fate in self.fates] + [s.finding for s in self.steps.values()]
        return any(finding.unjudged for finding in findings)

    @property
    def dropped(self) -> list[r.Fate]:
        return [fate for fate in self.fates if not fate.finding.stays]

    def standing(self, e: r.Experiment) -> tuple[str, str]:
        """What has become of an experiment, and why. The user and distill come after the loop."""
        fate = next((f for f in self.dropped if f.number == e.number), None)
        if (ruling := self.rulings.get(e.number)) and not (ruling.accepted and fate):
            return "accepted" if ruling.accepted else "dropped", str(ruling)
        if fate:
            return "dropped", f"Distill dropped it. {fate.finding.reason}"
        return e.status, e.reason

    @property
    def tip(self) -> str:
        return self.ratchet.tip

    def experiment(self, number: int) -> r.Experiment | None:
        return next((e for e in self.experiments if e.number == number), None)

    def stones_of(self, e: r.Experiment) -> list[r.Experiment]:
        """The experiments that `e` builds on, directly or not, oldest first."""
        found: dict[int, r.Experiment] = {}
        for stone in filter(None, map(self.experiment, e.lineage.builds_on)):
            found |= {each.number: each for each in (*self.stones_of(stone), stone)}
        return [found[number] for number in sorted(found)]

    @property
    def stones(self) -> list[r.Experiment]:
        """The experiments that can serve as stepping stones.

        They passed the checks and are not in the tip, and the user has dropped neither them nor any
        that they build on.
        """
        held = self.ratchet.held
        passed = (e for e in self.experiments if e.commit and (e.kept or e.status == "discard"))
        refused = {number for number, ruling in self.rulings.items() if not ruling.accepted}
        return [
            e
            for e in passed
            if e.number not in held | refused
            if not (refused and refused & {stone.number for stone in self.stones_of(e)})
        ]

    def land(self, e: r.Experiment) -> None:
        """Add an experiment, or replace its first measurement. A keep moves the ratchet."""
        if e.again and (first := self.experiment(e.number)):
            self.first_trials[e.number], self.retrials = first, self.retrials + 1
            self.experiments[self.experiments.index(first)] = e
        else:
            self.experiments.append(e)
        if e.lineage.against:
            self._line_faced[e.number] = self.ratchet.runs
        if e.kept:
            move = self.ratchet.start_afresh if e.lineage.against else self.ratchet.keep
            self.ratchet = move(self._link(e))
            self.forget_distill()

    def overrule(self, ruling: r.Ruling) -> None:
        self.rulings[ruling.number] = ruling
        self.all_rulings.append(ruling)
        if not ruling.accepted:
            self.ratchet = self.ratchet.drop(ruling.number, ruling.commit)
        elif ruling.commit != ruling.parent and (e := self.experiment(ruling.number)):
            on_tip = e.but(parent=ruling.parent, commit=ruling.commit)
            self.ratchet = self.ratchet.keep(self._link(on_tip))
        self.forget_distill()

    def _link(self, e: r.Experiment) -> Link:
        """Make the ratchet's link for an experiment, and remember the experiment for `line`."""
        self._linked[e.number] = e
        stones = frozenset(stone.number for stone in self.stones_of(e))
        runs = self._line_faced.get(e.number, ()) if e.lineage.against else ()
        if e.trial.runs:
            runs += (e.trial.runs,)
        return Link(e.number, e.parent, e.commit, stones, runs)

    @property
    def best(self) -> float | None:
        """The tip's value. Among another tool's claims, the best that it kept."""
        standing = (e.value for e in self.experiments if e.kept or e.status == "baseline")
        values = [value for value in (self.segment.baseline, *standing) if value is not None]
        if values and self.segment.imported:
            return min(values) if self.segment.direction == "lower" else max(values)
        if self.tip == self.segment.base_commit:
            return self.segment.baseline
        # A tip that the user made by a ruling has not been measured.
        return next((e.value for e in self.kept if e.commit == self.tip), None)

    @property
    def tip_scores(self) -> Scores:
        """Each example's score in one run of the tip, on the main scenario."""
        for e in reversed(self.experiments):
            if (runs := e.trial.runs) and runs.tables and self.tip in (e.rival, e.commit):
                side = CANDIDATE if self.tip == e.commit else BASE
                run = runs.solo.at(0)[side]
                return runs.tables[int(run[EXAMPLES])]
        preflight = self.segment.preflight
        if preflight and self.tip == self.segment.base_commit:
            return preflight.calibration["main"].examples
        return {}

    @property
    def measured_ends(self) -> tuple[float, float] | None:
        """The values of the base and of the final tree, each run alone, when distill ended."""
        total = self.distilled and self.distilled.total
        for step in self.steps.values():
            if step.question == "total" and step.finding == total and total and total.main:
                runs = step.runs.get("serial") or step.runs["main"]
                metric = self.segment.metric
                return median(runs.alone(metric, BASE)), median(runs.alone(metric, CANDIDATE))
        return None

    @property
    def drifts(self) -> bool:
        """Whether the metric is a noisy timing, whose values shift with the machine's speed."""
        config, preflight = self.segment.config, self.segment.preflight
        if not (config and preflight):
            return False
        if self.segment.metric in preflight.calibration["main"].method.exact:
            return False
        return config.benchmark.but(unit=self.segment.unit).is_clocked

    def comparable_trials(self) -> list[r.Experiment]:
        """Every experiment in the order of landing, also those that were measured again later.

        Timings drift with the machine's speed, and one run's score moves with its seed. So such a
        value is replaced by its rival's, moved by the measured gain.
        """
        trials, _ = self._levels()
        return trials

    def values_by_commit(self) -> dict[str, float | None]:
        """Each tree's value, as `comparable_trials` has it. A ruling's tip's is worked out."""
        _, by_commit = self._levels()
        return by_commit

    def _levels(self) -> tuple[list[r.Experiment], dict[str, float | None]]:
        trials = [*self.first_trials.values(), *self.experiments]
        by_commit = {self.segment.base_commit: self.segment.baseline}
        if self.segment.imported:
            return trials, by_commit
        events: list[r.Experiment | r.Ruling] = [*trials, *self.all_rulings]
        is_corrected, trials = self.drifts or self.explored, []
        for e in sorted(events, key=lambda event: event.time):
            if isinstance(e, r.Ruling):
                ruled, before = self.experiment(e.number), by_commit.get(e.parent)
                ratio = _ratio(ruled) if ruled and e.commit != e.parent else 1
                by_commit[e.commit] = before and before * (ratio if e.accepted else 1 / ratio)
                continue
            if e.comparison and is_corrected and (before := by_commit.get(e.rival)):
                e = e.but(value=before * _ratio(e))
            elif e.comparison and e.rival in {ruling.commit for ruling in self.all_rulings}:
                by_commit[e.rival] = median(base for base, _ in e.comparison.pairs)
            by_commit[e.commit] = e.value
            trials.append(e)
        return trials, by_commit

    @property
    def gain_so_far(self) -> float | None:
        """The tip's gain over the base by the loop's pairs, in percent. It leans high."""
        base, tip = self.segment.baseline, self.values_by_commit().get(self.tip)
        if not base or tip is None:
            return None
        return 100 * (base - tip) / abs(base) * (1 if self.segment.direction == "lower" else -1)

    def comparable_values(self) -> dict[int, float | None]:
        """Each experiment's value by its number, corrected for the machine's drift."""
        return {e.number: e.value for e in self.comparable_trials()}

    def forget_distill(self) -> None:
        self.distilling = self.distilled = self.finalized = None
        self.steps, self.step_proposals = {}, {}


def _ratio(e: r.Experiment) -> float:
    """The candidate's value over the base's, by its pairs."""
    pairs = e.comparison.pairs if e.comparison else []
    return median([candidate / base for base, candidate in pairs if base] or [1]) or 1
