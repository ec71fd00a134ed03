"""`faster` beside `%timeit`, in a real kernel, on two functions of about 5 ms.

`%timeit` gives no verdict, so it is read in two ways: by which mean is lower, and by whether the
two means lie further apart than their standard deviations together.
"""

import argparse
import json
import random
from statistics import median

from jupyter_client.manager import start_new_kernel

SETUP = """
import json, time, timeit, tomllib
from autoresearch_nb import faster
document = "".join(f"[s{n}]\\nhost = 'node-{n}'\\nports = [{n}, 80]\\n" for n in range(2))
once_s = min(timeit.repeat(lambda: tomllib.loads(document), number=1, repeat=99))
size = max(round(5e-5 / once_s), 1)

def function_of(units):
    def parse(text):
        for _ in range(units * size):
            found = tomllib.loads(text)
        return found
    return parse
"""
OURS = """
start = time.perf_counter()
found = faster(old, new, [(document,)])
print(json.dumps([found.verdict, found.same, time.perf_counter() - start]))
"""
TIMEIT = """
start = time.perf_counter()
a = %timeit -o -q old(document)
b = %timeit -o -q new(document)
print(json.dumps([a.average - b.average, a.stdev + b.stdev, time.perf_counter() - start, a.best]))
"""

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--no-timeit", action="store_true")
    options, (manager, client) = parser.parse_args(), start_new_kernel()

    def run(code):
        said = []
        reply = client.execute_interactive(
            code, output_hook=lambda message: said.append(message["content"].get("text", ""))
        )
        assert reply["content"]["status"] == "ok", reply["content"]
        return json.loads("".join(said) or "null")

    run(SETUP)
    trials = {0: [], 3: []}
    for gain in random.sample([*trials] * options.trials, 2 * options.trials):
        run(f"old, new = function_of(100), function_of({100 - gain})")
        trials[gain].append((run(OURS), None if options.no_timeit else run(TIMEIT)))
    manager.shutdown_kernel(now=True)
    for gain, rows in trials.items():
        ours, theirs = zip(*rows, strict=True)
        verdicts = [verdict for verdict, _, _ in ours]
        assert all(same for _, same, _ in ours)
        print(
            f"{gain}% less work, {len(rows)} trials. faster: {verdicts.count('better')} better, "
            f"{verdicts.count('worse')} worse, {median(row[2] for row in ours):.1f} s."
        )
        if not options.no_timeit:
            gaps, spreads, seconds, calls = zip(*theirs, strict=True)
            clear = [gap for gap, spread in zip(gaps, spreads, strict=True) if abs(gap) > spread]
            print(
                f"  %timeit: the new mean is lower in {sum(gap > 0 for gap in gaps)}; clearly "
                f"{sum(gap > 0 for gap in clear)} better, {sum(gap < 0 for gap in clear)} worse, "
                f"{median(seconds):.1f} s. A call takes {1000 * median(calls):.1f} ms."
            )
