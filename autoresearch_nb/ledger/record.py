"""What every record has. Add fields with defaults; anything else needs a new format version."""

from time import time as now

from pydantic import Field

from ..core.frozen import Frozen
from ..core.stats.runs import RULES


class Record(Frozen):
    time: float = Field(default_factory=now)
    version: int = RULES  # every line states it
