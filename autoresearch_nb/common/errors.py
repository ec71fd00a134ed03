"""The errors that users see. Each message names the cause and the remedy."""

from importlib.util import find_spec

from .keys import redact
from .text import one_line, plain


class CampaignError(Exception):
    """The work could not go on. The command line exits with 1."""

    exit_code = 1

    def __init__(self, message: str) -> None:
        super().__init__(redact(plain(message)))  # it may quote a command's output

    def _render_traceback_(self) -> list[str]:
        """In a notebook, show the message alone."""
        return [str(self)]


class InputError(CampaignError):
    """Something for the user to correct. The command line exits with 2."""

    exit_code = 2


class Paused(CampaignError):
    """The campaign cannot go on now, and can be resumed later."""


class GitError(CampaignError):
    pass


class ConfigError(InputError):
    """Problems by dotted key, so that a form can show each beside its field."""

    def __init__(self, problems: dict[str, str]) -> None:
        self.problems = problems
        lines = [f"{key}: {problem}" for key, problem in list(problems.items())[:10]]
        super().__init__("Correct campaign.toml:\n  " + "\n  ".join(lines))


class Unnoticed(InputError):
    """A canary went unnoticed: the benchmark does not run the files that were broken on purpose."""

    def __init__(
        self, finding: str, remedy: str = "Use relative paths, or set trees.setup or trees.build."
    ) -> None:
        self.finding = finding
        super().__init__(f"{finding} {remedy} To waive the canary, set benchmark.canary = false.")


class UnclearDirection(InputError):
    def __init__(self, metric: str) -> None:
        super().__init__(
            f"Nothing says whether a lower or a higher `{one_line(metric, 60)}` is better. Give "
            'the direction: `direction = "higher"` or `"lower"` under [benchmark], or --direction.'
        )


def require_extra(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise InputError(
            f"This needs the `{extra}` extra, which is not installed. "
            f'In your clone of autoresearch-nb, run: pip install ".[{extra}]"'
        )


def base_is_broken(what: str, output: str) -> CampaignError:
    return CampaignError(
        f"{what} This happened on the base, so no change is blamed. "
        f"Mend the command or its environment and run again.\n{output}"
    )
