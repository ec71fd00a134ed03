"""Recorded steps, and the small program that leads up to one of them."""

import json
import re
from collections import defaultdict
from pathlib import Path

MOST_STEPS = 40  # in one program


class TooLong(Exception):
    pass


class Recording:
    """All that the recorder wrote. Steps are numbered anew, across its files."""

    def __init__(self, folder):
        self.steps, self.alike = {}, defaultdict(list)  # `alike` by kind, such as "Parser.feed"
        self._reaches = []  # for each file: its functions, and the bits that each step reached
        for path in sorted(Path(folder).glob("*.jsonl")):
            self._read(path, offset=max(self.steps, default=-1) + 1)

    def _read(self, path, offset):
        functions, reached = [], {}
        for line in path.read_text().split("\n")[:-1]:  # The last is empty, or was cut off.
            entry = json.loads(line)
            if "step" in entry:
                entry["step"] += offset
                for expression in parts_of(entry) if offset else ():
                    if expression[0] == "step":
                        expression[1:] = expression[1] + offset, [n + offset for n in expression[2]]
                self.steps[entry["step"]] = entry
                self.alike[entry["kind"]].append(entry)
            elif "function" in entry:
                functions.append(tuple(entry["function"]))
            elif "reached" in entry:
                reached[entry["of"] + offset] = int(entry["reached"], 16)
        self._reaches.append((functions, reached))

    def reaching(self, wanted):
        """The steps that entered a function for which `wanted(file, name)` holds."""
        found = []
        for functions, reached in self._reaches:
            mask = sum(1 << bit for bit, function in enumerate(functions) if wanted(*function))
            found += [
                self.steps[n] for n, bits in reached.items() if bits & mask and n in self.steps
            ]
        return found

    def of_the_project(self):
        return [self.steps[n] for _, reached in self._reaches for n in reached if n in self.steps]


def parts_of(step):
    """Each expression of a step, also those inside collections."""
    waiting = [*step["operands"], *step.get("arguments", ()), *step.get("options", {}).values()]
    for expression in waiting:
        if expression[0] == "shape":
            waiting += expression[2]
    return waiting


class Program:
    """One step with those that it needs. `altered` steps, by number, replace the recorded ones."""

    def __init__(self, recording, last, altered=None):
        self.recording, self.last, self.altered = recording, last, altered or {}
        self.steps = []  # in the order in which they are taken
        self.imports, self._lines, self._values, self._names = set(), [], [], {}
        self._take(last)
        code = [f"import {module}" for module in sorted(self.imports)] + self._lines
        # As a probe's input. Values stand apart from the code, so that they can be cut down.
        self.line = json.dumps({"$tuple": self._values, "code": "\n".join(code)})

    def with_steps(self, *steps):
        altered = {**self.altered, **{step["step"]: step for step in steps}}
        return Program(self.recording, self.last, altered)

    def _take(self, number, is_used=True):
        """Add the line of a step, after those that it needs, and return its variable."""
        if number in self._names:
            return self._names[number]
        step = self.altered.get(number) or self.recording.steps.get(number)
        if not step or len(self._names) >= MOST_STEPS:
            raise TooLong
        if "source" in step:
            return self._define(step)
        word = re.sub(r"[^a-z]", "", step["gives"].lower()) or "value"
        name = self._names[number] = f"{word}_{len(self._names)}" if self._names else "result"
        source = step["shape"].format(*map(self._source, step["operands"]))
        if "arguments" in step:
            given = [*map(self._source, step["arguments"])]
            given += [_option(key, self._source(value)) for key, value in step["options"].items()]
            source += f"({', '.join(given)})"
        if "then" in step:
            source = (source if "arguments" in step else f"({source})") + step["then"]
        self._lines.append(f"{name} = {source}" if is_used else source)
        self.steps.append(step)
        return name

    def _define(self, step):
        """Add a class or function of a test's own, after the names that it uses."""
        self._names[step["step"]] = step["gives"]
        sources = [*map(self._source, step["operands"])]
        bound = zip(step["names"], sources)
        self._lines += [f"{name} = {source}" for name, source in bound if name != source]
        self._lines.append(step["source"])
        self.steps.append(step)
        return step["gives"]

    def _source(self, expression):
        kind, *parts = expression
        if kind == "value":
            self._values.append(parts[0])
            return f"INPUT_{len(self._values) - 1}"
        if kind == "shape":
            return parts[0].format(*map(self._source, parts[1]))
        if kind == "step":
            name = self._take(parts[0])
            for later in parts[1]:
                self._take(later, is_used=False)
            return name
        if kind == "source":
            return parts[0]
        module, path = parts
        if module == "builtins" and path:
            return path
        self.imports.add(module)
        return f"{module}.{path}" if path else module


def _option(name, source):
    return f"{name}={source}" if name.isidentifier() else f"**{{{name!r}: {source}}}"
