"""A Python function as the proposer."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from ..ledger.records import Reply
from .protocol import Proposer, Request
from .reply import read_reply

Propose = Callable[[Path, str], str | Mapping[str, object] | None]


class Function(Proposer):
    """Calls the user's function with the tree and the brief.

    That returns a description, the fields of a reply, or None when it has no ideas left.
    """

    def __init__(self, function: Propose) -> None:
        self.function = function

    def propose(self, request: Request) -> Reply:
        said = self.function(request.tree.root, request.brief)
        if said is None:
            return Reply(complete=True)
        reply = read_reply(said if isinstance(said, str) else json.dumps(dict(said)))
        paid = reply.cost and (reply.cost.usd is not None or reply.cost.tokens)
        return reply if paid else reply.but(cost=None)
