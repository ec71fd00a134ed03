"""Try one change at a time, keep what beats the noise, and hand back a branch to merge."""

from importlib import import_module
from typing import TYPE_CHECKING

from .core.version import __version__ as __version__

if TYPE_CHECKING:
    from .api import Campaign
    from .core.errors import CampaignError, InputError
    from .core.stats.samples import compare, recompute
    from .rules.recomputing import recompute_status

__all__ = ["Campaign", "CampaignError", "InputError", "compare", "recompute", "recompute_status"]
HOMES = dict.fromkeys(["CampaignError", "InputError"], ".core.errors") | {"Campaign": ".api"}
HOMES |= dict.fromkeys(["compare", "recompute"], ".core.stats.samples")
HOMES["recompute_status"] = ".rules.recomputing"


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the command line starts quickly.
    if name in __all__:
        return getattr(import_module(HOMES[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
