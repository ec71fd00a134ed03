"""One sample per process. Fill in the two marked functions; the rest can stay as it is."""

import os
import random
import statistics
import time
import zlib


def make_input(rng, scenario):
    # EDIT: build realistic input from `rng`. Give the holdout input of another kind or size.
    size = 20_000 if scenario == "main" else 5_000
    return [rng.randrange(10**6) for _ in range(size)]


def target(data):
    # EDIT: call the code that should get faster (import it at the top), and return its result.
    raise SystemExit("Fill in make_input and target in bench.py.")


def main():
    rng = random.Random(int(os.environ.get("AUTORESEARCH_SEED", "1")))
    scenario = os.environ.get("AUTORESEARCH_SCENARIO", "main")
    times, checksum = [], 0
    for _ in range(6):  # the first is the warm-up, and the cold metric
        data = make_input(rng, scenario)  # fresh each time, so that a cache gains nothing
        start = time.perf_counter()
        result = target(data)
        times.append(1000 * (time.perf_counter() - start))
        checksum = zlib.crc32(repr(result).encode(), checksum)
    print(f"METRIC time_ms={statistics.mean(times[1:])}")
    print(f"METRIC cold_ms={times[0]}")
    print(f"METRIC output_crc={checksum}")  # for the guard `output_crc == base`


main()
