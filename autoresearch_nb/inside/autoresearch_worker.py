"""A probe's second process, which makes the calls, so that a hang or a crash costs one case."""

import json
import os
import re
import select
import signal
import subprocess
import sys
import time
import zlib
from contextlib import contextmanager, suppress
from pathlib import Path

LARGEST_OUTPUT = 16 * 2**20
LARGEST_RESULT = 2**17
FLOAT = re.compile(r"(?<=[\[ ])-?\d+(?:\.\d+(?:e[-+]\d+)?|e[-+]\d+)(?=[,\]}])")
TIMED_OUT = '"timed_out": true'
RAISED = '"result": {"raised": '
CRASHED = '"result": {"crashed": '
MOST_HANGS = 3  # after which a replay gives up


def read_request():
    """The inputs that the campaign asks for, and for how many seconds to make new ones."""
    asked = os.environ.get("AUTORESEARCH_CASES")
    return json.loads(Path(asked).read_bytes()) if asked else {"inputs": [], "seconds": 10}


class Worker:
    """This same script, run with --serve. It is started again after a hang or a crash."""

    def __init__(self):
        self.process, self.printed, self.took = None, 0, 0.0

    @property
    def has_printed_enough(self):
        return self.printed > LARGEST_OUTPUT

    def show_requested(self, request):
        hangs = 0
        for form in request["inputs"]:
            hung = self.show(json.dumps(form), request["patience"]) == TIMED_OUT
            if hung and not (isinstance(form, dict) and "$grown" in form):  # which may well hang
                hangs += 1
            if hangs == MOST_HANGS and not request["seconds"]:
                break

    def show(self, line, patience):
        """Run the input in `line`, print the case, and return the answer."""
        answer = self.ask(line, patience)
        self.print_case(line, answer)
        return answer

    def print_case(self, line, answer):
        if answer:
            marks = '"typed": true, "python": true'  # so a difference is shown as Python
            self.printed += sys.stdout.write(f'{{"input": {line}, {answer}, {marks}}}\n')

    def ask(self, line, patience):
        """The result of an input as a member of a JSON object. "" if it could not be built."""
        if not self.process:
            command = [sys.executable, *sys.argv, "--serve"]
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
            answer = f'{CRASHED}"exit {self.process.wait()}"}}'
            self.close()
        self.took = time.monotonic() - began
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


@contextmanager
def limited_to(seconds):
    """Raise Hang in the block once it has taken this long."""
    signal.signal(signal.SIGALRM, _hang)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def serve(answer):
    """Be the second process. `answer(form, patience)` gives the line for each input."""
    questions, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    for stream in (0, 1, 2):  # The code must not read our questions, or print among our answers.
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    answers.write("\nready\n")
    for question in questions:
        patience, line = question.split(" ", 1)
        try:
            said = answer(json.loads(line), float(patience))
        except Hang:
            said = TIMED_OUT
        answers.write(said + "\n")


def as_answer(result):
    """The answer for a result. A long one is cut to a checksum and some of its floats.

    Floats stay out of every checksum, so that a tolerance can apply to them.
    """
    text = json.dumps(result)
    if len(text) <= LARGEST_RESULT:
        return '"result": ' + re.sub(r', "\$exact": "\w+"', "", text)
    numbers, rest = FLOAT.findall(text), re.sub(r', "\$exact": "\w+"', "", FLOAT.sub("", text))
    some = [float(number) for number in numbers[:: len(numbers) // 1000 + 1]]
    unread = {"$unread": "a part"} if '"$unread"' in text else {}
    short = {"$long": f"crc {zlib.crc32(rest.encode()):x}", "fractions": some, **unread}
    return '"result": ' + json.dumps(short)
