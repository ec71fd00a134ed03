"""Usage: work.py UNITS. The time of a repeat is proportional to UNITS."""

import sys
import time


def work(units):
    total = 0
    for n in range(units * 100):
        total += len(f"{n % 1000:,}".replace(",", " "))
    return total


if __name__ == "__main__":
    times = []
    for _ in range(6):
        start = time.perf_counter()
        work(int(sys.argv[1]))
        times.append(time.perf_counter() - start)
    print(f"METRIC ms={sorted(times[1:])[2] * 1000}")
