"""All that one call does which its caller can observe."""

import dis
import io
import json
import sysconfig
import warnings
from contextlib import redirect_stderr, redirect_stdout

from autoresearch_values import IGNORED, LONGEST_ITERATOR, Walk, awaited, described, portable

LIBRARIES = ("<frozen", *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")))
LONGEST_TEXT = 5000


def outcome(target, data):
    """The result as JSON or, if the call did more than return, an object that names each effect."""
    try:
        return effects_of(target, data)
    except (Exception, SystemExit) as error:
        return raised(error)


def effects_of(target, data, most_items=LONGEST_ITERATOR):
    """Like `outcome`, but an error of the call is raised."""
    before, printed, errors = _state(data), io.StringIO(), io.StringIO()
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        with redirect_stdout(printed), redirect_stderr(errors):
            value = awaited(target(data))
            by_the_call = len(warned)  # Reading a deprecated property warns too.
            result = _readable(value, Walk(thorough=True, most_items=most_items))
    effects = {}
    after = _state(data)
    if after != before:
        effects["left its input as"] = json.loads(after)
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


def _state(data):
    """The input as JSON, without using up an iterator in it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return json.dumps(described(data, Walk(most_items=0)))
    except Exception:
        return "null"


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
