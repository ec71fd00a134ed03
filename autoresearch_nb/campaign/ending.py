"""Why the last command ended early. The ledger cannot say, since it may have been killed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pydantic import ValidationError

from ..common.errors import CampaignError, InputError, Paused
from ..common.frozen import Frozen
from ..common.text import one_line
from ..config.folder import Folder

RESUME = "Nothing recorded is lost; run again to resume."


class Ending(Frozen):
    message: str
    failed: bool = True


@contextmanager
def noting_its_end(folder: Folder, may_refuse: bool = False) -> Iterator[None]:
    """Leave a note on why the enclosed command ended, unless it succeeds.

    The note for a kill is written first, since a killed process can write none. Call it with the
    campaign's lock. With `may_refuse`, a mistake in the request leaves the campaign as it was.
    """
    _note(folder, Ending(message=f"It was killed, or the machine went down. {RESUME}"))
    try:
        yield
    except (CampaignError, OSError) as error:
        if may_refuse and isinstance(error, InputError):
            folder.ending.unlink(missing_ok=True)
            raise
        _note(folder, Ending(message=str(error), failed=not isinstance(error, Paused)))
        raise
    except Exception as error:
        _note(folder, Ending(message=f"{one_line(repr(error))}. {RESUME}"))
        raise
    except BaseException:
        _note(folder, Ending(message=f"It was interrupted. {RESUME}", failed=False))
        raise
    folder.ending.unlink(missing_ok=True)


def _note(folder: Folder, ending: Ending) -> None:
    with suppress(OSError):  # a full disk or a deleted folder has its own message
        folder.ending.write_text(ending.model_dump_json(), encoding="utf-8")


def last_ending(folder: Folder) -> Ending | None:
    """Why the last command ended early, if it did. Ask only when nothing runs."""
    with suppress(OSError, ValidationError):
        return Ending.model_validate_json(folder.ending.read_bytes())
    return None
