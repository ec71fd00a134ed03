"""Distill: judging every kept change again on the final tree, and measuring the total."""

from functools import partial
from math import sqrt
from statistics import fmean

from ..bench.pairs.calibrate import PAIRS
from ..campaign.journal import Journal
from ..campaign.measurer import Measurer
from ..campaign.project import Project
from ..common.errors import InputError
from ..common.keys import redact
from ..common.version import RULES
from ..config.fingerprint import scripts_stamp
from ..core.ratchet import shift
from ..core.stats.estimate import noise_pct
from ..knowledge.profiling import profile
from ..ledger.records import Distilled, Distilling
from ..ledger.segment import SegmentHistory
from ..proposers.protocol import Proposer
from ..proposing.asking import Proposing
from .examiner import Examiner
from .fates import first_fates
from .outputs import with_fresh_outputs
from .pruning import Pruning
from .questions.soundness import ChangedLines, PlantedFaults
from .search import with_search_as_one
from .simplifying import simplify
from .soundness import Soundness
from .standing import Standing
from .warnings import main_only_warnings, total_warnings

JUDGING = {"thresholds", "behaviour", "checks", "final_checks", "guards", "lcov", "sandbox"}


def is_distill_current(project: Project, now: SegmentHistory) -> bool:
    """Whether distill has begun, under the settings and the probe that are in force."""
    config, earlier = project.config, now.distilled_under
    if not (now.distilling and earlier):
        return False
    if config.behaviour.command and now.distilled_scripts != scripts_stamp(project.folder, config):
        return False
    if now.unjudged and config.budget != earlier.budget:
        return False
    # The ledger's copy has had its keys taken out.
    ours, theirs = (redact(c.model_dump_json(include=JUDGING)) for c in (config, earlier))
    return ours == theirs


def distill(
    project: Project,
    journal: Journal,
    measurer: Measurer,
    proposing: Proposing,
    proposer: Proposer | None,
) -> Distilled:
    now, criteria = journal.now, project.config.criteria
    _begin_or_resume(project, journal)
    if now.distilled:
        return now.distilled
    examiner = Examiner(project, journal, measurer)
    standing = _standing(project, now, examiner)
    soundness = Soundness(standing, has_cases=now.known_cases is not None, sealed=now.sealed)
    pruning = Pruning(standing, soundness, criteria)

    pruning.prune()
    may_simplify = examiner.has_runs_to_spare or now.step_proposals
    if proposer and proposer.takes_brief and standing.survivors and may_simplify:
        pruning.warnings += simplify(project, now, proposing, proposer, standing, soundness)
    total = pruning.measure_sound_tree()
    if total and examiner.has_time:
        examiner.ask(ChangedLines(), "Changed lines", standing.base, standing.current)
    if total and examiner.has_time and soundness.has_cases:
        examiner.ask(PlantedFaults(), "Planted faults", standing.base, standing.current)
    profiled = {each.commit for each in now.profiles}
    # The report's picture is not worth one of a few counted runs.
    has_room = examiner.has_time and not project.config.budget.max_runs
    if total and has_room and profiled and standing.current not in profiled:
        profile(journal, measurer, "final", standing.current)

    fates = list(standing.fates.values())
    warnings = list(dict.fromkeys(pruning.warnings))
    warnings += [*total_warnings(criteria, total), *main_only_warnings(criteria, fates)]
    distilled = Distilled(commit=standing.current, fates=fates, total=total, warnings=warnings)
    return journal.record(with_fresh_outputs(project, journal, measurer, distilled))


def _begin_or_resume(project: Project, journal: Journal) -> None:
    """Steps on record are used again, unless what judged them has changed."""
    now = journal.now
    if now.uncarried:
        raise InputError(
            f"A rebase is unfinished. First: autoresearch-nb rebase {project.folder.path} "
            f"--onto {now.segment.onto[:12]}"
        )
    begun_under_other_rules = now.distilling and now.distilling.rules != RULES and not now.distilled
    if begun_under_other_rules or not is_distill_current(project, now):
        journal.record(Distilling(tip=now.tip))


def _standing(project: Project, now: SegmentHistory, examiner: Examiner) -> Standing:
    line = with_search_as_one(project, now, examiner)
    return Standing(
        examiner,
        shift=partial(shift, project.repository),
        base=now.segment.base_commit,
        current=now.tip if line == now.line else line[-1].commit,
        line=line,
        fates=first_fates(now, line),
        accepted={number: ruling for number, ruling in now.rulings.items() if ruling.accepted},
        noise_pct=_noise_in_the_loop(now),
        explored=now.explored,
    )


def _noise_in_the_loop(now: SegmentHistory) -> float:
    """The standard deviation of one pair's gain, pooled over preflight and the experiments."""
    assert now.segment.preflight
    compared = [e.comparison.pairs for e in now.experiments if e.comparison]
    seen = [(noise_pct(pairs), len(pairs) - 1) for pairs in compared if len(pairs) > 1]
    seen.append((now.segment.preflight.calibration["main"].noise_pct, PAIRS - 1))
    return round(sqrt(fmean([noise**2 for noise, _ in seen], [weight for _, weight in seen])), 6)
