"""Times `target` for bench.py, one sample per process. It needs only Python 3.8 or later."""

import json
import os
import random
import sys
import zlib
from collections.abc import Iterator
from time import perf_counter

from autoresearch_values import described

REPEATS = 5  # after the first call, which is the warm-up and the cold metric


def main(make_input, target):
    seed = int(os.environ.get("AUTORESEARCH_SEED", "1"))
    scenario = os.environ.get("AUTORESEARCH_SCENARIO", "main")
    if "--cases" in sys.argv:
        import autoresearch_probe

        autoresearch_probe.main(
            lambda seed: make_input(random.Random(seed), scenario), target, seed
        )
        return
    rng, times, checksum = random.Random(seed), [], 0
    for _ in range(1 + REPEATS):
        data = make_input(rng, scenario)  # fresh each time, so that a cache gains nothing
        start = perf_counter()
        result = target(data)
        if isinstance(result, Iterator):  # its work is yet to be done
            result = iter(list(result))
        times.append(1000 * (perf_counter() - start))
        checksum = zlib.crc32(json.dumps(described(result)).encode(), checksum)
    print(f"METRIC time_ms={sum(times[1:]) / REPEATS}")
    print(f"METRIC cold_ms={times[0]}")
    print(f"METRIC output_crc={checksum}")  # for the guard `output_crc == base`
