"""Python's values as JSON. What JSON lacks is an object with a key such as "$tuple"."""

import array
import json
import re
import sys
import zlib
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from time import perf_counter

SCALARS = {type(None), bool, float, str}
HUGE = 10**1000  # Python refuses to print much longer numbers
LONGEST_ITERATOR = 10**6
LARGEST_RAW = 10**5  # items of an array or bytes, beyond which a checksum stands in for most
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class Walk(dict):
    """The objects met while describing a result, by id, and the time that its lazy parts took."""

    lazy_s = 0.0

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


def name_of(value):
    return ADDRESS.sub("", repr(value))


def described(value, seen=None):
    """A result as JSON that is the same in every process: no addresses, and sets in order."""
    kind = type(value)
    if kind in SCALARS:
        return value
    if kind is int:
        return value if abs(value) < HUGE else {"$int": hex(value)}
    if isinstance(value, (bytes, bytearray)):
        rest = {"crc": f"{zlib.crc32(value):x}"} if len(value) > LARGEST_RAW else {}
        return {"$bytes": value[:LARGEST_RAW].decode("latin-1"), **rest}
    if isinstance(value, complex):
        return {"$complex": [value.real, value.imag]}
    seen = Walk() if seen is None else seen
    if id(value) in seen:
        return {"$again": kind.__name__}
    seen[id(value)] = value
    found = _collection(value, seen)
    if found is None:
        return _instance(value, seen)  # which stays seen, since objects often point at each other
    del seen[id(value)]
    return found


def _collection(value, seen):
    """Describe a collection, an array or a table. For anything else, return None."""

    def each(items):
        items = items if type(items) in (list, tuple) else seen.listed(items)
        return [item if type(item) in SCALARS else described(item, seen) for item in items]

    if isinstance(value, list):
        return each(value)
    if isinstance(value, (tuple, deque)):
        return {"$tuple" if isinstance(value, tuple) else "$deque": each(value)}
    if isinstance(value, (set, frozenset)):
        return {"$set": sorted(each(value), key=json.dumps)}
    if isinstance(value, Mapping):
        value = value if type(value) is dict else dict(seen.listed(_pairs(value)))
        if is_object(value):
            return dict(zip(value, each([*value.values()])))
        pairs = map(list, zip(each([*value]), each([*value.values()])))
        return {"$dict": sorted(pairs, key=lambda pair: json.dumps(pair[0]))}
    if isinstance(value, Iterator):
        return {"$iterator": each(islice(value, LONGEST_ITERATOR))}
    if is_array(value):
        found = {"dtype": str(value.dtype), "shape": str(value.shape)}
        if value.size <= LARGEST_RAW or value.dtype.hasobject:
            return {"$array": described(value.tolist(), seen), **found}
        some = value.flat[:: value.size // 1000].tolist()
        return {"$array": each(some), **found, "$exact": f"{zlib.crc32(value.tobytes()):x}"}
    if type(value).__module__.startswith("pandas") and hasattr(value, "to_numpy"):
        labels = [list(axis) for axis in getattr(value, "axes", [])]
        return {"$table": each([value.to_numpy(), *labels])}
    if hasattr(type(value), "tolist"):  # NumPy's numbers, tensors and the like
        return described(value.tolist(), seen)
    if hasattr(type(value), "toarray"):
        return described(value.toarray(), seen)
    return None


def _pairs(mapping):
    """The items, fetched only when they are read, so that a lazy mapping's work is timed."""
    yield from mapping.items()


def _instance(value, seen):
    """Describe an object by its repr or its public fields, so that private ones may change."""
    kind = type(value)
    if isinstance(value, (str, int, float)):
        seen.pop(id(value))
        plain = float(value) if isinstance(value, float) else str(value)
        return {"$" + kind.__name__: plain}
    if kind.__repr__ is not object.__repr__ and not hasattr(kind, "__dataclass_fields__"):
        seen.pop(id(value))
        return {"$" + kind.__name__: name_of(value)}
    slots = [
        name for name in dir(kind) if type(getattr(kind, name, 0)).__name__ == "member_descriptor"
    ]
    names = sorted(name for name in {*getattr(value, "__dict__", ()), *slots} if name[0] != "_")
    fields = {name: described(getattr(value, name, None), seen) for name in names}
    if kind.__str__ is not object.__str__:
        fields["$str"] = ADDRESS.sub("", str(value))
    return {"$" + kind.__name__: fields}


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
