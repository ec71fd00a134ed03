"""Turning figures and other people's text into something safe to show."""

import re
import unicodedata
from pathlib import Path

from .keys import redact

ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]+")
SECONDS_IN = {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}
OTHER_HOME = r"/(?:home|Users)/[\w.-]+(?=/\.\w|/[\w./-]{0,200}(?:site-packages|node_modules)/)"


def plain(text: str) -> str:
    """Remove colour codes and other control characters."""
    return CONTROL.sub("", re.sub(r"\r\n?", "\n", ESCAPE_SEQUENCE.sub("", text)))


def visible(text: str) -> str:
    """Show each control character as a mark, for text that must not be altered unseen.

    Keys and the home folder are hidden, each behind a mark too.
    """
    marked = CONTROL.sub(
        lambda m: "".join(f"[U+{ord(c):04X}]" for c in m[0]), text.replace("\r\n", "\n")
    )
    return without_home(redact(marked), "[home folder]")


def one_line(text: str, size: int = 200) -> str:
    line = " ".join(plain(text).split())
    return line if len(line) <= size else line[: size - 1] + "…"


def first_part(text: str, size: int) -> str:
    """At most about `size` bytes from the start."""
    data = text.encode(errors="replace")
    return text if len(data) <= size else data[:size].decode(errors="ignore") + "\n[cut]"


def last_part(text: str, size: int) -> str:
    data = text.encode(errors="replace")
    return text if len(data) <= size else "[cut]\n" + data[-size:].decode(errors="ignore")


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def slug(text: str, size: int = 40) -> str:
    """Turn text into a part of a file or branch name."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "-", letters)[:size].strip("-") or "change"


def name_for(text: str) -> str:
    """Like `slug`, for a name that the user chose. One in another script keeps its letters."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if c.isalpha())
    if all(c.isascii() for c in letters):
        return slug(text)
    return re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", text).lower())[:40].strip("-")


def words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text.lower())) - {"a", "an", "the", "of", "to", "in"}


def likeness(one: str, other: str) -> float:
    """The share of words that two texts have in common."""
    first, second = words(one), words(other)
    return len(first & second) / len(first | second) if first and second else 0.0


def gain(pct: float | None, low: float | None = None, high: float | None = None) -> str:
    """A gain in percent, with its interval where that has any width."""
    if pct is None:
        return "—"
    digits = 2 if 0.005 <= abs(pct) < 0.5 else 1

    def signed(number: float) -> str:
        return f"{round(number, digits) + 0.0:+.{digits}f}"  # Adding 0.0 undoes a negative zero.

    if low is None or high is None or low == high:
        return f"{signed(pct)}%"
    return f"{signed(pct)}% ({signed(low)} to {signed(high)})"


def percent(pct: float) -> str:
    """With two digits, and never an exponent."""
    return f"{pct:,.0f}%" if pct >= 10 else f"{round(pct, 4):.2g}%"


def value(number: float | None, unit: str = "", noisy: bool = False) -> str:
    """A metric's value. Of a `noisy` timing, only three digits mean anything."""
    if number is None:
        return "—"
    if noisy and unit in SECONDS_IN:
        return span(number * SECONDS_IN[unit])
    if abs(number) >= (100 if noisy else 1e5):
        digits = ".0f"
    elif noisy:
        digits = ".3g"
    elif abs(number) < 1:
        digits = ".6g"
    else:
        digits = ".5g"
    return f"{number:{digits}} {unit}".strip()


def duration(seconds: float) -> str:
    if seconds < 0.1:
        return f"{1000 * seconds:.0f} ms"
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def dollars(usd: float) -> str:
    return f"${usd:.{2 if usd >= 1 else 3}f}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def markdown(text: str) -> str:
    """One line that Markdown shows as it is, also in a table, and that mentions nobody."""
    escaped = re.sub(r"([\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", one_line(text, 2000))
    escaped = escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([@#])(?=\w)", r"\1&#8203;", escaped)


def markdown_with_code(text: str) -> str:
    """As `markdown`, but what stands between backticks is code."""
    parts = re.split(r"(`[^`|\\<]+`)", one_line(text, 2000))
    # Every second part is code. The dots keep `markdown` from stripping the others' spaces.
    return "".join(
        part if index % 2 == 1 else markdown(f".{part}.")[1:-1] for index, part in enumerate(parts)
    )


def fenced(text: str, language: str = "") -> str:
    """A code block that the text cannot close."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def without_home(text: str, mark: str = "~") -> str:
    """Replace this user's home folder with `mark`, and any path that is plainly another's.

    A path such as `/home/feed` stays, since it may be a web route.
    """
    home = re.escape(str(Path.home()).rstrip("/") or "/root")
    return re.sub(rf"(?<![\w.~])(?:{home}(?![\w-]|\.\w)|{OTHER_HOME})", mark, text)


def some(names: list[str], most: int = 5) -> str:
    """The first few names, as in "a, b and 7 more"."""
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed


def times_as_fast(
    gain_pct: float, low_pct: float | None = None, high_pct: float | None = None
) -> str:
    """A gain in a time as a factor, as in "6.0× faster (5.8 to 6.3)" or "1.25× slower"."""
    ends = [] if low_pct is None or high_pct is None or low_pct == high_pct else [low_pct, high_pct]
    factors = [max(1 - pct / 100, 1e-12) for pct in (gain_pct, *ends)]
    factor, *interval = [1 / each for each in factors] if gain_pct >= 0 else factors
    digits = 0 if factor >= 20 else 1 if factor >= 2 else 2
    shown = f"{factor:,.{digits}f}× {'faster' if gain_pct >= 0 else 'slower'}"
    if not interval:
        return shown
    return f"{shown} ({min(interval):,.{digits}f} to {max(interval):,.{digits}f})"


def span(seconds: float) -> str:
    """A measured time with three digits, in the unit that suits it."""
    units = [*SECONDS_IN.items()]
    unit, size = next((each for each in units if abs(seconds) >= 0.9995 * each[1]), units[-1])
    number = seconds / size
    return f"{number:,.{0 if abs(number) >= 99.95 else 1 if abs(number) >= 9.995 else 2}f} {unit}"
