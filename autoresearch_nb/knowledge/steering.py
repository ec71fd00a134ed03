"""What the user writes for a brief: steer.md, brief.md, ideas.md and the notes of research.md."""

from collections.abc import Callable
from pathlib import Path

from ..campaign.journal import Journal
from ..common import text
from ..common.errors import InputError
from ..config.folder import Folder
from .documents import IdeaList, optional_text, user_notes
from .ideas import OURS

USERS_ROOM = 14_000
Passage = tuple[str, str, int]  # heading, body, limit in bytes


def from_the_user(folder: Folder, journal: Journal, ideas: bool = True) -> list[Passage]:
    """Read what the user has written, as sections of a brief.

    The files share one allowance. Of one that does not fit, the last lines are kept.
    """
    sources: list[tuple[str, Path, Callable[[Path], str]]] = [
        ("Steering from the user", folder.steer, optional_text),
        ("The user's notes", folder.research, user_notes),
        ("More from the user", folder.extra_brief, optional_text),
    ]
    if ideas:
        sources.append(("The user's ideas", folder.ideas, _users_ideas))
    bodies = {}
    for heading, path, read in sources:
        try:
            bodies[heading, path] = read(path)
        except InputError as error:
            journal.warn(str(error))
    # Each file gets an equal share of the room that is left, so a large one gains from a small.
    room, smallest_first = USERS_ROOM, sorted(bodies, key=lambda key: len(bodies[key].encode()))
    for index, (heading, path) in enumerate(smallest_first):
        body, share = bodies[heading, path], room // (len(bodies) - index)
        if len(body.encode()) > share:
            bodies[heading, path] = body = text.last_part(body, share - 10)
            journal.warn(
                f"What you wrote in {path.name} is too long for a brief, so only its end is given. "
                f"Your four files share {USERS_ROOM // 1000} KB."
            )
        room -= len(body.encode())
    return [(heading, body, USERS_ROOM) for (heading, _), body in bodies.items()]


def _users_ideas(path: Path) -> str:
    return "\n".join(f"- {idea}" for idea in promising(path))


def promising(path: Path, ours: bool = False) -> list[str]:
    """The untried ideas that the user wrote or, with `ours`, those that the campaign added."""
    try:
        listed = IdeaList.read(path).under("Promising")
    except InputError:
        if ours:
            return []  # the file's fault is reported when the user's ideas are read
        raise
    return [idea for idea in listed if bool(OURS.search(idea)) == ours]
