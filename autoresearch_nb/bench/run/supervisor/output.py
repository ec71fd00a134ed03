"""What is kept of a command's output, in constant memory and with little work while it runs."""

import re
import struct
from collections.abc import Iterator

WHOLE = 64 * 2**20  # a spool holds this much as it came, and as much again of lines that matter
LONGEST_LINE = 2**16
FRAME = struct.Struct("?I")  # whether the bytes that follow are standard error's, and how many


class Spool:
    """Both streams in one file, in their order, to be read once the clock has stopped."""

    def __init__(self, path: str, words: list[bytes]) -> None:
        """Past the limit, only lines that hold one of the words are kept."""
        self.file = open(path, "wb")  # noqa: SIM115
        self.words, self.size = words, 0
        self.thinned = self.overflowed = False
        self._word = re.compile(b"|".join(map(re.escape, words)))
        self._open_lines = {False: b"", True: b""}  # each stream's unfinished line, by `is_error`

    def add(self, is_error: bool, chunk: bytes) -> None:
        """Write a chunk of one stream. An empty chunk ends that stream."""
        # A progress bar ends its lines with a carriage return alone.
        text = self._open_lines[is_error] + chunk
        end = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1 if chunk else len(text)
        self._open_lines[is_error] = text[end:][-LONGEST_LINE:]
        self.thinned |= self.size + len(chunk) > WHOLE
        if self.thinned:
            lines = text[:end].splitlines() if any(word in text for word in self.words) else []
            chunk = b"".join(b"\n%b\n" % line for line in lines if self._word.search(line))
        self.size += len(chunk)
        self.overflowed = self.size > 2 * WHOLE
        if chunk and not self.overflowed:
            self.file.write(FRAME.pack(is_error, len(chunk)) + chunk)


def frames(path: str) -> Iterator[tuple[bool, bytes]]:
    """Read a spool: each chunk in order, with whether it is of standard error."""
    with open(path, "rb") as file:
        while head := file.read(FRAME.size):
            is_error, size = FRAME.unpack(head)
            yield is_error, file.read(size)
