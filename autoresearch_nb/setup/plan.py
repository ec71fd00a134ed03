"""Getting a campaign ready: a segment whose benchmark is the one in force."""

import platform
from collections.abc import Sequence
from functools import partial

from ..behaviour.probing import ProbingBench
from ..bench.freshness import BASE_FILE
from ..campaign import artifacts
from ..campaign.journal import Journal
from ..campaign.limits.budget import outlook
from ..campaign.limits.stopping import limit
from ..campaign.measurer import Measurer
from ..campaign.project import Project
from ..common.errors import InputError
from ..common.files import write_file
from ..config.fingerprint import changed_parts, fingerprint, scripts_stamp
from ..config.folder import Folder
from ..config.overrides import described
from ..config.settings import Config
from ..core.stats.runs import Calibration
from ..distill.finalize import final_commit
from ..knowledge.profiling import profile
from ..ledger.history import History
from ..ledger.records import Carried, Machine, Preflight, Segment, Started
from ..ledger.segment import SegmentHistory
from ..proposers.agent import PRESETS
from .create import require_readable_notebooks
from .preflight import naming_a_wrong_scope, preflight, rehearse, try_again, units_of
from .programs import changed_pythons
from .scripts import ProbeTryout, read_scripts, try_cases
from .sealing import reconsider_sealing, record_sealing, sealed_if_possible
from .seeds import fixed_seed
from .warnings import preflight_warnings

# The settings that preflight tries out.
SET_UP = "scope hidden edit_tests checks guards trees sandbox behaviour benchmark".split()


def ensure_planned(
    project: Project,
    journal: Journal,
    measurer: Measurer,
    new_segment: bool = False,
    afresh: bool = False,
    follow: bool = False,
) -> None:
    """Begin a segment if one is due, and record that the campaign starts.

    `afresh` repeats preflight if its settings have changed, which a plain run does not wait for.
    With `afresh` or `follow`, a campaign that has no experiment moves to the latest commit.
    """
    config, history = project.config, journal.history
    _require_prices(config)
    resumed = False
    if not history.planned:
        for name in project.branches.claim(may_rename=project.folder.cleared.exists()):
            journal.say(f"An earlier campaign's branch now stands as {name}.")
        begin_segment(project, journal, measurer, project.repository.resolve(config.base))
    elif base := _base_to_start_over(project, history, afresh, follow):
        begin_segment(project, journal, measurer, base, history.now.segment.onto, replaces=True)
    else:
        _continue_campaign(project, journal, measurer, new_segment)
        resumed = not new_segment
    _mention_what_is_fixed(project, journal)
    reconsider_sealing(config, journal, measurer)
    base, units = history.now.segment.base_commit, None
    if history.now.units is None:
        units = measurer.measure(units_of, base)
    _record_changed_scripts(project, journal, measurer, base)
    started = Started(config=config, machine=Machine.here(), units=units)
    started = started.but(overrides=described(project.overrides))
    if resumed:
        started = _with_preflight_reviewed(project, journal, measurer, started, afresh)
    journal.record(started)
    journal.move_branch_to_tip(project.branches)
    if resumed:
        _warn_of_changed_pythons(project, journal)
    if not history.now.profiles:
        profile(journal, measurer, "baseline")
    if not (resumed and history.now.experiments) and (
        said := outlook(config, history, limit(config, "max_iterations"))
    ):
        journal.say(said)


def _continue_campaign(
    project: Project, journal: Journal, measurer: Measurer, new_segment: bool
) -> None:
    """Stay in the current segment, or begin the next if that is asked for and has a reason."""
    now = journal.history.now
    project.repository.resolve(now.tip)  # raises if the commit is gone
    changed = changed_parts(now.segment.fingerprint, project.folder, project.config)
    if changed and not new_segment:
        raise InputError(
            f"The benchmark has changed since its baseline was taken ({', '.join(changed)}), "
            "so new figures would not compare with old ones. Undo that, or start a new "
            f"segment: autoresearch-nb run {project.folder.path} --new-segment"
        )
    if new_segment and (changed or now.distilled):
        begin_segment(project, journal, measurer, _next_base(project, now))
        if now.line and not now.distilled:
            journal.warn(
                "The base of this segment holds changes that the one before kept but did "
                "not distill. They will be in the final branch, unjudged."
            )
    elif not (project.folder.trees / "fixtures").is_dir():
        project.gather_fixtures()


