"""Base and final on larger and larger input: does the gain last, and does memory stay in bounds?"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..bench.results import Grown, Growth, call_in
from ..bench.workspace import Workspace
from ..common.text import one_line
from .cases import Cases
from .probe import Probe, ProbeSeed
from .probing import ProbingBench
from .snippet import snippet

CAP_S = 6  # for one call, with the building of its input
SLOWER = 1.3  # times the base's CPU time is a loss, and not noise
LEAST_LOSS_S = 0.03
LEAST_TELLING_S = 0.001  # A shorter time says little about how time grows.
LARGER, LEAST_MORE_MB = 3, 50  # times the base's memory, and megabytes more, is far more
CONFIRMATIONS = 3
# A template's sample is realistic already. A test's input is tiny, and grows until it takes long.
SIZES_OF_SAMPLES, SIZES_OF_TESTS = (1, 10, 100), (1, 10, 100, 1000, 10_000, 100_000)
LONG_ENOUGH_S = 0.1
MOST_TRIED, MOST_GROWN = 12, 4  # of the tests' calls; at first, and once they prove to take longer
LARGEST_INPUT = 5_000_000  # characters of JSON
MAKES_A_TABLE = re.compile(r"(?m)^(dataframe|series)_\d+ = ")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


@dataclass
class Subject:
    """One input, and one way to make it larger."""

    what: str
    form: Any
    inside: bool  # its items get larger, and not more
    seen: list[Grown] = field(default_factory=list)

    def request(self, times: int) -> str:
        return json.dumps({"$grown": self.form, "times": times, "inside": self.inside})


def is_loss(seen: Sequence[Grown]) -> bool:
    """Whether the last of these sizes is much worse for the final tree than the smaller ones."""
    *smaller, last = seen
    if not smaller:
        return False
    if last.final_s is None or last.final_mb is None:
        return 2 * SLOWER * last.base_s < CAP_S  # Otherwise the base only just kept to the cap.
    if last.final_mb > max(LARGER * last.base_mb, last.base_mb + LEAST_MORE_MB):
        return True
    telling = [each for each in smaller if each.base_s >= LEAST_TELLING_S] or smaller[-1:]
    # A path that is slower by the same factor at every size is no matter of growth.
    worsens = _ratio(last) > SLOWER * min(map(_ratio, telling))
    return worsens and last.final_s > max(SLOWER * last.base_s, last.base_s + LEAST_LOSS_S)


def _ratio(grown: Grown) -> float:
    return (grown.final_s or CAP_S) / max(grown.base_s, 1e-6)


def growth_of(bench: ProbingBench, base: str, final: str, seeds: Sequence[ProbeSeed]) -> Growth:
    largest: list[Grown] = []
    for differ, its_seeds in bench.sources(base, final, seeds):
        trees, seed = bench.hold_both(base, final), its_seeds[0]
        cases = differ.cases_of(trees[0], seed)
        of_tests = differ.probe.source == "tests"
        subjects = [*(_of_tests(cases) if of_tests else _of_samples(cases))]
        scale = _Scale(bench, differ.probe, seed, *trees)
        if loss := scale.climb(subjects, SIZES_OF_TESTS if of_tests else SIZES_OF_SAMPLES):
            return Growth(loss=loss)
        largest += [subject.seen[-1] for subject in subjects if _has_grown(subject.seen)]
    return Growth(largest=largest)


def _has_grown(seen: list[Grown]) -> bool:
    """Whether the larger input was more work. Some cannot be made larger, or are not read."""
    if len(seen) < 2 or seen[-1].final_s is None:
        return False
    return seen[-1].base_s > max(3 * seen[0].base_s, LEAST_TELLING_S)


def _of_samples(cases: Cases) -> Iterator[Subject]:
    """Only a template prints a whole sample as a case."""
    whole = (
        key for key in cases.lines if key[0].startswith('{"$sample"') and key not in cases.raised
    )
    if key := next(whole, None):
        form = json.loads(key[0])
        yield Subject("the benchmark's input", form, inside=False)
        yield Subject("each part of the benchmark's input", form, inside=True)


def _of_tests(cases: Cases) -> Iterator[Subject]:
    """The first calls that give a result and hold a text, list or table. Unlike code goes first."""
    by_code: dict[str, list[str]] = {}
    for key in cases.lines:
        written, _ = key
        form = json.loads(written)
        is_sized = any(isinstance(value, str | list | dict) and value for value in form["$tuple"])
        if key not in cases.raised and (is_sized or MAKES_A_TABLE.search(form["code"])):
            by_code.setdefault(form["code"], []).append(written)
    ranked = sorted(
        (place, w) for group in by_code.values() for place, w in enumerate(group[:MOST_TRIED])
    )
    for _, written in ranked[:MOST_TRIED]:
        form, call = json.loads(written), one_line(call_in(snippet(written)), 160)
        yield Subject(f"the input of `{call}`", form, inside=False)
        if any(isinstance(value, list) for value in form["$tuple"]):
            yield Subject(f"each part of the input of `{call}`", form, inside=True)


@dataclass
class _Scale:
    """Measures subjects on both trees, through a probe."""

    bench: ProbingBench
    probe: Probe
    seed: ProbeSeed
    base: Workspace
    final: Workspace

    def climb(self, subjects: list[Subject], sizes: Sequence[int]) -> Grown | None:
        """Measure at one size after the other, and return the first loss that repeats."""
        for times in sizes:
            subjects = [subject for subject in subjects if _can_grow(subject, times)]
            if times > SIZES_OF_SAMPLES[-1]:
                subjects = sorted(subjects, key=lambda s: -s.seen[-1].base_s)[:MOST_GROWN]
            if not subjects:
                break
            self.bench.progress(f"input {times:,} times as large")
            for subject, grown in zip(subjects, self._measure(subjects, times), strict=True):
                subject.seen += [grown] if grown else []
                if grown and is_loss(subject.seen) and self._repeats(subject):
                    return subject.seen[-1]
            subjects = [s for s in subjects if s.seen and s.seen[-1].times == times]
        return None

    def _repeats(self, subject: Subject) -> bool:
        """Measure again, and go by each side's best, since noise only ever adds time."""
        for _ in range(CONFIRMATIONS):
            last = subject.seen[-1]
            (again,) = self._measure([subject], last.times)
            if not again:
                subject.seen.pop()
                return False
            best = min((last, again), key=lambda each: each.final_s or CAP_S)
            subject.seen[-1] = best.but(base_s=min(last.base_s, again.base_s))
            if not is_loss(subject.seen) or best.final_s is None:
                break
        return is_loss(subject.seen)

    def _measure(self, subjects: list[Subject], times: int) -> list[Grown | None]:
        """None for a subject that the base cannot do at this size."""
        requests = [subject.request(times) for subject in subjects]
        before = self._costs(self.base, requests)
        after = self._costs(self.final, [*before]) if before else {}

        def grown(subject: Subject, request: str) -> Grown | None:
            if not (base := before.get(request)):
                return None
            final_s, final_mb = after.get(request, (None, None))
            sizes = {"base_s": base.seconds, "base_mb": base.megabytes}
            return Grown(
                what=subject.what, times=times, final_s=final_s, final_mb=final_mb, **sizes
            )

        return [*map(grown, subjects, requests)]

    def _costs(self, tree: Workspace, requests: list[str]) -> dict[str, Cost]:
        """The cost of each request that ended well."""
        cases = self.probe.measure(tree, self.seed, requests, CAP_S)
        results = {key[0]: json.loads(cases.result(key)) for key in cases.lines}
        return {
            request: Cost(**result)
            for request, result in results.items()
            if isinstance(result, dict) and [*result] == [*Cost._fields]
        }


def _can_grow(subject: Subject, times: int) -> bool:
    """Whether the base should keep to the cap at the next size, and that size would say more."""
    if not subject.seen:
        return True
    *smaller, last = subject.seen
    factor = last.base_s / max(smaller[-1].base_s, LEAST_TELLING_S) if smaller else 1
    if last.final_s is None or last.base_s * max(factor, 10) > CAP_S / 2:
        return False
    if times <= SIZES_OF_SAMPLES[-1]:
        return True
    fits = times * len(json.dumps(subject.form["$tuple"])) <= LARGEST_INPUT
    return fits and last.base_s < LONG_ENOUGH_S
