"""Near neighbours of a call that a test made: other arguments, options and receivers."""

import json

from autoresearch_mutations import Cutter, mutated, with_constant
from autoresearch_programs import parts_of
from autoresearch_values import revived

ODD_NUMBERS = [float("nan"), float("inf"), float("-inf"), -0.0, 1e-9, 1e16, 1e300, 10**30]
# For a parameter that the tests give values of several types.
OTHER_KINDS = [
    *(["value", form] for form in (None, True, 0, 1.5, "", "ab", [], [1, 2], {}, {"a": 1})),
    *(["value", {tag: form}] for tag, form in (("$bytes", "ab"), ("$tuple", [1]), ("$set", [1]))),
    *(["source", text] for text in ("list", "str", "range(3)", "iter([1, 2])", "object()")),
]
# What is put after a step that gives a table or an array: other rows, labels, types and gaps.
ROWS = [".iloc[3:]", ".iloc[:5]", ".iloc[:1]", ".iloc[:0]", ".iloc[::-1]", ".iloc[::2]"]
LABELS = [
    ".pipe(lambda t: t.set_axis([f'r{n}' for n in range(len(t))]))",
    ".pipe(lambda t: t.set_axis([n // 2 for n in range(len(t))]))",
    ".rename_axis('row')",
]
GAPS = [".shift(1)", ".pipe(lambda t: t.iloc[::2].reindex(t.index))"]
FLOATS_AS = ".pipe(lambda t: t.astype(dict.fromkeys(t.select_dtypes('float'), {!r})))"
DTYPES = ["int64", "float32"]
OTHER_TABLES = {
    "DataFrame": [*ROWS, *LABELS, *GAPS, *map(FLOATS_AS.format, DTYPES)],
    "Series": [*ROWS, *LABELS, *GAPS, *(f".astype({name!r})" for name in DTYPES), ".rename('s')"],
    "ndarray": ["[:1]", "[:0]", "[::-1]", "[::2]", *(f".astype({name!r})" for name in DTYPES)],
}


def neighbour(program, constants, rng):
    """A program that differs from this one a little. None if the way chosen does not apply.

    `constants` are the numbers and texts in the changed code.
    """
    ways = {_other_values: 52, _with_constant: 10, _crossed: 15, _other_option: 8, _other_kind: 12}
    ways[_invalid] = 3
    if any(step["gives"] in OTHER_TABLES for step in program.steps[:-1]):
        ways[_other_table] = 100
    (way,) = rng.choices([*ways], [*ways.values()])
    steps = json.loads(json.dumps(program.steps))  # a copy that is free to change
    return program.with_steps(*steps) if way(steps, program.recording, constants, rng) else None


def _values_in(steps):
    return [part for step in steps for part in parts_of(step) if part[0] == "value"]


def _some_call(steps, rng):
    """One of the calls, most often the last. None if there is none."""
    calls = [step for step in steps if "arguments" in step]
    return rng.choice([calls[-1], rng.choice(calls)]) if calls else None


def _other_values(steps, recording, constants, rng):
    values = _values_in(steps[-1:] if rng.random() < 0.3 else steps) or _values_in(steps)
    chosen = rng.sample(values, min(len(values), 3))
    forms = [form for _, form in chosen]
    if rng.random() < 0.2:  # a piece of a long input
        forms = [Cutter(rng).cut(revived(form, None), [0]) for form in forms]
    for value, form in zip(chosen, mutated({"$tuple": forms}, rng)["$tuple"]):
        value[1] = form
    return bool(chosen)


def _with_constant(steps, recording, constants, rng):
    if not (constants and (values := _values_in(steps))):
        return False
    value = rng.choice(values)
    value[1] = with_constant(value[1], rng.choice(constants), rng)
    return True


def _crossed(steps, recording, constants, rng):
    """Take an argument, the options or the receiver from another call of the same kind."""
    step = _some_call(steps, rng) or steps[-1]
    other = json.loads(json.dumps(rng.choice(recording.alike[step["kind"]])))
    if "arguments" in step and "arguments" in other and rng.random() < 0.5:
        step["arguments"] += other["arguments"][len(step["arguments"]) :]
        step["options"].update(other["options"])
        return True
    places = [
        (field, place)
        for field in ("operands", "arguments")
        for place, (ours, theirs) in enumerate(zip(step.get(field, ()), other.get(field, ())))
        if ours != theirs
    ]
    if places:
        field, place = rng.choice(places)
        step[field][place] = other[field][place]
    return bool(places)


def _other_option(steps, recording, constants, rng):
    """Set an option that the call left at its default."""
    step = _some_call(steps, rng)
    if not (step and step["defaults"]):
        return False
    name, default = rng.choice([*step["defaults"].items()])
    other = not default if type(default) is bool else mutated(default, rng)
    step["options"][name] = ["value", other]
    return True


def _other_kind(steps, recording, constants, rng):
    """Give an argument of a related type, such as an iterator for a list."""
    step = _some_call(steps, rng)
    if not (step and step["arguments"]):
        return False
    place = rng.randrange(len(step["arguments"]))
    others = rng.choices(recording.alike[step["kind"]], k=30)
    seen = {_type_of(a) for other in others for a in other.get("arguments", [])[place : place + 1]}
    offers = _relatives(step["arguments"][place], rng)
    if len(seen - {"int", "float"}) > 1:
        offers = rng.choice([offers or OTHER_KINDS, OTHER_KINDS])
    if offers:
        step["arguments"][place] = rng.choice(offers)
    return bool(offers)


def _other_table(steps, recording, constants, rng):
    """Alter a table, most often the first, from which a test tends to take the others."""
    tables = [step for step in steps[:-1] if step["gives"] in OTHER_TABLES]
    step = rng.choice([tables[0], tables[0], rng.choice(tables)])
    step["then"] = step.get("then", "") + rng.choice(OTHER_TABLES[step["gives"]])
    return True


def _invalid(steps, recording, constants, rng):
    """Give a value of a wrong type. It is a case only if the project has an error for that."""
    step = _some_call(steps, rng)
    names = [*step["options"], *step["defaults"]] if step else []
    if not (step and (step["arguments"] or names)):
        return False
    place = rng.choice([*range(len(step["arguments"])), *names])
    step["arguments" if type(place) is int else "options"][place] = rng.choice(OTHER_KINDS)
    step["invalid"] = True
    return True


def _type_of(expression):
    if expression[0] != "value":
        return expression[0]
    return type(revived(expression[1], None)).__name__


def _relatives(expression, rng):
    kind = _type_of(expression)
    if kind in ("int", "float"):
        number = expression[1]
        near = [number + 0.5, float(number), int(number)] if abs(number) < 1e300 else []
        return [["value", other] for other in (*near, *ODD_NUMBERS)]
    if kind == "ndarray":
        return [["shape", "{0}" + other, [expression]] for other in OTHER_TABLES[kind]]
    if kind in ("list", "tuple"):
        return [["shape", f"{other}({{0}})", [expression]] for other in ("iter", "tuple", "list")]
    return []
