"""From the choice of a parent to the commit that an experiment starts on."""

from collections.abc import Collection
from typing import NamedTuple

from ..campaign.journal import Journal
from ..campaign.project import Project
from ..ledger.records import Experiment, Lineage, MoveKind, Proposal, Reply
from ..proposing.stones import stacked
from .parents import Move, Node, choose, nodes_of


class Opening(NamedTuple):
    """Where an experiment begins: `start` is its parent with its stepping stones applied."""

    draft: Proposal
    start: str
    stones: list[Experiment]


class Moves:
    def __init__(self, project: Project, journal: Journal) -> None:
        self.project, self.journal, self.now = project, journal, journal.now
        self._claimed: dict[int, Move] = {}  # by experiment
        self._impossible: dict[str, set[Move]] = {}  # by tip

    def kinds(self, can_ask: bool, takes_brief: bool) -> list[MoveKind]:
        """The kinds of move that are open, given the policy and what the proposer can do."""
        kinds: list[MoveKind] = ["tip"] if can_ask else []
        if self.project.config.explore.policy == "tree":
            kinds.append("combination")
            if can_ask and takes_brief:
                kinds += ["stone", "fresh"]
        return kinds

    def open(self, number: int, kinds: Collection[MoveKind]) -> Opening | None:
        """Choose where an experiment starts, and claim that move so that no other takes it."""
        with self.journal.lock:
            if [*kinds] == ["tip"] and not any(e.reply.prepares for e in self.now.experiments):
                return self.on_tip(number)
            if not (found := self._best(number, kinds)):
                return None
            self._claimed[number], opening = found
            return opening

    def has_any(self, kinds: Collection[MoveKind]) -> bool:
        """Whether a move of these kinds is left. It claims nothing."""
        with self.journal.lock:
            return self._best(number=0, kinds=kinds) is not None  # no experiment has number 0

    def _best(self, number: int, kinds: Collection[MoveKind]) -> tuple[Move, Opening] | None:
        """The best move that can be made. Moves of experiments in flight count as tried."""
        impossible = self._impossible.setdefault(self.now.tip, set())
        nodes = nodes_of(self.now, self.project.config.thresholds.min_gain_pct)
        landed = {number, *(node.number for node in nodes)}
        nodes += [Node(n, move) for n, move in self._claimed.items() if n not in landed]
        while move := choose(nodes, kinds, impossible):
            if opening := self._opening(number, move):
                return move, opening
            impossible.add(move)
        return None

    def on_tip(self, number: int) -> Opening:
        self._claimed[number] = Move()
        return Opening(
            Proposal(number=number, parent=self.now.tip, reply=Reply()), self.now.tip, []
        )

    def _opening(self, number: int, move: Move) -> Opening | None:
        """Prepare a move. None if its stones conflict, or if a fresh start would be on the tip."""
        now, fresh = self.now, move.kind == "fresh"
        parent = now.segment.base_commit if fresh else now.tip
        stones = list(filter(None, map(now.experiment, move.stones)))
        start = stacked(self.project.repository, stones, parent)
        if start is None or (fresh and parent == now.tip):
            return None
        against = now.tip if fresh else ""
        lineage = Lineage(move=move.kind, builds_on=[*move.stones], against=against)
        reply = Reply(flags=sorted({flag for e in stones for flag in e.reply.flags}))
        return Opening(
            Proposal(number=number, parent=parent, reply=reply, lineage=lineage), start, stones
        )
