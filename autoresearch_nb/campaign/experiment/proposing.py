"""From a brief to a committed change that is on record."""

import time
from contextlib import nullcontext
from dataclasses import replace

from ...core.errors import CampaignError
from ...core.files import write_file
from ...core.text import duration, redact
from ...core.workspace import Tree
from ...ledger.facts import Change, Reply
from ...ledger.records import Experiment, Notice, Proposal
from ...proposers.protocol import Proposer, Request, Tried, Unavailable
from ...rules.change import inspect
from ..session import Session
from .watch import watching


class Paused(CampaignError):
    """The campaign cannot go on now, and can be resumed later."""


def request_for(session: Session, tree: Tree, parent: str, brief: str) -> Request:
    with session.writing:
        now, spent = session.history.now, session.history.cost
        values = now.comparable_values()
        done = [e for e in now.experiments if not _now_allowed(session, e)]
        tried = [Tried(e.reply, values[e.number]) for e in done]
        earlier = [e for stretch in session.history.stretches[:-1] for e in stretch.kept]
        tried += [Tried(e.reply, None) for e in earlier]  # they are part of the base now
        tried += [Tried(proposal.reply, None) for proposal in now.pending.values()]
    left = session.config.budget.max_cost_usd
    if left and spent:
        left = 0 if spent.usd is None else left - spent.usd  # unknown is never taken for zero
    return Request(
        tree=tree,
        parent=parent,
        scope=session.scope,
        files=session.scope.editable(session.repository.files(parent)) if brief else [],
        brief=brief,
        goal=session.config.goal,
        direction=session.config.benchmark.direction,
        tried=tried,
        dollars_left=left,
    )


def _now_allowed(session: Session, e: Experiment) -> bool:
    """It was rejected for a scope that the user has since corrected."""
    refused = e.reason.endswith("outside the scope.") and e.change.files
    return bool(refused) and not any(map(session.scope.objection, e.change.files))


def ask(
    session: Session, proposer: Proposer, request: Request, draft: Proposal, start: str
) -> Proposal | None:
    """Let the proposer edit a tree that holds `start`. None if it has no ideas left."""
    label = draft.step or f"{draft.number:03}" + (f"-repair-{draft.repairs}" * bool(draft.repairs))
    if request.brief:
        write_file(session.folder.briefs / f"{label}.md", redact(request.brief))
    with watching(session, label) if not proposer.instant else nullcontext():
        started = time.monotonic()
        reply = _patiently(session, proposer, request, start, label)
        seconds = round(time.monotonic() - started, 3)
        draft = draft.model_copy(update={"seconds": seconds, "time": time.time()})
        proposal = commit_edit(session, request.tree, draft, reply)
        if reply.complete and not proposal.change.files and not draft.step:
            if reply.cost:
                session.record(Notice(cost=reply.cost))
            return None
        return session.record(proposal)


def _patiently(
    session: Session, proposer: Proposer, request: Request, start: str, label: str
) -> Reply:
    waits = iter(session.config.proposer.waits_s)
    while True:
        session.doing(label)
        session.progress("proposing")
        request.tree.checkout(start)
        try:
            return proposer.propose(request)
        except Unavailable as outage:
            if outage.cost:
                session.record(Notice(cost=outage.cost))
                if request.dollars_left is not None:
                    left = request.dollars_left - (outage.cost.usd or 0)
                    request = replace(request, dollars_left=left)
            if (wait_s := next(waits, None)) is None:
                raise Paused(f"{outage}\nRun again later to resume.") from None
            session.listener.say(f"{outage}\nTrying again in {duration(wait_s)}.")
            _wait(session, wait_s)


def _wait(session: Session, seconds: float) -> None:
    until = time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0:
        if session.folder.stop_request.exists():
            raise Paused("Stopped by the user while the proposer was unavailable.")
        session.progress(f"the proposer is unavailable; trying again in {duration(left)}")
        time.sleep(min(left, 1))


def commit_edit(session: Session, tree: Tree, draft: Proposal, reply: Reply) -> Proposal:
    """Whatever the proposer did with git, its change is the difference in the files."""
    if draft.repairs:  # a repair is still the same experiment
        kept = {"description": draft.reply.description, "hypothesis": draft.reply.hypothesis}
        reply = reply.model_copy(update=kept | {"flags": [*{*reply.flags, *draft.reply.flags}]})
    if not reply.description:
        reply = reply.model_copy(update={"description": "A change without a description"})
    if reply.rejection:
        return draft.model_copy(update={"reply": reply, "commit": "", "change": Change()})
    edited = tree.snapshot() if tree.root.is_dir() else None
    if edited is None:
        tree.remove()
        return commit_edit(
            session, tree, draft, _rejected(reply, "Git cannot read the edited tree.")
        )
    commit = session.repository.commit(edited, draft.parent, commit_message(reply))
    return examine(session, draft, reply, commit)


def examine(session: Session, draft: Proposal, reply: Reply, commit: str) -> Proposal:
    change, patch, objection = inspect(
        session.repository, session.scope, draft.parent, commit, reply.flags
    )
    if patch:
        session.branches.keep(commit)
    if objection:
        reply = _rejected(reply, objection)
    return draft.model_copy(
        update={"reply": reply, "commit": commit if patch else "", "change": change}
    )


def commit_message(reply: Reply) -> str:
    return redact(f"{reply.description}\n\n{reply.hypothesis}".strip())


def _rejected(reply: Reply, why: str) -> Reply:
    return reply.model_copy(update={"rejection": why})
