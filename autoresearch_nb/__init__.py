"""Try one change at a time, keep what beats the noise, and hand back a branch to merge."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import Campaign
    from .errors import CampaignError, InputError
    from .measure.samples import compare, recompute

__all__ = ["Campaign", "CampaignError", "InputError", "compare", "recompute"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the command line starts quickly.
    if name in __all__:
        home = (
            ".api" if name == "Campaign" else ".errors" if "Error" in name else ".measure.samples"
        )
        return getattr(import_module(home, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
