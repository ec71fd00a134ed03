"""A probe for a whole command: what it prints, and the files that it writes, line by line.

Usage: autoresearch_outputs.py COMMAND. Each line is a case of its own, so that one which holds a
time or a date can be left out while the others are compared.
"""

import json
import os
import re
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

MOST_CASES = 2000  # of one text. A longer one is compared in pieces of several lines.
LONGEST_SHOWN = 2000
NOT_OUTPUT = {".git", "__pycache__", ".pytest_cache", ".ipynb_checkpoints", "node_modules", ".venv"}
FRACTION = re.compile(r"(?<![\w.])-?\d+(?:\.\d+(?:e[-+]?\d+)?|e[-+]?\d+)(?![\w.])")
# How a program says how long it took. Rounded, that is steady on the base, and a gain changes it.
OWN_DURATION = re.compile(
    rb"(?i)\b((?:took|elapsed|run ?time|(?:wall|total|cpu|execution) time|"
    rb"(?:done|finished|completed) in)\b[^\d\n]{0,20})"
    rb"(?:\d[\d.]* ?(?:m?s|secs?|(?:milli)?seconds?|mins?|minutes?)\b|\d+:\d\d[\d:.]*)"
)
MOST_OWN_DURATIONS = 5  # More than these are taken for data, such as the lines of a log.
HAS_TOLERANCE = float(os.environ.get("AUTORESEARCH_TOLERANCE", 0)) > 0


def show(place, result):
    print(json.dumps({"input": {"in": place}, "result": result}))


def checksum(data):
    return f"{len(data)} bytes, crc {zlib.crc32(data):08x}"


def comparable(piece):
    """A piece of text as a result. Fractions become numbers if a tolerance applies to them."""
    numbers = [float(number) for number in FRACTION.findall(piece)] if HAS_TOLERANCE else []
    rest = FRACTION.sub("#", piece) if numbers else piece
    if len(rest) > LONGEST_SHOWN:
        rest = checksum(rest.encode(errors="surrogateescape"))
    return [rest, *numbers] if numbers else rest


def show_text(name, data):
    lines = data.decode(errors="surrogateescape").split("\n")
    show(f"the number of lines of {name}", len(lines))
    size = len(lines) // MOST_CASES + 1
    for start in range(0, len(lines), size):
        place = f"line {start + 1}" if size == 1 else f"lines {start + 1} to {start + size}"
        show(f"{name}, {place}", comparable("\n".join(lines[start : start + size])))


def without_own_durations(printed):
    masked, found = OWN_DURATION.subn(rb"\1(a time)", printed)
    return masked if found <= MOST_OWN_DURATIONS else printed


def show_file(name, path):
    if zipfile.is_zipfile(path):  # as a spreadsheet is. Its bytes hold the time of writing.
        with zipfile.ZipFile(path) as archive:
            for member in archive.namelist():
                show(f"{name}, part {member}", checksum(archive.read(member)))
    elif b"\0" in (data := path.read_bytes()):
        show(name, checksum(data))
    else:
        show_text(name, data)


def times_of_files(command):
    """When each file was last written: those in the tree, and any that the command names."""
    paths = re.findall(r"(?<![\w.])/(?!dev/|proc/)[\w./-]+", command)
    for folder, inner, names in os.walk("."):
        inner[:] = [name for name in inner if name not in NOT_OUTPUT]
        paths += [os.path.join(folder, name) for name in names]
    return {Path(path): os.stat(path).st_mtime_ns for path in paths if os.path.isfile(path)}


def main(command):
    before = times_of_files(command)
    done = subprocess.run(command, shell=True, stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit(done.returncode)
    show_all(done.stdout, before, command)


def show_all(printed, before, command=""):
    """`before` are the times of the files from before the command ran."""
    written = [path for path, time in times_of_files(command).items() if before.get(path) != time]
    names = {}
    for path in sorted(written):
        name = re.sub(r"\d[\d_T:.-]{6,}\d", "#", str(path))  # A name may hold the time of day.
        names[f"{name} ({len(names) + 1})" if name in names else name] = path
    show("the files that it writes", [*names])
    if "output" not in os.environ.get("AUTORESEARCH_IGNORE", "").split():
        show_text("its output", without_own_durations(printed))
    for name, path in names.items():
        show_file(name, path)


if __name__ == "__main__":
    main(sys.argv[1])
