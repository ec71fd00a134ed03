"""The memory that campaigns share: one SQLite file in the user's data folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from ..common.errors import CampaignError

STORE_VERSION = 1


class Memo(NamedTuple):
    repository: str
    campaign: str  # its folder, and when it began
    number: int
    name: str
    task_type: str
    description: str
    hypothesis: str
    status: str
    reason: str
    gain_pct: float | None
    new_best: bool
    inspired_by: str
    time: float


def store_path() -> Path:
    return user_data_path("autoresearch-nb") / "memory.sqlite"


@contextmanager
def _connection() -> Iterator[sqlite3.Connection]:
    path = store_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=20, isolation_level=None)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > STORE_VERSION:
                raise CampaignError(
                    f"{path} has format version {version}. Upgrade autoresearch-nb."
                )
            if version == 0:
                columns = ", ".join(Memo._fields)
                connection.execute(
                    f"CREATE TABLE memos ({columns}, PRIMARY KEY (campaign, number))"
                )
                connection.execute(f"PRAGMA user_version = {STORE_VERSION}")
            yield connection
            connection.execute("COMMIT")
    except (sqlite3.Error, OSError) as error:
        raise CampaignError(f"The memory in {path} cannot be used: {error}.") from None


def save(memo: Memo) -> None:
    placeholders = ", ".join("?" for _ in memo)
    with _connection() as connection:
        connection.execute(f"REPLACE INTO memos VALUES ({placeholders})", memo)


def load(repository: str | None, but_not: str = "", most: int = -1) -> list[Memo]:
    """Load the memos of a repository, or of all if it is None, the newest first.

    `but_not` is a campaign to leave out. A negative `most` sets no limit.
    """
    query = "SELECT * FROM memos WHERE repository = coalesce(?, repository) AND campaign != ?"
    with _connection() as connection:
        rows = connection.execute(
            f"{query} ORDER BY time DESC LIMIT ?", (repository, but_not, most)
        )
        return [_upgraded(Memo(*row)) for row in rows]


def _upgraded(memo: Memo) -> Memo:
    """Mark as unresolved a memo from the first release, which said so only in its reason."""
    undecided = memo.status == "discard" and memo.reason == "Could not tell it from noise."
    return memo._replace(status="unresolved") if undecided else memo


def erase(repository: str | None) -> int:
    """Delete the memos of a repository, or of all if it is None. Returns how many there were."""
    with _connection() as connection:
        connection.execute("PRAGMA secure_delete = ON")
        query = "DELETE FROM memos WHERE repository = coalesce(?, repository)"
        return connection.execute(query, (repository,)).rowcount