def _record_changed_scripts(
    project: Project, journal: Journal, measurer: Measurer, base: str
) -> None:
    """Unless the ledger has the scripts as they are now, try the probe and record them."""
    scripts = journal.history.now.scripts
    if scripts and scripts.stamp == scripts_stamp(project.folder, project.config):
        return
    tryout = ProbeTryout()
    if project.config.recipe.compares_behaviour:
        tryout = measurer.measure(try_cases, base, editable=project.editable(base))
    journal.record(read_scripts(project, base, tryout))


def _with_preflight_reviewed(
    project: Project, journal: Journal, measurer: Measurer, started: Started, afresh: bool
) -> Started:
    """Add to `started` what the present settings change in preflight's findings and warnings."""
    history = journal.history
    base, found = history.now.segment.base_commit, history.now.segment.preflight
    if not found:
        return started
    if afresh and not _same_set_up(project.config, history.now):
        journal.say(f"Preflight on {base[:12]}: checks and canary.")
        found = measurer.measure(try_again, base, found=found, editable=project.editable(base))
        started = started.but(preflight=found)
    warnings = preflight_warnings(project, found, base)
    for warning in warnings:
        if warning not in history.now.warnings:
            journal.say(f"Warning: {warning}")
    return started.but(warnings=None if warnings == history.now.warnings else warnings)


def _warn_of_changed_pythons(project: Project, journal: Journal) -> None:
    found = journal.history.now.segment.preflight
    if found and found.host == platform.node():
        checkout, campaign = project.repository.root, project.folder.path
        for warning in changed_pythons(found.programs, checkout, campaign):
            journal.warn(warning)


def _same_set_up(config: Config, now: SegmentHistory) -> bool:
    """Whether preflight last ran with the same settings as those in `config`."""
    tried = now.tried_config
    return tried is not None and all(getattr(tried, key) == getattr(config, key) for key in SET_UP)


def has_passed_preflight(folder: Folder, config: Config, history: History) -> bool:
    """Whether preflight has passed with these very settings and scripts."""
    if not (history.planned and (scripts := history.now.scripts)):
        return False
    changed = changed_parts(history.planned.fingerprint, folder, config)
    same_scripts = scripts.stamp == scripts_stamp(folder, config)
    return _same_set_up(config, history.now) and same_scripts and not changed


def _base_to_start_over(project: Project, history: History, afresh: bool, follow: bool) -> str:
    """The commit on which to take the segment's baseline again. Empty if none is due.

    That is only done while no experiment is on record, since nothing is then lost by it.
    """
    now, config = history.now, project.config
    if now.experiments or now.pending or now.segment.carries:
        return ""
    base = now.segment.base_commit
    changed = changed_parts(now.segment.fingerprint, project.folder, config)
    if (afresh or follow or changed) and len(history.segments) == 1 and not now.segment.onto:
        base = project.repository.resolve(config.base)
    outdated = base != now.segment.base_commit or (afresh and not _same_set_up(config, now))
    return base if outdated or changed else ""


def _next_base(project: Project, now: SegmentHistory) -> str:
    """The base of the next segment. What distill dropped or held back does not come in again."""
    if now.finalized:
        return now.finalized.commit
    if not now.distilled:
        return now.tip
    stands = now.distilled.survivors and not now.distilled.blocked
    return final_commit(project, now, now.distilled) if stands else now.segment.base_commit


def _mention_what_is_fixed(project: Project, journal: Journal) -> None:
    """Tell the user if the base or the name has changed, since the campaign keeps the first."""
    first, config = journal.history.segments[0].segment, project.config
    if first.imported:
        return
    origin, rebased = journal.history.origin, journal.history.origin != first.base_commit
    if project.repository.find("HEAD" if rebased else config.base) != origin:
        journal.say(
            f"The base stays {origin[:12]}. To move to your checkout's commit, use `rebase`."
        )
    if config.name != first.name:
        journal.say(f"The branches keep their name, {first.branch}.")


