"""The ratchet under any order of moves, as the ledger drives it, in a real repository."""

from math import prod

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from autoresearch_nb.core.criteria import Criteria
from autoresearch_nb.core.stats.runs import Method, Pairs, Runs
from autoresearch_nb.core.verdict import Verdict
from autoresearch_nb.git.repository import Repository
from autoresearch_nb.ledger.records import Experiment, Lineage, Reply, Ruling, Segment, Trial
from autoresearch_nb.ledger.segment import SegmentHistory

CRITERIA = Criteria(secondary={"memory": "lower"})
GROWTH = st.sampled_from([0.9, 1, 1.03, 1.19])  # of memory, by one change


def segment_on(base):
    return SegmentHistory(
        Segment(name="", metric="ms", direction="lower", baseline=1, base_commit=base)
    )


def experiment(number, status, parent, commit, memory, against=""):
    """`memory` is that of its rival, and its own."""
    solo = Pairs.of([0], [({"memory": memory[0]}, {"memory": memory[1]})])
    runs = Runs(method=Method(exact=["memory"]), solo=solo, pairs=Pairs.of([], []), made=2)
    trial = Trial(verdict=Verdict(status=status, reason=""), runs=runs)
    place = {"parent": parent, "commit": commit, "lineage": Lineage(against=against)}
    return Experiment(number=number, reply=Reply(), trial=trial, **place)


def ruling(now, number, accepted, commit):
    return Ruling(number=number, accepted=accepted, who="", parent=now.tip, commit=commit)


def test_a_dropped_change_frees_its_allowance_and_a_ruling_resets_no_other():
    now = segment_on("base")
    now.land(experiment(1, "keep", "base", "one", (100, 119)))
    now.land(experiment(2, "discard", "one", "two", (119, 119)))
    now.overrule(ruling(now, 2, True, "accepted"))
    assert now.ratchet.allowances(CRITERIA)["memory"] == pytest.approx(100 / 119)
    now.overrule(ruling(now, 1, False, "dropped"))
    now.land(experiment(3, "keep", "dropped", "three", (100, 100)))
    assert now.ratchet.allowances(CRITERIA)["memory"] == 20


class Moves(RuleBasedStateMachine):
    """Change n adds the file n. The model is the list of changes held, and each one's growth."""

    def __init__(self, repository):
        super().__init__()
        self.repository, self.held, self.growth, self.upstream = repository, [], {}, []
        self.now = segment_on(repository.resolve("HEAD"))
        self.first_files = repository.files(self.now.tip)

    def adding(self, name, parent):
        patch = f"diff --git a/{name} b/{name}\nnew file mode 100644\n--- /dev/null\n+++ b/{name}\n"
        tree = self.repository.apply(f"{patch}@@ -0,0 +1 @@\n+{name}\n".encode(), parent)
        return self.repository.commit(tree, parent, "Change", time=0)

    @property
    def memory(self):
        return 100 * prod(self.growth[number] for number in self.held)

    def judged(self, status, growth, fresh=False):
        number, tip = len(self.growth) + 1, self.now.tip
        self.growth[number] = growth
        parent = self.now.ratchet.base if fresh else tip
        memory = (self.memory, growth * (100 if fresh else self.memory))
        commit = self.adding(number, parent)
        self.now.land(experiment(number, status, parent, commit, memory, tip if fresh else ""))
        return number

    @rule(growth=GROWTH, status=st.sampled_from(["keep", "tentative"]))
    def keep(self, growth, status):
        self.held.append(self.judged(status, growth))

    @rule(growth=GROWTH)
    def discard(self, growth):
        before = self.now.ratchet
        self.judged("discard", growth)
        assert self.now.ratchet == before

    @precondition(lambda self: self.held)
    @rule(growth=GROWTH)
    def start_afresh(self, growth):
        self.held = [self.judged("keep", growth, fresh=True)]

    @precondition(lambda self: self.held)
    @rule(data=st.data())
    def drop(self, data):
        number, ratchet = data.draw(st.sampled_from(self.held)), self.now.ratchet
        commit = ratchet.without(self.repository, ratchet.holder(number), "Drop")
        self.now.overrule(ruling(self.now, number, False, commit))
        self.held.remove(number)

    @precondition(lambda self: len(self.now.experiments) > len(self.held))
    @rule(data=st.data())
    def accept(self, data):
        others = [e.number for e in self.now.experiments if e.number not in self.held]
        e = self.now.experiment(data.draw(st.sampled_from(others)))
        commit = self.now.ratchet.with_change(self.repository, e, "Accept")
        self.now.overrule(ruling(self.now, e.number, True, commit))
        self.held.append(e.number)

    @rule()
    def rebase(self):
        self.upstream.append(f"upstream{len(self.upstream)}")
        old, carried, self.held = self.now.ratchet, self.held, []
        self.now = segment_on(self.adding(self.upstream[-1], old.base))
        for number, link in zip(carried, old.line, strict=True):
            commit = self.now.ratchet.with_change(self.repository, link, "Carry")
            memory = (self.memory, self.memory * self.growth[number])
            self.now.land(experiment(number, "keep", self.now.tip, commit, memory))
            self.held.append(number)

    @invariant()
    def the_tip_is_the_base_plus_the_line(self):
        assert [e.number for e in self.now.line] == self.held
        assert self.now.ratchet.held == set(self.held)
        expected = [*self.first_files, *self.upstream, *map(str, self.held)]
        assert sorted(self.repository.files(self.now.tip)) == sorted(expected)

    @invariant()
    def the_allowance_is_what_the_line_has_left(self):
        left = min(max(100 * (120 - self.memory) / self.memory, 0), 20)
        assert self.now.ratchet.allowances(CRITERIA)["memory"] == pytest.approx(left, abs=1e-6)


def test_any_order_of_moves_holds_the_invariants(project):
    repository = Repository(project.root)
    steps = settings(max_examples=12, stateful_step_count=15)
    run_state_machine_as_test(lambda: Moves(repository), settings=steps)
