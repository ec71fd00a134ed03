"""Whatever makes the next change. A proposer only edits files; the campaign judges."""

from importlib import import_module
from pathlib import Path

from ..config.settings import ProposerSettings
from .protocol import Proposer

# By kind, which is also the module's name. A module is imported only when it is used.
CLASSES = {
    "patches": "Patches",
    "command": "UsersCommand",
    "agent": "Agent",
    "llm": "Model",
    "search": "Search",
    "routed": "Routed",
}


def make_proposer(settings: ProposerSettings, campaign: Path) -> Proposer:
    module = import_module(f".{settings.kind}", __name__)
    proposer: Proposer = getattr(module, CLASSES[settings.kind])(settings, campaign)
    return proposer
