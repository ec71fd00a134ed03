"""The same experiments, with a person or an outside agent editing between two calls."""

from pathlib import Path

from ...core.errors import InputError
from ...core.files import write_file
from ...ledger.facts import Reply
from ...ledger.records import Experiment, Proposal, Stopped
from ...rules.stopping import stop_reason
from ..knowledge.brief import write_brief
from ..session import Session
from . import hooks
from .loop import next_number
from .proposing import commit_edit
from .steps import Experiments


def reason_to_stop(session: Session) -> str | None:
    return stop_reason(session.config, session.history.now, session.history.cost)


def open_tree(session: Session) -> Path:
    """The tree to edit, at the tip. Edits that have not been tried yet stay."""
    tree, tip = session.proposer_tree(), session.history.now.tip
    if tree.open() is None or (tree.snapshot() == session.repository.tree_of(tree.open() or tip)):
        tree.checkout(tip)
    link = session.folder.path / "tree"
    if not link.exists() or link.resolve() != tree.root:
        link.unlink(missing_ok=True)
        link.symlink_to(tree.root)
    guard = session.folder.path / "conftest.py"
    if not guard.exists():  # or the user's own pytest would collect the tree's tests as well
        write_file(guard, 'collect_ignore = ["tree"]\n')
    return tree.root


def next_brief(session: Session) -> str:
    number, history = next_number(session, set()), session.history
    if not any(hook.event == "before" and hook.number == number for hook in history.hooks):
        # In a tree of its own, because the one being edited may hold untried work.
        hooks.before(session, number, session.proposer_tree(1), history.now.tip)
    brief = write_brief(session, number)
    write_file(session.folder.briefs / f"{number:03}.md", brief)
    return brief


def try_change(session: Session, reply: Reply) -> Experiment:
    now, tree = session.history.now, session.proposer_tree()
    open_tree(session)
    for interrupted in sorted(now.pending):
        experiment, newer_edits = _judge(session, interrupted)
        if not newer_edits:
            return experiment
    if reason := reason_to_stop(session):
        raise InputError(f"{reason} Raise the budget in campaign.toml, or distill.")
    draft = Proposal(number=next_number(session, set()), parent=tree.open() or now.tip, reply=reply)
    session.record(commit_edit(session, tree, draft, reply))
    return _judge(session, draft.number)[0]


def _judge(session: Session, number: int) -> tuple[Experiment, bool]:
    """The tree goes back to the tip, unless it holds edits that were not part of this one."""
    now, tree = session.history.now, session.proposer_tree()
    experiments, proposal, before = Experiments(session, None), now.pending[number], tree.snapshot()
    judged = session.repository.tree_of(proposal.commit) if proposal.commit else before
    experiment = experiments.run(number, 0)
    assert experiment
    if not proposal.change.files:
        session.listener.say(f"Edits count only in {tree.root}")
    if newer_edits := tree.snapshot() != judged:
        session.listener.say("The tree holds newer edits, so it was left as it is.")
    else:
        tree.checkout(now.tip)
    experiments.follow_up(experiment, 1)
    if reason := reason_to_stop(session):
        session.record(Stopped(reason=reason))
    return experiment, newer_edits
