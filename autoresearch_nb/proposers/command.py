"""Any program that reads the brief on standard input and edits files."""

import re
from pathlib import Path

from ..config.scope import scripts_of
from ..config.settings import ProposerSettings
from ..core.errors import InputError
from ..core.run import process
from ..core.run.role import Role
from ..core.text import one_line
from ..ledger.records import Reply
from .protocol import Proposer, Reach, Request, Unavailable
from .reply import read_reply

KEPT_OUTPUT = 8 * 2**20
NO_SCRIPT = re.compile("(?i)no such file|cannot (open|find)|could not open")
TRY_LATER = 75  # EX_TEMPFAIL


def run_in_tree(line: str, request: Request, timeout_s: float, **env: str) -> process.Result:
    env["AUTORESEARCH_PURPOSE"] = request.purpose
    result = request.tree.proposers_executor().run(
        Role.PROPOSER, line, timeout_s, env, stdin=request.brief, keep=KEPT_OUTPUT
    )
    if result.exit_code in (126, 127):
        raise InputError(f"The proposer could not be started. Install it.\n{result.tail(500)}")
    return result


class UsersCommand(Proposer):
    reach = Reach.PROGRAM

    def __init__(self, settings: ProposerSettings, campaign: Path) -> None:
        self.settings = settings

    def propose(self, request: Request) -> Reply:
        result = run_in_tree(self.settings.command or "", request, self.settings.timeout_s)
        said = one_line(result.stderr[-300:], 300)
        if not result.ok and NO_SCRIPT.search(said):
            scripts = scripts_of(self.settings.command or "")
            if lost := [s for s in scripts if s in said and not (request.tree.root / s).exists()]:
                raise InputError(
                    f"The proposer's {lost[0]} is not in the campaign's base commit. Put it in the "
                    'campaign\'s folder, and run it as "$AUTORESEARCH_CAMPAIGN/NAME".'
                )
        if result.exit_code == TRY_LATER:
            raise Unavailable(f"The proposer asked to be tried later. {said}".strip())
        reply = read_reply(result.stdout)
        if result.ok:
            return reply
        return reply.but(failure=f"The proposer {result.ending}. {said}".strip())
