"""What criterion prints, and the bencher form that it shares with Rust's own `cargo bench`"""

import re
from collections.abc import Sequence

from ..units import SECONDS
from .suite import Row

WORDS = ["time:   [", "Benchmarking ", "ns/iter"]
TIME = r"(\d+(?:\.\d+)?) ([pnuµm]?s)"
RESULT = re.compile(rf"time: +\[{TIME} {TIME} {TIME}\]")
BENCHER = re.compile(r"(?m)^test (.{1,300}?) +\.\.\. bench: +(\d[\d,]*(?:\.\d+)?) ns/iter")


def read(output: str, wanted: Sequence[str]) -> list[Row]:
    rows = []
    for found in RESULT.finditer(output):
        *_, above, own = ["", *output[max(found.start() - 1000, 0) : found.start()].split("\n")]
        # A long name has the line above to itself.
        if name := own.strip() or above.strip().removeprefix("Benchmarking ").removesuffix(
            ": Analyzing"
        ):
            rows.append(Row(name, float(found[3]) * SECONDS[found[4]]))
    for name, time in BENCHER.findall(output) if "ns/iter" in output else []:
        rows.append(Row(name, float(time.replace(",", "")) / 1e9))
    return rows
