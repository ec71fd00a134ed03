"""Branches to merge: the surviving commits on the base, whole or in independent parts."""

from collections.abc import Sequence

from ...core.bench import Bench
from ...core.errors import CampaignError, InputError
from ...core.measure.runner import RunFailed
from ...core.stats.runs import Comparison, Runs
from ...core.text import count, slug
from ...core.workspace import CommandFailed
from ...ledger.facts import Fate, Part
from ...ledger.records import Distilled, Finalized
from ...rules.verdict import judge_of
from ..session import Session
from .measuring import run_all_checks
from .pruning import judging_settings

Group = list[Fate]


def finalize(session: Session, accept_holdout_regression: bool = False) -> Finalized | None:
    distilled, now = _distilled(session), session.history.now
    blocked = distilled.blocked and not (accept_holdout_regression or now.finalized)
    if blocked:
        session.listener.say(
            "There is no final branch, because the holdout is worse. To have it anyway: "
            f"autoresearch-nb finalize {session.folder.path} --accept-holdout-regression"
        )
    if blocked or not distilled.survivors:
        # An earlier distill's branches no longer stand; those of an earlier segment do.
        branches, ours = session.branches, session.history.our_commits - {now.segment.base_commit}
        outdated = [
            b for b, head in branches.existing().items() if b != branches.main and head in ours
        ]
        branches.move(dict.fromkeys(b for b in outdated if not branches.checked_out(b)), ours)
        return None
    final = now.finalized or Finalized(
        branch=session.branches.final, commit=final_commit(session, distilled)
    )
    session.branches.keep(final.commit)
    session.branches.move({final.branch: final.commit}, session.history.our_commits)
    return now.finalized or session.record(final)


def _distilled(session: Session) -> Distilled:
    now, remedy = (
        session.planned and session.history.now,
        f"autoresearch-nb distill {session.folder.path}",
    )
    if not (now and now.distilled and now.distilling):
        raise InputError(f"Distill first: {remedy}")
    if now.distilling.settings != judging_settings(session.config):
        raise InputError(f"Checks, guards or thresholds have changed. Distill again: {remedy}")
    return now.distilled


def final_commit(session: Session, distilled: Distilled) -> str:
    return _commits_for(session, distilled.survivors, session.repository.tree_of(distilled.commit))


def _commits_for(session: Session, fates: Group, tree: str) -> str:
    """One commit for each change if that gives this tree, and otherwise one for all."""
    repository, now = session.repository, session.history.now
    assert now.distilled
    base, time = now.segment.base_commit, now.distilled.time
    commit: str | None = base
    for fate in fates:
        message = f"{fate.description}\n\n{_contribution(session, fate)}"
        commit = commit and repository.replay(fate.parent, fate.commit, commit, message, time)
    if commit and repository.tree_of(commit) == tree:
        return commit
    title = session.config.goal.partition("\n")[0] or count(len(fates), "measured change")
    body = "\n\n".join(f"* {fate.description}\n{_contribution(session, fate)}" for fate in fates)
    return repository.commit(tree, base, f"{title}\n\n{body}", time)


def _contribution(session: Session, fate: Fate) -> str:
    finding, metric = fate.finding, session.history.now.segment.metric
    found = {"main": finding.main, "the holdout": finding.holdout}
    lines = [f"Gain in {metric} on {where}: {c.gain}" for where, c in found.items() if c]
    method = ["Measured by taking this change out of the others."] if lines and fate.number else []
    return "\n".join([*lines, *method, finding.reason])


def propose_groups(session: Session, together: Sequence[Sequence[int]] = ()) -> list[Group]:
    """Changes that share a file, or that the user names together, form one group."""
    survivors = _distilled(session).survivors
    if unknown := {n for numbers in together for n in numbers} - {f.number for f in survivors}:
        raise InputError(f"Experiment {min(unknown)} is not among the survivors. Check --group.")

    def ties(group: Group) -> set[str | int]:
        numbers = {fate.number for fate in group}
        named = {index for index, wish in enumerate(together) if numbers & set(wish)}
        return {file for fate in group for file in fate.change.files} | named

    groups: list[Group] = []
    for fate in survivors:
        related = [group for group in groups if ties(group) & ties([fate])]
        groups = _merge([*groups, [fate]], [*related, [fate]], survivors)
    return groups


def _merge(groups: list[Group], chosen: list[Group], order: Group) -> list[Group]:
    merged = sorted((fate for group in chosen for fate in group), key=order.index)
    rest = [group for group in groups if group not in chosen]
    return sorted([*rest, merged], key=lambda group: order.index(group[0]))


def split(session: Session, final: Finalized, together: Sequence[Sequence[int]] = ()) -> Finalized:
    base, order = session.history.now.segment.base_commit, _distilled(session).survivors
    passed: dict[str, bool] = {}

    def passes(group: Group) -> bool:
        commit = _part_commit(session, group, final.commit)
        if commit not in passed:
            session.doing(group[0].description)
            passed[commit] = session.measure(run_all_checks, commit).finding.stays
        return passed[commit]

    groups = propose_groups(session, together)
    while len(groups) > 1 and (broken := next((g for g in groups if not passes(g)), None)):
        others = [group for group in groups if group != broken]
        helps = (g for g in others if passes(sorted(broken + g, key=order.index)))
        groups = _merge(groups, [broken, next(helps, others[0])], order)
    parts = []
    for index, group in enumerate(groups, 1):
        commit = _part_commit(session, group, final.commit)
        branch = f"{session.branches.main}-part-{index}-{slug(group[0].description)}"
        comparison, runs = session.measure(_measure_alone, base, commit)
        numbers = [fate.number for fate in group]
        parts.append(
            Part(branch=branch, commit=commit, numbers=numbers, comparison=comparison, runs=runs)
        )
    _require_whole(session, parts, final.commit)
    branches, ours = session.branches, session.history.our_commits
    old = {
        b: None
        for b, head in branches.existing().items()
        if "-part-" in b.removeprefix(branches.main) and head in ours
    }
    for part in parts:
        branches.keep(part.commit)
    branches.move({**old, **{part.branch: part.commit for part in parts}}, ours)
    return session.record(Finalized(branch=final.branch, commit=final.commit, parts=parts))


def _part_commit(session: Session, group: Group, final: str) -> str:
    """The group's files as they are in the final tree."""
    repository, base = session.repository, session.history.now.segment.base_commit
    paths = {repository.prefix + file for fate in group for file in fate.change.files}
    tree = repository.apply(repository.diff(base, final, sorted(paths)), base)
    assert tree
    return _commits_for(session, group, tree)


def _require_whole(session: Session, parts: list[Part], final: str) -> None:
    repository, base = session.repository, session.history.now.segment.base_commit
    whole: str | None = base
    for part in parts:
        whole = whole and repository.replay(base, part.commit, whole, "split")
    if whole is None or repository.tree_of(whole) != repository.tree_of(final):
        raise CampaignError("The parts do not add up to the final tree, so none was made.")


def _measure_alone(bench: Bench, base: str, part: str) -> tuple[Comparison | None, Runs | None]:
    try:
        draws = bench.draws(base, part)
        return draws.ask(lambda drawn: judge_of(bench.config, drawn).summarize()), draws.runs()
    except (CommandFailed, RunFailed):
        return None, None
