"""Small, odd inputs made from realistic ones. A mutation keeps the type of what it changes.

A sample is a realistic input. It is cut down to a form, which is JSON, and the form is mutated.
"""

import array
import re
import string
from collections import Counter
from functools import lru_cache

from autoresearch_values import HUGE, is_array, is_object, name_of

# The sizes of a cut: its weight, the most items of a list, and the most characters of a text.
SIZES = [(50, 2, 80), (35, 4, 200), (12, 12, 500), (2.5, 70, 2000), (0.5, 600, 20_000)]
MOST_PARTS = 3000
LONGEST_GROWN = 5000  # characters of a text or list that is given the length of a constant
LONGEST_RECORD = 12  # A record is a short collection whose fields must all stay.
# Groups of characters to put into a text. A group that is listed more often is chosen more often.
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
        weights = [weight for weight, _, _ in SIZES]
        _, self.items, self.characters = rng.choices(SIZES, weights)[0]

    def cut(self, value, path):
        """The form of a piece of the value. `path` is its sample's seed, then the way to it."""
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
            # It cannot be written as JSON, so the form says where to find it again.
            return {"$sample": path, "is": name_of(value)[:60]}
        return self.collection(value, path)

    def collection(self, value, path):
        kind, items = type(value), parts_of(value)
        short = len(items) <= LONGEST_RECORD
        is_record = short and (kind in (tuple, dict) or len(set(map(type, items))) > 1)
        chosen = range(len(items))
        if not is_record:
            is_nested = len(path) > 1
            chosen = chosen[self.window(len(items), keep=short and is_nested)]
        inner = [self.cut(items[index], [*path, index]) for index in chosen]
        if kind is not dict:
            return inner if kind is list else {"$" + kind.__name__: inner}
        keys = list(value)
        keys = [keys[index] for index in chosen]
        if is_object(keys):
            return dict(zip(keys, inner))
        # In a path, a dictionary's keys are numbered after its values: see `part_at`.
        forms = [self.cut(key, [*path, len(items) + index]) for key, index in zip(keys, chosen)]
        return {"$dict": [list(pair) for pair in zip(forms, inner)]}

    def window(self, length, keep=False):
        """The slice to take of a list of this length. With `keep`, it is usually all of it.

        Lists of one length get one window, so that columns and matrices still fit together.
        """
        if length not in self.windows:
            size = min(length, self.rng.randint(1, self.items))
            size = length if keep and self.rng.random() < 0.7 else size
            start = self.rng.choice([0, *[self.rng.randint(0, length - size)] * 4])
            self.windows[length] = slice(start, start + size)
        return self.windows[length]

    def text(self, text):
        """A piece of the text, which tends to start and end where a line does."""
        rng = self.rng
        size = rng.randint(self.characters // 8, self.characters)
        if len(text) <= max(size, rng.choice([0, 200, 200])):
            return text
        # Each kind of place equally often, so that what is rare in the input is not rare here.
        place = rng.choice(rng.choice(_by_context(text[:100_000])))
        earliest = max(place - 200, 0)
        separator = text.rfind(rng.choice("\n\n\n "), earliest, place)
        start = separator + 1 if separator >= 0 else earliest
        end = max(start + size, place + 1)
        newline = text.find("\n", end - 1, end + 200)
        line_end = newline + 1 if newline >= 0 else end + 200
        return text[start : line_end if rng.random() < 0.8 else end]


class Whole(Cutter):
    """Gives the JSON form of an input without cutting anything off."""

    def __init__(self, most_parts=float("inf")):
        self.parts = MOST_PARTS - most_parts

    def window(self, length, keep=False):
        return slice(None)

    def text(self, text):
        return text


def forget_tries():
    """Make the next mutation depend on its generator alone."""
    _tried.clear()


def _contexts(text):
    """The places where a parser may decide something, each with the two tokens before it."""
    found, before = [(0, "\n")], "\n"
    for token in TOKEN.finditer(text):
        before = before[-1] + _kind_of(token)
        found.append((token.end(), before))
    return found


def _kind_of(token):
    """One character for a token: "0" for any number, "a" for any word, or else itself."""
    number, word = token.groups()
    if number:
        return "0"
    return "a" if word else token[0]


@lru_cache(64)
def _by_context(text):
    """The text's places, in one list for each context."""
    places = {}
    for place, context in _contexts(text):
        places.setdefault(context, []).append(min(place, len(text) - 1))
    return list(places.values())


def parts_of(value):
    """A collection's items, in an order that is the same in every process."""
    if isinstance(value, dict):
        return list(value.values())
    return sorted(value, key=name_of) if isinstance(value, (set, frozenset)) else value


def part_at(value, path):
    """The part of a sample that these indexes lead to."""
    for index in path:
        parts = [*value.values(), *value] if isinstance(value, dict) else parts_of(value)
        value = parts[index]
    return value


def mutated(form, rng):
    """Change the form in up to three places, and return it."""
    root = [form]
    for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 2, 3, 3, 3])):
        places = list(_places(root, [0], ""))
        leaves = [(h, k, tag) for h, k, tag in places if not isinstance(h[k], (list, dict))]
        if not places:
            break
        holder, key, tag = rng.choice(leaves if leaves and rng.random() < 0.85 else places)
        holder[key] = _changed(holder[key], rng, [h[k] for h, k, _ in leaves])
        if tag.startswith("$byte"):
            holder[key] = "".join(chr(ord(character) % 256) for character in holder[key])
    return root[0]


