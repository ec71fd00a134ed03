import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_server import HANG, Cut, ModelServer, Refusal, Unmetered

from autoresearch_nb import CampaignError, InputError
from autoresearch_nb.config.scope import Scope
from autoresearch_nb.config.settings import Config, Parameter
from autoresearch_nb.proposers.constants import set_constant
from autoresearch_nb.proposers.edits import apply_edits
from autoresearch_nb.proposers.reply import read_reply

BLOCK = "src/a.sh\n<<<<<<< SEARCH\na=100\n=======\na=50\n>>>>>>> REPLACE\n"


def test_a_reply_is_read_with_or_without_the_format():
    fields = {"description": "A\nB", "flags": ["special_case", "x"], "ideas": "I", "cost_usd": 0.5}
    reply = read_reply(f"Thinking {{ aloud\n```json\n{json.dumps(fields, indent=1)}\n```")
    assert (reply.description, reply.flags, reply.ideas) == ("A B", ["special case"], ["I"])
    assert reply.cost.usd == 0.5 and read_reply("Did a thing\nmore").description == "Did a thing"
    assert read_reply("**Explanation:**\nUse sum.").description == "Use sum."
    assert read_reply("Sorry.\nAUTORESEARCH_COMPLETE\n").complete
    assert not read_reply("I will not print AUTORESEARCH_COMPLETE yet.").complete


@given(
    st.dictionaries(
        st.sampled_from(["description", "flags", "ideas", "cost_usd", "tokens", "size"]),
        st.none() | st.floats() | st.text() | st.lists(st.integers() | st.text()),
    )
)
def test_no_reply_breaks_the_reader(fields):
    assert len(read_reply(json.dumps(fields)).description) <= 200


def test_a_crash_is_repaired_as_one_experiment(project):
    script = """if grep -q 'no such thing'; then echo a=50 > src/a.sh
    else echo '[ $0 = tests/check.sh ] || { echo no such thing; exit 1; }' >> src/a.sh; fi
    echo '{"description": "Halve", "cost_usd": 0.25}'"""
    assert project.propose_with(script, budget__max_iterations=1).loop() == ["keep"]
    assert project.column("cost_usd") == [0.5] and project.campaign.status()["cost_usd"] == 0.5


def test_repairs_end_after_three(project):
    project.propose_with("echo '[ $0 = tests/check.sh ] || exit 1' >> src/a.sh")
    assert project.set(budget__max_iterations=1).loop() == ["crash"]
    assert len(project.records("proposal")) == 4


@pytest.mark.parametrize(
    ("script", "settings", "statuses", "reason"),
    [
        ("echo Nothing", {}, ["rejected"] * 3, "rejected in a row"),
        ("exit 1", {}, ["crash"] * 3, "crashes in a row"),
        ("sleep 600", {"proposer__timeout_s": 0.2}, ["crash"] * 3, "crashes in a row"),
        ("echo AUTORESEARCH_COMPLETE", {}, [], "no ideas left"),
        ("""echo '{"cost_usd": 5}'""", {"budget__max_cost_usd": 9}, ["rejected"] * 2, "$10.00"),
    ],
)
def test_a_campaign_stops_and_a_second_run_asks_no_more(
    project, script, settings, statuses, reason
):
    project.propose_with(f'echo >> "$AUTORESEARCH_CAMPAIGN/asked"; {script}', **settings)
    assert project.loop() == statuses and reason in project.campaign.status()["stop_reason"]
    asked = (project.folder / "asked").read_text()
    assert project.loop() == statuses and (project.folder / "asked").read_text() == asked


def test_a_missing_program_is_no_experiment(project, monkeypatch):
    with pytest.raises(InputError, match="could not be started"):
        project.propose_with("no-such-program").loop()
    with pytest.raises(InputError, match="not in the campaign's base"):
        project.set(proposer__command="sh forgotten.sh").loop()
    assert project.column("status") == []
    monkeypatch.setattr("shutil.which", lambda _: None)
    with pytest.raises(InputError, match="Codex is not installed"):
        project.set(proposer__kind="agent", proposer__agent="codex").loop()


