"""What a campaign gives to the shared memory and takes from it. A failure here stops nothing."""

from ...core.errors import CampaignError
from ...core.text import likeness
from ...ledger.records import Experiment
from ..session import Session
from . import store

RECALLED = 6
CONSIDERED = 1000


def _identity(session: Session) -> str:
    return f"{session.folder.path}@{session.history.stretches[0].segment.time:.0f}"


def remember(session: Session, experiment: Experiment) -> None:
    config, reply, found = session.config, experiment.reply, experiment.comparison
    if config.memory.share == "off" or experiment.status == "rejected" or reply.failure:
        return
    memo = store.Memo(
        repository=str(session.repository.common),
        campaign=_identity(session),
        number=experiment.number,
        name=config.name,
        task_type=config.task_type,
        description=reply.description,
        hypothesis=reply.hypothesis,
        status=experiment.status,
        reason=experiment.reason,
        gain_pct=experiment.gain_pct,
        new_best=experiment.kept and found is not None and found.verdict == "better",
        inspired_by=reply.inspired_by or experiment.strategy,
        time=experiment.time,
    )
    try:
        store.save(memo)
    except CampaignError as error:
        session.warn(str(error))


def recall(session: Session) -> tuple[list[store.Memo], list[store.Memo]]:
    """Other campaigns' most relevant wins and dead ends."""
    config, here = session.config, str(session.repository.common)
    if config.memory.share == "off":
        return [], []
    try:
        only = None if config.memory.share == "all" else here
        memos = store.load(only, _identity(session), CONSIDERED)
    except CampaignError as error:
        session.warn(str(error))
        return [], []
    spots = [spot.name for p in session.history.now.profiles[-1:] for spot in p.hotspots]
    topic = " ".join([config.goal, *config.scope, *spots])

    def relevance(memo: store.Memo) -> float:
        kin = (memo.repository == here) + (memo.task_type == config.task_type)
        size = min(abs(memo.gain_pct or 0), 50) / 100
        return kin + size + 5 * likeness(topic, f"{memo.description} {memo.hypothesis}")

    ranked = {m.description: m for m in sorted(memos, key=relevance, reverse=True)}.values()
    dead = [memo for memo in ranked if memo.status in ("discard", "checks_failed")]
    return [memo for memo in ranked if memo.new_best][:RECALLED], dead[:RECALLED]
