"""Coding agents, each with the least privilege that can edit a file."""

import json
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ..config.settings import Prices, ProposerSettings
from ..core.errors import InputError
from ..core.run.process import Result
from ..core.text import one_line
from ..ledger.records import Cost, Reply
from . import agent_output as output
from .command import run_in_tree
from .protocol import Proposer, Reach, Request, raise_if_unreachable
from .reply import read_reply


@dataclass(frozen=True)
class Preset:
    title: str
    line: str  # the brief arrives on standard input
    read: Callable[[str, str], output.Said]
    state: str  # where it keeps its login
    last: str = ""
    env: dict[str, str] = field(default_factory=dict)
    budget_flag: str = ""
    names_files: bool = False
    reports_dollars: bool = True
    confined: bool = True  # it refuses to write outside its tree

    @property
    def installed(self) -> bool:
        return shutil.which(self.line.split()[0]) is not None


DENIED = dict.fromkeys(["bash", "webfetch", "websearch", "task", "external_directory"], "deny")
OPENCODE = json.dumps({"permission": {"edit": "allow", **DENIED}, "snapshot": False})
PRESETS = {
    "claude": Preset(
        "Claude Code",
        "claude -p --output-format json --restricted --strict-mcp-config --permission-mode "
        "acceptEdits --tools Read,Edit,Write,Glob,Grep --no-session-persistence --max-turns 60",
        output.claude,
        "~/.claude ~/.claude.json $CLAUDE_CONFIG_DIR",
        budget_flag="--max-budget-usd",
    ),
    "codex": Preset(
        "Codex",
        "codex exec --json --sandbox workspace-write --ephemeral",
        output.codex,
        "~/.codex $CODEX_HOME",
        last="-",
        reports_dollars=False,
    ),
    "cursor": Preset(
        "Cursor",
        "agent -p --trust --output-format json",
        output.claude,
        "~/.cursor ~/.config/cursor",
        reports_dollars=False,
    ),
    "gemini": Preset(
        "Gemini CLI",
        "gemini --output-format json --approval-mode auto_edit --skip-trust",
        output.gemini,
        "~/.gemini",
        last="-p 'Follow the instructions above.'",
        reports_dollars=False,
    ),
    "opencode": Preset(
        "opencode",
        'opencode run --pure --format json --title autoresearch --dir "$PWD"',
        output.opencode,
        "~/.local/share/opencode ~/.local/state/opencode ~/.cache/opencode",
        env={"OPENCODE_CONFIG_CONTENT": OPENCODE},
    ),
    "pi": Preset(
        "pi",
        "pi -p --mode json --no-session --no-extensions --no-mcp --no-approve --offline "
        "--tools read,edit,write,grep,find,ls",
        output.pi,
        "~/.pi",
        confined=False,
    ),
    "aider": Preset(
        "aider",
        "aider --message-file /dev/stdin --yes-always --no-git --no-auto-commits --no-auto-lint "
        "--no-suggest-shell-commands --no-detect-urls --no-stream --no-pretty --no-check-update "
        "--no-analytics --no-show-release-notes --no-show-model-warnings "
        "--chat-history-file /dev/null --input-history-file /dev/null",
        output.aider,
        "~/.aider",
        names_files=True,
        confined=False,
    ),
}
MOST_NAMED_FILES = 30


def cost_of(said: output.Said, prices: Prices | None) -> Cost:
    if said.tokens_in is None or said.tokens_out is None:
        return Cost(usd=said.usd)
    usd = said.usd
    if prices:
        usd = (said.tokens_in * prices.input + said.tokens_out * prices.output) / 1e6
    return Cost(usd=usd, tokens=said.tokens_in + said.tokens_out)


def interpret(preset: Preset, result: Result, prices: Prices | None = None) -> Reply:
    try:
        said = preset.read(result.stdout, result.stderr)
    except (LookupError, TypeError, AttributeError):
        said = output.Said(error="" if result.ok else result.stderr)  # a newer format
    cost = cost_of(said, prices)
    if said.error:
        raise_if_unreachable(preset.title, said.error, cost if cost.usd or cost.tokens else None)
    reply = read_reply(said.text, cost)
    if result.ok and not said.error:
        return reply
    ending = "failed" if result.ok else result.ending
    failure = f"{preset.title} {ending}. {one_line(said.error[-300:], 300)}".strip()
    return reply.but(failure=failure)


class Agent(Proposer):
    reach = Reach.PROGRAM

    def __init__(self, settings: ProposerSettings, campaign: Path) -> None:
        self.settings, self.preset = settings, PRESETS[settings.agent or ""]
        if not self.preset.installed:
            raise InputError(
                f"{self.preset.title} is not installed: `{self.preset.line.split()[0]}` is not on "
                "PATH. Install it and log in, or choose another proposer."
            )

    def propose(self, request: Request) -> Reply:
        preset, words = self.preset, []
        if self.settings.model:
            words += ["--model", self.settings.model]
        if preset.budget_flag and request.dollars_left is not None:
            words += [preset.budget_flag, f"{max(request.dollars_left, 0.01):.2f}"]
        words += self.settings.args
        if preset.names_files:
            words += [f"./{name}" for name in request.files[:MOST_NAMED_FILES]]
        line = f"{preset.line} {shlex.join(words)} {preset.last}"
        result = run_in_tree(line, request, self.settings.timeout_s, **preset.env)
        return interpret(preset, result, self.settings.prices)
