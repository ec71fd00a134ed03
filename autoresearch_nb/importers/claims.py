"""What another tool's log says, whatever its format."""

import math
import re
import unicodedata
from dataclasses import dataclass, field

from ..common.errors import InputError
from ..core.meaning import Direction, direction_of
from ..core.verdict import Status

WORDS: dict[Status, str] = {
    "keep": "keep kept accept accepted improved merged",
    "tentative": "tentative",
    "baseline": "baseline base initial",
    "discard": "discard discarded revert reverted reject rejected drop dropped worse",
    "crash": "crash crashed fail failed error timeout oom",
    "checks_failed": "checks_failed check_failed guard_failed tests_failed hook_blocked",
    "rejected": "no_op noop skip skipped",
}
STATUSES = {word: status for status, words in WORDS.items() for word in words.split()}


@dataclass(frozen=True)
class Claim:
    said: str  # the status as it was written
    value: float | None
    description: str = ""
    commit: str = ""
    hypothesis: str = ""
    learned: str = ""
    cost_usd: float | None = None

    @property
    def status(self) -> Status | None:
        words = re.findall("[a-z]+", unicodedata.normalize("NFKC", self.said).lower())
        if not words:
            return None
        return STATUSES.get("_".join(words[:2])) or STATUSES.get(words[0])

    @property
    def measured(self) -> float | None:
        """The value, if it is a real one. Tools log a failure as 0."""
        failed = self.status in ("crash", "checks_failed", "rejected")
        unusable = self.value is None or not math.isfinite(self.value)
        return None if unusable or (failed and self.value == 0) else self.value


@dataclass
class LogSegment:
    metric: str
    name: str = ""
    unit: str = ""
    direction: Direction | None = None
    claims: list[Claim] = field(default_factory=list)

    @property
    def standing(self) -> list[float]:
        """The values of the baseline and of the keeps, in order."""
        kept = (c.measured for c in self.claims if c.status in ("keep", "tentative", "baseline"))
        return [value for value in kept if value is not None]


@dataclass
class Log:
    format: str
    segments: list[LogSegment] = field(default_factory=list)
    skipped: list[tuple[int, str]] = field(default_factory=list)  # each line's number and text


def key(name: object) -> str:
    """Reduce a column's or field's name to lower case letters and digits, for comparing."""
    return re.sub(r"[\W_]+", "", str(name).lower())


def read_direction(written: object) -> Direction | None:
    said = key(written)
    if said.startswith(("lower", "min", "smaller")):
        return "lower"
    return "higher" if said.startswith(("higher", "max", "larger")) else None


def evident_direction(series: LogSegment) -> Direction:
    """The direction that the metric's name implies. Raise if it has none, or the keeps disagree."""
    named, values = direction_of(series.metric, series.unit), series.standing
    steps = [after - before for before, after in zip(values, values[1:], strict=False)]
    down, up = sum(step < 0 for step in steps), sum(step > 0 for step in steps)
    if named and (up >= down if named == "higher" else down >= up):
        return named
    raise InputError(
        f"The log does not say whether a lower or a higher `{series.metric}` is better (its keeps "
        f"step down {down} times and up {up}). Add --direction lower or --direction higher."
    )


def choose_metric(candidates: list[str], wanted: str | None) -> str:
    """Pick the candidate that the user wants, or the only one. Otherwise raise, and list them."""
    named = [name for name in candidates if wanted and key(name) == key(wanted)]
    if named:
        return wanted if wanted in named else named[0]
    if len(candidates) == 1 and not wanted:
        return candidates[0]
    if not candidates:
        raise InputError("The log has no column of numbers. Check the file.")
    problem = f"has no metric `{wanted}`" if wanted else "does not say which is the metric"
    raise InputError(f"The log {problem}. Add --metric with one of: {', '.join(candidates[:30])}")
