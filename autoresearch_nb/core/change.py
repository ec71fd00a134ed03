"""What a change costs to maintain, and so how much it must gain to be kept."""

from typing import Literal

from ..common.frozen import Frozen
from .criteria import Criteria

Flag = Literal["cache", "special case", "duplicate"]


class CodeGrowth(Frozen):
    """Net, outside tests. Comments, docstrings, blank lines and prose are not code."""

    lines: int = 0
    words: int = 0
    notices: int = 0  # mentions of a copyright or licence


class Suspicion(Frozen):
    """Something in a diff that may be a shortcut."""

    what: str  # the rest of a sentence that starts with the experiment
    harmless_if_sealed: bool = False


class Change(Frozen):
    files: list[str] = []
    added: int = 0
    removed: int = 0
    growth: int = 0  # net lines outside tests
    flags: list[Flag] = []
    signs: dict[Flag, str] = {}  # the line that raised each flag, unless the proposer declared it
    identity: str = ""
    code: CodeGrowth | None = None  # None if it was not counted
    suspicions: list[Suspicion] = []

    @property
    def is_simpler(self) -> bool:
        if self.flags or self.code is None:
            return False
        return self.code.lines < 0 and self.code.words < 0 and self.code.notices >= 0

    @property
    def flags_with_lines(self) -> str:
        """As in "cache (app.py:3 `@lru_cache`)"."""
        return ", ".join(
            f"{flag} ({self.signs[flag]})" if flag in self.signs else flag for flag in self.flags
        )

    def why_complex(self, criteria: Criteria) -> str:
        """A sentence on why it must gain more than a plain change. Empty if it need not."""
        if self.flags:
            return f"It is flagged as: {self.flags_with_lines}."
        growth = max(self.growth, self.code.lines) if self.code else self.growth
        return f"It adds {growth} lines." if growth > criteria.complex_lines else ""

    def required_gain(self, criteria: Criteria) -> float:
        is_complex = bool(self.why_complex(criteria))
        return criteria.complex_min_gain_pct if is_complex else criteria.min_gain_pct
