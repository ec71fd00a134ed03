"""The benchmark and, with --cases, the probe. Fill in the three marked places."""

import autoresearch_harness  # first, so that it times the imports after it

# EDIT: import the code that should get faster.


def make_input(rng, scenario):
    # EDIT: build realistic input from `rng`. Give the holdout other input, no smaller.
    size = 20_000 if scenario == "main" else 50_000
    return [rng.randrange(10**6) for _ in range(size)]


def target(data):
    # EDIT: call that code, and return its whole result. A coroutine is awaited.
    raise SystemExit("Fill in make_input and target in bench.py.")


autoresearch_harness.main(make_input, target)
