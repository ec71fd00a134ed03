"""Small, odd inputs made from realistic ones. A mutation keeps the type of what it changes."""

import array
import re
import string
from collections import Counter
from functools import lru_cache

from autoresearch_values import HUGE, is_array, is_object, name_of

# How often, and then the most items of a list and characters of a text.
SIZES = [(50, 2, 80), (35, 4, 200), (12, 12, 500), (2.5, 70, 2000), (0.5, 600, 20_000)]
MOST_PARTS = 3000
LONGEST_RECORD = 12
CHARACTERS = [
    *[" \t\n"] * 3,
    *["\r\\\x00\x7f\xa0é"] * 2,
    "\x01\x08\x0b\x0c\x1b\x1c\x1f\x85\u2003\u2028",
    "019aeAZ_ßİ日٣²\u0301\u200b\U0001f600",
    string.punctuation,
]
TOKEN = re.compile(r"(\d+)|([^\W_]+)|.", re.DOTALL)
EDGES = [0, 1, -1, 2, 10, 100, 128, 256, 1000, 1024, 2**16, 10**6, 2**31, 10**9]
_tried = Counter()  # how often each character was put in each context


class TooLarge(Exception):
    pass


class Cutter:
    """Cuts one sample down, and gives its JSON form."""

    def __init__(self, rng):
        self.rng, self.windows, self.parts = rng, {}, 0
        _, self.items, self.characters = rng.choices(SIZES, [size[0] for size in SIZES])[0]

    def cut(self, value, path):
        """`path` leads to the value, from the seed of its sample."""
        kind, self.parts = type(value), self.parts + 1
        if self.parts > MOST_PARTS:
            raise TooLarge
        if kind in (type(None), bool, float) or (kind is int and abs(value) < HUGE):
            return value
        if kind is str:
            return self.text(value)
        if kind in (bytes, bytearray):
            return {"$" + kind.__name__: self.text(value.decode("latin-1"))}
        if kind is array.array:
            items = value[self.window(len(value))].tolist()
            return {"$array": items, "typecode": value.typecode}
        if is_array(value) and value.dtype.kind in "biuf" and value.ndim:
            piece = value[tuple(self.window(size, keep=size <= 4) for size in value.shape)]
            if piece.size > MOST_PARTS:
                raise TooLarge
            return {"$array": piece.tolist(), "dtype": str(value.dtype)}
        if kind not in (list, tuple, set, frozenset, dict):
            return {"$sample": path, "is": name_of(value)[:60]}
        return self.collection(value, path)

    def collection(self, value, path):
        kind, items = type(value), parts_of(value)
        short = len(items) <= LONGEST_RECORD
        is_record = short and (kind in (tuple, dict) or len(set(map(type, items))) > 1)
        chosen = range(len(items))
        chosen = chosen if is_record else chosen[self.window(len(items), short and len(path) > 1)]
        inner = [self.cut(items[index], [*path, index]) for index in chosen]
        if kind is not dict:
            return inner if kind is list else {"$" + kind.__name__: inner}
        keys = list(value)
        keys = [keys[index] for index in chosen]
        if is_object(keys):
            return dict(zip(keys, inner))
        # Keys follow the values, in `parts_of`.
        forms = [self.cut(key, [*path, len(items) + index]) for key, index in zip(keys, chosen)]
        return {"$dict": [list(pair) for pair in zip(forms, inner)]}

    def window(self, length, keep=False):
        """Lists of one length get one window, so that columns and matrices still fit together."""
        if length not in self.windows:
            size = min(length, self.rng.randint(1, self.items))
            size = length if keep and self.rng.random() < 0.7 else size
            start = self.rng.choice([0, *[self.rng.randint(0, length - size)] * 4])
            self.windows[length] = slice(start, start + size)
        return self.windows[length]

    def text(self, text):
        rng = self.rng
        size = rng.randint(self.characters // 8, self.characters)
        if len(text) <= max(size, rng.choice([0, 200, 200])):
            return text
        # Each kind of place equally often, so that what is rare in the input is not rare here.
        place = rng.choice(rng.choice(_by_context(text[:100_000])))
        start = text.rfind(rng.choice("\n\n\n "), max(place - 200, 0), place) + 1 or max(
            place - 200, 0
        )
        end = max(start + size, place + 1)
        line_end = text.find("\n", end - 1, end + 200) + 1 or end + 200
        return text[start : line_end if rng.random() < 0.8 else end]


def _contexts(text):
    """The places where a parser may decide something, each with the two tokens before it."""
    found, before = [(0, "\n")], "\n"
    for token in TOKEN.finditer(text):
        before = before[-1] + ("0" if token[1] else "a" if token[2] else token[0])
        found.append((token.end(), before))
    return found


@lru_cache(64)
def _by_context(text):
    places = {}
    for place, context in _contexts(text):
        places.setdefault(context, []).append(min(place, len(text) - 1))
    return list(places.values())


def parts_of(value):
    if isinstance(value, dict):
        return list(value.values())
    return sorted(value, key=name_of) if isinstance(value, (set, frozenset)) else value


def part_at(value, path):
    for index in path:
        value = (
            [*value.values(), *value][index] if isinstance(value, dict) else parts_of(value)[index]
        )
    return value


def mutated(form, rng):
    """Changes the form in up to three places."""
    root = [form]
    for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 2, 3, 3, 3])):
        places = list(_places(root, [0], ""))
        leaves = [place for place in places if not isinstance(place[0][place[1]], (list, dict))]
        if not places:
            break
        holder, key, tag = rng.choice(leaves if leaves and rng.random() < 0.85 else places)
        holder[key] = _changed(holder[key], rng, [h[k] for h, k, _ in leaves])
        if tag.startswith("$byte"):
            holder[key] = "".join(chr(ord(character) % 256) for character in holder[key])
    return root[0]


