"""A column of numbers, as people and spreadsheets write them."""

import re
import unicodedata

from ..common.errors import InputError

CELL = re.compile(r"[~≈$]?([-+]?[\d.,]*\d\.?(?:[eE][-+]?\d+)?) ?([^\W\d][\w/]{0,7}|%)?(?: \(.*\))?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
DECIMAL_COMMA = re.compile(r"[-+]?(\d+|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?")


def parts(cell: str) -> re.Match[str] | None:
    """Match a cell's number as group 1, and its unit as group 2. None if it holds no number."""
    plain = unicodedata.normalize("NFKC", cell).replace("−", "-").strip("*` '")
    ungrouped = re.sub(r"(?<=\d)[\s'’](?=\d{3}(?!\d))", "", plain)  # as in 1 000 or 1'000
    return CELL.fullmatch(ungrouped)


def read_column(name: str, cells: list[str]) -> list[float | None]:
    found = [parts(cell) for cell in cells]
    written = [match[1] for match in found if match]
    if len(units := {match[2].lower() for match in found if match and match[2]}) > 1:
        raise InputError(f"The column {name} mixes units ({', '.join(sorted(units))}). Use one.")
    decimal = _has_decimal_commas(name, written)

    def number(text: str) -> float:
        try:
            return float(
                text.replace(".", "").replace(",", ".") if decimal else text.replace(",", "")
            )
        except ValueError:
            raise InputError(
                f"In the column {name}, `{text}` is not a number. Correct it."
            ) from None

    return [number(match[1]) if match else None for match in found]


def _has_decimal_commas(name: str, written: list[str]) -> bool:
    """Whether a column's commas mark decimals, and not thousands. Raise if that is unclear."""
    commas = [text for text in written if "," in text]
    decimal = any(DECIMAL_COMMA.fullmatch(t) and not THOUSANDS.fullmatch(t) for t in commas)
    if decimal:  # then a point may only mark thousands
        clear = all(re.fullmatch(r"[^.]*|[-+]?\d{1,3}(\.\d{3})+(,\d+)?", text) for text in written)
    else:  # 1,234 could be either, unless some number has a point or a second comma
        telling = any("." in text or text.count(",") > 1 for text in written)
        clear = telling and all(map(THOUSANDS.fullmatch, commas))
    if commas and not clear:
        raise InputError(
            f"In the column {name}, the comma in `{commas[0]}` could mark thousands or decimals. "
            "Save the numbers with a decimal point and no separators."
        )
    return decimal
