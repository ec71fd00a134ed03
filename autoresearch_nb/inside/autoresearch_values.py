"""Python's values as JSON. What JSON lacks is an object with a key such as "$tuple".

A description holds what a caller can observe, and is the same in every process. Private fields
and caches are left out, so that they are free to change.
"""

import array
import copy
import json
import os
import pickle
import re
import sys
import types
import zlib
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping, Sized
from enum import Enum
from functools import lru_cache
from itertools import islice
from time import perf_counter

IGNORED = set(os.environ.get("AUTORESEARCH_IGNORE", "").split())  # from `behaviour.ignore`
SCALARS = {type(None), bool, float, str}
PLAIN = {list, tuple, set, frozenset, dict, deque, bytes, bytearray}
HUGE = 10**1000  # Python refuses to print much longer numbers
LONGEST_ITERATOR = 10**6
LARGEST_RAW = 10**5  # items of an array or bytes, beyond which a checksum stands in for most
MOST_OBJECTS = 200_000  # in one result
LARGEST_REPEATED = 50  # objects in a description that is written out again, and not referred to
DEEPEST_DERIVED = 2  # `matrix.T.T.T` would never end
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
CACHE = re.compile(r"(?i)(^|_)(cached?|memo)(_|$)")
# The `repr` of these modules' objects says all that there is to say.
TOLD_BY_REPR = {
    "datetime",
    "decimal",
    "fractions",
    "ipaddress",
    "pathlib",
    "re",
    "uuid",
    "zoneinfo",
}
CODE = (types.FunctionType, types.BuiltinFunctionType, types.MethodType, types.CodeType)
STACKS = (
    types.FrameType,
    types.TracebackType,
)  # which hold line numbers, and those are free to move


class Walk:
    """What is known while one result is described."""

    def __init__(self, thorough=False, most_items=LONGEST_ITERATOR, largest_array=LARGEST_RAW):
        """`thorough` also tries whether objects can be pickled, copied and hashed.

        `most_items` are read from an iterator. An array beyond `largest_array` items is sampled.
        """
        self.thorough, self.most_items, self.largest_array = thorough, most_items, largest_array
        self.lazy_s = 0.0  # the time that the result's lazy parts took
        self.met = {}  # by id: each value, which keeps its id taken, and its description if short
        self.given = {}  # by id, the place of each large object among the call's arguments
        self.abilities = {}  # by class, as its first object showed them
        self.objects = self.references = self.derived = 0

    def listed(self, items):
        start = perf_counter()
        found = [*items]
        self.lazy_s += perf_counter() - start
        return found


@lru_cache(1)
def _event_loop():
    """The event loop that all calls share, since what one call makes may be tied to its loop."""
    import asyncio

    asyncio.set_event_loop(loop := asyncio.new_event_loop())
    return loop


def awaited(value):
    """The value, awaited if it is asynchronous, since until then it has done none of its work."""
    if isinstance(value, Awaitable):
        return _event_loop().run_until_complete(value)
    if isinstance(value, AsyncIterator):
        return awaited(_all_of(value))
    return value


async def _all_of(items):
    return [item async for item in items]


def is_array(value):
    return "numpy" in sys.modules and isinstance(value, sys.modules["numpy"].ndarray)


def is_object(value):
    """Whether a dictionary can be a JSON object as it is."""
    return all(type(key) is str and not key.startswith("$") for key in value)


def portable(text):
    """The text without what differs from one process or tree to the next."""
    return ADDRESS.sub("", text).replace(os.getcwd(), ".")


def name_of(value):
    return ADDRESS.sub("", repr(value))


def described(value, walk=None):
    """A value as JSON. A part that cannot be read is `{"$unread": its type}`."""
    kind = type(value)
    if kind in SCALARS:
        return value
    if kind is int:
        return value if abs(value) < HUGE else {"$int": hex(value)}
    if kind is complex:
        return {"$complex": [value.real, value.imag]}
    walk = walk or Walk()
    if id(value) in walk.met:
        return _again(value, walk)
    objects, references = walk.objects, walk.references
    walk.met[id(value)] = value, None
    found = _contents(value, walk) if kind in PLAIN else _instance(value, walk)
    if kind in PLAIN:
        del walk.met[id(value)]
    elif walk.objects - objects <= LARGEST_REPEATED and walk.references == references:
        walk.met[id(value)] = value, found  # so that one object twice reads as two equal ones do
    return found


def _again(value, walk):
    """Objects often point at each other, so a large one, or one in a circle, is only named."""
    _, found = walk.met[id(value)]
    if found is None:
        walk.references += 1
        return {"$again": type(value).__name__}
    return found


def _each(items, walk):
    items = items if type(items) in (list, tuple) else walk.listed(items)
    return [item if type(item) in SCALARS else described(item, walk) for item in items]


