"""What the user writes for a brief: steer.md, brief.md, ideas.md and the notes of research.md."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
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
    """The files share one allowance. Of one that does not fit, the newest lines are kept."""
    sources: list[tuple[str, Path, Callable[[Path], str]]] = [
        ("Steering from the user", folder.steer, optional_text),
        ("The user's notes", folder.research, user_notes),
        ("More from the user", folder.extra_brief, optional_text),
    ]
    sources += [
        (
            "The user's ideas",
            folder.ideas,
            lambda path: "\n".join(f"- {i}" for i in promising(path)),
        )
    ] * ideas
    bodies = {}
    for heading, path, read in sources:
        try:
            bodies[heading, path] = read(path)
        except InputError as error:
            journal.warn(str(error))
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


def promising(path: Path, ours: bool = False) -> list[str]:
    with suppress(InputError) if ours else nullcontext():
        listed = IdeaList.read(path).under("Promising")
        return [idea for idea in listed if bool(OURS.search(idea)) == ours]
    return []
