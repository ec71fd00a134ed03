"""Moving ideas through ideas.md as they are tried. The user's own lines are never pruned."""

import re
from pathlib import Path

from ..campaign.journal import Journal
from ..common.errors import InputError
from ..common.text import likeness, words
from ..ledger.records import Experiment
from .documents import IdeaList

# The ending that marks a line as written by the campaign, as in "(from experiment 7)".
OURS = re.compile(r" \((?:from )?experiment (\d+)[^()]*\)$")
STALE_AFTER = 25  # experiments
MOST_DECIDED = 40  # lines of ours under each of Tried and Rejected


def update(path: Path, journal: Journal, experiment: Experiment) -> None:
    try:
        with journal.lock:
            _update(ideas := IdeaList.read(path), experiment)
            ideas.write(path)
    except InputError as error:
        journal.warn(str(error))


def _update(ideas: IdeaList, experiment: Experiment) -> None:
    """Move the ideas that the experiment tried, add those that it suggests, and prune old ones."""
    reply, number = experiment.reply, experiment.number
    fresh = list(reply.ideas)
    if reply.rejected_for == "conflict":
        fresh.append(reply.description)
    elif experiment.status != "rejected":
        said = (reply.description, reply.hypothesis, reply.inspired_by)
        taken = [idea for idea in ideas.under("Promising") if _matches(OURS.sub("", idea), said)]
        for idea in taken:
            ideas.remove(idea)
        for idea in taken or [reply.description]:
            outcome = "could not tell" if experiment.undecided else experiment.status
            line = f"{OURS.sub('', idea)} (experiment {number}: {outcome})"
            ideas.add("Tried" if experiment.kept or experiment.undecided else "Rejected", line)
    for idea in fresh:
        if all(likeness(idea, OURS.sub("", known)) < 0.8 for known in ideas.everything()):
            ideas.add("Promising", f"{idea} (from experiment {number})")
    _prune(ideas, number)


def _prune(ideas: IdeaList, number: int) -> None:
    """Remove the campaign's own lines that are stale by experiment `number`, or too many."""
    for idea in ideas.under("Promising"):
        if (source := OURS.search(idea)) and number - int(source[1]) > STALE_AFTER:
            ideas.remove(idea)
    for heading in ("Tried", "Rejected"):
        for idea in list(filter(OURS.search, ideas.under(heading)))[:-MOST_DECIDED]:
            ideas.remove(idea)


def _matches(idea: str, said: tuple[str, ...]) -> bool:
    """Whether one of the proposer's texts has all the idea's words, or is much like it."""
    quoted = len(words(idea)) >= 2 and any(words(idea) <= words(text) for text in said)
    return quoted or any(likeness(idea, text) >= 0.6 for text in said)
