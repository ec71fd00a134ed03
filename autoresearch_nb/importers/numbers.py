"""A column of numbers, as people and spreadsheets write them."""

import re
import unicodedata

from ..common.errors import InputError

CELL = re.compile(r"[~≈$]?([-+]?[\d.,]*\d\.?(?:[eE][-+]?\d+)?) ?([^\W\d][\w/]{0,7}|%)?(?: \(.*\))?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
DECIMAL_COMMA = re.compile(r"[-+]?(\d+|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?")


def parts(cell: str) -> re.Match[str] | None:
    tidy = re.sub(
        r"(?<=\d)[\s'’](?=\d{3}(?!\d))",
        "",
        unicodedata.normalize("NFKC", cell).replace("−", "-").strip("*` '"),
    )
    return CELL.fullmatch(tidy)


def read_column(name: str, cells: list[str]) -> list[float | None]:
    found = [parts(cell) for cell in cells]
    written = [match[1] for match in found if match]
    if len(units := {match[2].lower() for match in found if match and match[2]}) > 1:
        raise InputError(f"The column {name} mixes units ({', '.join(sorted(units))}). Use one.")
    commas = [text for text in written if "," in text]
    decimal = any(DECIMAL_COMMA.fullmatch(t) and not THOUSANDS.fullmatch(t) for t in commas)
    points = any("." in text for text in written) or any(t.count(",") > 1 for t in commas)
    grouped = all(re.fullmatch(r"[^.]*|[-+]?\d{1,3}(\.\d{3})+(,\d+)?", text) for text in written)
    clear = grouped if decimal else points and all(map(THOUSANDS.fullmatch, commas))
    if commas and not clear:
        raise InputError(
            f"In the column {name}, the comma in `{commas[0]}` could mark thousands or decimals. "
            "Save the numbers with a decimal point and no separators."
        )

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
