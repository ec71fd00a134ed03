"""Distill's decisions on plain data. A change is a letter, and a tree is a text of letters."""

from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoresearch_nb import InputError
from autoresearch_nb.core.criteria import Criteria
from autoresearch_nb.core.stats.draws import Stored
from autoresearch_nb.core.stats.runs import Method, Pairs, Runs
from autoresearch_nb.core.verdict import Verdict
from autoresearch_nb.distill.fates import first_fates
from autoresearch_nb.distill.pruning import Pruning
from autoresearch_nb.distill.questions.measured import Measured
from autoresearch_nb.distill.soundness import Soundness
from autoresearch_nb.distill.standing import Standing
from autoresearch_nb.distill.warnings import total_warnings
from autoresearch_nb.ledger.records import Experiment, Finding, Reply, Ruling, Segment, Step, Trial
from autoresearch_nb.ledger.segment import SegmentHistory

BASE = "-"


def saving(**saved):
    """A time of 300, less what each change saves."""
    return lambda tree: 300 - sum(amount for name, amount in saved.items() if name in tree)


class World:
    """Answers distill's questions from functions of a tree. `rewrites` are ("ab": b needs a)."""

    quadratic = ""  # the changes that do not scale

    def __init__(self, ms, holdout=None, passes=None, size=None, rewrites=(), **criteria):
        self.ms, self.rewrites = {"main": ms, "holdout": holdout}, rewrites
        self.passes, self.size = passes or (lambda tree: True), size or (lambda tree: 1)
        self.criteria = Criteria(metric="ms", is_time=True, has_holdout=bool(holdout), **criteria)

    def shift(self, fates, onto, undo):
        letters = {fate.commit for fate in fates}
        tree = set(onto) - letters if undo else set(onto) | letters
        conflicts = any(later in tree and first not in tree for first, later in self.rewrites)
        return None if conflicts else "".join(sorted(tree))

    def ask(self, question, title, base, candidate, about=(), made=None, attempt=0):
        @cache
        def draws(name):
            runs = [{"ms": self.ms[name](t), "size": self.size(t)} for t in (base, candidate)]
            pairs = Pairs.of([1] * 40, [tuple(runs)] * 40)
            method = Method(exact=["ms", "size"])
            return Stored(Runs(method=method, solo=pairs, pairs=pairs, again=pairs, made=0))

        if isinstance(question, Measured):
            finding = question.find(self.criteria, draws)
        elif question.kind == "growth":
            finding = Finding.of(
                not set(self.quadratic) & set(candidate) - set(base), "It is slow."
            )
        else:
            finding = Finding.of(self.passes(candidate), "A check fails.")
        return Step(key="", question=question.kind, title=title, finding=finding)

    def can_ask(self, *_):
        return True

    def is_new(self, step):
        return True

    def distill(self, letters, tentative="", accepted=""):
        """Returns the final tree's letters."""
        segment = Segment(name="", metric="ms", direction="lower", baseline=1, base_commit=BASE)
        now = SegmentHistory(segment)
        for number, letter in enumerate(letters, 1):
            verdict = Verdict(status="tentative" if letter in tentative else "keep", reason="")
            made = {"reply": Reply(), "trial": Trial(verdict=verdict), "change": {"files": ["f"]}}
            now.land(Experiment(number=number, commit=letter, **made))
        rulings = {
            number: Ruling(number=number, accepted=True, who="", parent="", commit="")
            for number, letter in enumerate(letters, 1)
            if letter in accepted
        }
        fates = first_fates(now, now.line)
        self.standing = Standing(self, self.shift, BASE, BASE + letters, now.line, fates, rulings)
        pruning = Pruning(self.standing, Soundness(self.standing, True, False), self.criteria)
        pruning.prune()
        self.total = pruning.measure_sound_tree()
        return self.standing.current.removeprefix(BASE)

    def finding(self, letter):
        return self.standing.fates[letter].finding

    @property
    def warnings(self):
        return " ".join(total_warnings(self.criteria, self.total))


def test_of_two_changes_that_do_the_same_one_stays():
    assert len(World(lambda tree: 300 if tree == BASE else 250).distill("ab")) == 1


def test_two_changes_that_help_only_together_both_stay():
    assert World(lambda tree: 200 if "ab" in tree else 299).distill("ab", tentative="a") == "ab"


def test_a_change_that_a_later_one_rewrote_stays_though_it_does_not_pay():
    world = World(saving(a=1, b=50), rewrites=["ab"])
    assert world.distill("ab") == "ab" and world.finding("a").outcome == "entangled"


def test_a_group_that_a_later_change_made_idle_goes_whole():
    world = World(lambda tree: 150 if "c" in tree else saving(a=20, b=20)(tree), rewrites=["ab"])
    assert world.distill("abc") == "c"


