"""A planner states the hypothesis and its size, and the size picks who makes the change."""

import re
from dataclasses import replace
from pathlib import Path

from ..config.scope import Scope
from ..config.settings import ProposerSettings
from ..git.repository import Repository
from ..ledger.records import Cost, Reply
from . import make_proposer
from .protocol import Proposer, Request
from .trouble import Refused, Unavailable

PLAN = """

## Your part
You are the planner, so edit nothing. State one hypothesis, and estimate the change's size in your
JSON object as "size": "trivial" (under 20 lines), "focused" (under 100) or "complex"."""


class Routed(Proposer):
    def __init__(self, settings: ProposerSettings, campaign: Path) -> None:
        roles = ("planner", "trivial", "focused", "complex")
        self.team = {role: make_proposer(getattr(settings, role), campaign) for role in roles}
        self.reach = max(member.reach for member in self.team.values() if member)

    def has_shell(self, sealed: bool) -> bool:
        return all(self.team[size].has_shell(sealed) for size in ("trivial", "focused", "complex"))

    def check(self, repository: Repository, commit: str, scope: Scope) -> None:
        for member in self.team.values():
            member.check(repository, commit, scope)

    def propose(self, request: Request) -> Reply:
        if request.purpose != "change":
            return self.team["focused"].propose(request)
        plan = self.team["planner"].propose(
            replace(request, brief=request.brief + PLAN, purpose="plan", edited=lambda: False)
        )
        request.tree.checkout(request.start)
        if plan.complete or plan.failure:
            return plan
        size, hypothesis = _size(plan.source), plan.hypothesis or plan.description
        task = f"\n\n## Your part\nMake only this change: {plan.description}\nWhy: {hypothesis}"
        try:
            made = self.team[size].propose(replace(request, brief=request.brief + task))
        except (Unavailable, Refused) as trouble:
            trouble.cost = Cost.total([plan.cost, trouble.cost])
            raise
        return made.but(
            description=made.description or plan.description,
            hypothesis=hypothesis,
            flags=sorted({*plan.flags, *made.flags}),
            ideas=plan.ideas + made.ideas,
            learned=plan.learned or made.learned,
            inspired_by=plan.inspired_by,
            builds_on=made.builds_on or plan.builds_on,
            prepares=made.prepares or plan.prepares,
            complete=False,
            cost=Cost.total([plan.cost, made.cost]),
            source=size,
        )


def _size(said: str) -> str:
    """Read the planner's estimate, which may be a word or a number of lines."""
    if stated := re.fullmatch(r"\D{0,6}(\d+)( lines)?", said):
        lines = int(stated[1])
        if lines < 20:
            return "trivial"
        return "focused" if lines < 100 else "complex"
    return next((size for size in ("trivial", "complex") if size in said.lower()), "focused")
