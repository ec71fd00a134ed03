"""Judging a proposal: by what it is, or else by its checks and runs."""

from collections.abc import Sequence
from functools import partial

from ..campaign.journal import Journal
from ..campaign.limits.budget import headline_runs
from ..campaign.measurer import Measurer
from ..campaign.project import Project
from ..campaign.trial import run_trial
from ..common.errors import InputError
from ..core.verdict import Verdict, decide
from ..ledger.records import Experiment, Proposal, Trial


def judge(
    project: Project,
    journal: Journal,
    measurer: Measurer,
    proposal: Proposal,
    seed: int | None = None,
) -> Trial:
    """`seed` is one under which an earlier form of this change failed. It is run first."""
    now, criteria = journal.now, project.config.criteria
    if verdict := verdict_without_runs(proposal, now.experiments):
        return Trial(verdict=verdict)
    allowances = now.ratchet.allowances(criteria)
    rule = partial(decide, criteria, proposal.change, allowances=allowances)
    journal.doing(f"{proposal.number:03} {proposal.reply.description}")
    trial = measurer.measure_leaving(
        headline_runs(project.config, now),
        run_trial,
        proposal.rival,
        proposal.commit,
        rule=rule,
        seed=seed,
        known=now.known_cases,
        may_end=not _runs_to_its_end(proposal, now.experiments),
    )
    if trial.verdict.cut_short == "budget" and proposal.lineage.carries:  # which must not be lost
        raise InputError(f"{trial.verdict.reason} Raise it under [budget], and rebase again.")
    return trial.but(allowances=allowances)


def verdict_without_runs(proposal: Proposal, earlier: Sequence[Experiment]) -> Verdict | None:
    """For a proposer that failed, an edit that is not allowed, and a patch that was tried."""
    if proposal.reply.failure:
        return Verdict(status="crash", reason=proposal.reply.failure)
    if proposal.reply.rejection:
        return Verdict(status="rejected", reason=proposal.reply.rejection)
    if same := next((e for e in earlier if _repeats(proposal, e)), None):
        reason = f"It repeats the patch of experiment {same.number}."
        return Verdict(status="rejected", reason=reason)
    return None


def _runs_to_its_end(proposal: Proposal, earlier: Sequence[Experiment]) -> bool:
    """A slow starter says so, or is proposed a second time."""
    identity = proposal.change.identity
    was_ended = any(e.trial.ended_at and e.change.identity == identity for e in earlier)
    return proposal.reply.slow_start or was_ended


def _repeats(proposal: Proposal, e: Experiment) -> bool:
    was_judged = e.status != "rejected" and not (e.reply.failure or e.trial.verdict.cut_short)
    if not was_judged or e.number == proposal.number:
        return False
    # A patch that lost on the tip may still win as a fresh start on the base, and the reverse.
    same_start = bool(e.lineage.against) == bool(proposal.lineage.against)
    alike = e.kept or e.parent == proposal.parent or same_start
    return alike and e.change.identity == proposal.change.identity
