"""How much of a file is code, as opposed to comments, docstrings, blank lines and prose."""

import re
from typing import NamedTuple

from ..common.cells import as_text, is_notebook

LARGEST_SOURCE = 2**20
PROSE = {"Text only", "Markdown", "reStructuredText", "Org Mode", "TeX", "Groff"}
REMARK = re.compile(r"Token\.(Comment(?!\.Preproc)|Literal\.String\.Doc$)")  # `#include` is code
NOTICE = re.compile(r"(?i)copyright|licen[cs]e|SPDX|©")


class Size(NamedTuple):
    lines: int = 0
    words: int = 0  # joining lines leaves these as they are
    notices: int = 0  # mentions of a copyright or licence outside the code


def code_size(name: str, content: bytes) -> Size:
    """Measure the code in a file. A file in no language that Pygments knows holds none."""
    from pygments import lexers, util

    if is_notebook(name):
        name, content = "cells.py", as_text(content)
    try:
        lexer = lexers.get_lexer_for_filename(name)
    except util.ClassNotFound:
        lexer = lexers.get_lexer_by_name("text")
    text = content.decode(errors="replace")
    if lexer.name in PROSE or len(content) > LARGEST_SOURCE:
        return Size(notices=len(NOTICE.findall(text)))
    code, remarks = [], []
    for kind, written in lexer.get_tokens(text):
        if REMARK.match(str(kind)):
            remarks.append(written)
            written = "\n" * written.count("\n")  # only its line breaks stay
        code.append(written)
    source = "".join(code)
    return Size(
        lines=sum(1 for line in source.split("\n") if line.strip()),
        words=len(re.findall(r"\w+", source)),
        notices=len(NOTICE.findall("".join(remarks))),
    )
