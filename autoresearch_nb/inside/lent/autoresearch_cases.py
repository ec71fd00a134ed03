"""The probe that is made from the tests: it runs their calls, and neighbours of those, as cases.

Usage: autoresearch_cases.py FOCUS, from the root of a tree. FOCUS is a JSON file that names the
changed functions. Requests and answers are those of the template's probe.
"""

import json
import os
import random
import sys
import time
from collections import defaultdict, namedtuple
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path

from autoresearch_mutations import TooLarge
from autoresearch_neighbours import neighbour
from autoresearch_programs import Program, Recording, TooLong
from autoresearch_running import Runner
from autoresearch_worker import RAISED, Worker, read_request, serve

MOST_CASES = 4000
MOST_REPEATS = 500  # in a row, after which a small function has no new neighbours
IMPORTS_S = 60
SHARE_OF_TESTS = 0.35  # of the time, for the tests' own calls. The rest is for neighbours.
SLOWEST_PARENT_S = 0.1  # A neighbour is given up after ten times its parent's time.

Parent = namedtuple("Parent", "program size raised seconds")


def main():
    focus = json.loads(Path(sys.argv[1]).read_bytes())
    if "--serve" in sys.argv:
        serve(Runner(focus).answer)
        return
    request, worker = read_request(), Worker()
    try:
        worker.show_requested(request)
        if request["seconds"]:
            rng = random.Random(os.environ["AUTORESEARCH_SEED"])
            Exploration(worker, focus, rng).run(request["seconds"])
    finally:
        worker.close()


class Exploration:
    """Prints the programs that reach a changed function, and goes on from the most telling."""

    def __init__(self, worker, focus, rng):
        self.worker, self.focus, self.rng = worker, focus, rng
        self.recording = Recording(Path(__file__).with_name("calls"))
        self.tried, self.cases = set(), 0
        self.imported, self.ever_imported = set(), set()  # by the present worker, and by any
        self.ways = set()  # each set of lines that some case ran
        # By changed function and by line of it, the programs that ran that line.
        self.parents = defaultdict(lambda: defaultdict(list))
        self.spent = {"tests": 0.0, "neighbours": 0.0}
        self.importing_s = 0.0  # which does not count as spent

    def run(self, seconds):
        waiting, repeats = self._tests_calls(), 0
        while sum(self.spent.values()) < seconds and (waiting or self.parents):
            began, importing_s = time.monotonic(), self.importing_s
            is_full = self.cases >= MOST_CASES or self.worker.has_printed_enough
            if is_full or repeats > MOST_REPEATS:
                break
            tests_are_due = self.spent["tests"] <= SHARE_OF_TESTS * sum(self.spent.values())
            kind = "tests" if waiting and (tests_are_due or not self.parents) else "neighbours"
            if kind == "tests":
                with suppress(TooLong):
                    self._try(Program(self.recording, waiting.pop()["step"]), kind, patience=1)
            else:
                repeats = 0 if self._try_neighbour() else repeats + 1
            self.spent[kind] += time.monotonic() - began - (self.importing_s - importing_s)

    def _tests_calls(self):
        """The steps to try, last first. Each function, and each kind of call, gets its turn."""
        recording, groups = self.recording, defaultdict(list)
        for index, function in enumerate(self.focus["functions"]):
            place = function["file"], function["name"]
            steps = recording.reaching(lambda *entered, place=place: entered == place)
            # A function that an earlier change brought in was not there when the tests ran.
            for step in steps or recording.reaching(lambda file, _, place=place: file == place[0]):
                groups[index, step["kind"]].append(step)
        for step in recording.of_the_project() if self.focus["anywhere"] else ():
            groups[None, step["kind"]].append(step)
        lists = [self.rng.sample(steps, len(steps)) for steps in groups.values()]
        self.rng.shuffle(lists)
        in_turn = {step["step"]: step for step in chain(*zip_longest(*lists)) if step}
        return [*in_turn.values()][::-1]

    def _try_neighbour(self):
        """Alter a program that ran a changed line, or one near it. Return whether it is new."""
        index = self.rng.choice([*self.parents])
        lines = self.parents[index]
        changed = [] if index is None else self.focus["functions"][index]["changed"]
        near = [line for line in changed if line in lines]
        programs = lines[self.rng.choice(near if near and self.rng.random() < 0.6 else [*lines])]
        parent = min(self.rng.choices(programs, k=2), key=lambda each: (each.raised, each.size))
        with suppress(TooLong, TooLarge, OverflowError, ValueError):
            program = neighbour(parent.program, self.focus["constants"], self.rng)
            if program and self.rng.random() < 0.25:
                program = neighbour(program, self.focus["constants"], self.rng) or program
            return bool(program) and self._try(program, "neighbours", 0.03 + 10 * parent.seconds)
        return False

    def _import(self, modules):
        if not self.worker.process:
            self.imported = set()
        if not (self.worker.process and modules <= self.imported):
            began = time.monotonic()
            if problem := self.worker.ask(json.dumps({"$imports": [*modules]}), IMPORTS_S):
                print(problem, file=sys.stderr)
            self.imported |= modules
            # Only the first import is free, or many hangs would make the exploration endless.
            self.importing_s += time.monotonic() - began if modules - self.ever_imported else 0
            self.ever_imported |= modules

    def _try(self, program, kind, patience):
        """Run a program, and print it if it is a case. Return whether it was new."""
        if program.line in self.tried:
            return False
        self.tried.add(program.line)
        self._import(program.imports)
        said = self.worker.ask(f'{{"$followed": {program.line}}}', patience)
        answer, _, followed = said.partition("\t")
        if not followed:  # It hung, crashed, or is no call that the code is meant for.
            return True
        is_refused = answer.startswith(RAISED) and '"message": ' in answer
        if not is_refused and any("invalid" in step for step in program.steps):
            return True
        reached = [tuple(place) for place in json.loads(followed)]
        if self.focus["anywhere"]:
            reached.append((None, program.steps[-1]["kind"]))
        if not reached:
            return True
        self.worker.print_case(program.line, answer)
        self.cases += 1
        way = frozenset(reached)
        seconds = min(self.worker.took, SLOWEST_PARENT_S)
        parent = Parent(program, len(program.line), answer.startswith(RAISED), seconds)
        if kind == "tests" or (way not in self.ways and not parent.raised):
            for index, line in reached:
                self.parents[index][line].append(parent)
        self.ways.add(way)
        return True


main()
