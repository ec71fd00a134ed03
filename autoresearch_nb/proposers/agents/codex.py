"""Codex."""

import json
import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path

from ...bench.run import bubblewrap
from ..trouble import Cause, Trouble
from ..usage import Usage
from .preset import Call, Event, Extras, Preset, Said, events, last_complaint, of_type

# No login shell is allowed, because it would replace the tree's PATH.
SETTINGS = """
allow_login_shell=false web_search="disabled" features.apps=false features.plugins=false
""".split()


def _home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def prepare(call: Call) -> Extras:
    servers: list[str] = []
    with suppress(OSError, ValueError):  # Codex says what is wrong with its file
        servers += tomllib.loads((_home() / "config.toml").read_text()).get("mcp_servers", {})
    off = ", ".join(f"{json.dumps(name)}={{enabled=false}}" for name in servers)
    words = [word for each in (*SETTINGS, f"mcp_servers={{{off}}}") for word in ("-c", each)]
    words += [word for folder in call.folders for word in ("--add-dir", str(folder))]
    # Where its own sandbox cannot start, ours alone confines it.
    confined_by_us = call.sealed and not bubblewrap.can_nest()
    words += ["--sandbox", "danger-full-access" if confined_by_us else "workspace-write"]
    # --ephemeral writes no session file, which `recover_usage` needs if tokens have prices.
    return Extras(words if call.metered else [*words, "--ephemeral"])


def recover_usage(stdout: str) -> Usage | None:
    """Read the usage from Codex's session file, the only count of a turn that did not end.

    The file is then removed, since it was written only for us.
    """
    usage = None
    for started in of_type(events(stdout), "thread.started"):
        if re.fullmatch(r"[0-9a-f-]{36}", thread := started.get("thread_id", "")):
            for file in (_home() / "sessions").glob(f"*/*/*/rollout-*-{thread}.jsonl"):
                told = [e.get("payload", {}) for e in events(file.read_text(errors="replace"))]
                totals = [e["thread_token_usage"] for e in told if "thread_token_usage" in e] or [
                    e["info"]["total_token_usage"]
                    for e in of_type(told, "token_count")
                    if e["info"]
                ]
                usage = _usage(totals[-1]) if totals else Usage()
                file.unlink()
    return usage


def read(stdout: str, stderr: str) -> Said:
    stream = events(stdout)
    items = [event["item"] for event in of_type(stream, "item.completed")]
    failed = [item for item in of_type(items, "file_change") if item.get("status") == "failed"]
    refused = [change["path"] for item in failed for change in item["changes"]]
    if turns := [_usage(event["usage"]) for event in of_type(stream, "turn.completed")]:
        texts = [item["text"] for item in of_type(items, "agent_message")]
        return Said(texts[-1] if texts else "", usage=Usage.total(turns), refused=refused)
    if not stream:
        return Said(trouble=last_complaint(stderr))
    last = stream[-1]  # `error` events are only retries, unless nothing came after them
    error = last["error"] if last.get("type") == "turn.failed" else last
    if "message" not in error:
        return Said(trouble=Trouble("It did not finish.", Cause.UNKNOWN))
    answered = any(item.get("type") != "error" for item in items)
    return Said(trouble=Trouble.of(error["message"]), usage=None if answered else Usage())


def _usage(fields: Event) -> Usage | None:
    names = ("input", "output", "cached_input", "cache_write_input")
    counts = Usage.named(fields, *(f"{name}_tokens" for name in names))
    return counts and Usage.including(*counts)


PRESET = Preset(
    "Codex",
    "codex exec --json",
    read,
    "~/.codex $CODEX_HOME",
    prepare,
    recover_usage,
    last="-",
    shell="always",
    has_own_sandbox=True,
    reports_dollars=False,
    tested=(0, 177, 3),
    needs="--ephemeral --json",
)
