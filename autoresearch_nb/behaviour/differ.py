"""Giving base and candidate the same cases, and finding the smallest on which they differ."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..bench.pairs.live import new_seed
from ..bench.results import Difference, Probed
from ..bench.workspace import Workspace
from ..common.errors import base_is_broken
from ..common.progress import Progress
from ..common.text import last_part, one_line
from .cases import Cases, Key, agree, excerpts
from .probe import Probe, ProbeSeed
from .shrink import shorter_forms, size

LONGEST_INPUT = 20_000  # a longer one is cut, and found again through its seed
REMEMBERED = 12
# The base must give a result this often before another result counts against a candidate.
SIGHTINGS, SIGHTINGS_S, REPEATS_IF_UNSTEADY = 12, 10, 20
SHRINKING_ROUNDS, SHORT_ENOUGH = 4, 50


class Differ:
    def __init__(self, probe: Probe, tolerance: float, progress: Progress) -> None:
        self.probe, self.tolerance, self.progress = probe, tolerance, progress
        self.usual = ProbeSeed(new_seed())  # one for the whole loop, so that the base need not run
        self._cases: dict[tuple[str | None, ProbeSeed], Cases] = {}  # by commit
        self._unsteady: set[str] = set()

    def compare(
        self,
        base: Workspace,
        candidate: Workspace,
        known: Sequence[Difference],
        seeds: Sequence[ProbeSeed] = (),
    ) -> Probed:
        """`known` are cases that have differed before. Without seeds, it takes the usual one."""
        began, seeds = time.monotonic(), list(seeds or [self.usual])
        known = [d for d in known if d.scenario in {seed.scenario for seed in seeds}]
        tried, hung, raised, difference = set[str](), set[str](), set[str](), None
        for seed in seeds:
            self.progress(f"probing {seed.scenario}")
            untried = [d for d in known if d.scenario == seed.scenario and d.input not in tried]
            expected = self.cases_of(base, seed, untried)
            tried.update(expected.inputs)
            hung.update(written for written, _ in expected.hung)
            raised.update(written for written, _ in expected.raised)
            if difference := self._difference(base, candidate, seed, expected):
                break
            # A probe that takes no requests shows a known case only under the seed that made it.
            missed = {ProbeSeed(d.seed, d.scenario) for d in untried if d.input not in tried | hung}
            seeds += sorted(missed - set(seeds))
        for tree in (base, candidate):
            tree.tidy()
        compared = tried - self._unsteady
        return Probed(
            cases=len(compared),
            left_out=len((tried | hung) - compared),
            raised=len(raised & compared),
            seconds=round(time.monotonic() - began, 3),
            difference=difference,
        )

    def cases_of(self, base: Workspace, seed: ProbeSeed, known: Sequence[Difference] = ()) -> Cases:
        wanted = list(dict.fromkeys(d.input for d in known if not d.input.endswith("…")))
        found = self._cases.get((base.commit, seed))
        if found is None:
            found = self.explore(base, seed, wanted)
            if not found.lines:
                raise base_is_broken(
                    f"The probe {found.failure or 'printed no case'}.", found.output
                )
        elif lacking := [written for written in wanted if (written, 0) not in found.lines]:
            more = self.probe.replay(base.executor, seed, lacking, found.seconds)
            added = {key: line for key, line in more.lines.items() if key[0] in lacking}
            found = replace(found, lines=found.lines | added, raised=found.raised | more.raised)
        self._remember(base, seed, found)
        return found

    def explore(self, base: Workspace, seed: ProbeSeed, first: Sequence[str] = ()) -> Cases:
        found = self.probe.explore(base.executor, seed, first)
        if found.lines:
            self._remember(base, seed, found)
        return found

    def leave_out(self, inputs: Iterable[str]) -> None:
        self._unsteady.update(inputs)

    def _remember(self, tree: Workspace, seed: ProbeSeed, cases: Cases) -> None:
        self._cases.pop((tree.commit, seed), None)
        self._cases = dict([*self._cases.items(), ((tree.commit, seed), cases)][-REMEMBERED:])

    def _difference(
        self, base: Workspace, candidate: Workspace, seed: ProbeSeed, expected: Cases
    ) -> Difference | None:
        def attempt() -> Cases:
            return self.probe.replay(candidate.executor, seed, expected.inputs, expected.seconds)

        actual = attempt()
        if actual.hung or (actual.failure and not expected.failure):  # it must happen twice
            actual = attempt()
        suspects = self.suspects(expected, actual)
        if steady := suspects and self._steady(base, seed, expected, suspects):
            key = min(steady, key=lambda key: size(key[0]))
            if key in actual.lines and not self._unsteady:
                key, expected, actual = self._shrunk(base, candidate, seed, key, expected, actual)
            results = excerpts(expected.result(key), actual.result(key))
            if actual.failure and key not in actual.lines:
                results = results[0], f"{results[1]}\n{last_part(actual.output, 1000)}".strip()
            written = key[0] if len(key[0]) <= LONGEST_INPUT else one_line(key[0], 2000)
        elif actual.failure and not expected.failure:
            written, results = "null", ("(the probe ends well)", f"(the probe {actual.failure})")
        else:
            if seed == self.usual and not actual.failure and not actual.hung:
                # It may be the next base.
                self._remember(candidate, seed, replace(actual, seconds=expected.seconds))
            return None
        return Difference(input=written, base=results[0], candidate=results[1], **seed._asdict())

    def suspects(self, expected: Cases, actual: Cases) -> list[Key]:
        suspects: list[Key] = []
        for key, line in expected.lines.items():
            if key not in actual.lines and key not in actual.hung:
                if actual.hung or actual.failure:  # it gave up, so the rest says nothing
                    return suspects if actual.hung else [*suspects, key]
            elif key[0] in self._unsteady:
                continue
            if key not in actual.lines or not agree(line, actual.lines[key], self.tolerance):
                suspects.append(key)
        return suspects

    def _steady(
        self, base: Workspace, seed: ProbeSeed, expected: Cases, suspects: list[Key]
    ) -> list[Key]:
        """Those for which the base gives one result every time. The others are left out."""
        self.progress("probing the base again")
        steady = self._repeated(base, seed, expected, suspects, in_sequence=False)
        # A result may depend on the cases before it.
        steady = steady or self._repeated(base, seed, expected, suspects, in_sequence=True)
        self.leave_out({key[0] for key in suspects} - {key[0] for key in steady})
        return steady

    def _repeated(
        self,
        base: Workspace,
        seed: ProbeSeed,
        expected: Cases,
        suspects: list[Key],
        in_sequence: bool,
    ) -> list[Key]:
        steady, sightings, began = suspects, 0, time.monotonic()
        for repeat in range(1, REPEATS_IF_UNSTEADY + 1):
            copies = max(min(SIGHTINGS // 2, 200 // len(steady)), 1)
            inputs = expected.inputs if in_sequence else [key[0] for key in steady] * copies
            again = self.again(base, seed, inputs, expected.seconds)
            lines = {key: _lines_of(again, key, in_sequence) for key in steady}
            steady = [
                key
                for key, seen in lines.items()
                if seen and all(agree(expected.lines[key], line, self.tolerance) for line in seen)
            ]
            if not steady:
                break
            sightings += sum(len(lines[key]) for key in steady[:SIGHTINGS])
            enough = sightings >= SIGHTINGS or time.monotonic() - began > SIGHTINGS_S
            wavers = self._unsteady or in_sequence or len(steady) < len(suspects)
            if repeat > 1 and enough and not wavers:
                break
        return steady

    def again(
        self, base: Workspace, seed: ProbeSeed, inputs: Sequence[str], usual_s: float
    ) -> Cases:
        """Under another hash seed, so that the order of a set does not pass for a result."""
        env = {"PYTHONHASHSEED": str(new_seed())}
        return self.probe.replay(base.executor, seed, inputs, usual_s, env)

    def _shrunk(
        self,
        base: Workspace,
        candidate: Workspace,
        seed: ProbeSeed,
        key: Key,
        expected: Cases,
        actual: Cases,
    ) -> tuple[Key, Cases, Cases]:
        self.progress("looking for a smaller case")
        usual_s, raises = expected.seconds, key in expected.raised
        for _ in range(SHRINKING_ROUNDS):
            if len(key[0]) <= SHORT_ENOUGH or not (forms := shorter_forms(key[0])):
                break
            before = self.probe.replay(base.executor, seed, forms, usual_s)
            if not before.lines or not {*before.inputs} <= {*forms}:  # it takes no requests
                break
            after = self.probe.replay(candidate.executor, seed, before.inputs, usual_s)
            alike = (k for k in self.suspects(before, after) if (k in before.raised) == raises)
            if not (smaller := [k for k in alike if k in after.lines]):
                break
            key, expected, actual = min(smaller, key=lambda k: size(k[0])), before, after
        return key, expected, actual


def _lines_of(cases: Cases, key: Key, in_sequence: bool) -> list[str]:
    keys = [key] if in_sequence else [(key[0], copy) for copy in range(SIGHTINGS)]
    return [cases.lines[each] for each in keys if each in cases.lines]
