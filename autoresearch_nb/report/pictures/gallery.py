"""The images and curves that two runs left, one beside the other."""

import csv
import io
import warnings
from contextlib import suppress
from math import nan
from pathlib import Path
from typing import NamedTuple

from PIL import Image
from PIL.Image import DecompressionBombError, DecompressionBombWarning

from ...bench.pairs.keeping import files_under
from ...common.text import one_line

IMAGES, TABLES = (".png", ".jpg", ".jpeg"), (".csv", ".tsv")
MOST_SHOWN, MOST_COLUMNS, MOST_POINTS = 6, 4, 2000
LARGEST_FILE, LARGEST_IMAGE = 20 * 2**20, (640, 640)
Curves = dict[str, list[float]]  # by column; the first is the horizontal axis


class Exhibit(NamedTuple):
    name: str
    pictures: dict[str, bytes]  # by caption


def exhibits(sides: dict[str, Path | None]) -> list[Exhibit]:
    """Show each image and table of the last side, beside its namesakes on the other sides.

    `sides` are folders of artifacts, by their label.
    """
    *_, own = sides.values()
    if not own:
        return []
    files = sorted(f for f in files_under(own) if f.suffix.lower() in IMAGES + TABLES)
    found = []
    for file in files[: 3 * MOST_SHOWN]:  # some will have nothing to show
        name = file.relative_to(own)
        paths = {label: place / name for label, place in sides.items() if place}
        paths = {k: p for k, p in paths.items() if p.is_file() and p.stat().st_size < LARGEST_FILE}
        if file.suffix.lower() in IMAGES:
            pictures = {label: png for label, path in paths.items() if (png := _picture(path))}
        else:
            curves = {label: read for label, path in paths.items() if (read := _curves(path))}
            pictures = {"": _chart(curves)} if curves else {}
        if pictures:
            found.append(Exhibit(one_line(str(name), 100), pictures))
    return found[:MOST_SHOWN]


def _picture(path: Path) -> bytes:
    """An image as a small new PNG, so that only its pixels are passed on. Empty if unreadable."""
    with (
        suppress(
            OSError, ValueError, SyntaxError, DecompressionBombError, DecompressionBombWarning
        ),
        warnings.catch_warnings(action="error", category=DecompressionBombWarning),
        Image.open(path, formats=["PNG", "JPEG"]) as image,
    ):
        image.thumbnail(LARGEST_IMAGE)
        flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        flat.convert("RGB").quantize(256).save(saved := io.BytesIO(), "PNG")
        return saved.getvalue()
    return b""


def _curves(path: Path) -> Curves:
    """A table's columns of numbers. Empty unless the first counts upward, as epochs do."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    with suppress(csv.Error, ValueError):
        delimiter = "\t" if path.suffix == ".tsv" else ","
        names, *rows = filter(None, csv.reader(io.StringIO(text), delimiter=delimiter))
        rows = rows[:: len(rows) // MOST_POINTS + 1]
        columns = {}
        for index, name in enumerate(names):
            with suppress(ValueError, IndexError):
                columns[name or "row"] = [float(row[index] or nan) for row in rows]
        steps = columns.get(names[0] or "row", [])
        if len(columns) > 1 and len({*steps}) > 1 and steps == sorted(steps):
            return columns
    return {}


def _chart(sides: dict[str, Curves]) -> bytes:
    """A panel for each column of the last side, with every side's curve in it."""
    from .figures import BLUE, GREY, as_png, drawing

    *_, (last, own) = sides.items()
    across, *names = list(own)[: MOST_COLUMNS + 1]
    with drawing(min(3.6 * len(names) + 1, 9.4), 2.8, 110) as first:
        figure = first.figure
        first.remove()  # the panels take its place
        for index, name in enumerate(names, 1):
            axes = figure.add_subplot(1, len(names), index)
            for label, curves in sides.items():
                columns = (curves[across], curves[name]) if {across, name} <= {*curves} else ()
                points = [(x, y) for x, y in zip(*columns, strict=True) if abs(y) < 1e150]
                style = {"color": BLUE} if label == last else {"color": GREY, "linestyle": "--"}
                marker = "o" if len(points) < 30 else ""
                axes.plot(*zip(*points, strict=True), marker=marker, ms=3, label=label, **style)  # type: ignore[arg-type]
            axes.set(xlabel=one_line(across, 30), ylabel=one_line(name, 30))
            if index == 1:
                axes.legend()
        return as_png(axes, 64)
