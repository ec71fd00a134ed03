"""The hot code that no experiment has touched. Agents lose most by working in the wrong place."""

from functools import lru_cache

from ..behaviour.changed import functions_of, hunks_by_file, lines_of, parsed
from ..git.repository import Repository
from ..ledger.records import HotFunction
from ..ledger.segment import SegmentHistory

LEAST_SHARE_PCT = 3
MOST_NAMED = 5
WHOLE_FILE = "*"


def untouched_hot_code(repository: Repository, now: SegmentHistory) -> list[HotFunction]:
    hot = now.profiles[-1].functions if now.profiles else []
    hot = [f for f in hot if f.share_pct >= LEAST_SHARE_PCT and not f.name.startswith("<")]
    changes = (
        [(e.parent, e.commit) for e in now.experiments if e.parent and e.commit] if hot else []
    )
    touched = {place for commits in changes for place in _touched(repository, *commits)}
    left = [f for f in hot if touched.isdisjoint([(f.file, f.name), (f.file, WHOLE_FILE)])]
    return left[:MOST_NAMED]


@lru_cache(4096)
def _touched(repository: Repository, parent: str, commit: str) -> set[tuple[str, str]]:
    """The file and the name of each function that a commit edits. Only Python is told apart."""
    if not repository.find(commit):
        return set()
    found = set()
    for file, hunks in hunks_by_file(repository, parent, commit).items():
        module = parsed(repository.read(commit, file)) if file.endswith(".py") else None
        if not module:
            found.add((file, WHOLE_FILE))
            continue
        edited = {line for hunk in hunks for line in hunk.new or [hunk.new.start]}
        functions = (node for _, node in functions_of(module))
        found |= {(file, node.name) for node in functions if edited.intersection(lines_of(node))}
    return found
