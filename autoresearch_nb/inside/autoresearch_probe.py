"""`bench.py --cases`: prints what `target` gives for thousands of small inputs."""

import copy
import json
import random
import reprlib
import sys
import time
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from autoresearch_growth import cost_of, joined
from autoresearch_mutations import Cutter, TooLarge, Whole, mutated, part_at
from autoresearch_outcome import outcome
from autoresearch_values import revived
from autoresearch_worker import (
    CRASHED,
    RAISED,
    TIMED_OUT,
    Worker,
    as_answer,
    limited_to,
    read_request,
    serve,
)

OWN_INPUTS = Path(__file__).with_name("inputs")
MOST_CASES = 5000
SAMPLE_EVERY = 400  # cases
LARGEST_OWN_INPUT = 2**20


def main(sample, target, seed, first_seeds=(), mutates=True):
    """Print the requested cases, then new ones. `sample` makes a realistic input from a seed.

    The samples of `first_seeds` are always tried. Without `mutates`, only whole samples are.
    """
    if "--serve" in sys.argv:
        serve(partial(_answer, sample, lru_cache(8)(sample), target))
        return
    if "--sample" in sys.argv:
        _show(sample(seed))
        return
    request, worker = read_request(), Worker()
    try:
        worker.show_requested(request)
        if request["seconds"]:
            for each in first_seeds:
                worker.show(json.dumps({"$sample": [each]}), 3600)
            _explore(worker, sample, random.Random(seed), request["seconds"], mutates)
    finally:
        worker.close()


def _answer(sample, kept_sample, target, form, patience):
    """In the second process: what `target` gives for an input, or what a larger input costs."""

    def made(seed, *path):
        return copy.deepcopy(part_at(kept_sample(seed), path)) if path else sample(seed)

    if isinstance(form, dict) and "$grown" in form:
        (first,) = form["$grown"]["$sample"]

        def larger_call():
            target(sample(first - 1))  # to warm up
            samples = [sample(first + index) for index in range(form["times"])]
            return partial(target, joined(samples, form["inside"]))

        return cost_of(larger_call, patience)
    try:
        data = revived(form, made)
    except Exception:  # such as -1 in an array of bytes
        return ""
    with limited_to(patience):
        return as_answer(outcome(target, data))


def _show(data):
    brief = reprlib.Repr()
    brief.maxlist = brief.maxtuple = brief.maxdict = 8
    brief.maxstring = brief.maxother = 1200 if isinstance(data, (str, bytes)) else 300
    size = f" of length {len(data)}" if hasattr(data, "__len__") else ""
    print(f"{type(data).__name__}{size}: {brief.repr(data)}")


def _explore(worker, sample, rng, seconds, mutates):
    """Print new cases for about this long: whole samples, and mutated pieces of them."""
    samples, seen = [], set()
    accepted, raised = [], 0  # the inputs that gave a result, and how many raised an error
    own = _own_inputs(sample(0))
    for value in own:
        worker.show(json.dumps(Whole().cut(value, [0])), 60)
    until, latest = time.monotonic() + seconds, time.monotonic() + 3 * seconds
    for attempt in range(4 * MOST_CASES):
        began = time.monotonic()
        mostly_repeats = len(seen) < attempt // 4
        if attempt % SAMPLE_EVERY == 0 or mostly_repeats or not mutates:
            seed = rng.randrange(2**31)
            samples = [*samples[-7:], (seed, sample(seed))]
            seen.add(line := json.dumps({"$sample": [seed]}))
            worker.show(line, 3600)
            patience = 0.1 + 5 * worker.took
            if attempt == 0:  # Its time does not count, so a slow target still gets small cases.
                until += time.monotonic() - began
        elif accepted and rng.random() < max(0.1, raised / len(seen)):
            # Where most pieces are refused, go on from those that were not.
            shorter = min(rng.choices(accepted, k=2), key=len)
            line = json.dumps(mutated(json.loads(shorter), rng))
        else:
            with suppress(TooLarge):
                line = json.dumps(mutated(_piece(own, samples, rng), rng))
        if line not in seen:
            seen.add(line)
            answer = worker.show(line, patience)
            if answer.startswith((TIMED_OUT, CRASHED)):
                # The time that it cost is given back, up to a limit.
                until = min(until + time.monotonic() - began, max(latest, until))
            elif answer.startswith(RAISED):
                raised += 1
            elif answer:
                accepted.append(line)
        if len(seen) >= MOST_CASES or time.monotonic() > until or worker.has_printed_enough:
            break


def _piece(own, samples, rng):
    """The form of a piece of one of the user's own inputs, or of a recent sample."""
    if own and rng.random() < 0.4:
        seed, value = 0, rng.choice(own)
    else:
        seed, value = rng.choice(samples)
    # A copy through JSON shares no part with anything, so it is safe to mutate.
    return json.loads(json.dumps(Cutter(rng).cut(value, [seed])))


def _own_inputs(like):
    """Each file of inputs/, in the shape of what make_input returns."""
    listed = isinstance(like, list) and like and isinstance(like[0], (str, bytes))
    kind, found = type(like[0] if listed else like), []
    for path in sorted(OWN_INPUTS.rglob("*")):
        hidden = any(part[0] == "." for part in path.relative_to(OWN_INPUTS).parts)
        if hidden or not path.is_file():
            continue
        if path.stat().st_size > LARGEST_OWN_INPUT:
            sys.exit(f"{path} is larger than the limit of 1 MB. Shorten it.")
        try:
            data = path.read_bytes()
            if kind in (str, bytes):
                value = data if kind is bytes else data.decode("utf-8-sig")
                found += _as_lists(value, like, path) if listed else [value]
            else:
                found.append(_shaped(json.loads(data), like))
        except (ValueError, TypeError) as error:
            wanted = "UTF-8 text" if kind is str else f"JSON for the {kind.__name__} of make_input"
            sys.exit(f"{path} must hold {wanted}: {error}")
    return found


def _as_lists(text, like, path):
    """The inputs that one file gives a target that takes a list of texts.

    One is the whole file as the only item. Before it comes a JSON file's own list, or else the
    file's lines if the items of a sample are single lines.
    """
    if path.suffix == ".json" and isinstance(text, str):
        with suppress(ValueError):
            items = json.loads(text)
            if isinstance(items, list) and all(isinstance(item, str) for item in items):
                return [items, [text]]
    one_line_each = all(len(item.splitlines()) < 2 for item in like if type(item) is type(text))
    return [text.splitlines(), [text]] if one_line_each else [[text]]


def _shaped(value, like):
    """A JSON value, with tuples and arrays where the sample `like` has them."""
    if type(like) is tuple:
        return tuple(map(_shaped, value, like)) if len(value) == len(like) else tuple(value)
    if hasattr(like, "dtype") and hasattr(like, "flat"):
        return sys.modules["numpy"].array(value, dtype=like.dtype)
    return value