def test_twenty_small_real_gains_come_back_together():
    letters = "abcdefghijklmnopqrst"
    world = World(saving(**dict.fromkeys(letters, 0.5)))
    assert world.distill(letters, tentative=letters) == letters
    assert world.total.main.gain_pct == pytest.approx(100 / 30)
    assert "together earn the required 2%" in world.finding("a").reason


def test_the_change_that_fails_the_checks_is_dropped():
    world = World(saving(a=50, b=50, c=50), passes=lambda tree: "b" not in tree)
    assert world.distill("abc") == "ac" and world.finding("b").reason == "With it: A check fails."


def test_checks_that_fail_on_the_base_blame_no_change():
    with pytest.raises(InputError, match="On the base already"):
        World(saving(a=50), passes=lambda tree: False).distill("a")


def test_what_helped_only_beside_a_dropped_change_goes_too():
    times = {"-": 200, "-a": 150, "-b": 300, "-ab": 60}
    assert World(times.get, passes=lambda tree: "a" not in tree).distill("ab") == ""


def test_a_change_stays_if_a_guard_breaks_without_it():
    world = World(saving(a=1, b=50), size=lambda tree: tree == "-b", guards=("size == base",))
    assert world.distill("ab", tentative="a") == "ab"


def test_losses_that_add_up_past_a_guard_are_flagged():
    world = World(saving(a=50, b=50), size=saving(a=-20, b=-20), guards=("size <= base * 1.1",))
    assert world.distill("ab") == "ab" and "From base to final" in world.warnings


def test_a_secondary_metric_is_held_from_the_base():
    world = World(saving(a=50, b=50), size=saving(a=-50, b=-50), secondary={"size": "lower"})
    assert world.distill("ab") == "a" and "size is over 20% worse" in world.finding("b").reason


def test_the_holdout_drops_what_overfits_and_keeps_what_only_it_needs():
    world = World(saving(b=90, c=30), holdout=saving(a=50, c=-60))
    assert world.distill("abc") == "ab" and "holdout only" in world.finding("a").reason


def test_changes_to_one_line_that_lose_on_the_holdout_go_together():
    world = World(saving(a=20, b=30, c=50), holdout=saving(a=-100), rewrites=["ab"])
    assert world.distill("abc") == "c"


def test_it_warns_when_the_holdout_gains_far_less():
    world = World(saving(a=290), holdout=saving())
    assert world.distill("a") == "a"
    assert "far less than the main" in world.warnings and "over 90%" in world.warnings


def test_an_accepted_change_stays_whatever_is_found():
    world = World(saving(a=50, b=-10))
    assert world.distill("ab", accepted="b") == "ab"
    assert "Distill found: It does not earn" in world.finding("b").reason


LETTERS = "abcde"
SAVINGS = st.fixed_dictionaries(dict.fromkeys(LETTERS, st.sampled_from([-20, 0, 2, 4, 40])))
SOME = st.sets(st.sampled_from(LETTERS), max_size=2)
REWRITES = st.lists(st.sampled_from(["ab", "bc", "ad", "ce", "de"]), max_size=2)


@settings(max_examples=120)
@given(SAVINGS, st.none() | SAVINGS, SOME, REWRITES, SOME, SOME)
def test_the_final_tree_is_the_base_plus_the_survivors(
    main, holdout, broken_together, rewrites, tentative, accepted
):
    def passes(tree):
        return not (broken_together and broken_together <= set(tree))

    world = World(saving(**main), holdout and saving(**holdout), passes, rewrites=rewrites)
    final = world.distill(LETTERS, tentative, accepted)
    assert final == "".join(fate.commit for fate in world.standing.survivors)
    assert passes(final) and bool(world.total) == bool(final)


def test_a_leak_goes_though_its_extra_rows_help_a_little_and_what_it_hid_comes_back():
    def loss(tree):  # b has seen the answers, so nothing else matters beside it
        return 100 if "b" in tree else saving(a=30)(tree)

    def on_holdout(tree):
        return 285 if "b" in tree else saving(a=30)(tree)

    world = World(loss, on_holdout)
    world.criteria = replace(world.criteria, is_time=False, is_score=True)
    assert world.distill("ab", tentative="a") == "a" and world.finding("b").main_only


@pytest.mark.parametrize(("accepted", "final"), [("", "b"), ("a", "ab"), ("ac", "abc")])
def test_a_change_that_does_not_scale_goes_unless_it_is_accepted(accepted, final):
    world = World(saving(a=30, b=30, c=30))
    world.quadratic = "ac"
    assert world.distill("abc", accepted=accepted) == final
