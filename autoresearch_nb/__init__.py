"""Try one change at a time, keep what beats the noise, and hand back a branch to merge."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import Campaign, compare
    from .errors import CampaignError, InputError

__all__ = ["Campaign", "CampaignError", "InputError", "compare"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the command line starts quickly.
    if name in __all__:
        return getattr(import_module(".api", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
