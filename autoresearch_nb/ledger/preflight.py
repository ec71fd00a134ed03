"""Records of a segment's beginning, and of what preflight found."""

import os
import platform
from typing import Literal

from .. import __version__
from ..config.settings import Config
from ..core.frozen import Frozen
from ..core.results import Canary, Check
from ..core.settings import Direction
from ..core.stats.comparison import Calibration
from ..core.stats.runs import Scenario
from .record import Record


class Machine(Frozen):
    host: str
    system: str
    cpus: int
    python: str
    release: str

    @classmethod
    def here(cls) -> "Machine":
        return cls(
            host=platform.node(),
            system=f"{platform.system()} {platform.release()} {platform.machine()}",
            cpus=os.cpu_count() or 1,
            python=platform.python_version(),
            release=__version__,
        )


class Program(Frozen):
    """What a word in the commands stands for."""

    name: str
    path: str
    version: str = ""
    borrowed: bool = False  # found only among the programs installed beside this tool

    def __str__(self) -> str:
        return f"`{self.name}` is {f'Python {self.version}, at ' * bool(self.version)}{self.path}."


class Preflight(Frozen):
    checks: list[Check]
    canaries: list[Canary]
    calibration: dict[Scenario, Calibration]
    experiment_s: float
    host: str
    miss_report: str = ""
    editable: list[str] = []
    copied: list[str] = []
    left_out: list[str] = []
    programs: list[Program] = []


class Hotspot(Frozen):
    name: str
    share_pct: float
    calls: int | None = None


class Segment(Record):
    kind: Literal["segment"] = "segment"
    name: str
    metric: str
    unit: str = ""
    direction: Direction
    baseline: float | None
    base_commit: str = ""
    branch: str = ""
    config: Config | None = None
    machine: Machine | None = None
    fingerprint: dict[str, str] = {}
    preflight: Preflight | None = None
    imported: str = ""  # the format of the other tool whose claims follow
    warnings: list[str] = []


class Started(Record):
    """The config in force from here on."""

    kind: Literal["started"] = "started"
    config: Config
    machine: Machine
    units: dict[str, str] | None = None  # of the base, for a segment that began in version 1


class Profile(Record):
    kind: Literal["profile"] = "profile"
    commit: str
    why: str
    hotspots: list[Hotspot] = []
    output: str = ""
