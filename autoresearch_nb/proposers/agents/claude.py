"""Claude Code."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...common.errors import InputError
from ...common.files import read_text
from ..trouble import Cause, Trouble
from ..usage import Usage
from .preset import Call, Event, Extras, Preset, Said, events, last_complaint, of_type

# We pass --restricted to be rid of the user's hooks and permissions, but it drops all of their
# settings. These are given back.
HONOURED = """
env model fallbackModel modelOverrides availableModels effortLevel alwaysThinkingEnabled
apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh forceLoginMethod forceLoginOrgUUID
""".split()
TOOLS = "Read,Edit,NotebookEdit,Write,Glob,Grep"
CAUSES = {
    "authentication_failed": Cause.LOGIN,
    "no_credential": Cause.LOGIN,
    "billing_error": Cause.QUOTA,
    "model_not_found": Cause.MODEL,
    "max_turns": Cause.EXHAUSTED,
    "budget_exhausted": Cause.EXHAUSTED,
    "prompt_too_long": Cause.EXHAUSTED,
}


def prepare(call: Call) -> Extras:
    settings = users_settings(call.checkout)
    (file := call.private / "settings.json").write_text(json.dumps(settings))
    # As an added folder, the tree has its CLAUDE.md, imports and rules read despite --restricted.
    env = {name: str(value) for name, value in settings["env"].items() if name != "PATH"}
    env["CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD"] = "1"
    words = ["--tools", f"{TOOLS},Bash" if call.sealed else TOOLS, "--add-dir", str(call.tree)]
    if call.sealed:
        words += [*map(str, call.folders), "--allowedTools", "Bash"]
        env = {"BASH_DEFAULT_TIMEOUT_MS": "600000"} | env
    return Extras([*words, "--settings", str(file)], env)


def users_settings(checkout: Path) -> dict[str, Any]:
    """Merge the settings that are honoured, from the user's home folder and their checkout.

    They are not read from the proposer's tree, where it could change them.
    """
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    files = [
        home / "settings.json",
        *(checkout / f".claude/settings{s}.json" for s in ("", ".local")),
    ]
    merged: dict[str, Any] = {"env": {}, "permissions": {"deny": []}}
    for file in filter(Path.is_file, files):
        try:
            found = json.loads(read_text(file).strip() or "{}")
            env = merged["env"] | found.get("env", {})
            merged["permissions"]["deny"] += found.get("permissions", {}).get("deny", [])
        except (ValueError, AttributeError, TypeError) as error:
            raise InputError(
                f"{file} cannot be read ({error}), so Claude Code would run without the model "
                "and key that it names. Correct it."
            ) from None
        merged |= {key: found[key] for key in HONOURED if key in found} | {"env": env}
    return merged


def read(stdout: str, stderr: str) -> Said:
    """Read the stream of events that Claude Code prints.

    This reads Cursor too. It prints the same last object, without the cost and with other names for
    tokens.
    """
    stream = events(stdout)
    if not stream:
        return Said(trouble=last_complaint(stderr or stdout))
    ends = [event for event in stream if event.get("type", "result") == "result"]
    final: Event = ends[-1] if ends else {"is_error": True}
    denied = (d.get("tool_input", {}) for d in final.get("permission_denials", []) if _edits(d))
    return Said(
        text="" if final.get("is_error") else final.get("result", ""),
        trouble=_trouble(final, stream) if final.get("is_error") else None,
        usd=final.get("total_cost_usd"),
        usage=_usage(final["usage"]) if final.get("usage") else _streamed_usage(stream),
        refused=[given.get("file_path", "a file") for given in denied],
    )


def _edits(denial: Event) -> bool:
    return any(verb in denial.get("tool_name", "") for verb in ("Edit", "Write"))


def _trouble(final: Event, stream: list[Event]) -> Trouble:
    """Work out why a run failed, from its `final` event and those before it."""
    talk = [e for e in stream if e.get("type") == "assistant" or e.get("subtype") == "api_retry"]
    last, ending = talk[-1] if talk else {}, final.get("terminal_reason")
    message = final.get("result") or " ".join(final.get("errors", []))
    if last.get("subtype") == "api_retry" and ending != "api_error":  # cut off while it retried
        return Trouble.of(f"It was still retrying: {last['error']}", last["error_status"] or 503)
    if "type" not in final or str(ending).startswith("aborted"):
        return Trouble("It did not finish.", Cause.UNKNOWN)
    trouble = Trouble.of(message or "It failed.", final.get("api_error_status"))
    names = (ending, final.get("api_error"), last.get("error"))
    if cause := next((CAUSES[name] for name in names if name in CAUSES), None):
        return replace(trouble, cause=cause)
    if ending == "api_error" and trouble.cause == Cause.UNKNOWN:
        trouble = replace(trouble, cause=Cause.OUTAGE)
    limits = [event["rate_limit_info"] for event in of_type(stream, "rate_limit_event")]
    if limits and limits[-1].get("status") == "rejected" and limits[-1].get("resetsAt"):
        return replace(trouble, reset=limits[-1]["resetsAt"])
    return trouble


def _usage(fields: Event) -> Usage | None:
    names = (
        f"{name}_tokens" for name in ("input", "output", "cache_read_input", "cache_creation_input")
    )
    cursors = (f"{name}Tokens" for name in ("input", "output", "cacheRead", "cacheWrite"))
    return Usage.named(fields, *names) or Usage.named(fields, *cursors)


def _streamed_usage(stream: list[Event]) -> Usage | None:
    """Add up the messages' usage, for a run that printed no total.

    A message states its usage when it starts, and has it corrected when it ends.
    """
    by_message: dict[str, Event] = {}
    current = ""
    for event in stream:
        inner = event.get("event", {}) if event.get("type") == "stream_event" else {}
        message = inner.get("message")
        if not message and event.get("type") == "assistant":
            message = event["message"]
        if message:
            current = message["id"]
            by_message.setdefault(current, dict(message.get("usage") or {}))
        elif inner.get("type") == "message_delta" and current:
            by_message[current] |= {k: v for k, v in inner["usage"].items() if v}
    began = any(event.get("subtype") == "init" for event in stream)
    return Usage.total(map(_usage, by_message.values())) if began else None


PRESET = Preset(
    "Claude Code",
    "claude -p --output-format stream-json --verbose --include-partial-messages --restricted "
    "--strict-mcp-config --permission-mode acceptEdits "
    "--no-session-persistence --max-turns 60",
    read,
    "~/.claude ~/.claude.json $CLAUDE_CONFIG_DIR",
    prepare,
    budget_flag="--max-budget-usd",
    tested=(2, 1, 358),
    needs="--restricted --include-partial-messages --no-session-persistence",
)
