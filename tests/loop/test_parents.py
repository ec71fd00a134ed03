from hypothesis import given
from hypothesis import strategies as st

from autoresearch_nb.loop.parents import Move, Node, choose

KINDS = ["tip", "combination", "stone", "fresh"]
outcomes = st.lists(st.tuples(st.none() | st.floats(-8, 4), st.booleans()), max_size=40)


def grow(results, kinds=KINDS):
    """Each move, with the nodes from which it was chosen."""
    nodes = []
    for number, (gain, prepares) in enumerate(results, 1):
        move = choose(nodes, kinds)
        yield move, list(nodes)
        won = gain is not None and gain >= 1
        nodes.append(Node(number, move, gain, gain, won, gain is not None and not won, prepares))


@given(outcomes)
def test_it_builds_only_on_usable_experiments_and_tries_no_pair_twice(results):
    for move, nodes in grow(results):
        assert {*move.stones} <= {node.number for node in nodes if node.usable}
        assert move.kind != "combination" or move not in [node.move for node in nodes]


@given(outcomes)
def test_greedy_leaves_the_tip_only_after_a_preparation(results):
    for move, nodes in grow(results, ["tip"]):
        assert move == Move() or nodes[move.stones[0] - 1].prepares


@given(outcomes)
def test_an_impossible_move_is_not_chosen_again(results):
    for move, nodes in grow(results):
        assert choose(nodes, KINDS, {move}) != move


def test_a_tip_that_pays_keeps_the_turn_and_one_that_does_not_loses_it():
    assert {move for move, _ in grow([(2, False)] * 30)} == {Move()}
    stalled = [(2, False)] + [(-0.1, False)] * 30
    assert {move.kind for move, _ in grow(stalled)} == {*KINDS}