@pytest.fixture
def with_model(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key-123")

    def serve(*answers, **settings):
        server = ModelServer(*answers)
        model = {"kind": "llm", "model": "m", "base_url": server.url, "waits_s": [0, 0], **settings}
        project.set(proposer=model, budget__max_iterations=1)
        return server

    return serve


@pytest.mark.parametrize(
    ("answer", "edits"),
    [(BLOCK, "blocks"), ("src/a.sh\n```sh\na=50\n```\n```\nusage\n```", "whole")],
)
def test_a_model_edits_after_a_rate_limit(project, with_model, answer, edits):
    server = with_model(429, 503, answer, edits=edits, prices={"input": 1, "output": 10})
    assert project.loop() == ["keep"] and project.column("cost_usd") == [0.002]
    assert "a=100" in server.requests[0]["messages"][-1]["content"]


@pytest.mark.parametrize("path", ["../escape.sh", "tests/check.sh", "src/../../escape.sh"])
def test_a_model_never_writes_outside_the_scope(project, with_model, tmp_path, path):
    with_model(f"{path}\n```\nx\n```", edits="whole")
    assert project.loop() == ["rejected"] and not list(tmp_path.rglob("escape.sh"))
    assert project.column("cost_usd") == [None]


@pytest.mark.parametrize(
    ("status", "error", "requests"), [(401, InputError, 1), (429, CampaignError, 3)]
)
def test_a_bad_login_or_an_outage_stops_resumably(project, with_model, status, error, requests):
    server = with_model(status)
    with pytest.raises(error, match=str(status)):
        project.loop()
    assert len(server.requests) == requests and project.column("status") == []
    server.answers = [BLOCK]
    assert project.loop() == ["keep"]


def test_half_an_answer_is_not_applied(project, with_model):
    with_model(Cut(BLOCK + BLOCK[:30]))
    assert project.loop() == ["rejected"] and "cut off" in project.column("reason")[0]
    assert project.column("commit") == [None]


def test_an_empty_quota_is_not_waited_for(project, with_model):
    server = with_model(Refusal(429, "insufficient_quota", "You exceeded your current quota"))
    with pytest.raises(InputError, match="Waiting will not help"):
        project.loop()
    assert len(server.requests) == 1


def test_an_answer_without_usage_is_not_free(project, with_model):
    with_model(Unmetered(BLOCK), prices={"input": 1, "output": 10})
    assert project.loop() == ["keep"] and project.campaign.status()["cost_usd"] is None


def test_a_models_cached_tokens_are_cheaper(project, with_model):
    with_model(BLOCK, prices={"input": 1, "output": 10}).cached = 9000
    assert project.loop() == ["keep"] and project.column("cost_usd") == [pytest.approx(0.0029)]


def test_a_model_that_hangs_is_asked_again(project, with_model):
    with_model(HANG, BLOCK, timeout_s=3)
    assert project.loop() == ["keep"]


@pytest.mark.parametrize(
    ("proposer", "said"),
    [
        ({"kind": "command", "command": "no-such-program --go"}, "not on PATH"),
        (
            {"kind": "search", "parameters": [{"file": "src/a.sh", "name": "z", "choices": [1]}]},
            "0 times",
        ),
        (
            {"kind": "search", "parameters": [{"file": "src/z.sh", "name": "a", "choices": [1]}]},
            "not committed",
        ),
    ],
)
def test_preflight_checks_the_proposer_first(project, proposer, said):
    with pytest.raises(InputError, match=said):
        project.set(proposer=proposer).campaign.plan()
    assert not project.records("segment")


@pytest.mark.parametrize(
    ("alter", "said"),
    [
        (lambda patch: "", "empty file"),
        (lambda patch: "1c1\n< a=100\n---\n> a=50\n", "no unified diff"),
        (lambda patch: patch.replace("\n-a", "\n\x1b[31m-a"), "colour codes"),
        (lambda patch: patch.replace("-a=100", "-a=7"), "patch failed: src/a.sh:1"),
        (lambda patch: patch.replace("a.sh", "z.sh"), "src/z.sh: there is no such file"),
        (lambda patch: patch.replace("-a=100\n+a=50", "-a=50\n+a=100"), "already in the tip"),
        (lambda patch: patch.replace("\n", "\r"), "Better"),
    ],
)
def test_a_patch_applies_or_is_refused_with_its_cause(project, alter, said):
    file = project.patch(a=50).folder / "patches/1.patch"
    file.write_bytes(alter(file.read_text()).encode())
    project.loop()
    assert said in project.column("reason")[0]


def test_a_ceiling_needs_prices(project, with_model):
    with_model(BLOCK)
    with pytest.raises(InputError, match="prices"):
        project.set(budget__max_cost_usd=1).loop()


def test_the_planners_size_picks_the_proposer(project):
    def member(line):
        return {"kind": "command", "command": line}

    plan = """echo c=1 > src/c.sh; echo '{"hypothesis": "Shrink a", "size": "complex"}'"""
    team = {"planner": member(plan), "trivial": member("false"), "focused": member("false")}
    team["complex"] = member("grep -q 'Shrink a' && echo a=50 > src/a.sh")
    project.set(proposer={"kind": "routed", **team}, budget__max_iterations=1).loop()
    assert project.column("value") == [250] and project.column("hypothesis") == ["Shrink a"]


def test_a_search_resumes_repeats_nothing_and_finds_the_best(project):
    space = [{"file": "src/a.sh", "name": "a", "low": 1, "high": 6}]
    project.configure("(a - 4) * (a - 4) + b", proposer={"kind": "search", "parameters": space})
    assert len(project.set(budget__max_iterations=3).loop()) == 3
    project.set(budget__max_iterations=30).loop()
    assert sorted(project.column("description")) == [f"Set a = {a}" for a in range(1, 7)]
    assert project.git("show", "autoresearch/c:src/a.sh") == "a=4"


@pytest.mark.parametrize(
    ("file", "before", "value", "after"),
    [
        (
            "a.py",
            "X: float = 0.1  # rate\r\nY = X\r\n",
            1e-5,
            "X: float = 1.0e-05  # rate\r\nY = X\r\n",
        ),
        ("a.py", "X = False\n", True, "X = True\n"),
        ("a.json", '{"X": "a", "MAX": 1}', "b", '{"X": "b", "MAX": 1}'),
        ("a.yaml", "top:\n  X: 3\n", 4, "top:\n  X: 4\n"),
        ("a.js", "export const X = 1_000;\n", 4, "export const X = 4;\n"),
        ("a.h", "#define X 8\n", 16, "#define X 16\n"),
    ],
)
def test_a_constant_is_rewritten_in_place(tmp_path, file, before, value, after):
    (tmp_path / file).write_bytes(before.encode())
    assert set_constant(tmp_path, Parameter(file=file, name="X", choices=[1]), value)
    assert (tmp_path / file).read_bytes().decode() == after
    with pytest.raises(InputError, match="exactly once"):
        set_constant(tmp_path, Parameter(file=file, name="Z", choices=[1]), value)


def test_a_block_that_empties_a_file_is_not_undone_by_the_next(tmp_path):
    (tmp_path / "a.py").write_text("old\n")
    blocks = "<<<<<<< SEARCH\nold\n=======\n>>>>>>> REPLACE\n"
    blocks += "<<<<<<< SEARCH\n=======\nnew\n>>>>>>> REPLACE\n"
    config = Config(scope=["a.py"], benchmark={"command": "x"}, proposer={"kind": "manual"})
    apply_edits(blocks, "blocks", tmp_path, Scope(config), ["a.py"])
    assert (tmp_path / "a.py").read_text() == "new\n"
