import csv
import json
import re
import time
from datetime import UTC, datetime

import pytest
from helpers import DATA
from hypothesis import given
from hypothesis import strategies as st

from autoresearch_nb import InputError
from autoresearch_nb.bench.run.process import Result
from autoresearch_nb.config.settings import Prices
from autoresearch_nb.proposers.agent import PRESETS, interpret
from autoresearch_nb.proposers.trouble import Cause, Trouble, Unavailable, stated_reset

CAPTURES = DATA / "agent-outputs"
RUNS = list(csv.DictReader((CAPTURES / "RUNS.tsv").read_text().splitlines(), delimiter="\t"))
COSTS = {"claude": 0.015, "opencode": 0.01125, "pi": 0.0075, "aider": 0.003}
PRICES = Prices(input=1, output=10)
NOON = datetime(2026, 12, 26, 12, tzinfo=UTC).timestamp()


def recorded(name, code=0, alter=lambda text: text):
    """A code of None is a timeout."""
    paths = (CAPTURES / f"{name}.{stream}" for stream in ("stdout", "stderr"))
    streams = [alter(path.read_text()) if path.exists() else "" for path in paths]
    return PRESETS[name.split("_")[0]], Result(
        code or -9 * (code is None), code is None, 100, 0, 0, *streams
    )


def outage(*arguments, **options):
    with pytest.raises(Unavailable) as raised:
        interpret(*arguments, **options)
    return raised.value


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run["run"])
def test_every_capture_of_a_real_agent_is_read(run):
    agent, case = run["run"].split("_")
    capture = recorded(
        run["run"], int(run["exit_status"]) if run["exit_status"].isdigit() else None
    )
    if case in ("401", "nokey", "untrusted", "429", "down"):
        with pytest.raises(Unavailable if case in ("429", "down") else InputError):
            interpret(*capture)
        return
    reply = interpret(*capture)
    if case == "ok":
        assert "closed form" in reply.description.lower() and not reply.failure
        assert reply.cost.usd == pytest.approx(COSTS.get(agent)) and reply.cost.tokens > 1000
    else:
        assert "Reached max" in reply.failure and outage(*capture, edited=False).fruitless


@pytest.mark.parametrize("agent", ["claude", "codex"])
@pytest.mark.parametrize("event", ["limit", "overloaded", "capacity", "cut"])
def test_a_limit_or_an_outage_passes_by_waiting_even_after_an_edit(agent, event):
    found = outage(*recorded(f"{agent}_{event}", 1), edited=True)
    assert (found.reset is not None) == (event == "limit") and not found.fruitless


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_hang_is_an_experiment_only_after_an_edit(agent):
    assert "no edit" in str(outage(*recorded(f"{agent}_hang", None), edited=False))
    assert "timed out" in interpret(*recorded(f"{agent}_hang", None)).failure


def test_a_killed_agents_tokens_are_read_from_its_stream():
    def killed(text):
        return text[: text.rindex('{"', 0, text.rindex('"total_cost_usd"'))]

    cost = interpret(*recorded("claude_hang", None, killed)).cost
    assert (cost.usd, cost.tokens, cost.bound_usd) == (None, 10_100, pytest.approx(0.036))


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_cached_tokens_cost_a_tenth_unless_they_have_a_price(agent):
    cost = interpret(*recorded(f"{agent}_cached"), PRICES).cost
    assert (cost.usd, cost.tokens) == (pytest.approx(3 * 0.0029), 30_300)
    cost = interpret(*recorded(f"{agent}_cached"), PRICES.but(cached=0.5)).cost
    assert cost.usd == pytest.approx(3 * 0.0065)


@pytest.mark.parametrize(("name", "field"), [("opencode", '"read":'), ("pi", '"cacheRead": ')])
def test_cached_tokens_in_fields_of_their_own_are_counted(name, field):
    before = interpret(*recorded(f"{name}_ok"), PRICES).cost
    cached = recorded(f"{name}_ok", alter=lambda text: text.replace(f"{field}0", f"{field}1000"))
    after = interpret(*cached, PRICES).cost
    assert after.usd - before.usd == pytest.approx((after.tokens - before.tokens) / 1e7) != 0


def test_all_events_in_one_array_read_the_same():
    def as_array(text):
        return json.dumps([json.loads(line) for line in text.splitlines()])

    assert interpret(*recorded("claude_cached", 0, as_array)) == interpret(
        *recorded("claude_cached")
    )


def test_a_number_in_the_transcript_is_no_status():
    noisy = recorded("codex_hang", None, lambda text: text.replace("[cut]", "529 rate limit 401"))
    assert "timed out" in interpret(*noisy).failure


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("Quota exceeded. Check your plan and billing details.", Cause.QUOTA),
        ("Credit balance is too low", Cause.QUOTA),
        ("429 You exceeded your current quota. Please retry in 31s.", Cause.OUTAGE),
        ("The model `x` does not exist", Cause.MODEL),
        ("Selected model is at capacity. Please try a different model.", Cause.OUTAGE),
        ("error: unexpected argument '--bogus' found", Cause.FLAG),
        ("Request timed out", Cause.OUTAGE),
        ("unexpected status 401 Unauthorized: rate limit of logins", Cause.LOGIN),
        ("TypeError at cli.js:529:401", Cause.UNKNOWN),
    ],
)
def test_an_error_is_told_by_its_own_message(message, cause):
    assert Trouble.of(message).cause == cause


@pytest.mark.parametrize(
    ("message", "minutes"),
    [
        ("You've hit your 5-hour limit · resets 2:30pm (UTC)", 151),
        ("resets 3am (Asia/Tokyo)", 361),
        ("resets Dec 27, 12pm (UTC)", 1441),
        ("Try again at 7:56 AM.", 57),
        ("Try again at 6:00 AM.", 1381),
        ("Try again at Jan 1st, 2027 7:00 AM.", 6 * 1440 + 1),
        ("try again in 2 hours 5 minutes", 125),
        ("Please try again in 500ms", 0),
    ],
)
def test_a_stated_reset_is_read_in_its_zone(message, minutes, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EST5")
        time.tzset()
        found = stated_reset(message, NOON)
    time.tzset()
    assert round((found - NOON) / 60) == minutes


@given(st.sampled_from(sorted(CAPTURES.glob("*.stdout"))), st.floats(0, 1))
def test_output_that_is_cut_anywhere_is_read(path, share):
    capture = recorded(path.stem, None, lambda text: text[: int(share * len(text))])
    with pytest.raises((Unavailable, InputError)):
        interpret(*capture, edited=False)


def cursor_cost(usage):
    said = json.dumps({"type": "result", "is_error": False, "result": "Done", "usage": usage})
    return interpret(PRESETS["cursor"], Result(0, False, 1, 0, 0, said, ""), PRICES).cost


def test_cursors_tokens_are_priced():
    usage = {"inputTokens": 10**6, "outputTokens": 10**5, "cacheReadTokens": 10**7}
    assert cursor_cost(usage).usd == pytest.approx(3)


@pytest.mark.parametrize(
    "usage", [{"tokens_in": 5}, {"inputTokens": 5, "out": 5}, {"inputTokens": 0, "outputTokens": 0}]
)
def test_usage_that_cannot_be_read_is_unknown(usage):
    assert cursor_cost(usage).usd is None


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode", "pi"])
def test_an_agent_that_renames_its_counts_is_not_free(name):
    def renamed(text):
        return re.sub(r'"(input|input_tokens|prompt|total_cost_usd)"', r'"new_\1"', text)

    assert interpret(*recorded(f"{name}_ok", alter=renamed), PRICES).cost.tokens is None
