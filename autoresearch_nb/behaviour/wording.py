"""Sentences on what a comparison of behaviour has shown."""

from itertools import groupby

from ..bench.results import LinesRun, Probed
from ..common.text import count, one_line, some


def same_results(probed: Probed, tolerance: float = 0) -> str:
    if not probed.cases:
        return f"No results were compared. {probed.note}".strip()
    said = f"Same results on {probed.cases:,} generated input{'' if probed.cases == 1 else 's'}"
    if probed.of_tests:
        part = "" if probed.of_tests == probed.cases else f"{probed.of_tests:,} of them "
        said += f", {part}made from the tests' calls"
    said += f", with numbers within a relative {tolerance:g}." if tolerance else "."
    if probed.raised:
        said += f" For {probed.raised:,} of them, that is the same error"
        valid = probed.cases - probed.raised
        said += f", so only {valid:,} gave a result." if 10 * valid < probed.cases else "."
    if probed.unread:
        said += f" In {probed.unread:,}, a part of the result could not be read or compared."
    if probed.left_out:
        said += f" {probed.left_out:,} more were left out, as the base hangs or varies on them."
    return f"{said} {probed.note}".strip()


def lines_detail(lines: LinesRun) -> str:
    """Say which changed lines were never run, and which could not be followed."""
    said, never = [], sum(map(len, lines.never.values()))
    changed = count(lines.followed, "changed line")
    if never:
        places = [f"{file}:{_spans(numbers)}" for file, numbers in lines.never.items()]
        said.append(
            f"{never} of {changed} {'was' if never == 1 else 'were'} never run: {some(places)}."
        )
    elif lines.followed:
        said.append(
            f"The checks or the cases ran {'the' if lines.followed == 1 else 'all'} {changed}."
        )
    elif not lines.other_files:
        said.append("No line of code is added or altered.")
    if lines.removed:
        places = [f"{file}:{_spans(numbers)}" for file, numbers in lines.removed.items()]
        said.append(
            "Code was removed that nothing ran on the base, so it is not shown to be needless: "
            f"the base's {some(places)}."
        )
    if lines.other_files:
        said.append(f"Not followed: {some(lines.other_files)}.")
    if lines.blind_commands and (never or lines.other_files):
        commands = [f"`{one_line(command, 60)}`" for command in lines.blind_commands]
        said.append(f"No Python could be followed in {some(commands)}.")
    elif any(not name.endswith((".py", ".ipynb")) for name in lines.other_files):
        said.append("Languages other than Python need an LCOV file.")
    return " ".join(said)


def _spans(numbers: list[int], most: int = 8) -> str:
    """Line numbers as in "3-5,9"."""
    # Numbers that follow each other keep the same distance from their place in the list.
    groups = groupby(enumerate(numbers), lambda placed: placed[1] - placed[0])
    runs = [[number for _, number in group] for _, group in groups]
    spans = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return ",".join([*spans[:most], "…"] if len(spans) > most else spans)