def begin_segment(
    project: Project,
    journal: Journal,
    measurer: Measurer,
    base: str,
    onto: str = "",
    carries: Sequence[Carried] = (),
    replaces: bool = False,
) -> None:
    """Run preflight on `base`, and record the segment that starts there.

    `onto` and `carries` are for a rebase: the user's commit, and the changes to bring along. With
    `replaces`, the new segment takes the place of the current one.
    """
    config, repository = project.config, project.repository
    journal.say(f"Preflight on {base[:12]}: checks, calibration and canary.")
    editable = _editable_files(project, base)
    require_readable_notebooks(repository, base, [*editable, config.benchmark.notebook or ""])
    fixtures = project.gather_fixtures()
    write_file(project.folder.trees / BASE_FILE, base)
    work = partial(_try_everything, editable=editable)
    began = journal.clock.at_work()
    (found, tryout), obstacle = measurer.preflight(partial(sealed_if_possible, work=work), base)
    found = found.but(
        seconds=round(journal.clock.at_work() - began, 1),
        fixed_seed=fixed_seed(project, base, found.calibration["main"].method),
        editable=editable[:500],
        copied=fixtures.copied[:200],
        left_out=fixtures.left_out[:200],
    )
    scripts = read_scripts(project, base, tryout)
    if scripts.probed:
        found = found.but(experiment_s=found.experiment_s + scripts.probed.seconds)
    if scripts.calls:
        on_both_trees = 2 * config.behaviour.seconds
        found = found.but(experiment_s=found.experiment_s + on_both_trees)
    main, patches = found.calibration["main"], project.folder.locate(config.proposer.path)
    if config.proposer.kind == "patches" and patches.is_dir() and not any(patches.iterdir()):
        journal.say(f"There are no patches in {patches} yet.")
    project.branches.keep(base)
    journal.record(
        Segment(
            name=config.name,
            metric=config.benchmark.name,
            unit=_unit(config, main),
            direction=config.benchmark.direction,
            baseline=main.value,
            base_commit=base,
            branch=project.branches.main,
            config=config,
            machine=Machine.here(),
            fingerprint=fingerprint(project.folder, config),
            preflight=found,
            onto=onto,
            carries=list(carries),
            replaces=replaces,
            warnings=preflight_warnings(project, found, base),
        )
    )
    artifacts.fetch(project, journal, base, artifacts.of_base(project.folder, base), "The base")
    record_sealing(config, journal, obstacle)
    journal.record(scripts)
    project.folder.cleared.unlink(missing_ok=True)


def _editable_files(project: Project, base: str) -> list[str]:
    """The files that a proposer may edit. Raise if the scope matches only forbidden ones."""
    files = project.repository.files(base)
    editable = project.scope.editable(files)
    matching = list(project.scope.allowed.match_files(files))
    if matching and not editable:
        raise InputError(
            f"Nothing may be edited: {matching[0]} {project.scope.objection(matching[0])}. "
            "Widen `scope`, or set edit_tests = true."
        )
    return editable


def _unit(config: Config, main: Calibration) -> str:
    """The unit in which the metric is shown. Empty if its workloads have different ones."""
    names, known = main.method.workloads or [config.benchmark.name], main.units or {}
    of_a_suite = "_suite" in main.serial.base and config.benchmark.direction == "lower"
    usual = config.benchmark.shown_unit or ("ms" if of_a_suite and main.method.workloads else "")
    units = {known.get(name) or usual for name in names}
    return units.pop() if len(units) == 1 else ""


def _try_everything(
    bench: ProbingBench, base: str, editable: list[str]
) -> tuple[Preflight, ProbeTryout]:
    """Run the checks, the probe and preflight. Calibration takes longest, so it comes late."""
    rehearsal = rehearse(bench, base)
    with naming_a_wrong_scope(bench, base, editable):
        tryout = try_cases(bench, base, editable)
        return preflight(bench, base, editable, rehearsal), tryout


def _require_prices(config: Config) -> None:
    """Raise if there is a budget in dollars, but a proposer's cost in dollars cannot be known."""
    for member in config.proposer.members:
        silent = member.kind == "agent" and not PRESETS[member.agent or ""].reports_dollars
        unpriced = (silent or (member.kind == "llm" and member.base_url)) and not member.prices
        if config.budget.max_cost_usd and unpriced:
            raise InputError(
                f"max_cost_usd is set, but {member.agent or member.model} reports no dollars. Give "
                "the proposer `prices = { input = 3, output = 15 }`, in dollars a million tokens."
            )
