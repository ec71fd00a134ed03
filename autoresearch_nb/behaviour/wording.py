"""Sentences on what a comparison of behaviour has shown."""

from itertools import groupby

from ..bench.results import Grown, Growth, LinesRun, Planted, Probed
from ..common.text import count, duration, one_line, some


def same_results(probed: Probed, tolerance: float = 0) -> str:
    if not probed.cases:
        return f"No results were compared. {probed.note}".strip()
    said = f"Same results on {_inputs(probed)}"
    said += f", with numbers within a relative {tolerance:g}." if tolerance else "."
    if probed.raised:
        said += f" For {probed.raised:,} of them, that is the same error"
        valid = probed.cases - probed.raised
        said += f", so only {valid:,} gave a result." if 10 * valid < probed.cases else "."
    if probed.unread:
        kinds = f" ({', '.join(probed.unread_kinds)})" if probed.unread_kinds else ""
        said += f" In {probed.unread:,}, a part of the result could not be read or compared{kinds}."
    if probed.left_out:
        said += f" Left out, as the base hangs or varies on them: {probed.left_out:,} more."
    return f"{said} {probed.note}".strip()


def _inputs(probed: Probed) -> str:
    """The inputs on which results were compared."""
    timed = "the one input that is timed"
    if not (generated := probed.cases - probed.of_output):
        return timed
    said = f"{generated:,} generated input{'' if generated == 1 else 's'}"
    if probed.of_tests:
        part = "" if probed.of_tests == generated else f"{probed.of_tests:,} of them "
        said += f", {part}made from the tests' calls"
    return f"{timed}, and on {said}" if probed.of_output else said


def planted_detail(planted: Planted) -> str:
    """Say how many planted faults were noticed, and where none was."""
    if not planted.planted:
        return "No fault could be planted in the change, so nothing shows that one would be seen."
    said = [
        f"Of {count(planted.planted, 'fault')} planted in the change, {planted.caught} "
        f"{'was' if planted.caught == 1 else 'were'} noticed, {planted.by_cases} by the cases."
    ]
    if planted.unnoticed:
        said.append(f"None was noticed at {_places(planted.unnoticed)}.")
    if names := [f"`{name}`" for name in planted.unseen_functions]:
        said.append(f"So nothing is seen to depend on what changed in {some(names)}.")
    if options := [f"`{option}`" for option in planted.untried_options]:
        said.append(f"The change touches an option that no case depends on: {some(options)}.")
    return " ".join(said)


def growth_detail(growth: Growth) -> str:
    if growth.loss:
        size = f"With {growth.loss.what} {growth.loss.times:,} times as large"
        return f"Larger input shows a loss. {size}, {_costs(growth.loss)}"
    if not growth.largest:
        return "No text, list or table in a template's or a test's input could be made larger."
    longest_s = max(each.base_s for each in growth.largest)
    telling = [each for each in growth.largest if 10 * each.base_s >= longest_s]
    worst = max(telling, key=lambda each: (each.final_s or 0) / each.base_s)
    return (
        f"No loss appears on {count(len(growth.largest), 'larger input')}. Where it fares worst, "
        f"at {worst.times:,} times the size, {_costs(worst)}"
    )


def _costs(grown: Grown) -> str:
    base = f"{duration(grown.base_s)} and {grown.base_mb:.0f} MB"
    if grown.final_s is None:
        return f"it fails or hits the cap on time or memory, where the base takes {base}."
    final = f"{duration(grown.final_s)} and {grown.final_mb:.0f} MB"
    return f"it takes {final}, and the base {base}."


def _places(lines: dict[str, list[int]]) -> str:
    return some([f"{file}:{_spans(numbers)}" for file, numbers in lines.items()])


def lines_detail(lines: LinesRun) -> str:
    """Say which changed lines were never run, and which could not be followed."""
    said, never = [], sum(map(len, lines.never.values()))
    changed = count(lines.followed, "changed line")
    if never:
        verb = "was" if never == 1 else "were"
        said.append(f"{never} of {changed} {verb} never run: {_places(lines.never)}.")
    elif lines.followed:
        said.append(
            f"The checks or the cases ran {'the' if lines.followed == 1 else 'all'} {changed}."
        )
    elif not lines.other_files:
        said.append("No line of code is added or altered.")
    if lines.removed:
        said.append(
            "Code was removed that nothing ran on the base, so it is not shown to be needless: "
            f"the base's {_places(lines.removed)}."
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
