"""The errors that users see. Each message names the cause and the remedy."""

from importlib.util import find_spec


class CampaignError(Exception):
    """The work could not go on. The command line exits with 1."""

    exit_code = 1

    def _render_traceback_(self) -> list[str]:
        """In a notebook, show the message alone."""
        return [str(self)]


class InputError(CampaignError):
    """Something for the user to correct. The command line exits with 2."""

    exit_code = 2


def require_extra(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise InputError(
            f"This needs the `{extra}` extra, which is not installed. "
            f'In your clone of autoresearch-nb, run: pip install ".[{extra}]"'
        )
