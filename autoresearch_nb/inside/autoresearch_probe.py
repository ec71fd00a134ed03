"""`bench.py --cases`: prints what `target` gives for thousands of small inputs.

A second process makes the calls, so that a hang or a crash costs one case.
"""

import copy
import json
import os
import random
import re
import reprlib
import select
import signal
import subprocess
import sys
import time
import zlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from autoresearch_mutations import Cutter, TooLarge, mutated, part_at
from autoresearch_outcome import outcome
from autoresearch_values import revived

OWN_INPUTS = Path(__file__).with_name("inputs")
MOST_CASES = 5000
SAMPLE_EVERY = 400  # cases
LARGEST_OUTPUT = 16 * 2**20
LARGEST_RESULT = 2**17
LARGEST_OWN_INPUT = 2**20
FLOAT = re.compile(r"(?<=[\[ ])-?\d+(?:\.\d+(?:e[-+]\d+)?|e[-+]\d+)(?=[,\]}])")
TIMED_OUT = '"timed_out": true'
RAISED = '"result": {"raised": '


def main(sample, target, seed):
    """Print the requested cases, then new ones. `sample` makes a realistic input from a seed."""
    if "--serve" in sys.argv:
        _serve(sample, target)
        return
    if "--sample" in sys.argv:
        _show(sample(seed))
        return
    asked = os.environ.get("AUTORESEARCH_CASES")
    request = json.loads(Path(asked).read_bytes()) if asked else {"inputs": [], "seconds": 10}
    worker, hangs = Worker(), 0
    try:
        for form in request["inputs"]:
            if worker.show(json.dumps(form), request["patience"]) == TIMED_OUT:
                hangs += 1
            if hangs == 3 and not request["seconds"]:
                break
        if request["seconds"]:
            _explore(worker, sample, random.Random(seed), request["seconds"])
    finally:
        worker.close()


def _show(data):
    brief = reprlib.Repr()
    brief.maxlist = brief.maxtuple = brief.maxdict = 8
    brief.maxstring = brief.maxother = 1200 if isinstance(data, (str, bytes)) else 300
    size = f" of length {len(data)}" if hasattr(data, "__len__") else ""
    print(f"{type(data).__name__}{size}: {brief.repr(data)}")


def _explore(worker, sample, rng, seconds):
    """Print new cases for about this long: whole samples, and mutated pieces of them."""
    samples, seen = [], set()
    accepted, raised = [], 0  # the inputs that gave a result, and how many raised an error
    own = _own_inputs(sample(0))
    for value in own:
        worker.show(json.dumps(Whole(rng).cut(value, [0])), 60)
    until, latest = time.monotonic() + seconds, time.monotonic() + 3 * seconds
    for attempt in range(4 * MOST_CASES):
        began = time.monotonic()
        mostly_repeats = len(seen) < attempt // 4
        if attempt % SAMPLE_EVERY == 0 or mostly_repeats:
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
            if answer == TIMED_OUT or '{"crashed"' in answer:
                # The time that it cost is given back, up to a limit.
                until = min(until + time.monotonic() - began, max(latest, until))
            elif answer.startswith(RAISED):
                raised += 1
            elif answer:
                accepted.append(line)
        if len(seen) >= MOST_CASES or time.monotonic() > until or worker.printed > LARGEST_OUTPUT:
            break


def _piece(own, samples, rng):
    """The form of a piece of one of the user's own inputs, or of a recent sample."""
    if own and rng.random() < 0.4:
        seed, value = 0, rng.choice(own)
    else:
        seed, value = rng.choice(samples)
    # A copy through JSON shares no part with anything, so it is safe to mutate.
    return json.loads(json.dumps(Cutter(rng).cut(value, [seed])))


class Whole(Cutter):
    """Gives the JSON form of an input without cutting anything off."""

    def __init__(self, rng):
        super().__init__(rng)
        self.parts = -float("inf")

    def window(self, length, keep=False):
        return slice(None)

    def text(self, text):
        return text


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


class Worker:
    """The second process, which calls the target. It is started again after a hang or a crash."""

    def __init__(self):
        self.process, self.printed, self.took = None, 0, 0.0

    def show(self, line, patience):
        """Run the input in `line`, print the case, and return what was printed after the input.

        That is "" for an input that could not be built, and then nothing is printed.
        """
        if not self.process:
            command = [sys.executable, sys.argv[0], "--cases", "--serve"]
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            if not any(said == b"ready\n" for said in self.process.stdout):
                sys.exit("The probe's second process did not start.")
        began = time.monotonic()
        with suppress(BrokenPipeError):
            self.process.stdin.write(f"{patience} {line}\n".encode())
            self.process.stdin.flush()
        if not select.select([self.process.stdout], [], [], 2 * patience + 0.5)[0]:
            self.process.kill()
            answer = TIMED_OUT
            self.close()
        elif (answer := self.process.stdout.readline().decode()).endswith("\n"):
            answer = answer[:-1]
        else:
            answer = f'"result": {{"crashed": "exit {self.process.wait()}"}}'
            self.close()
        self.took = time.monotonic() - began
        if answer:
            self.printed += sys.stdout.write(f'{{"input": {line}, {answer}, "typed": true}}\n')
        return answer

    def close(self):
        if self.process:
            with suppress(BrokenPipeError):
                self.process.stdin.close()
            try:
                self.process.wait(10)
            except subprocess.TimeoutExpired:
                self.process.kill()
        self.process = None


class Hang(BaseException):
    pass


def _hang(*_):
    raise Hang


def _serve(sample, target):
    """Be the second process: answer each line, of a patience and an input, with the result."""
    questions, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    for stream in (0, 1, 2):  # The target must not read our questions, or print among our answers.
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    signal.signal(signal.SIGALRM, _hang)
    kept = lru_cache(8)(sample)

    def made(seed, *path):
        return copy.deepcopy(part_at(kept(seed), path)) if path else sample(seed)

    answers.write("\nready\n")
    for question in questions:
        patience, line = question.split(" ", 1)
        try:
            data = revived(json.loads(line), made)
        except Exception:  # such as -1 in an array of bytes
            answers.write("\n")
            continue
        try:
            signal.setitimer(signal.ITIMER_REAL, float(patience))
            answer = '"result": ' + _abridged(json.dumps(outcome(target, data)))
            signal.setitimer(signal.ITIMER_REAL, 0)
        except Hang:
            answer = TIMED_OUT
        answers.write(answer + "\n")


def _abridged(text):
    """The result, or for a long one a checksum and some of its floats.

    Floats stay out of every checksum, so that a tolerance can apply to them.
    """
    if len(text) <= LARGEST_RESULT:
        return re.sub(r', "\$exact": "\w+"', "", text)
    numbers, rest = FLOAT.findall(text), re.sub(r', "\$exact": "\w+"', "", FLOAT.sub("", text))
    some = [float(number) for number in numbers[:: len(numbers) // 1000 + 1]]
    unread = {"$unread": "a part"} if '"$unread"' in text else {}
    return json.dumps({"$long": f"crc {zlib.crc32(rest.encode()):x}", "fractions": some, **unread})
