"""The append-only record: one JSON object a line, each chained to the one before by its hash."""

import json
import os
import re
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ..common.errors import InputError
from ..common.files import digest, write_file
from ..common.keys import redact, secrets
from .records import AnyRecord
from .upgrades import upgraded

LEDGER_VERSION = 3
HEAD = re.compile(rb'\{"version":(\d+),"previous":"(\w*)",')
TAIL = re.compile(rb',"hash":"(\w{64})"\}')
TAIL_SIZE = len(',"hash":""}') + 64
ANY_VERSION = re.compile(rb'"version": ?(\d+)')
# Keys are not redacted in these fields. They name things, and would then name something else.
NAMES = frozenset(
    """name branch commit parent base base_commit candidate against tip key patch source files
    editable scope hidden guards metric cold_metric counter host repo path file link
    identity""".split()
)


@cache
def _records() -> TypeAdapter[AnyRecord]:
    return TypeAdapter(AnyRecord)


class Ledger:
    """Reads and appends to one ledger file, and checks its chain of hashes on the way."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.last_hash = ""
        self.count = 0  # records so far
        self.size = 0  # their bytes
        self.fault = ""  # what is wrong with the first record that is damaged or out of place
        self._copy: Path | None = None
        self._stamp: tuple[int, int] | None = None

    def read(self) -> Iterator[AnyRecord]:
        """Yield the records that are new since the last call, but no half-written last line."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            file.seek(self.size)
            for line in file:
                body = line.strip().removeprefix(b"\xef\xbb\xbf")
                if not line.endswith(b"\n") and not TAIL.fullmatch(body[-TAIL_SIZE:]):
                    return
                record = self._parse(body) if body else None
                self.size += len(line)
                if record:
                    yield record

    def _parse(self, line: bytes) -> AnyRecord | None:
        """Read one line and check its hashes. The first problem is noted in `fault`."""
        self.count += 1
        stated = ANY_VERSION.search(line[:40])
        version = int(stated[1]) if stated else LEDGER_VERSION
        if version > LEDGER_VERSION:
            raise InputError(
                f"{self.path} has format version {version}, and this release reads up to "
                f"{LEDGER_VERSION}. Upgrade autoresearch-nb."
            )
        head, tail = HEAD.match(line), TAIL.fullmatch(line[-TAIL_SIZE:])
        record = _record_in(line, version)
        problem = ""
        if record is None:
            problem = "cannot be read"
        elif not head or not tail or tail[1].decode() != digest(line[:-TAIL_SIZE]):
            problem = "does not match its hash, so it was edited"
        elif head[2].decode() != self.last_hash:
            problem = "does not follow the record before it, so one was removed, added or changed"
        if problem and not self.fault:
            self.fault = f"{name_record(self.count, record)} {problem}."
        self.last_hash = tail[1].decode() if tail else ""
        return record

    def begin_writing(self, copy: Path) -> None:
        """Cut off a half-written last line, and start the `copy` that undoes outside edits.

        Call it after `read`, with the campaign's lock.
        """
        with self.path.open("a+b") as file:
            file.truncate(self.size)
            file.seek(max(self.size - 1, 0))
            if file.read(1) not in (b"", b"\n"):
                self.size += file.write(b"\n")
        write_file(copy, self.path.read_bytes())
        self._copy, self._stamp = copy, self._stat()

    def _stat(self) -> tuple[int, int]:
        status = self.path.stat() if self.path.exists() else None
        return (status.st_size, status.st_ctime_ns) if status else (-1, -1)

    def undo_outside_edit(self) -> Path | None:
        """Put the ledger back if someone else wrote to it, and return where their version goes.

        No file is there if they emptied or deleted the ledger.
        """
        if self._copy is None or self._stat() == self._stamp:
            return None
        ours = self._copy.read_bytes()[: self.size]
        theirs = self.path.read_bytes() if self.path.exists() else b""
        aside = self.path.with_name(f"ledger-altered-{time.strftime('%Y%m%d-%H%M%S')}.jsonl")
        if theirs != ours:
            if theirs:
                write_file(aside, theirs)
            write_file(self.path, ours)
        self._stamp = self._stat()
        return aside if theirs != ours else None

    def write_whole(self, records: list[AnyRecord]) -> None:
        lines = []
        for record in records:
            line, self.last_hash = self._line(record)
            lines.append(line)
        write_file(self.path, b"".join(lines))

    def _line(self, record: AnyRecord) -> tuple[bytes, str]:
        """The line that stores this record after the last one, and its hash."""
        fields = _without_keys(record.model_dump(mode="json", exclude_defaults=True), secrets())
        whole = {"version": LEDGER_VERSION, "previous": self.last_hash, "kind": record.kind}
        whole |= {"time": record.time, "rules": record.rules, **fields}
        written = json.dumps(whole, separators=(",", ":"), ensure_ascii=False)
        body = written[:-1].encode(errors="replace")
        return body + f',"hash":"{digest(body)}"}}\n'.encode(), digest(body)

    def append(self, record: AnyRecord) -> AnyRecord:
        """Write a record to disk, and return it as it was stored, with keys taken out."""
        line, own_hash = self._line(record)
        stored = _records().validate_json(line)
        try:
            for path in filter(None, (self._copy, self.path)):
                with path.open("ab") as file:
                    file.truncate(self.size)  # whatever a failed write left
                    file.write(line)
                    file.flush()
                    if path == self.path:
                        os.fsync(file.fileno())
        finally:
            self._stamp = self._stat()
        self.last_hash, self.count, self.size = own_hash, self.count + 1, self.size + len(line)
        return stored


def _record_in(line: bytes, version: int) -> AnyRecord | None:
    """The record that a line holds, in today's format. None if the line is damaged."""
    try:
        if version == LEDGER_VERSION:
            return _records().validate_json(line)
        return _records().validate_python(upgraded(json.loads(line), version))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def name_record(position: int, record: AnyRecord | None) -> str:
    what = f"{record.kind} {getattr(record, 'number', '')}".strip() if record else ""
    return f"record {position} ({what})" if what else f"record {position}"


def _without_keys(value: Any, known: list[str]) -> Any:
    if isinstance(value, str):
        return redact(value, known)
    if isinstance(value, dict):
        return {k: item if k in NAMES else _without_keys(item, known) for k, item in value.items()}
    if isinstance(value, list) and value and not isinstance(value[0], int | float):
        return [_without_keys(item, known) for item in value]
    return value
