"""Try one change at a time, keep what beats the noise, and hand back a branch to merge."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .common.version import __version__ as __version__

if TYPE_CHECKING:
    from .api import Campaign
    from .assurance.recomputing import recompute, recompute_status
    from .common.errors import CampaignError, InputError
    from .core.stats.samples import compare

__all__ = [
    "Campaign",
    "CampaignError",
    "InputError",
    "compare",
    "faster",
    "optimize",
    "recompute",
    "recompute_status",
]
HOMES = {
    "Campaign": ".api",
    "CampaignError": ".common.errors",
    "InputError": ".common.errors",
    "compare": ".core.stats.samples",
    "faster": ".interactive.faster",
    "optimize": ".interactive.optimize",
    "recompute": ".assurance.recomputing",
    "recompute_status": ".assurance.recomputing",
}


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext autoresearch_nb` gives `%%faster` and `%%optimize`."""
    from .interactive.magics import register

    register(shell)


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the command line starts quickly.
    if name in __all__:
        return getattr(import_module(HOMES[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
