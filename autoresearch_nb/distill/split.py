"""The final branch in independent parts, no two of which share a file."""

from collections.abc import Sequence

from ..bench.bench import Bench
from ..bench.pairs.runner import RunFailed
from ..bench.workspace import CommandFailed
from ..campaign.journal import Journal
from ..campaign.measurer import Measurer
from ..campaign.project import Project
from ..common.errors import CampaignError, InputError
from ..common.text import slug
from ..config.settings import Config
from ..core.stats.contest import Contest
from ..core.stats.runs import Comparison, Runs
from ..git.repository import Repository
from ..ledger.records import Finalized, Part
from ..ledger.segment import SegmentHistory
from .examiner import fresh_seeds
from .finalize import Group, commits_for, require_distilled
from .questions.question import Context
from .questions.soundness import AllChecks, SameResults


def propose_groups(survivors: Group, together: Sequence[Sequence[int]] = ()) -> list[Group]:
    """Group the changes that share a file, or that the user names together."""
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
    """Make one group of the chosen ones. Changes and groups follow `order`."""
    merged = sorted((fate for group in chosen for fate in group), key=order.index)
    rest = [group for group in groups if group not in chosen]
    return sorted([*rest, merged], key=lambda group: order.index(group[0]))


def split(
    project: Project,
    journal: Journal,
    measurer: Measurer,
    final: Finalized,
    together: Sequence[Sequence[int]] = (),
) -> Finalized:
    """Make and measure a branch for each group of changes that works without the others."""
    history, now = journal.history, journal.now
    base = now.segment.base_commit
    groups = _working_groups(project, journal, measurer, final, together)
    parts = []
    for index, group in enumerate(groups, 1):
        commit = _part_commit(project, now, group, final.commit)
        branch = f"{project.branches.main}-part-{index}-{slug(group[0].description)}"
        comparison, runs = measurer.measure(_measure_alone, base, commit, config=project.config)
        numbers = [fate.number for fate in group]
        parts.append(
            Part(branch=branch, commit=commit, numbers=numbers, comparison=comparison, runs=runs)
        )
    _require_whole(project.repository, base, parts, final.commit)
    _replace_part_branches(project, parts, history.our_commits)
    return journal.record(Finalized(branch=final.branch, commit=final.commit, parts=parts))


def _working_groups(
    project: Project,
    journal: Journal,
    measurer: Measurer,
    final: Finalized,
    together: Sequence[Sequence[int]],
) -> list[Group]:
    """Group the survivors, and merge groups until each passes the checks and the probe alone."""
    now = journal.now
    base, order = now.segment.base_commit, require_distilled(project, journal.history).survivors
    passed: dict[str, bool] = {}
    seeds = fresh_seeds(project.config, now)
    context = Context(project.config.criteria, now.differences, seeds, passed=[])
    questions = [AllChecks(), SameResults()] if seeds else [AllChecks()]

    def passes(group: Group) -> bool:
        commit = _part_commit(project, now, group, final.commit)
        if commit not in passed:
            journal.doing(group[0].description)
            passed[commit] = all(
                measurer.measure(question.answer, base, commit, context=context).finding.stays
                for question in questions
            )
        return passed[commit]

    groups = propose_groups(order, together)
    while len(groups) > 1 and (broken := next((g for g in groups if not passes(g)), None)):
        others = [group for group in groups if group != broken]
        helps = (g for g in others if passes(sorted(broken + g, key=order.index)))
        groups = _merge(groups, [broken, next(helps, others[0])], order)
    return groups


def _replace_part_branches(project: Project, parts: list[Part], ours: set[str]) -> None:
    """Point a branch at each part, and delete those of an earlier split."""
    branches = project.branches
    old = {
        name: None
        for name, head in branches.existing().items()
        if "-part-" in name.removeprefix(branches.main) and head in ours
    }
    for part in parts:
        branches.keep(part.commit)
    branches.move({**old, **{part.branch: part.commit for part in parts}}, ours)


def _part_commit(project: Project, now: SegmentHistory, group: Group, final: str) -> str:
    """A commit on the base that has the group's files as they are in the final tree."""
    repository, base = project.repository, now.segment.base_commit
    paths = {repository.prefix + file for fate in group for file in fate.change.files}
    tree = repository.apply(repository.diff(base, final, sorted(paths)), base)
    assert tree
    return commits_for(project, now, group, tree)


def _require_whole(repository: Repository, base: str, parts: list[Part], final: str) -> None:
    whole: str | None = base
    for part in parts:
        whole = whole and repository.replay(base, part.commit, whole, "split")
    if whole is None or repository.diff(whole, final):
        raise CampaignError("The parts do not add up to the final tree, so none was made.")


def _measure_alone(
    bench: Bench, base: str, part: str, config: Config
) -> tuple[Comparison | None, Runs | None]:
    try:
        draws = bench.draws(base, part)
        return draws.ask(lambda drawn: Contest.of(drawn, config.criteria).summarize()), draws.runs()
    except (CommandFailed, RunFailed):
        return None, None