def _contents(value, walk):
    """Describe what a collection holds. For anything else, return None."""
    if isinstance(value, (bytes, bytearray)):
        rest = {"crc": f"{zlib.crc32(value):x}"} if len(value) > LARGEST_RAW else {}
        tag = "$bytes" if isinstance(value, bytes) else "$bytearray"
        return {tag: bytes(value[:LARGEST_RAW]).decode("latin-1"), **rest}
    if isinstance(value, list):
        return _each(value, walk)
    if isinstance(value, (tuple, deque)):
        return {"$tuple" if isinstance(value, tuple) else "$deque": _each(value, walk)}
    if isinstance(value, (set, frozenset)):
        tag = "$set" if isinstance(value, set) else "$frozenset"
        return {tag: sorted(_each(value, walk), key=json.dumps)}
    if isinstance(value, Mapping):
        return _mapping(value, walk)
    return None


def _mapping(value, walk):
    pairs = value.items() if type(value) is dict else walk.listed(_pairs(value))
    keys = [key for key, _ in pairs]
    listed = [*zip(_each(keys, walk), _each([item for _, item in pairs], walk))]
    if "order" in IGNORED:
        listed.sort(key=lambda pair: json.dumps(pair[0]))
    return dict(listed) if is_object(keys) else {"$dict": [*map(list, listed)]}


def _pairs(mapping):
    """The items, fetched only when they are read, so that a lazy mapping's work is timed."""
    yield from mapping.items()


def _instance(value, walk):
    """Describe anything that is not of a plain type."""
    kind = type(value)
    name, module = kind.__name__, str(kind.__module__).partition(".")[0]
    walk.objects += 1
    if isinstance(value, Iterator):  # A generator, a `map` and the like are all the same.
        return {"$iterator": _each(islice(value, walk.most_items), walk)}
    if isinstance(value, (type, types.ModuleType, Enum, range, slice)) or module in TOLD_BY_REPR:
        return {"$" + name: portable(repr(value))}
    if isinstance(value, (*CODE, *STACKS)) or module == "traceback" or walk.objects > MOST_OBJECTS:
        return {"$unread": name}
    found = _numeric(value, module, walk)
    if found is not None:
        return found
    parts = _observed(value, walk)
    if not parts:
        return {"$unread" if walk.derived < DEEPEST_DERIVED else "$not followed": name}
    if walk.thorough:
        if kind not in walk.abilities:
            walk.abilities[kind] = _abilities(value)
        parts["$can"] = walk.abilities[kind]
    # A caller cannot rely on the name of a private class.
    return {"$object" if name.startswith("_") else "$" + name: parts}


def _numeric(value, module, walk):
    """Describe an array, a table or one of their numbers. For anything else, return None."""
    kind = type(value)
    if is_array(value):
        return _array(value, walk)
    if module == "pandas" and hasattr(value, "to_numpy") and hasattr(value, "ndim"):
        return _table(value, walk)
    if module == "pandas":  # a time stamp, an interval or a missing value
        return {"$" + kind.__name__: portable(repr(value))}
    if module == "numpy" and isinstance(value, float):  # which serves wherever a float does
        return float(value)
    for method in ("tolist", "toarray"):  # NumPy's numbers, tensors, sparse matrices
        if hasattr(kind, method):
            items = described(getattr(value, method)(), walk)
            dtype = getattr(value, "dtype", getattr(value, "typecode", ""))
            return {"$" + kind.__name__: items, "dtype": str(dtype)}
    return None


