"""Any program that reads the brief on standard input and edits files."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..bench.run import process
from ..bench.run.environment import tree_environment
from ..bench.run.role import Role
from ..common.commands import scripts_of
from ..common.errors import InputError
from ..common.keys import redact
from ..common.text import one_line
from ..config.scope import Scope
from ..config.settings import ProposerSettings
from ..git.repository import Repository
from ..ledger.records import Reply
from .protocol import Proposer, Reach, Request
from .reply import read_reply
from .trouble import Unavailable

KEPT_OUTPUT = 64 * 2**20
NO_SCRIPT = re.compile("(?i)no such file|cannot (open|find)|could not open")
TRY_LATER = 75  # EX_TEMPFAIL


def run_in_tree(
    line: str, request: Request, timeout_s: float, env: Mapping[str, str] = {}, **options: Any
) -> process.Result:
    env = {**env, "AUTORESEARCH_PURPOSE": request.purpose}
    result = request.tree.proposers_executor().run(
        Role.PROPOSER, line, timeout_s, env, stdin=request.brief, keep=KEPT_OUTPUT, **options
    )
    if result.exit_code in (126, 127):  # the shell's "not executable" and "not found"
        raise InputError(f"The proposer could not be started. Install it.\n{result.tail(500)}")
    return result


class UsersCommand(Proposer):
    reach = Reach.PROGRAM

    def __init__(self, settings: ProposerSettings, campaign: Path) -> None:
        self.settings, self.campaign = settings, campaign

    def has_shell(self, sealed: bool) -> bool:
        return True

    def check(self, repository: Repository, commit: str, scope: Scope) -> None:
        program = (self.settings.command or "").split()[0]
        # Only a plain name is looked up. A path may not exist until trees.setup has run.
        if re.fullmatch(r"\w[\w.+-]*", program):
            env = tree_environment(repository.root, self.campaign, self.campaign)
            if not process.run(process.Command(f"command -v {program}", Path("/"), env, 30)).ok:
                raise InputError(
                    f"The proposer could not be started: `{program}` is not on PATH. Install it, "
                    "or correct proposer.command."
                )

    def propose(self, request: Request) -> Reply:
        result = run_in_tree(self.settings.command or "", request, self.settings.timeout_s)
        said = one_line(redact(result.stderr[-9000:])[-300:], 300)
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
