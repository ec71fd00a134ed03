import pytest
from hypothesis import given
from hypothesis import strategies as st

from autoresearch_nb.bisecting.measuring import Bisection
from autoresearch_nb.bisecting.search import STRETCHES, Search, Step
from autoresearch_nb.core.stats.runs import Comparison
from autoresearch_nb.report.bisection import levels


def searched(losses, broken=(), missed=lambda question: False, code=None):
    """`losses` are each commit's, in percent. Commits are named by their place."""
    asked = []

    def ask(question):
        asked.append(question)
        old, new = int(question.old), int(question.new)
        if unfit := {old, new} & {*broken}:
            return Step(broken=str(min(unfit)), why="The build failed.")
        gain = 0 if missed(question) else -sum(losses[old:new])
        figures = dict.fromkeys(["gain_pct", "low_pct", "high_pct"], gain)
        found = Comparison(verdict="unresolved", runs=2, pairing="duet", **figures)
        return Step(comparison=found, loses=gain < -1)

    line = [str(place) for place in range(len(losses) + 1)]
    return Search(ask, 2, {*map(str, code or line)}).run(line), asked


@given(st.lists(st.sampled_from([0, 0, 0, 3, 20]), min_size=1, max_size=60))
def test_exactly_the_commits_that_lose_are_named_in_order(losses):
    found, _ = searched(losses)
    expected = [(str(at + 1), str(at), loss) for at, loss in enumerate(losses) if loss]
    assert [(c.new, c.old, c.step.loss_pct) for c in found.culprits] == expected
    assert not found.spread


def test_one_loss_takes_few_comparisons():
    _, asked = searched([0] * 500 + [5] + [0] * 523)
    assert len(asked) <= 22 + STRETCHES and ("500", "501", 0, True) in asked


def test_an_unclear_step_is_measured_again():
    found, _ = searched([0] * 9 + [5] + [0] * 9, missed=lambda q: q[:3] == ("0", "10", 0))
    assert [culprit.new for culprit in found.culprits] == ["10"]


def test_a_loss_that_fresh_runs_do_not_confirm_names_nobody():
    found, _ = searched([0, 5, 0], missed=lambda question: question.confirms)
    assert not found.culprits and not found.spread


def test_many_small_losses_are_one_spread_and_no_culprit():
    found, _ = searched([0.5] * 30)
    assert not found.culprits and [len(loss.commits) for loss in found.spread] == [30]


def test_a_spread_is_told_beside_a_culprit():
    found, _ = searched([0.5] * 16 + [0] * 14 + [9, 0])
    assert [c.new for c in found.culprits] == ["31"] and found.spread[0].step.loss_pct == 8


@given(st.sets(st.integers(1, 19)), st.integers(1, 20))
def test_broken_commits_are_skipped_and_stay_suspects_beside_the_loss(broken, guilty):
    found, _ = searched([5 * (at == guilty) for at in range(1, 21)], broken)
    (culprit,) = found.culprits
    assert str(guilty) in culprit.commits and {*map(int, culprit.commits[:-1])} <= broken
    assert {*map(int, found.skipped)} <= broken


def test_a_loss_is_found_under_a_larger_gain():
    found, _ = searched([0] * 9 + [5, 0, -20] + [0] * 9)
    assert [culprit.new for culprit in found.culprits] == ["10"] and not found.spread


@given(st.dictionaries(st.integers(1, 90), st.sampled_from([-5, 5]), max_size=STRETCHES))
def test_no_gain_hides_a_loss_where_few_commits_change_code(changes):
    found, _ = searched([changes.get(at, 0) for at in range(1, 91)], code=changes)
    assert [int(c.new) for c in found.culprits] == sorted(c for c in changes if changes[c] > 0)


def test_a_gain_far_away_hides_no_loss_in_a_long_range():
    found, _ = searched([5] + [0] * 99 + [-5] + [0] * 899, broken={63})
    assert [culprit.new for culprit in found.culprits] == ["1"]


@given(st.lists(st.sampled_from([0, 0.3, 3, -4]), min_size=2, max_size=30), st.floats(-9, 9))
def test_the_chart_ends_where_the_whole_range_was_measured_to(losses, whole_pct):
    found, _ = searched(losses)
    line = [str(place) for place in range(len(losses) + 1)]
    found.gains[line[0], line[-1]] = whole_pct
    drawn = levels(Bisection(line, found, {}, "", True))
    assert drawn[0] == 0 and drawn[len(losses)] == pytest.approx(whole_pct)
