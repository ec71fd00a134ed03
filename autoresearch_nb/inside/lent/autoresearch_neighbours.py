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


def neighbour(program, constants, rng):
    """A program that differs from this one a little. None if the way chosen does not apply.

    `constants` are the numbers and texts in the changed code.
    """
    ways = [_other_values, _with_constant, _crossed, _other_option, _other_kind]
    (way,) = rng.choices(ways, [55, 10, 15, 8, 12])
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
    if kind in ("list", "tuple"):
        return [["shape", f"{other}({{0}})", [expression]] for other in ("iter", "tuple", "list")]
    return []
