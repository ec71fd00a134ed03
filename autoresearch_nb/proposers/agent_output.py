"""What each coding agent prints, reduced to its text, its error and its cost."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Said:
    text: str = ""
    error: str = ""
    usd: float | None = None
    tokens_in: int | None = None
    tokens_out: int | None = None


def _events(output: str) -> list[dict[str, Any]]:
    """The JSON objects that start at the beginning of a line."""
    events = []
    for start in re.finditer(r"(?m)^\{", output):
        with suppress(ValueError):
            events.append(json.JSONDecoder().raw_decode(output, start.start())[0])
    return events


def _of_type(output: str, kind: str) -> list[dict[str, Any]]:
    return [event for event in _events(output) if event.get("type") == kind]


def claude(stdout: str, stderr: str) -> Said:
    """Cursor prints the same object, without the cost."""
    if not (events := _events(stdout)):
        return Said(error=stderr or stdout or "It printed nothing.")
    final, error = events[-1], ""
    if final.get("is_error"):
        error = final.get("result") or " ".join(final.get("errors", [])) or "It failed."
        error = f"{final.get('api_error_status') or ''} {error}".strip()
    usage = final.get("usage") or {}
    read = [n for name, n in usage.items() if name.endswith("input_tokens")]
    text = "" if error else final.get("result", "")
    tokens = (sum(read) if read else None, usage.get("output_tokens"))
    return Said(text, error, final.get("total_cost_usd"), *tokens)


def codex(stdout: str, stderr: str) -> Said:
    turns = [event["usage"] for event in _of_type(stdout, "turn.completed")]
    if not turns:  # `error` events are only retries, unless nothing came after them
        errors = [e["error"] for e in _of_type(stdout, "turn.failed")] or _of_type(stdout, "error")
        return Said(error=errors[-1]["message"] if errors else stderr or "It did not finish.")
    items = [event["item"] for event in _of_type(stdout, "item.completed")]
    texts = ["", *(item["text"] for item in items if item.get("type") == "agent_message")]
    read, written = (sum(turn[key] for turn in turns) for key in ("input_tokens", "output_tokens"))
    return Said(texts[-1], "", None, read, written)


def gemini(stdout: str, stderr: str) -> Said:
    final = [{}, *_events(stdout)][-1]
    if "response" not in final:
        errors = [
            e["error"] for e in _events(f"{stdout}\n{stderr}") if "code" in e.get("error", ())
        ]
        if errors:
            return Said(error=f"{errors[-1]['code']} {' '.join(errors[-1]['message'].split())}")
        return Said(error=stderr or "It printed nothing.")
    models = [model["tokens"] for model in final.get("stats", {}).get("models", {}).values()]
    read = sum(tokens["prompt"] for tokens in models)
    return Said(final["response"], "", None, read, sum(t["total"] for t in models) - read)


def opencode(stdout: str, stderr: str) -> Said:
    steps = [event["part"] for event in _of_type(stdout, "step_finish")]
    texts = ["", *(event["part"]["text"] for event in _of_type(stdout, "text"))]
    errors = [event["error"].get("data", {}) for event in _of_type(stdout, "error")]
    error = f"{errors[-1].get('statusCode', '')} {errors[-1].get('message')}" if errors else ""
    if not steps:
        return Said(error=error or stderr or "It printed nothing.")
    read, written = (sum(step["tokens"][key] for step in steps) for key in ("input", "output"))
    return Said(texts[-1], error, _priced(sum(step["cost"] for step in steps), read), read, written)


def pi(stdout: str, stderr: str) -> Said:
    messages = [event["message"] for event in _of_type(stdout, "message_end")]
    answers = [message for message in messages if message.get("role") == "assistant"]
    if not answers:
        return Said(error=stderr or "It printed nothing.")
    last, usages = answers[-1], [answer["usage"] for answer in answers]
    text = "\n".join(part["text"] for part in last["content"] if part["type"] == "text")
    error = last.get("errorMessage", "It failed.") if last["stopReason"] == "error" else ""
    read, written = (sum(usage[key] for usage in usages) for key in ("input", "output"))
    return Said(text, error, _priced(sum(u["cost"]["total"] for u in usages), read), read, written)


def aider(stdout: str, stderr: str) -> Said:
    flat = " ".join(stdout.split())  # it wraps its lines
    counts = re.findall(r"Tokens: ([\d.]+k?) sent,[^$]*?([\d.]+k?) received", flat)
    if not counts:
        errors = re.findall(r"litellm\.\w+Error.{0,160}", flat)
        return Said(error=errors[-1] if errors else flat[-300:] or stderr)
    read, written = (
        round(sum(float(n.rstrip("k")) * (1000 if "k" in n else 1) for n in column))
        for column in zip(*counts, strict=True)
    )
    dollars = re.findall(r"\$([\d.]+) session", flat)
    text = re.split(r"(?m)^(?:Added .* to the chat\.|Repo-map: .*)$", stdout)[-1]
    usd = float(dollars[-1]) if dollars else None
    return Said(text.partition("\nTokens: ")[0].strip(), "", usd, read, written)


def _priced(usd: float, tokens: int) -> float | None:
    """These agents report 0 for a model whose price they do not know."""
    return usd if usd or not tokens else None
