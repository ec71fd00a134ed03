"""Cursor, Gemini CLI, opencode, pi and aider."""

import json
import re

from ..trouble import Cause, Trouble
from ..usage import Usage
from . import claude
from .preset import Call, Extras, Preset, Said, events, last_complaint, of_type

DENIED = dict.fromkeys(["bash", "webfetch", "websearch", "task", "external_directory"], "deny")
GEMINI_EXITS = {41: Cause.LOGIN, 42: Cause.FLAG, 52: Cause.FLAG, 53: Cause.EXHAUSTED}


def prepare_opencode(call: Call) -> Extras:
    tools = ["edit", "bash", "external_directory"] if call.sealed else ["edit"]
    allowed = dict.fromkeys(tools, "allow")
    config = {"permission": DENIED | allowed, "snapshot": False}
    return Extras(env={"OPENCODE_CONFIG_CONTENT": json.dumps(config)})


def prepare_pi(call: Call) -> Extras:
    tools = "read,edit,write,grep,find,ls"
    return Extras(["--tools", f"{tools},bash" if call.sealed else tools])


def read_gemini(stdout: str, stderr: str) -> Said:
    stream = events(stdout)
    final = stream[-1] if stream else {}
    if "response" not in final:
        return Said(trouble=_gemini_trouble(f"{stdout}\n{stderr}"))
    models = [model["tokens"] for model in final.get("stats", {}).get("models", {}).values()]
    usage = Usage.total(
        Usage.including(t["prompt"], t["total"] - t["prompt"], t.get("cached", 0)) for t in models
    )
    return Said(final["response"], usage=usage if models else None)


def _gemini_trouble(output: str) -> Trouble:
    if errors := [e["error"] for e in events(output) if "code" in e.get("error", ())]:
        message, code = errors[-1]["message"], errors[-1]["code"]
        if code in GEMINI_EXITS:
            return Trouble(message, GEMINI_EXITS[code])
        return Trouble.of(message, code if isinstance(code, int) and code >= 400 else None)
    retries = re.findall(r"(?m)^Attempt \d+ failed.*", output)
    return Trouble.of(retries[-1]) if retries else last_complaint(output)


def read_opencode(stdout: str, stderr: str) -> Said:
    stream = events(stdout)
    steps = [event["part"] for event in of_type(stream, "step_finish")]
    texts = [event["part"]["text"] for event in of_type(stream, "text")]
    errors = [event["error"].get("data", {}) for event in of_type(stream, "error")]
    trouble = None
    if errors:
        trouble = Trouble.of(errors[-1].get("message", ""), errors[-1].get("statusCode"))
    if not steps:
        return Said(trouble=trouble or last_complaint(stderr))
    usage = Usage.total(
        Usage(t["input"], t["output"] + t["reasoning"], t["cache"]["read"], t["cache"]["write"])
        for t in (step["tokens"] for step in steps)
    )
    return Said(texts[-1] if texts else "", trouble, sum(step["cost"] for step in steps), usage)


def read_pi(stdout: str, stderr: str) -> Said:
    messages = [event["message"] for event in of_type(events(stdout), "message_end")]
    answers = [message for message in messages if message.get("role") == "assistant"]
    if not answers:
        return Said(trouble=last_complaint(stderr))
    last, usages = answers[-1], [answer["usage"] for answer in answers]
    text = "\n".join(part["text"] for part in of_type(last["content"], "text"))
    failed = last["stopReason"] == "error"
    trouble = Trouble.of(last.get("errorMessage", "It failed.")) if failed else None
    usage = Usage.total(
        Usage.named(each, "input", "output", "cacheRead", "cacheWrite") for each in usages
    )
    return Said(text, trouble, sum(each["cost"]["total"] for each in usages), usage)


def read_aider(stdout: str, stderr: str) -> Said:
    flat = " ".join(stdout.split())  # it wraps its lines
    tallies = re.findall(r"Tokens: ([\d.]+k? sent,[^$]*?[\d.]+k? received)", flat)
    if not tallies:
        errors = re.findall(r"litellm\.\w+Error.{0,160}", flat)
        return Said(trouble=Trouble.of(errors[-1]) if errors else last_complaint(stderr or stdout))

    def tokens(name: str) -> int:
        found = re.findall(rf"([\d.]+)(k?) {name}", " ".join(tallies))
        return round(sum(float(number) * (1000 if k else 1) for number, k in found))

    usage = Usage.including(*map(tokens, ("sent", "received", "cache hit", "cache write")))
    dollars = re.findall(r"\$([\d.]+) session", flat)
    text = re.split(r"(?m)^(?:Added .* to the chat\.|Repo-map: .*)$", stdout)[-1]
    usd = float(dollars[-1]) if dollars else None
    return Said(text.partition("\nTokens: ")[0].strip(), usd=usd, usage=usage)


CURSOR = Preset(
    "Cursor",
    "agent -p --trust --output-format json",
    claude.read,
    "~/.cursor ~/.config/cursor $XDG_CONFIG_HOME/cursor $CURSOR_CONFIG_DIR",
    lambda call: Extras(["--force"] if call.sealed else []),
    reports_dollars=False,
)
GEMINI = Preset(
    "Gemini CLI",
    "gemini --output-format json --skip-trust",
    read_gemini,
    "~/.gemini $GEMINI_CLI_HOME/.gemini",
    lambda call: Extras(["--approval-mode", "yolo" if call.sealed else "auto_edit"]),
    last="-p 'Follow the instructions above.'",
    reports_dollars=False,
    tested=(0, 72, 0),
    needs="--skip-trust --approval-mode",
)
OPENCODE = Preset(
    "opencode",
    'opencode run --pure --format json --title autoresearch --dir "$PWD"',
    read_opencode,
    "~/.local/share/opencode ~/.local/state/opencode ~/.cache/opencode "
    "$XDG_DATA_HOME/opencode $XDG_STATE_HOME/opencode $XDG_CACHE_HOME/opencode",
    prepare_opencode,
    tested=(1, 19, 5),
    needs="--pure --dir",
)
PI = Preset(
    "pi",
    "pi -p --mode json --no-session --no-extensions --no-mcp --no-approve --offline",
    read_pi,
    "~/.pi $PI_CODING_AGENT_DIR",
    prepare_pi,
    confined=False,
    tested=(1, 10, 0),
    needs="--no-mcp --no-approve --offline",
)
AIDER = Preset(
    "aider",
    "aider --message-file /dev/stdin --yes-always --no-git --no-auto-commits --no-auto-lint "
    "--no-suggest-shell-commands --no-detect-urls --no-stream --no-pretty --no-check-update "
    "--no-analytics --no-show-release-notes --no-show-model-warnings "
    "--chat-history-file /dev/null --input-history-file /dev/null",
    read_aider,
    "~/.aider",
    names_files=True,
    shell="never",
    confined=False,
    tested=(0, 86, 2),
    needs="--no-detect-urls --no-show-release-notes",
)