def _array(value, walk):
    found = {"dtype": str(value.dtype), "shape": str(value.shape)}
    if value.size <= walk.largest_array or value.dtype.hasobject:
        return {"$array": described(value.tolist(), walk), **found}
    some = _each(value.flat[:: value.size // 1000].tolist(), walk)
    return {"$array": some, **found, "$exact": f"{zlib.crc32(value.tobytes()):x}"}


def _table(value, walk):
    """One of pandas' frames, series, indexes or arrays."""
    if value.ndim == 2:
        columns = [_column(value.iloc[:, place], walk) for place in range(value.shape[1])]
        labels = {"columns": _table(value.columns, walk), "index": _table(value.index, walk)}
        return {"$DataFrame": columns, **labels}
    if hasattr(value, "iloc"):
        labels = {"name": described(value.name, walk), "index": _table(value.index, walk)}
        return {"$Series": _column(value, walk), **labels}
    return {"$Index": _column(value, walk), "names": _each([*getattr(value, "names", ())], walk)}


def _column(column, walk):
    found = {"$column": _array(column.to_numpy(), walk), "dtype": str(column.dtype)}
    if hasattr(column.dtype, "categories"):
        found["categories"] = _each([*column.dtype.categories, column.dtype.ordered], walk)
    return found


def _observed(value, walk):
    """All that an object shows: its public attributes, what it holds, and its own texts."""
    kind, parts = type(value), {}
    for name in _public_names(value) if walk.derived < DEEPEST_DERIVED else ():
        try:
            parts[name] = _attribute(value, name, walk)
        except AttributeError:  # a slot that was never set
            continue
        except Exception as error:
            parts[name] = {"$raises": type(error).__name__}
    held = _attempt(_held, value, walk)
    if held is not None:
        parts["$holds"] = held
    # Where Python writes the `repr` from the fields, it would show the private ones too.
    if kind.__repr__ is not object.__repr__ and not _has_generated_repr(kind) and held is None:
        parts["$repr"] = _attempt(lambda: portable(repr(value)))
    if kind.__str__ is not object.__str__:
        parts["$str"] = _attempt(lambda: portable(str(value)))
    return parts


def _has_generated_repr(kind):
    return hasattr(kind, "__dataclass_fields__") or hasattr(kind, "__attrs_attrs__")


def _attempt(read, *arguments):
    try:
        return read(*arguments)
    except Exception as error:
        return {"$unread": type(error).__name__}


def _public_names(value):
    names = {*getattr(value, "__dict__", ()), *_computed_names(type(value))}
    return sorted(n for n in names if type(n) is str and n[:1] != "_" and not CACHE.search(n))


@lru_cache(None)
def _computed_names(kind):
    """Properties, slots and the like. A class's constants and methods belong to no one object."""
    members = {}
    for ancestor in reversed(kind.__mro__):
        if ancestor not in (int, float):  # whose `real` and `imag` say nothing new
            members.update(vars(ancestor))
    return [
        name
        for name, member in members.items()
        if hasattr(type(member), "__get__") and not callable(member)
        if not isinstance(member, (classmethod, staticmethod))
    ]


def _attribute(value, name, walk):
    found = getattr(value, name)
    if id(found) in walk.given:  # A result often points back at the parser, say, that made it.
        return {"$given": walk.given[id(found)]}
    if type(found) in SCALARS or type(found) is int or found is getattr(value, name):
        return described(found, walk)
    walk.derived += 1  # It is made anew on each reading, and may lead to further new ones.
    try:
        return described(found, walk)
    finally:
        walk.derived -= 1


def _held(value, walk):
    """An object's value as a text or number, its items or its bytes. None if it has none."""
    for plain in (str, int, float):
        if isinstance(value, plain):
            return described(plain.__getnewargs__(value)[0], walk)
    contents = _contents(value, walk)
    if contents is not None:
        return contents
    if hasattr(type(value), "tobytes"):  # a picture, say
        return _contents(value.tobytes(), walk)
    has_items = hasattr(type(value), "__iter__") or hasattr(type(value), "__getitem__")
    if not (isinstance(value, Sized) and has_items) or walk.derived >= DEEPEST_DERIVED:
        return None
    items = walk.listed(islice(value, min(len(value), LONGEST_ITERATOR)))
    stored = items and items[0] is next(iter(value))
    walk.derived += 0 if stored else 1
    try:
        return _each(items, walk)
    finally:
        walk.derived -= 0 if stored else 1


def _abilities(value):
    """What can be done with an object. `__slots__`, for one, ends pickling by old protocols."""
    tries = {
        "pickle": lambda: pickle.loads(pickle.dumps(value)),
        "pickle by protocol 1": lambda: pickle.loads(pickle.dumps(value, 1)),
        "copy": lambda: copy.copy(value),
        "hash": lambda: hash(value),
    }
    return ", ".join(name for name, attempt in tries.items() if _succeeds(attempt))


def _succeeds(attempt):
    try:
        attempt()
    except Exception:
        return False
    return True


def revived(form, made):
    """Build an input from its JSON form. `made(seed, *path)` gives a part of a sample."""
    if isinstance(form, list):
        return [revived(item, made) for item in form]
    if not isinstance(form, dict):
        return form
    if is_object(form):
        return {key: revived(item, made) for key, item in form.items()}
    tag, inner = next(iter(form.items()))
    if tag == "$sample":
        return made(*inner)
    if tag in ("$bytes", "$bytearray"):
        return (bytes if tag == "$bytes" else bytearray)(inner.encode("latin-1"))
    if tag == "$array" and "typecode" in form:
        return array.array(form["typecode"], inner)
    if tag == "$array":
        import numpy

        return numpy.array(inner, dtype=form["dtype"])
    kinds = {"$tuple": tuple, "$set": set, "$frozenset": frozenset, "$dict": dict}
    return kinds[tag](revived(inner, made))
