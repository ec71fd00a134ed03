"""Giving base and candidate the same cases, and finding the smallest on which they differ."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..bench.pairs.live import new_seed
from ..bench.results import Difference, Probed, is_part_of_an_output
from ..bench.workspace import Workspace
from ..common.errors import base_is_broken
from ..common.progress import Progress
from .cases import Cases, Key, agree
from .difference import difference_at
from .probe import Probe, ProbeSeed
from .shrink import shorter_forms, size

REMEMBERED = 12  # runs of the probe
# The base must give a result this often before another result counts against a candidate.
SIGHTINGS = 12
SIGHTINGS_S = 10  # A slow probe makes do with the sightings of this many seconds.
REPEATS_IF_UNSTEADY = 20  # runs of the base, once any of its results has been seen to vary
MOST_CONFIRMED = 100  # the smallest of the cases that seem to differ
SHRINKING_ROUNDS, SHORT_ENOUGH = 4, 50
# Only our probe of a whole run has this case. A user's may have other inputs of that form.
FILES_WRITTEN = '{"in": "the files that it writes"}'


class Differ:
    def __init__(self, probe: Probe, tolerance: float, progress: Progress) -> None:
        self.probe, self.tolerance, self.progress = probe, tolerance, progress
        # The whole loop uses one seed, so that the base's cases need not be made again.
        self.usual = ProbeSeed(new_seed())
        self._cases: dict[tuple[str | None, ProbeSeed], Cases] = {}  # by commit and seed
        self._unsteady: set[str] = set()  # inputs for which the base's own result varies

    def compare(
        self,
        base: Workspace,
        candidate: Workspace,
        known: Sequence[Difference],
        seeds: Sequence[ProbeSeed] = (),
    ) -> Probed:
        """Give both trees the cases of each seed, or of the usual one, until a result differs.

        `known` are cases that have differed before, which are tried as well.
        """
        began, seeds = time.monotonic(), list(seeds or [self.usual])
        scenarios = {seed.scenario for seed in seeds}
        known = [d for d in known if d.source == self.probe.source and d.scenario in scenarios]
        tried, hung, raised, unread = set[str](), set[str](), set[str](), set[str]()
        difference, unread_kinds = None, set[str]()
        earlier, spent = list[Cases](), set[str]()  # `spent` scenarios ignore the seed
        for seed in seeds:
            if seed.scenario in spent:
                continue
            self.progress(f"probing {seed.scenario}")
            untried = [d for d in known if d.scenario == seed.scenario and d.input not in tried]
            expected = self.cases_of(base, seed, untried)
            if not expected.lines:
                break
            if not untried and any(self._are_the_same(expected, each) for each in earlier):
                spent.add(seed.scenario)
                continue
            earlier.append(expected)
            tried.update(expected.inputs)
            hung.update(written for written, _ in expected.hung)
            raised.update(written for written, _ in expected.raised)
            unread.update(written for written, _ in expected.unread)
            unread_kinds |= expected.unread_kinds
            if difference := self._difference(base, candidate, seed, expected):
                break
            # A probe that ignores the inputs we ask for shows a known case only under its own seed.
            missed = {ProbeSeed(d.seed, d.scenario) for d in untried if d.input not in tried | hung}
            seeds += sorted(missed - set(seeds))
        for tree in (base, candidate):
            tree.tidy()
        compared = tried - self._unsteady
        return Probed(
            cases=len(compared),
            of_tests=len(compared) if self.probe.source == "tests" else 0,
            of_output=sum(map(is_part_of_an_output, compared)) if FILES_WRITTEN in tried else 0,
            left_out=len((tried | hung) - compared),
            raised=len(raised & compared),
            unread=len(unread & compared),
            unread_kinds=sorted(unread_kinds)[:3],
            seconds=round(time.monotonic() - began, 3),
            difference=difference,
        )

    def _are_the_same(self, one: Cases, other: Cases) -> bool:
        return one.lines.keys() == other.lines.keys() and not self.suspects(one, other)

    def cases_of(self, base: Workspace, seed: ProbeSeed, known: Sequence[Difference] = ()) -> Cases:
        """The base's cases for this seed and for the known inputs, from memory if possible."""
        # An input that ends in "…" was cut, so it cannot be asked for.
        wanted = list(dict.fromkeys(d.input for d in known if not d.input.endswith("…")))
        found = self._cases.get((base.commit, seed))
        if found is None:
            found = self.explore(base, seed, wanted)
            if not found.lines and self.probe.source == "probe":
                raise base_is_broken(
                    f"The probe {found.failure or 'printed no case'}.", found.output
                )
        elif lacking := [written for written in wanted if (written, 0) not in found.lines]:
            more = self.probe.replay(base, seed, lacking, found.seconds)
            added = {key: line for key, line in more.lines.items() if key[0] in lacking}
            found = replace(found, lines=found.lines | added, raised=found.raised | more.raised)
        self._remember(base, seed, found)
        return found

    def explore(self, base: Workspace, seed: ProbeSeed, first: Sequence[str] = ()) -> Cases:
        """Have the probe make new cases, after the inputs in `first`, and remember them."""
        found = self.probe.explore(base, seed, first)
        if found.lines or self.probe.source == "tests":  # The tests may well not reach a change.
            self._remember(base, seed, found)
        return found

    def leave_out(self, inputs: Iterable[str]) -> None:
        """Compare no more results for these inputs, since the base's own results vary."""
        self._unsteady.update(inputs)

    def is_left_out(self, written: str) -> bool:
        return written in self._unsteady

    def _remember(self, tree: Workspace, seed: ProbeSeed, cases: Cases) -> None:
        """Keep these cases as the newest, and forget the oldest if there are too many."""
        self._cases.pop((tree.commit, seed), None)
        self._cases = dict([*self._cases.items(), ((tree.commit, seed), cases)][-REMEMBERED:])

    def _difference(
        self, base: Workspace, candidate: Workspace, seed: ProbeSeed, expected: Cases
    ) -> Difference | None:
        """Replay the base's cases on the candidate, and return a difference if there is one."""

        def attempt() -> Cases:
            return self.probe.replay(candidate, seed, expected.inputs, expected.seconds)

        actual = attempt()
        if actual.hung or (actual.failure and not expected.failure):
            actual = attempt()  # A hang or a failure counts only if it happens twice.
        suspects = self.suspects(expected, actual)
        steady = self._steady(base, seed, expected, suspects) if suspects else []
        if steady:
            key = _smallest(steady)
            if key in actual.lines and not self._unsteady:
                key, expected, actual = self._shrunk(base, candidate, seed, key, expected, actual)
            return self._shown_alone(base, candidate, seed, key, expected, actual)
        if actual.failure and not expected.failure:
            return Difference(
                input="null",
                base="(the probe ends well)",
                candidate=f"(the probe {actual.failure})",
                **seed._asdict(),
            )
        if seed == self.usual and not actual.failure and not actual.hung:
            # The candidate may be the next base.
            self._remember(candidate, seed, replace(actual, seconds=expected.seconds))
        return None

    def _shown_alone(
        self,
        base: Workspace,
        candidate: Workspace,
        seed: ProbeSeed,
        key: Key,
        expected: Cases,
        actual: Cases,
    ) -> Difference:
        """The difference as its lines of Python show it, with no other case before them."""
        found = difference_at(key, expected, actual, seed, self.tolerance)
        if found.python and key in actual.lines:
            alone = [
                self.probe.replay(t, seed, [key[0]], expected.seconds) for t in (base, candidate)
            ]
            if differing := self.suspects(*alone):
                found = difference_at(differing[0], alone[0], alone[1], seed, self.tolerance)
            else:
                found = found.but(after_others=True)
        return found.but(source=self.probe.source)

    def suspects(self, expected: Cases, actual: Cases) -> list[Key]:
        """The expected cases whose actual result is different or missing."""
        suspects: list[Key] = []
        for key, line in expected.lines.items():
            written, _ = key
            if key not in actual.lines and key not in actual.hung:
                # If the probe stopped early, the cases that it never reached say nothing.
                if actual.hung:
                    return suspects  # It gave up after the hangs.
                if actual.failure:
                    return [*suspects, key]  # This is the case on which it failed.
            elif written in self._unsteady:
                continue
            if key not in actual.lines or not agree(line, actual.lines[key], self.tolerance):
                suspects.append(key)
        return suspects

    def _steady(
        self, base: Workspace, seed: ProbeSeed, expected: Cases, suspects: list[Key]
    ) -> list[Key]:
        """The suspects for which the base always gives one result. The others are left out."""
        self.progress("probing the base again")
        # Exploring makes calls that it does not print, and those may have left something behind.
        replayed = self.again(base, seed, expected.inputs, expected.seconds)
        left = sorted(set(suspects) - set(self.suspects(expected, replayed)), key=_size_of)
        steady = self._repeated(base, seed, expected, left[:MOST_CONFIRMED], in_sequence=False)
        # A result may depend on the cases before it.
        steady = steady or self._repeated(base, seed, expected, left, in_sequence=True)
        if steady:  # Those that were not tried may be sound too.
            suspects = [*set(suspects) - set(left[MOST_CONFIRMED:])]
        self.leave_out(set(_inputs_of(suspects)) - set(_inputs_of(steady)))
        return steady

    def _repeated(
        self,
        base: Workspace,
        seed: ProbeSeed,
        expected: Cases,
        suspects: list[Key],
        in_sequence: bool,
    ) -> list[Key]:
        """Run the base again and again, and return the suspects whose results never change.

        With `in_sequence`, it replays all the cases in their order. Without, only the suspects.
        """
        steady, sightings, began = suspects, 0, time.monotonic()
        for repeat in range(1, REPEATS_IF_UNSTEADY + 1):
            if not steady:
                break
            copies = max(min(SIGHTINGS // 2, 200 // len(steady)), 1)
            inputs = expected.inputs if in_sequence else _inputs_of(steady) * copies
            again = self.again(base, seed, inputs, expected.seconds)
            lines = {key: _lines_of(again, key, in_sequence) for key in steady}
            steady = [
                key
                for key, seen in lines.items()
                if seen and all(agree(expected.lines[key], line, self.tolerance) for line in seen)
            ]
            sightings += sum(len(lines[key]) for key in steady[:SIGHTINGS])
            out_of_time = time.monotonic() - began > SIGHTINGS_S
            wavers = self._unsteady or in_sequence or len(steady) < len(suspects)
            if repeat > 1 and (out_of_time or (sightings >= SIGHTINGS and not wavers)):
                break
        return steady

    def again(
        self, base: Workspace, seed: ProbeSeed, inputs: Sequence[str], usual_s: float
    ) -> Cases:
        """Replay inputs under a new hash seed, so that a result that rests on set order varies."""
        env = {"PYTHONHASHSEED": str(new_seed())}
        return self.probe.replay(base, seed, inputs, usual_s, env)

    def _shrunk(
        self,
        base: Workspace,
        candidate: Workspace,
        seed: ProbeSeed,
        key: Key,
        expected: Cases,
        actual: Cases,
    ) -> tuple[Key, Cases, Cases]:
        """The smallest differing case that can be made from `key`, with both trees' cases."""
        self.progress("looking for a smaller case")
        usual_s, raises = expected.seconds, key in expected.raised
        for _ in range(SHRINKING_ROUNDS):
            written, _ = key
            if len(written) <= SHORT_ENOUGH or not (forms := shorter_forms(written)):
                break
            before = self.probe.replay(base, seed, forms, usual_s)
            if not before.lines or not {*before.inputs} <= {*forms}:
                break  # This probe ignores the inputs that we ask for.
            after = self.probe.replay(candidate, seed, before.inputs, usual_s)
            alike = (k for k in self.suspects(before, after) if (k in before.raised) == raises)
            if not (smaller := [k for k in alike if k in after.lines]):
                break
            key, expected, actual = _smallest(smaller), before, after
        return key, expected, actual


def _inputs_of(keys: list[Key]) -> list[str]:
    return [written for written, _ in keys]


def _smallest(keys: list[Key]) -> Key:
    return min(keys, key=_size_of)


def _size_of(key: Key) -> tuple[bool, int]:
    return size(key[0])


def _lines_of(cases: Cases, key: Key, in_sequence: bool) -> list[str]:
    """The lines printed for this case: the one at its place in the sequence, or every copy."""
    written, _ = key
    keys = [key] if in_sequence else [(written, copy) for copy in range(SIGHTINGS)]
    return [cases.lines[each] for each in keys if each in cases.lines]
