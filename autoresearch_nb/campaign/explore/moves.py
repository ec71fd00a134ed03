"""From the choice of a parent to the commit that an experiment starts on."""

from collections.abc import Collection
from typing import NamedTuple

from ...ledger.records import Experiment, Lineage, MoveKind, Proposal, Reply
from ...rules.parents import Move, Node, choose, nodes_of
from ..journal import Journal
from ..project import Project
from .stones import stacked


class Opening(NamedTuple):
    draft: Proposal
    start: str
    stones: list[Experiment]


class Moves:
    def __init__(self, project: Project, journal: Journal) -> None:
        self.project, self.journal, self.now = project, journal, journal.now
        self._claimed: dict[int, Move] = {}
        self._impossible: dict[str, set[Move]] = {}  # by tip

    def kinds(self, can_ask: bool, takes_brief: bool) -> list[MoveKind]:
        kinds: list[MoveKind] = ["tip"] if can_ask else []
        if self.project.config.explore.policy == "tree":
            kinds += ["pair", "stone", "fresh"] if can_ask and takes_brief else ["pair"]
        return kinds

    def open(self, number: int, kinds: Collection[MoveKind]) -> Opening | None:
        """Number 0 only looks."""
        with self.journal.lock:
            now, impossible = self.now, self._impossible.setdefault(self.now.tip, set())
            if [*kinds] == ["tip"] and not any(e.reply.prepares for e in now.experiments):
                return self.on_tip(number)
            nodes = nodes_of(now, self.project.config.thresholds.min_gain_pct)
            landed = {number, *(node.number for node in nodes)}
            nodes += [Node(n, move) for n, move in self._claimed.items() if n not in landed]
            while move := choose(nodes, kinds, impossible):
                if opening := self._opening(number, move):
                    self._claimed |= {number: move} if number else {}
                    return opening
                impossible.add(move)
        return None

    def on_tip(self, number: int) -> Opening:
        self._claimed[number] = Move()
        return Opening(
            Proposal(number=number, parent=self.now.tip, reply=Reply()), self.now.tip, []
        )

    def _opening(self, number: int, move: Move) -> Opening | None:
        now, fresh = self.now, move.kind == "fresh"
        parent = now.segment.base_commit if fresh else now.tip
        stones = list(filter(None, map(now.experiment, move.stones)))
        start = stacked(self.project.repository, stones, parent)
        if start is None or (fresh and parent == now.tip):
            return None
        lineage = Lineage(move=move.kind, builds_on=[*move.stones], against=now.tip * fresh)
        reply = Reply(flags=sorted({flag for e in stones for flag in e.reply.flags}))
        return Opening(
            Proposal(number=number, parent=parent, reply=reply, lineage=lineage), start, stones
        )
