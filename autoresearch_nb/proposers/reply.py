"""Reading what a proposer said. One that ignores the format still works."""

import json
import re
from contextlib import suppress
from typing import Any, get_args

from ..common.keys import redact
from ..common.text import one_line, plain
from ..core.change import Flag
from ..ledger.records import Cost, Reply

COMPLETE = "AUTORESEARCH_COMPLETE"
FORMAT = f"""End with one JSON object:
{{"description": "the change, in one line", "hypothesis": "why it should help",
 "flags": [], "ideas": ["others worth trying"], "learned": "what the previous result taught",
 "inspired_by": "the result, idea or hotspot behind it", "builds_on": null, "prepares": false}}
`builds_on` is the number of a discarded experiment whose change should be added to yours. Set
`prepares` if yours gains nothing alone: your next turn then starts with it in the tree.
In `flags`, list any of "cache", "special case" and "duplicate" that the change adds.
If you have no ideas left, change nothing and print {COMPLETE} on a line of its own."""
KEYS = {
    "description",
    "hypothesis",
    "ideas",
    "learned",
    "complete",
    "size",
    "cost_usd",
    "builds_on",
}


def last_object(text: str) -> dict[str, Any]:
    """The last JSON object in the text that has one of a reply's keys. Empty if there is none."""
    for start in reversed(list(re.finditer(r'\{\s*"', text))[-200:]):
        with suppress(ValueError, RecursionError):
            found: dict[str, Any] = json.JSONDecoder().raw_decode(text, start.start())[0]
            if KEYS & found.keys():
                return found
    return {}


def read_reply(output: str, cost: Cost | None = None) -> Reply:
    text = redact(plain(output))
    fields = last_object(text)

    def line(key: str, size: int) -> str:
        return one_line(fields[key], size) if isinstance(fields.get(key), str) else ""

    def lines(key: str) -> list[str]:
        items = fields[key] if isinstance(fields.get(key), list) else [fields.get(key)]
        return [one_line(item) for item in items if isinstance(item, str) and item.strip()]

    declared = {flag.lower().replace("_", " ").replace("-", " ") for flag in lines("flags")}
    stone = re.search(r"(?<![\d.-])[1-9]\d{0,8}", str(fields.get("builds_on") or ""))
    said_complete = re.search(rf"(?m)^\W*{COMPLETE}\W*$|{COMPLETE}\W*\Z", text)
    return Reply(
        description=line("description", 200) or line("hypothesis", 200) or _first_sentence(text),
        hypothesis=line("hypothesis", 400),
        flags=[flag for flag in get_args(Flag) if flag in declared],
        ideas=lines("ideas")[:5],
        learned=line("learned", 400),
        inspired_by=line("inspired_by", 200),
        complete=bool(said_complete) or fields.get("complete") is True,
        builds_on=int(stone[0]) if stone else None,
        prepares=fields.get("prepares") is True,
        slow_start=fields.get("slow_start") is True,
        cost=cost or _own_cost(fields),
        source=one_line(str(fields.get("size", "")), 40),
    )


def _first_sentence(text: str) -> str:
    prose = re.sub(r"(?s)```.*?(```|\Z)", "", text).replace(COMPLETE, "")
    prose = re.sub(r"(?m)^[#* ]*\w+:[* ]*$", "", prose)  # a heading such as "Explanation:"
    lines = [line for line in prose.splitlines() if re.search(r"\w", line) and line[0] not in '{"']
    return one_line(lines[0]) if lines else ""


def _own_cost(fields: dict[str, Any]) -> Cost:
    """The cost that the proposer states in its reply."""

    def amount(key: str) -> Any:
        value = fields.get(key)
        return value if type(value) in (int, float) and 0 <= value < 1e15 else None  # type: ignore[operator]

    tokens = amount("tokens")
    return Cost(usd=amount("cost_usd"), tokens=None if tokens is None else int(tokens))
