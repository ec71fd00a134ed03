"""Measuring another tool's kept commits again: each against its parent, then on our own tip."""

from functools import partial

from ..campaign.journal import Listener
from ..campaign.project import Project
from ..common.errors import InputError
from ..common.text import count
from ..config.folder import Folder
from ..git.repository import DIFF, Repository
from ..ledger.history import History
from ..ledger.records import Experiment, Proposal, Reply
from ..ledger.segment import SegmentHistory
from ..proposing.intake import commit_message
from ..session.opening import open_session
from ..setup.replay import derive, find_repository


def _with_its_files(repository: Repository, stale: Proposal, tip: str) -> str | None:
    """Commit a conflicting change on the tip, by taking the files that it touches as it has them.

    So a real gain that was built on a false one brings along what it needs of that.
    """
    paths = [repository.prefix + file for file in stale.change.files]
    tree = repository.apply(repository.diff(tip, stale.commit, paths), tip)
    return tree and repository.commit(tree, tip, commit_message(stale.reply))


def audit(source: Folder, into: Folder, listener: Listener) -> None:
    history = History.read(source.ledger)
    if not history.segments or not history.now.segment.imported:
        raise InputError(
            f"{source.path} holds no imported log. Run `autoresearch-nb import` first."
        )
    standing = [e for e in history.now.experiments if e.kept or e.status == "baseline"]
    # The first is the baseline. Of several keeps that name one commit, the earliest counts.
    by_commit = {e.commit: e for e in reversed(standing[1:]) if e.kept and e.commit}
    claims = list(reversed(by_commit.values()))
    repository = find_repository(source, [f"{claim.commit}^" for claim in claims])
    present = [
        c for c in claims if repository.find(f"{c.commit}^") and c.commit != standing[0].commit
    ]
    if missing := len(standing) - 1 - len(present):
        listener.say(
            f"Left out: {count(missing, 'keep')} with no commit of its own in this repository."
        )
    if not present:
        raise InputError("No keep has a commit of its own here. Fetch the tool's branch.")
    derive(source, into, repository.resolve(f"{present[0].commit}^"), {})
    with open_session(into, listener) as session:
        session.plan()
        project, now = session.project, session.journal.now
        experimenter = session.experimenter(
            on_conflict=partial(_with_its_files, project.repository)
        )
        for number, claim in list(enumerate(present, 1))[len(now.experiments) :]:
            if number not in now.pending:
                draft = _proposal(project, now, number, claim)
                experimenter.proposing.record(
                    experimenter.proposing.intake.inspected(draft, draft.reply, draft.commit)
                )
            experimenter.finish(number)


def _proposal(project: Project, now: SegmentHistory, number: int, claim: Experiment) -> Proposal:
    """Make a proposal from a claimed commit and its parent, with only their changes in scope.

    The rest is left out because a tool commits its log too.
    """
    repository, base = project.repository, now.segment.base_commit

    def in_scope(commit: str, parent: str, message: str) -> str:
        """Commit on `parent` the base with those changes of `commit` that are in scope."""
        changed = repository.git(*DIFF, "-z", "--name-only", base, commit).split("\0")
        paths = [
            p
            for p in changed
            if p and not project.scope.objection(p.removeprefix(repository.prefix))
        ]
        tree = repository.apply(repository.diff(base, commit, paths) if paths else b"", base)
        assert tree
        same = tree == repository.tree_of(parent) and not message
        return parent if same else repository.commit(tree, parent, message or "Before the change")

    reply = Reply(description=claim.description[:200], source=f"{number:04}-{claim.number:03}")
    parent = in_scope(f"{claim.commit}^", now.tip, "")
    commit = in_scope(claim.commit, parent, reply.description)
    return Proposal(number=number, parent=parent, commit=commit, reply=reply)


def findings(audited: History) -> str:
    now = audited.now
    real = [e for e in now.experiments if e.comparison and e.comparison.verdict == "better"]
    return f"Of {count(len(now.experiments), 'claimed gain')}, {len(real)} showed again."
