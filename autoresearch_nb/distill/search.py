"""A parameter search's result as one change, less the parameters that do not matter."""

import os
from itertools import pairwise, takewhile

from ..campaign.project import Project
from ..changes.inspection import inspect
from ..config.settings import Parameter
from ..git.paired_scripts import paired_scripts, with_scripts_in_step
from ..git.repository import Repository
from ..ledger.patch_files import save_patch
from ..ledger.records import Experiment, Proposal
from ..ledger.segment import SegmentHistory
from ..proposers.constants import describe, find_constant, labelled
from .questions.removal import Removal
from .standing import Asks


def with_search_as_one(project: Project, now: SegmentHistory, examiner: Asks) -> list[Experiment]:
    """The tip's line, in which the steps of a search at its end have become one change."""
    steps = _searched(now.line)
    if not steps or steps[-1].commit != now.tip or now.accepted:
        return now.line
    return [*now.line[: -len(steps)], _as_one_change(project, steps, examiner)]


def _searched(line: list[Experiment]) -> list[Experiment]:
    """The latest changes, as far back as a search made them, one on the other."""
    found = list(takewhile(lambda e: e.reply.parameters, reversed(line)))[::-1]
    unbroken = all(earlier.commit == later.parent for earlier, later in pairwise(found))
    return found if unbroken else []


def _as_one_change(project: Project, steps: list[Experiment], examiner: Asks) -> Experiment:
    """Merge a search's steps into one experiment.

    Each parameter in turn is put back as it was, and stays so if its new value earns nothing.
    """
    repository, start, last = project.repository, steps[0].parent, steps[-1]
    known, commit = labelled(project.config.proposer.parameters), last.commit
    point = dict(last.reply.parameters)
    for label in [label for label in point if label in known]:
        tree = _reset(repository, known[label], start, commit)
        # This is the only parameter still changed. Distill judges it later, like any change.
        if tree == repository.tree_of(start):
            continue
        without = repository.commit(tree, start, "distill", time=0)
        if tree != repository.tree_of(commit):
            question, title = Removal(strong=last.status == "keep"), f"With {label} as it was"
            finding = examiner.ask(question, title, without, commit, [last.number]).finding
            if finding.stays or finding.small:
                continue
        commit = without
        del point[label]
    reply = last.reply.but(description=describe(point), parameters=point)
    commit = repository.commit(repository.tree_of(commit), start, reply.description, time=0)
    project.branches.keep(commit)
    change = inspect(repository, project.scope, start, commit, []).change
    whole = Proposal(number=last.number, parent=start, commit=commit, reply=reply)
    patch, _ = save_patch(project.folder.patches, repository, f"search{last.number:03}-all", whole)
    strongest = next((e for e in steps if e.status == "keep"), steps[0]).trial
    return last.but(
        parent=start, commit=commit, change=change, reply=reply, patch=patch, trial=strongest
    )


def _reset(repository: Repository, parameter: Parameter, start: str, commit: str) -> str:
    """The tree of `commit`, with one parameter put back to its value in `start`."""
    name = os.path.normpath(parameter.file)
    old, new = (
        repository.source(c, name).decode(errors="surrogateescape") for c in (start, commit)
    )
    place = find_constant(new, parameter)
    text = new[: place.start] + old[find_constant(old, parameter)] + new[place.stop :]
    tree = repository.with_sources(commit, {name: text.encode(errors="surrogateescape")})
    partners = {s: repository.read(start, s) for s in paired_scripts(repository, start, name)}
    tree = repository.only_cells_changed(repository.rewritten(tree, partners), start)
    return with_scripts_in_step(repository, start, tree)[0]
