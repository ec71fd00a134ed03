"""A case that differs, in a form that a person can act on."""

import json
from os.path import commonprefix

from ..bench.results import Difference
from ..common.text import last_line, last_part, one_line
from .cases import Cases, Key, agree, parting_of
from .probe import ProbeSeed
from .snippet import readable, snippet

LONGEST_INPUT = 20_000  # a longer one is cut, and found again through its seed
LONGEST_SHOWN, LONGEST_PART = 1000, 200
ROUNDING_TOLERANCE = 1e-12


def difference_at(
    key: Key, expected: Cases, actual: Cases, seed: ProbeSeed, tolerance: float
) -> Difference:
    written, _ = key
    results = [expected.result(key), actual.result(key)]
    is_python = json.loads(expected.lines[key]).get("python")
    python = snippet(written, results) if is_python else ""
    write = readable if is_python else json.dumps

    def shown(cases: Cases) -> str:
        return write(json.loads(cases.result(key))) if key in cases.lines else cases.result(key)

    base, candidate = excerpts(shown(expected), shown(actual))
    output = actual.output if actual.failure and key not in actual.lines else ""
    if output:
        candidate = f"{candidate}\n{last_part(output, 1000)}".strip()
    if len(written) > LONGEST_INPUT:
        written = one_line(written, 2000)
    found = Difference(
        input=written,
        base=base,
        candidate=candidate,
        python=python,
        last_words="" if actual.lines else one_line(last_line(output), 200),
        **seed._asdict(),
    )
    lines = expected.lines[key], actual.lines.get(key, "")
    if key not in actual.lines or not (parted := parting_of(*lines, tolerance)):
        return found
    # Two objects of different classes can print alike. Their descriptions always differ.
    write_part = json.dumps if write(parted.one) == write(parted.other) else write
    return found.but(
        place=one_line(parted.place, 200),
        parts=excerpts(write_part(parted.one), write_part(parted.other), LONGEST_PART),
        only_rounding=agree(*lines, ROUNDING_TOLERANCE),
    )


def excerpts(one: str, other: str, size: int = LONGEST_SHOWN) -> tuple[str, str]:
    """Two results as they are shown. Long ones are cut to where they begin to differ."""
    if max(len(one), len(other)) <= size:
        return one, other
    start = max(len(commonprefix([one, other])) - size // 5, 0)
    return _excerpt(one, start, size), _excerpt(other, start, size)


def _excerpt(text: str, start: int, size: int) -> str:
    before = "…" if start else ""
    after = "…" if len(text) > start + size else ""
    return before + text[start : start + size] + after
