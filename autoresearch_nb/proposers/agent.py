"""Coding agents, each with the least privilege that can edit a file."""

import re
import shlex
import tempfile
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from ..bench.run import process
from ..common.errors import InputError
from ..common.keys import REDACTED, secrets
from ..common.text import one_line
from ..config.scope import Scope
from ..config.settings import Prices, ProposerSettings
from ..git.repository import Repository
from ..ledger.records import Reply
from .agents import claude, codex, others
from .agents.preset import Call, Preset, Said, last_complaint
from .command import run_in_tree
from .protocol import Proposer, Reach, Request
from .reply import read_reply
from .trouble import Cause, Refused, Unavailable
from .usage import Usage, cost_of

PRESETS = {
    "claude": claude.PRESET,
    "codex": codex.PRESET,
    "cursor": others.CURSOR,
    "gemini": others.GEMINI,
    "opencode": others.OPENCODE,
    "pi": others.PI,
    "aider": others.AIDER,
}
SEALED_LOGIN = (
    "If it works outside: it ran in the sandbox, where your desktop's keyring and your checkout "
    'are out of reach. Set its key as a variable, or set `mode = "off"` under [sandbox].'
)
MOST_NAMED_FILES = 30
GRACE_S = 5  # after a timeout's interrupt, in which an agent can say what it has spent


def interpret(
    preset: Preset, result: process.Result, prices: Prices | None = None, edited: bool = True
) -> Reply:
    """Turn an agent's output into a reply. Raise Refused or Unavailable if there is none to use."""
    try:
        said = preset.read(result.stdout, result.stderr)
        if (recovered := preset.recover_usage(result.stdout)) and said.trouble:
            said = replace(said, usage=recovered)
    except (LookupError, TypeError, AttributeError):  # it prints a format that we do not know
        said = Said(trouble=None if result.ok else last_complaint(result.stderr))
    if said.usage == Usage() and not said.usd and (result.ok and not said.trouble):
        # An answer always costs tokens, so counts of zero mean that we failed to read them.
        said = replace(said, usage=None)
    trouble, cost = said.trouble, cost_of(said.usage, said.usd, prices)
    if result.ok and not trouble:
        return read_reply(said.text, cost).but(refused=[one_line(name) for name in said.refused])
    # An agent that failed without a cost, a timeout or any sign of work has spent nothing.
    known = cost.usd or cost.tokens
    worked = cost.usd is None and (edited or result.timed_out or bool(result.stdout.strip()))
    paid = cost if known or worked else None
    if trouble:
        trouble.raise_if_external(preset.title, paid)
    failure = f"{preset.title} {'failed' if result.ok else result.ending}. {trouble or ''}".strip()
    if not edited:
        ran_out = bool(trouble and trouble.cause == Cause.EXHAUSTED)
        raise Unavailable(f"{failure} It made no edit.", paid, fruitless=ran_out)
    return read_reply(said.text, cost).but(failure=failure)


class Agent(Proposer):
    reach = Reach.PROGRAM

    def __init__(self, settings: ProposerSettings, campaign: Path) -> None:
        self.settings, self.preset = settings, PRESETS[settings.agent or ""]
        if not self.preset.installed:
            raise InputError(
                f"{self.preset.title} is not installed: `{self.preset.program}` is not on "
                "PATH. Install it and log in, or choose another proposer."
            )

    def has_shell(self, sealed: bool) -> bool:
        return self.preset.shell == "always" or (sealed and self.preset.shell == "sealed")

    def check(self, repository: Repository, commit: str, scope: Scope) -> None:
        """Raise if the agent is older than the tested version and lacks a flag that we pass."""
        preset = self.preset
        with tempfile.TemporaryDirectory() as empty:
            place, env = Path(empty), process.user_environment()
            preset.prepare(Call(place, repository.root, place, metered=False))

            def answer(*words: str) -> process.Result:
                return process.run(process.Command(" ".join(words), place, env, 30))

            asked = answer(preset.program, "--version") if preset.tested else None
            found = asked and re.match(r"[^{\d]*(\d+)\.(\d+)\.(\d+)", asked.stdout)
            if not found or (version := tuple(map(int, found.groups()))) >= preset.tested:
                return
            usage = answer(*takewhile(lambda word: word[0] != "-", preset.line.split()), "--help")
        if lacking := [f for f in preset.needs.split() if f not in usage.stdout + usage.stderr]:
            has, works = (".".join(map(str, each)) for each in (version, preset.tested))
            raise InputError(
                f"{preset.title} {has} is too old: it has no {lacking[0]}. Upgrade it; version "
                f"{works} is known to work."
            )

    def propose(self, request: Request) -> Reply:
        preset, settings, tree = self.preset, self.settings, request.tree
        with tempfile.TemporaryDirectory() as private:
            folders = list(request.workbench)
            if request.sealed:
                links = [tree.root / name for name in (".venv", *tree.settings.link)]
                folders += [link.resolve() for link in links if link.is_symlink() and link.is_dir()]
            call = Call(
                tree=tree.root,
                checkout=tree.worktree.repository.root,
                private=Path(private),
                metered=bool(settings.prices),
                sealed=request.sealed,
                folders=folders,
            )
            extras = preset.prepare(call)
            words = [*extras.words, *(["--model", settings.model] if settings.model else [])]
            if preset.budget_flag and request.dollars_left is not None:
                words += [preset.budget_flag, f"{max(request.dollars_left, 0.01):.2f}"]
            words += settings.args
            if preset.names_files:
                words += [f"./{name}" for name in request.files[:MOST_NAMED_FILES]]
            line = f"exec {preset.line} {shlex.join(words)} {preset.last}"
            options = {"scratch": [Path(private)], "grace_s": GRACE_S}
            result = run_in_tree(line, request, settings.timeout_s, extras.env, **options)
        # These keys come from the agent's own settings, so the usual redaction does not know them.
        for key in secrets(extras.env):
            stdout, stderr = (s.replace(key, REDACTED) for s in (result.stdout, result.stderr))
            result = replace(result, stdout=stdout, stderr=stderr)
        try:
            return interpret(preset, result, settings.prices, request.edited())
        except Refused as refusal:
            if not request.sealed:
                raise
            raise Refused(f"{refusal}\n{SEALED_LOGIN}", refusal.cost) from None


def installed_agents() -> list[str]:
    return [name for name, preset in PRESETS.items() if preset.installed]