def _places(holder, keys, tag):
    for key in keys:
        value = holder[key]
        if isinstance(value, dict) and not is_object(value):
            name, inner = next(iter(value.items()))
            if name == "$tuple" and len(inner) <= LONGEST_RECORD:
                yield from _places(inner, range(len(inner)), tag)
            elif name != "$sample":
                yield from _places(value, [name], name)
        elif isinstance(value, (list, dict)):
            # A row of an array keeps its length, and so does a pair of a dictionary.
            if tag not in ("$array", "$dict") or isinstance(key, str):
                yield holder, key, tag
            yield from _places(value, range(len(value)) if type(value) is list else value, tag)
        elif value is not None:
            yield holder, key, tag


def _changed(value, rng, others):
    if isinstance(value, bool):
        return not value
    if isinstance(value, list):
        one = rng.randrange(len(value) or 1)
        without, twice = value[:one] + value[one + 1 :], value + value[one : one + 1]
        return rng.choice([[], without, twice, value[::-1], value[one : one + 1] * len(value)])
    if isinstance(value, dict):
        items = list(value.items())
        return dict(rng.choice([items[::-1], items[1:], items[:-1], []]))
    if len(others) > 1 and rng.random() < 0.15:  # for ties and repeats
        return rng.choice([other for other in others if type(other) is type(value)])
    return _text(value, rng) if isinstance(value, str) else _number(value, rng)


def _number(value, rng):
    if not abs(value) < 1e300:
        return type(value)(0)
    step = rng.choice([-1, 0, 1]) * (1 if type(value) is int else rng.choice([1, 0.5, 0.05, 1e-4]))
    power = 10 ** rng.randint(1, 4)
    near = [0, -value, value + step, value * power, value / power, round(value) + step]
    return type(value)(rng.choice([*near, rng.randint(-3, 20), *[rng.choice(EDGES) + step] * 3]))


def _text(text, rng):
    places, chance = _contexts(text[:2000]), rng.random()
    if chance < 0.8:
        new = rng.choice(rng.choice([*CHARACTERS, text or " "]))
        offers = rng.sample(places, min(len(places), 30))
        place, context = min(offers, key=lambda offer: _tried[offer[1], new])
        _tried[context, new] += 1
        place = rng.randint(0, len(text)) if chance < 0.1 else place
        return (
            text[:place]
            + new * rng.choice([1] * 8 + [2, 4])
            + text[place + (rng.random() < 0.25) :]
        )
    place, size = rng.choice(places)[0], rng.choice([1, 1, 2, 5, 20])
    before, span, rest = text[:place], text[place : place + size], text[place + size :]
    edits = [
        before + rest,
        before + rest,
        before + 2 * span + rest,
        before + span.swapcase() + rest,
    ]
    return rng.choice([*edits, *edits, before, span + rest, ""])
