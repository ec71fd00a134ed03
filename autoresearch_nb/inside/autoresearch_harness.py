"""Times `target` for bench.py, one sample per process. It needs only Python 3.8 or later."""

import json
import os
import random
import sys
import zlib
from time import perf_counter

from autoresearch_values import Walk, awaited, described

REPEATS = 5  # after the first call, which is the warm-up and the cold metric
LOADED = perf_counter()


def main(make_input, target):
    """Time `target` on fresh inputs and print the metrics, or with --cases act as the probe."""
    import_s = perf_counter() - LOADED
    seed = int(os.environ.get("AUTORESEARCH_SEED", "1"))
    scenario = os.environ.get("AUTORESEARCH_SCENARIO", "main")
    if "--cases" in sys.argv:
        import autoresearch_probe

        autoresearch_probe.main(
            lambda seed: awaited(make_input(random.Random(seed), scenario)), target, seed
        )
        return
    rng, times, checksum = random.Random(seed), [], 0
    for _ in range(1 + REPEATS):
        data = awaited(make_input(rng, scenario))  # fresh each time, so that a cache gains nothing
        start = perf_counter()
        result = awaited(target(data))
        took = perf_counter() - start
        walk = Walk()  # It times what a lazy result, such as a generator, has left undone.
        checksum = zlib.crc32(json.dumps(described(result, walk)).encode(), checksum)
        times.append(1000 * (took + walk.lazy_s))
    print(f"METRIC time_ms={sum(times[1:]) / REPEATS}")
    print(f"METRIC cold_ms={1000 * import_s + times[0]}")
    print(f"METRIC repeats={REPEATS}")
    print(f"METRIC output_crc={checksum}")  # for the guard `output_crc == base`
