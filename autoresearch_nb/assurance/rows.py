"""What has and has not been shown of the final branch."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from ..behaviour.wording import growth_detail, lines_detail, planted_detail, same_results
from ..bench.pairs.contrast import is_checksum
from ..bench.results import Growth, Planted, Probed
from ..common.file_kinds import is_prose
from ..common.text import count, one_line, some
from ..config.settings import Config
from ..core.stats.guards import parse_guard
from ..core.stats.runs import Comparison
from ..distill.warnings import gain_doubts, holdout_lags
from ..ledger.history import History
from ..ledger.records import Finding
from ..ledger.segment import SegmentHistory
from .checksums import altered_checksums
from .merging import Fit, dropped_but_merged, merging
from .suspicions import suspicions

State = Literal["shown", "doubt", "not_checked"]
Answer = tuple[State, str]


class Assurance(NamedTuple):
    name: str
    state: State
    detail: str
    figures: Mapping[str, int] = {}  # further fields of the row in JSON


def assurance(history: History) -> list[Assurance]:
    """A row for each question about the final branch. Empty until distill has left a tree."""
    now = history.now
    config, total = now.distilled_under, now.distilled.total if now.distilled else None
    if not (config and total):
        return []
    answers = {
        "gain": _gain(config, now, total, len(suspicions(history))),
        "checks": _checks(config, now),
        "behaviour": _behaviour(config, now),
        "changed_lines": _changed_lines(now),
        "growth": _growth(now),
        "holdout": _holdout(now, total, history.exposure),
        "sealed": _sealed(config, history),
        "workloads": _workloads(total),
        "mergeable": _mergeable(history),
    }
    planted = _planted(now) or Planted()
    figures = {"behaviour": {"planted": planted.planted, "caught": planted.caught}}
    return [Assurance(name, *answer, figures.get(name, {})) for name, answer in answers.items()]


def _gain(config: Config, now: SegmentHistory, total: Finding, suspected: int) -> Answer:
    if not (main := total.main):
        return "doubt", f"{total.reason} {_not_judged_alone(now)}".strip()
    if main.examples:
        runs = f"fresh runs: {main.examples.counts}"
    elif main.low_pct == main.high_pct:
        runs = "fresh runs"
    else:
        runs = count(len(main.pairs), "fresh pair")
    if main.verdict != "better" and config.benchmark.objectives:
        return "doubt", f"No gain without a loss is shown: {_each(main)}, on {runs}."
    if main.verdict != "better":
        return "doubt", f"No gain in {now.segment.metric} is shown: {main.gain}, on {runs}."
    doubts = gain_doubts(config.criteria, total)
    if main.examples and not (total.holdout and total.holdout.verdict == "better"):
        doubts.append("These examples chose the changes, and no holdout shows a gain.")
    if now.segment.preflight and now.segment.preflight.fixed_seed:
        doubts.append("Every run had one fixed seed, so it may be that seed's luck.")
    if suspected:
        noun = "warnings" if suspected > 1 else "warning"
        doubts.append(f"It may come from a shortcut: see the {noun}.")
    if total.unjudged:
        doubts.append(total.reason)
    name = "The workloads' geometric mean" if main.workloads else now.segment.metric
    gains = (
        f"With a plus for better: {_each(main)}"
        if config.benchmark.objectives
        else f"{name} gains {main.gain}"
    )
    said = [f"{gains}, on {runs}.", *doubts, _not_judged_alone(now)]
    return "doubt" if doubts else "shown", " ".join(said).strip()


def _each(found: Comparison) -> str:
    return some([str(row) for row in found.workloads])


def _not_judged_alone(now: SegmentHistory) -> str:
    """Name the changes that are known only through the total."""
    survivors = now.distilled.survivors if now.distilled else []
    is_open = [
        f
        for f in survivors
        if f.finding.unjudged or (now.explored and f.finding.outcome == "unresolved")
    ]
    numbers = some([str(fate.number) for fate in is_open], most=20)
    why = "for want of runs" if now.explored else "as the budget ran out"
    return f"Never shown by itself, {why}: experiment {numbers}." if numbers else ""


def _workloads(total: Finding) -> Answer:
    if not total.main:
        return "not_checked", "The total was not measured."
    if not (rows := total.main.workloads):
        return "not_checked", "One metric was judged, so other uses of the code may have lost."
    most = rows[0].max_loss_pct
    moved = f" Changed: {total.main.moved}." if total.main.moved else ""
    if lost := [str(row) for row in rows if row.high_pct < -most]:
        return "doubt", f"A loss of over {most:g}% is shown for {some(lost)}.{moved}"
    if unsure := [str(row) for row in rows if row.low_pct < -most]:
        return "doubt", f"A loss of over {most:g}% is not ruled out for {some(unsure)}.{moved}"
    return "shown", f"Of {count(len(rows), 'workload')}, none loses over {most:g}%.{moved}"


def _mergeable(history: History) -> Answer:
    if held := dropped_but_merged(history):
        return "doubt", " ".join(held)
    found = merging(history)
    if found.is_unsafe or found.fit == Fit.OVERLAPS:
        return (
            "doubt",
            f"{found.detail} `rebase` carries the changes over, and measures them again.",
        )
    if found.fit == Fit.BLOCKED:
        return "doubt", found.detail
    return "not_checked" if found.fit == Fit.UNKNOWN else "shown", found.detail


def _checks(config: Config, now: SegmentHistory) -> Answer:
    step, preflight = now.final_step("checks"), now.segment.preflight
    if not (step and step.checks and preflight):
        return "not_checked", "There are no checks."
    blind = {canary.subject for canary in preflight.canaries if not canary.noticed}
    said, doubts, testing = [], 0, 0
    for check in step.checks:
        name = f"`{one_line(check.command, 100)}`"
        if check.ran_no_tests:
            said.append(f"{name} ran no tests.")
            doubts += 1
        elif f"`{check.command}`" in blind:
            said.append(f"{name} passes, but also with the files in scope broken.")
        else:
            tests = f", with {count(check.tests.passed, 'test')}" if check.tests else ""
            said.append(f"{name} passes{tests}.")
            testing += 1
    if gap := _gap_in_checks(config, now):
        return "doubt", " ".join([*said, gap])
    return "shown" if testing and not doubts else "doubt", " ".join(said)


def _gap_in_checks(config: Config, now: SegmentHistory) -> str:
    """Say which changed files the checks were not seen to read. Empty if there is no gap.

    Unread prose is no gap, as long as they read some other changed file.
    """
    if not config.benchmark.canary:
        return "The canary is waived, so nothing shows that they run the changed code."
    step, survivors = now.final_step("lines"), now.distilled.survivors if now.distilled else []
    unchecked = step.unchecked if step else []
    if {name for fate in survivors for name in fate.change.files} - set(unchecked):
        unchecked = [name for name in unchecked if not is_prose(name)]
    return (
        f"No check fails with {some(unchecked)} broken, so none covers that." if unchecked else ""
    )


def _behaviour(config: Config, now: SegmentHistory) -> Answer:
    step, total = now.final_step("behaviour"), now.final_step("total")
    preflight = now.segment.preflight
    runs = total.runs.get("main") if total else None
    main = preflight.calibration["main"] if preflight else None
    if runs and main and (altered := altered_checksums(config, main, runs)):
        return "doubt", f"The output has changed: {altered[0]} is not the base's."
    if step and step.probed and step.probed.cases and now.scripts:
        planted, followed, doubt = _planted(now), now.final_step("lines"), now.scripts.doubt
        if planted and followed and followed.lines and planted.never_ran(followed.lines):
            doubt += " Some of those lines never ran, so what they do was not compared."
        return _compared(config, step.probed, planted, doubt.strip())
    why = _why_no_cases(config, step.probed if step else None)
    held = [guard for guard in config.guards if is_checksum(parse_guard(guard).metric)]
    covered = f" `{held[0]}` covers only the benchmark's own input." if held else ""
    return "not_checked", f"Results were not compared with the base's. {why}{covered}"


def _planted(now: SegmentHistory) -> Planted | None:
    step = now.final_step("planted")
    return step.planted if step else None


def _compared(config: Config, probed: Probed, planted: Planted | None, doubt: str) -> Answer:
    said = [same_results(probed, config.behaviour.tolerance)]
    if config.behaviour.ignore:
        said.append(f"Not compared: {', '.join(config.behaviour.ignore)}.")
    said.append(
        planted_detail(planted) if planted else "No faults were planted when this was distilled."
    )
    # A notebook has no other input. Code that a command runs may be given any.
    if probed.of_output == probed.cases and not config.benchmark.notebook:
        doubt = f"No other input was tried, so read the change for work that it skips. {doubt}"
    is_shown = planted and planted.is_convincing and not (doubt or probed.shows_little)
    return "shown" if is_shown else "doubt", " ".join([*said, doubt]).strip()


def _why_no_cases(config: Config, probed: Probed | None) -> str:
    if config.behaviour.command:
        return "The probe printed no case."
    if probed:
        return probed.note or "No call of the tests reaches the change."
    if config.recipe.watched_checks:
        return "There is no probe, and no Python test was seen to call the project."
    return "There is no probe."


def _growth(now: SegmentHistory) -> Answer:
    step = now.final_step("growth")
    growth = step.growth if step and step.growth else Growth()
    if growth.loss:
        return "doubt", f"{growth_detail(growth)} The change that causes this was accepted."
    return "shown" if growth.largest else "not_checked", growth_detail(growth)


def _changed_lines(now: SegmentHistory) -> Answer:
    step = now.final_step("lines")
    if not (step and (lines := step.lines)):
        return "not_checked", "They were not followed when this was distilled."
    if lines.never or lines.removed:
        return "doubt", lines_detail(lines)
    return "not_checked" if lines.other_files else "shown", lines_detail(lines)


def _holdout(now: SegmentHistory, total: Finding, exposure: str) -> Answer:
    if total.unjudged and now.distilled_under and now.distilled_under.benchmark.holdout:
        return "not_checked", "The budget ran out before it was measured."
    if not total.holdout and total.main and total.main.examples:
        return "doubt", "There is none, so the changes may only fit the examples that chose them."
    if not (found := total.holdout):
        return "not_checked", "There is none, so the gain is shown only for the benchmark's input."
    if not total.stays:
        return "doubt", f"It is worse than on the base: {found.gain}. {total.reason}"
    if not _holdout_is_other_input(now, total):
        return "doubt", f"It gains {found.gain}, but may be the same input as main."
    if found.verdict != "better":
        return "doubt", f"No gain is shown on this other input: {found.gain}."
    if holdout_lags(total):
        return "doubt", f"This other input gains {found.gain}, far less than the main one."
    hidden = (
        "" if exposure else " It was hidden from the proposer."
    )  # Otherwise the method says so.
    return "shown", f"This other input gains {found.gain}.{hidden}"


def _holdout_is_other_input(now: SegmentHistory, total: Finding) -> bool:
    """Whether the holdout is known to differ from the main input.

    Either preflight told the two apart, or a change moved them by plainly different amounts.
    """
    if now.segment.preflight and now.segment.preflight.holdout_differs:
        return True
    findings = [total, *(fate.finding for fate in now.fates)]
    return any(finding.main_only or holdout_lags(finding) for finding in findings)


def _sealed(config: Config, history: History) -> Answer:
    now, settings = history.now, config.sandbox
    total, rights = now.final_step("total"), "Measured code ran with the user's rights."
    if not config.recipe.wants_seal:
        return "not_checked", f"The sandbox is off. {rights}"
    if not (total and total.sealed):
        why = now.sealing.obstacle if now.sealing else ""
        return "doubt", f"{rights} {why or 'The host that measured could not seal it.'}"
    network = "the network" if settings.network else "no network"
    writes = (
        f"lasting writes only to {some(settings.writable)}"
        if settings.writable
        else "no lasting writes"
    )
    said = f"Measured code ran in a sandbox, with {network} and {writes}."
    if unsealed := [str(e.number) for e in now.experiments if e.trial.runs and not e.trial.sealed]:
        noun = "Experiments" if len(unsealed) > 1 else "Experiment"
        return "doubt", f"{said} {noun} {some(unsealed)} ran outside it."
    if history.unsealed_proposals:
        return "shown", said
    return "shown", f"{said} The proposer could alter only its own tree."
