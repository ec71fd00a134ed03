"""What a campaign gives to the shared memory and takes from it. A failure here stops nothing."""

from typing import NamedTuple

from ..campaign.journal import Journal
from ..campaign.project import Project
from ..common.errors import CampaignError
from ..common.text import likeness, one_line
from ..config.folder import Folder
from ..ledger.history import History
from ..ledger.records import Experiment
from . import store

RECALLED = 6
CONSIDERED = 1000


class Recalled(NamedTuple):
    wins: list[store.Memo] = []
    dead_ends: list[store.Memo] = []
    open: list[store.Memo] = []  # never shown to gain or to lose


def _identity(folder: Folder, history: History) -> str:
    """Name a campaign by its folder and its start, since a folder can be used again."""
    return f"{folder.path}@{history.segments[0].segment.time:.0f}"


def remember(project: Project, journal: Journal, experiment: Experiment) -> None:
    """Save an experiment in the shared memory, with the stepping stones that it brought along."""
    config, reply = project.config, experiment.reply
    if config.memory.share == "off" or experiment.status == "rejected" or reply.failure:
        return
    stones = journal.now.stones_of(experiment) if experiment.kept else []
    memo = _memo(project, journal, experiment)
    if stones and experiment.lineage.move != "combination":
        brought = one_line("; ".join(e.description for e in stones))
        memo = memo._replace(description=f"{memo.description} (with {brought})")
    memos = [memo]
    memos += [_memo(project, journal, e)._replace(status="stone") for e in stones if not e.kept]
    try:
        for memo in memos:
            store.save(memo)
    except CampaignError as error:
        journal.warn(str(error))


def _memo(project: Project, journal: Journal, experiment: Experiment) -> store.Memo:
    config, reply, found = project.config, experiment.reply, experiment.comparison
    return store.Memo(
        repository=str(project.repository.common),
        campaign=_identity(project.folder, journal.history),
        number=experiment.number,
        name=config.name,
        task_type=config.task_type,
        description=reply.description,
        hypothesis=reply.hypothesis,
        status="unresolved" if experiment.undecided else experiment.status,
        reason=experiment.reason,
        gain_pct=experiment.gain_pct,
        new_best=experiment.kept and found is not None and found.verdict == "better",
        inspired_by=reply.inspired_by or experiment.strategy,
        time=experiment.time,
    )


def recall(project: Project, journal: Journal) -> Recalled:
    """Other campaigns' most relevant results."""
    config, here = project.config, str(project.repository.common)
    if config.memory.share == "off":
        return Recalled()
    try:
        only = None if config.memory.share == "all" else here
        memos = store.load(only, _identity(project.folder, journal.history), CONSIDERED)
    except CampaignError as error:
        journal.warn(str(error))
        return Recalled()
    profiles = journal.now.profiles
    spots = [spot.name for spot in profiles[-1].hotspots] if profiles else []
    topic = " ".join([config.goal, *config.scope, *spots])

    def relevance(memo: store.Memo) -> float:
        kin = [memo.repository == here, memo.task_type == config.task_type].count(True)
        size = min(abs(memo.gain_pct or 0), 50) / 100
        return kin + size + 5 * likeness(topic, f"{memo.description} {memo.hypothesis}")

    latest = {memo.description: memo for memo in reversed(memos)}.values()
    ranked = sorted(latest, key=relevance, reverse=True)
    return Recalled(
        wins=[memo for memo in ranked if memo.new_best][:RECALLED],
        dead_ends=[memo for memo in ranked if memo.status == "discard"][:RECALLED],
        open=[m for m in ranked if m.status in ("unresolved", "checks_failed")][:RECALLED],
    )
