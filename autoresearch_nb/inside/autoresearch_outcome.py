"""All that one call does which its caller can observe."""

import dis
import io
import json
import sysconfig
import warnings
from contextlib import redirect_stderr, redirect_stdout

from autoresearch_values import (
    IGNORED,
    LARGEST_RAW,
    LONGEST_ITERATOR,
    Walk,
    awaited,
    described,
    is_object,
    portable,
)

LIBRARIES = ("<frozen", *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")))
LONGEST_TEXT = 5000


def outcome(target, data, largest_array=LARGEST_RAW):
    """The result as JSON or, if the call did more than return, an object that names each effect."""
    try:
        return effects_of(target, data, largest_array=largest_array)
    except (Exception, SystemExit) as error:
        return raised(error)


def effects_of(target, data, most_items=LONGEST_ITERATOR, largest_array=LARGEST_RAW):
    """Like `outcome`, but an error of the call is raised."""
    printed, errors = io.StringIO(), io.StringIO()
    of_input, of_result = Walk(most_items=0), Walk(True, most_items, largest_array)
    before = _state(data, of_input)
    of_result.given = _large_parts(data, of_input)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        with redirect_stdout(printed), redirect_stderr(errors):
            value = awaited(target(data))
            by_the_call = len(warned)  # Reading a deprecated property warns too.
            result = _readable(value, of_result)
    effects = {}
    after = _state(data, Walk(most_items=0))
    if after != before:
        if largest_array != LARGEST_RAW:
            after = _state(data, Walk(most_items=0, largest_array=largest_array))
        effects["left its input as"] = _altered(json.loads(before), json.loads(after))
    if "output" not in IGNORED:
        for name, stream in (("printed", printed), ("printed as an error", errors)):
            if stream.getvalue():
                effects[name] = portable(stream.getvalue())[:LONGEST_TEXT]
    if "warnings" not in IGNORED and _warnings(warned[:by_the_call]):
        effects["warned"] = _warnings(warned[:by_the_call])
    return {"returned": result, **effects} if effects else result


def _readable(value, walk):
    try:
        return described(value, walk)
    except RecursionError:
        return {"$unread": f"a deeply nested {type(value).__name__}"}


def _state(data, walk):
    """The input as JSON, without using up an iterator in it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return json.dumps(described(data, walk))
    except Exception:
        return "null"


def _large_parts(data, walk):
    """By id, the place of each large object that is the input, or one of its items."""
    parts = data if type(data) in (list, tuple) else [data]
    if type(data) is dict:
        parts = data.values()
    return {id(p): at for at, p in enumerate(parts) if id(p) in walk.met and not walk.met[id(p)][1]}


def _altered(before, after):
    """The input after the call, with the objects in it that did not change left out."""
    if isinstance(before, dict) and isinstance(after, dict):
        if before == after and _is_an_objects(after):
            return {"$unchanged": next(iter(after))[1:]}
        return {key: _altered(before.get(key), part) for key, part in after.items()}
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        return [*map(_altered, before, after)]
    return after


def _is_an_objects(description):
    return not is_object(description) and isinstance(next(iter(description.values())), dict)


def raised(error):
    found = {"raised": type(error).__name__}
    if "messages" not in IGNORED and is_the_projects_own(error):
        found["message"] = portable(str(error))[:LONGEST_TEXT]
    return found


def is_the_projects_own(error):
    """Whether a `raise` in the project made it. Python's and libraries' wording is not ours."""
    place = error.__traceback__
    while place.tb_next:
        place = place.tb_next
    code = place.tb_frame.f_code
    by_raise = dis.opname[code.co_code[place.tb_lasti]] == "RAISE_VARARGS"
    return by_raise and not code.co_filename.startswith(LIBRARIES)


def _warnings(warned):
    """Each warning once, in no order. When one about a resource comes is up to the collector."""
    kept = (each for each in warned if each.category is not ResourceWarning)
    return sorted({f"{each.category.__name__}: {portable(str(each.message))}" for each in kept})
