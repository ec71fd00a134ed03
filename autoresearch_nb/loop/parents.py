"""Where the next experiment begins.

Each kind of move has a price, which rises with every try since it last paid. The cheapest gets the
turn. Within a kind, the best node goes first and loses standing with each fruitless child.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from ..ledger.records import MoveKind
from ..ledger.segment import SegmentHistory

# The first price, and its rise. A fresh line needs many steps, so it starts late and lasts long.
PRICES: dict[MoveKind, tuple[float, float]] = {
    "tip": (1, 1),
    "combination": (4, 2),
    "fresh": (12, 0.4),
    "stone": (14, 4),
}
LONGEST_DROUGHT = 10  # fruitless combinations in a row, once the proposer has no ideas left
NEAR = -5  # a near miss gains more than this, in required gains
MOST_NEAR = 12  # only so many near misses, the best, are combined
PATIENCE = 0.5  # what a fruitless child costs its parent, in required gains
MOST_PREPARED = 3  # changes in one chain that only prepare for another
RECENT = 8  # experiments among which a preparation is followed up, as others may have landed since
BASE = 0  # stands for the base among the numbers of experiments


class Move(NamedTuple):
    kind: MoveKind = "tip"
    stones: tuple[int, ...] = ()


class Node(NamedTuple):
    """An experiment. Gains are in units of the required gain."""

    number: int
    move: Move
    gain: float | None = None  # over the tip of its time; None if it failed or is in flight
    level: float | None = None  # over the base
    won: bool = False
    usable: bool = False  # as a stepping stone
    prepares: bool = False
    files: frozenset[str] = frozenset()


def nodes_of(now: SegmentHistory, min_gain_pct: float) -> list[Node]:
    values, base, unit = now.comparable_values(), now.segment.baseline, min_gain_pct or 1
    sign = 1 if now.segment.direction == "lower" else -1
    usable = {e.number for e in now.stones}

    def level(value: float | None) -> float | None:
        if value is None or base is None:
            return None
        return sign * 100 * (base - value) / abs(base or 100) / unit

    return [
        Node(
            number=e.number,
            move=Move(e.lineage.move, tuple(e.lineage.builds_on)),
            gain=None if e.gain_pct is None else e.gain_pct / unit,
            level=level(values[e.number]),
            won=e.is_progress,
            usable=e.number in usable,
            prepares=e.reply.prepares,
            files=frozenset(e.change.files),
        )
        for e in now.experiments
    ]


def choose(
    nodes: Sequence[Node], kinds: Collection[MoveKind], impossible: Collection[Move] = ()
) -> Move | None:
    """The next move, of the cheapest kind that has one. None if there is none left.

    `nodes` are in the order of their landing, with those in flight last.
    """
    if "tip" in kinds and (move := _after_preparation(nodes)) and move not in impossible:
        return move
    droughts = _droughts(nodes)
    prices = {kind: first + rise * droughts[kind] for kind, (first, rise) in PRICES.items()}
    offers = {
        "tip": lambda _: iter([Move()]),
        "combination": _combinations,
        "fresh": _lines,
        "stone": _stones,
    }
    for kind in sorted(kinds, key=lambda kind: (prices[kind], PRICES[kind])):
        if "tip" in kinds or droughts[kind] < LONGEST_DROUGHT:
            for move in offers[kind](nodes):
                if move not in impossible:
                    return move
    return None


def _after_preparation(nodes: Sequence[Node]) -> Move | None:
    """The move that builds on a recent change which only prepared for one, if none has yet."""
    by_number, children = {node.number: node for node in nodes}, _children(nodes)
    for node in reversed(nodes[-RECENT:]):
        chain = [node]
        while chain[-1].move.stones and chain[-1].move.stones[0] in by_number:
            chain.append(by_number[chain[-1].move.stones[0]])
        short = sum(1 for each in chain if each.prepares) <= MOST_PREPARED
        if node.prepares and node.usable and short and not children[node.number]:
            return Move("fresh" if node.move.kind == "fresh" else "stone", (node.number,))
    return None


def _droughts(nodes: Sequence[Node]) -> Counter[MoveKind]:
    """Count the tries of each kind since it last paid.

    A fresh line pays as long as it climbs, even while it is below the tip.
    """
    droughts: Counter[MoveKind] = Counter()
    levels = {node.number: node.level for node in nodes}
    for node in nodes:
        kind = node.move.kind
        before = max((levels.get(stone) or 0 for stone in node.move.stones), default=0)
        climbs = kind == "fresh" and node.level is not None and node.level >= before + 1
        droughts[kind] = 0 if node.won or climbs else droughts[kind] + 1
        if node.won:  # a new tip
            droughts["tip"] = 0
    return droughts


def _children(nodes: Sequence[Node]) -> Counter[int]:
    """Count the experiments that build on each one. Fresh starts count for BASE."""
    children: Counter[int] = Counter()
    for node in nodes:
        if node.move.stones:
            children.update(node.move.stones)
        elif node.move.kind == "fresh":
            children[BASE] += 1
    return children


def _near_misses(nodes: Sequence[Node]) -> list[Node]:
    """The usable stepping stones that lost little or nothing, the best first."""
    near = [
        n
        for n in nodes
        if n.usable and n.move.kind != "fresh" and n.gain is not None and n.gain > NEAR
    ]
    return sorted(near, key=lambda node: -(node.gain or 0))


def _stones(nodes: Sequence[Node]) -> Iterator[Move]:
    """Moves that build on one near miss, the most promising first."""
    children = _children(nodes)
    ranked = sorted(
        _near_misses(nodes), key=lambda n: PATIENCE * children[n.number] - (n.gain or 0)
    )
    return (Move("stone", (node.number,)) for node in ranked)


def _combinations(nodes: Sequence[Node]) -> Iterator[Move]:
    """Untried combinations of two near misses, the most promising first.

    Before them, each alone, come the kept changes that a fresh start has displaced.
    """
    near, children = _near_misses(nodes), _children(nodes)
    single = [node for node in near if not (node.move.stones or node.won)][:MOST_NEAR]

    def promise(combination: tuple[Node, Node]) -> float:
        one, other = combination
        bonus = 1 if one.files & other.files else 0
        return bonus + sum((n.gain or 0) - PATIENCE / 2 * children[n.number] for n in combination)

    groups = [
        *([node] for node in near if node.won),
        *sorted(combinations(single, 2), key=promise, reverse=True),
    ]
    moves = (Move("combination", tuple(sorted(node.number for node in group))) for group in groups)
    tried = {node.move for node in nodes}
    return (move for move in moves if move not in tried)


def _lines(nodes: Sequence[Node]) -> Iterator[Move]:
    """Moves that start a fresh line on the base or extend one, the most promising first."""
    if not any(node.won for node in nodes):  # the tip is the base
        return iter(())
    levels = {BASE: 0.0} | {
        n.number: n.level or 0 for n in nodes if n.usable and n.move.kind == "fresh"
    }
    children = _children(nodes)
    ranked = sorted(levels, key=lambda number: PATIENCE * children[number] - levels[number])
    return (Move("fresh", () if number == BASE else (number,)) for number in ranked)
