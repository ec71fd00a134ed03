"""One profiler for each kind of program: how to start it, and how to read its stacks."""

import json
import re
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ...bench.settings import OWN_TIME, TESTS_TIME, Benchmark
from ...common.file_kinds import is_test
from ...common.package import INSIDE
from .stacks import Frame, Stack

VARIABLES = r"(?:\w+=\S*\s+)*"
PYTHON = re.compile(
    rf"""({VARIABLES}\S*python[\d.]*(?:\s+-[BEOSsu]+)*)\s+((?:-m\s+\w|["'$\w./])[^|;&<>]*)"""
)
# The test runners that are Node scripts, and run the tests in their own process.
NPM_RUNNER = r"node_modules/\.bin/(?:mocha|tape|uvu)\b"
NODE = re.compile(rf"({VARIABLES})(?:((?:\S*/)?node)\s+|(?={NPM_RUNNER}))([^|;&<>]*)")
# A program that is named by a relative path is taken for one that the project has compiled.
COMPILED = r"cargo (?:bench|run|test)|(?!(?:\./)?node_modules/)(?:[\w.-]+/)+[\w-]+"
NATIVE = re.compile(rf"(?:cd \S+ && )?{VARIABLES}(?:{COMPILED})(?:\s(?:[^|;&']|'[^']*')*)?")
COUNTS_FOR_ITS_CALLER = "Time in compiled code counts for the Python function that calls it."
UNTIMED = ("makeInput", "Module._load", "Function._load", "compileSourceTextModule", "described")


class OutOfSight(Exception):
    """The work is done where the profiler does not see it."""


class Profiler(NamedTuple):
    # Given the benchmark's command: whether this profiler can run it.
    fits: Callable[[str], object]
    # Given that command and a scratch folder: the command line that profiles it.
    line: Callable[[str, Path], str]
    # Given that folder and the tree's root: the stacks that were sampled.
    read: Callable[[Path, Path, Benchmark], list[Stack]]
    # What to say where the scope has compiled code, if this profiler cannot look into that.
    of_compiled_code: str = ""


def python_line(command: str, scratch: Path) -> str:
    sampler = scratch / "sampler.py"
    sampler.write_text((INSIDE / sampler.name).read_text())
    words = shlex.join([str(sampler), str(scratch / "stacks")])
    return PYTHON.sub(lambda found: f"{found[1]} {words} {found[2]}", command)


def read_python(scratch: Path, root: Path, benchmark: Benchmark) -> list[Stack]:
    """Read the sampler's stacks, for the part of the run that is timed.

    If the sampler saw no clock being read, a time that the benchmark prints is taken to leave
    out imports and the benchmark's own code.
    """
    found = json.loads((scratch / "stacks").read_text())
    if found["elsewhere"]:
        raise OutOfSight("Most of the work is done in other processes, which are not profiled.")
    stacks = [Stack(weight, [Frame(*f) for f in frames]) for weight, frames in found["stacks"]]
    if benchmark.name == TESTS_TIME:  # which leaves out the tests' own code
        return [s for s in stacks if any(_is_projects(f.place(root)) for f in s.frames)] or stacks
    if found["timed"] or benchmark.name == OWN_TIME:
        return stacks
    running = [s for s in stacks if not any("importlib._bootstrap" in f.file for f in s.frames)]
    return [s for s in running if any(frame.place(root) for frame in s.frames)] or running


def _is_projects(place: str) -> bool:
    return bool(place) and not is_test(place)


def node_line(command: str, scratch: Path) -> str:
    flags = ["--cpu-prof", "--cpu-prof-interval=200", f"--cpu-prof-dir={scratch}"]
    found = NODE.fullmatch(command)
    assert found
    variables, node, arguments = found.groups("node")
    return f"{variables}{node} {shlex.join(flags)} {arguments}"


def read_node(scratch: Path, root: Path, benchmark: Benchmark) -> list[Stack]:
    """Read Node's CPU profile, for the part of the run that is timed.

    That is what runs under `target` or, failing that, in the project's functions.
    """
    largest = max(scratch.glob("*.cpuprofile"), key=lambda path: path.stat().st_size)
    nodes = json.loads(largest.read_text())["nodes"]
    above: dict[int, list[Frame]] = {}
    stacks: list[Stack] = []
    for node in nodes:  # a parent comes before its children
        call, outer = node["callFrame"], above.get(node["id"], [])
        file = unquote(call["url"].removeprefix("file://")).replace("node:", "<node>/")
        frame = Frame(call["functionName"] or "(anonymous)", file, call["lineNumber"] + 1)
        above |= dict.fromkeys(node.get("children", []), [frame, *outer])
        ticks = node.get("positionTicks") or [{"line": 0, "ticks": node.get("hitCount", 0)}]
        stacks += [Stack(t["ticks"], [frame._replace(line=t["line"]), *outer]) for t in ticks]
    stacks = [stack for stack in stacks if stack.weight and stack.frames[0].function != "(idle)"]
    if benchmark.name == OWN_TIME:
        return stacks

    def under(stack: Stack, names: tuple[str, ...]) -> bool:
        return any(frame.function in names for frame in stack.frames)

    own = [s for s in stacks if any(f.place(root) for f in s.frames) and not under(s, UNTIMED)]
    return [stack for stack in stacks if under(stack, ("target",))] or own


def native_line(command: str, scratch: Path) -> str:
    data, listing = (shlex.quote(str(scratch / name)) for name in ("data", "stacks"))
    # A sealed run, like any user but root, may not look into the kernel.
    record = f"perf record -q -N -g --user-callchains -e cpu-clock:u -F 2000 -m 32 -o {data}"
    listed = f"perf script -i {data} -F ip,sym,dso > {listing}"
    return f"{record} -- sh -c {shlex.quote(command)} && {listed}"


def read_native(scratch: Path, root: Path, benchmark: Benchmark) -> list[Stack]:
    """Read perf's stacks, which cover the whole run. Callers show only with frame pointers."""
    samples = (scratch / "stacks").read_text(errors="replace").split("\n\n")
    found = (re.findall(r"(?m)^\s*[0-9a-f]+ (.+) \((.*)\)$", sample) for sample in samples)
    return [Stack(1, [Frame(*frame) for frame in frames]) for frames in found if frames]


PROFILERS = [
    Profiler(PYTHON.fullmatch, python_line, read_python, COUNTS_FOR_ITS_CALLER),
    Profiler(NODE.fullmatch, node_line, read_node),
    Profiler(
        lambda line: NATIVE.fullmatch(line) and shutil.which("perf"), native_line, read_native
    ),
]