def with_constant(form, constant, rng):
    """The form with a constant of the code worked in: as a text, a number, or a length."""
    root = [form]
    kinds = (str,) if isinstance(constant, str) else (int, float, str, list)
    places = [
        (holder, key)
        for holder, key, tag in _places(root, [0], "")
        if type(holder[key]) in kinds and not tag.startswith(("$byte", "$array"))
    ]
    if not places:
        return form
    holder, key = rng.choice(places)
    value, step = holder[key], rng.choice([-1, 0, 0, 1])
    if isinstance(constant, str):
        place, _ = rng.choice(_contexts(value[:2000]))
        piece = rng.choice([constant, rng.choice(constant)])
        holder[key] = rng.choice([piece, *[value[:place] + piece + value[place:]] * 4])
    elif isinstance(value, (str, list)):
        longest = LONGEST_GROWN if isinstance(value, str) else LONGEST_GROWN // len(str(value[:1]))
        length = max(min(int(abs(constant)) + step, longest), 0)
        holder[key] = (value * (length // max(len(value), 1) + 1))[:length]
    else:
        holder[key] = type(value)(constant + step)
    return root[0]


def _places(holder, keys, tag):
    """Yield (holder, key, tag) for each part under these keys that may be changed.

    The part is `holder[key]`, and `tag` is the nearest one above it, such as "$bytes".
    """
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
    """Another value of the same type. `others` are the form's numbers, texts and booleans."""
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
    if not abs(value) < 1e300:  # Written so, it catches NaN too.
        return type(value)(0)
    step = rng.choice([-1, 0, 1]) * (1 if type(value) is int else rng.choice([1, 0.5, 0.05, 1e-4]))
    power = 10 ** rng.randint(1, 4)
    near = [0, -value, value + step, value * power, value / power, round(value) + step]
    return type(value)(rng.choice([*near, rng.randint(-3, 20), *[rng.choice(EDGES) + step] * 3]))


def _text(text, rng):
    places, chance = _contexts(text[:2000]), rng.random()
    if chance < 0.8:
        return _with_character(text, places, rng, anywhere=chance < 0.1)
    return _with_span_edited(text, places, rng)


def _with_character(text, places, rng, anywhere):
    """Put a character in, in a context where it has seldom been tried, or else `anywhere`."""
    new = rng.choice(rng.choice([*CHARACTERS, text or " "]))
    if rng.random() < 0.03:  # Code that looks only at a character's low byte takes it for this one.
        new = chr(ord(new) % 256 + 256 * rng.randint(1, 200))
    offers = rng.sample(places, min(len(places), 30))
    place, context = min(offers, key=lambda offer: _tried[offer[1], new])
    _tried[context, new] += 1
    if anywhere:
        place = rng.randint(0, len(text))
    copies = rng.choice([1] * 8 + [2, 4])
    replaced = 1 if rng.random() < 0.25 else 0
    return text[:place] + new * copies + text[place + replaced :]


def _with_span_edited(text, places, rng):
    """Delete, double or recase a few characters, or cut the text there."""
    place, size = rng.choice(places)[0], rng.choice([1, 1, 2, 5, 20])
    before, span, rest = text[:place], text[place : place + size], text[place + size :]
    edits = [
        before + rest,
        before + rest,
        before + 2 * span + rest,
        before + span.swapcase() + rest,
    ]
    return rng.choice([*edits, *edits, before, span + rest, ""])
