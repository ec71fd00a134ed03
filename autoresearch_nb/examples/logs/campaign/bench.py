"""One sample per process: summarize a fresh log six times."""

import os
import random
import statistics
import time
import zlib

from traffic.summary import summarize

AGENTS = ["Mozilla/5.0 Firefox/140.0", "Mozilla/5.0 Safari/605.1", "Chrome/150.0", "ExampleBot/2"]


def make_log(rng, scenario):
    """Main is a busy quarter of an hour on a small site; the holdout, an hour on a large one."""
    visitors, pages, minutes = (400, 12, 15) if scenario == "main" else (600, 300, 60)
    return [
        f"10.0.0.{rng.randrange(visitors)} [25/Dec/2026:09:{rng.randrange(minutes):02}:30] "
        f'"GET /page/{rng.randrange(pages)}?s=1" {rng.choice([200, 200, 404, 500])} '
        f'{rng.randrange(9000)} "{rng.choice(AGENTS)}"'
        for _ in range(600)
    ]


def main():
    rng = random.Random(int(os.environ.get("AUTORESEARCH_SEED", "1")))
    scenario = os.environ.get("AUTORESEARCH_SCENARIO", "main")
    times, checksum = [], 0
    for _ in range(6):  # the first is the warm-up, and the cold metric
        data = make_log(rng, scenario)  # fresh each time, so that a cache gains nothing
        start = time.process_time()  # a millisecond is too short to time by the clock
        result = summarize(data)
        times.append(1000 * (time.process_time() - start))
        checksum = zlib.crc32(repr(result).encode(), checksum)
    print(f"METRIC time_ms={statistics.median(times[1:])}")
    print(f"METRIC cold_ms={times[0]}")
    print(f"METRIC output_crc={checksum}")  # for the guard `output_crc == base`


main()
