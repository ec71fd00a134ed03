"""A stand-in for an agent plays recordings of the real one."""

import json
import os
import time

import pytest
from helpers import DATA

from autoresearch_nb import Campaign, CampaignError, InputError

CAPTURES = DATA / "agent-outputs"
KEEP = f"echo a=50 > src/a.sh; cat {CAPTURES}/claude_cached.stdout"


@pytest.fixture
def agent(project, tmp_path, monkeypatch):
    """Each start runs the next line of shell. The last one repeats."""
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)

    def install(*scenes, version="2.1.358", usage="", **settings):
        cases = "".join(f"{n}) {scene};;\n" for n, scene in enumerate(scenes[:-1], 1))
        script = f"""#!/bin/sh
case $1 in --version) echo '{version} (Claude Code)'; exit;; --help) echo '{usage}'; exit;; esac
echo "$@" >> {tmp_path}/starts
case $(($(wc -l < {tmp_path}/starts))) in\n{cases}*) {scenes[-1]};;\nesac"""
        project.write({"bin/claude": script}, tmp_path)
        (tmp_path / "bin/claude").chmod(0o755)
        proposer = {"kind": "agent", "agent": "claude", "waits_s": [0] * 4}
        project.set(proposer=proposer, **{"budget__max_iterations": 1} | settings)
        return lambda: (tmp_path / "starts").read_text().splitlines()

    return install


def failing(name):
    return f"cat {CAPTURES}/claude_{name}.stdout; exit 1"


def limit(seconds):
    reset = f"\"resetsAt\": '$(($(date +%s) + {seconds}))'"
    return f"""sed 's/"resetsAt": [0-9]*/{reset}/' {CAPTURES}/claude_limit.stdout; exit 1"""


def test_outages_and_errors_without_an_edit_are_no_experiments(project, agent):
    half = f"echo b=1 > src/b.sh; {failing('cut')}"
    starts = agent(failing("overloaded"), half, "echo Segfault 529 >&2; exit 1", KEEP)
    assert project.loop() == ["keep"] and len(starts()) == 4 and project.column("value") == [250]
    assert project.campaign.status()["cost_usd"] > project.column("cost_usd")[0]


def test_a_limit_is_waited_out_until_its_reset(project, agent, capsys):
    agent(limit(5), f"[ $(date +%s) -ge {int(time.time()) + 5} ] && {KEEP}", proposer__waits_s=[])
    Campaign.open(project.folder).loop()
    assert project.column("status") == ["keep"]
    assert "5-hour limit" in (said := capsys.readouterr().out) and "Waiting" in said


def test_a_reset_beyond_the_budget_stops_at_once_and_distills(project, agent):
    agent(KEEP, limit(7200), budget={"max_minutes": 60})
    assert project.finish() == {1: "kept"}
    assert "would pass max_minutes" in project.campaign.status()["stop_reason"]


def test_a_reset_days_away_pauses(project, agent):
    agent(limit(5 * 86400))
    with pytest.raises(CampaignError, match="Run again after"):
        project.loop()


def test_an_agent_that_runs_out_of_turns_gets_three_tries(project, agent):
    starts = agent(failing("turns"))
    with pytest.raises(CampaignError, match="narrower goal"):
        project.loop()
    assert len(starts()) == 3 and project.column("status") == []


def test_an_unknown_cost_counts_at_its_bound_and_the_campaign_goes_on(project, agent):
    agent("kill -9 $$", "echo '{}'; kill -9 $$", KEEP, budget__max_cost_usd=5)
    assert project.loop() == ["keep"]
    status = project.campaign.status()
    assert status["cost_usd"] == pytest.approx(0.5072) and status["cost_assumed_usd"] == 0.5
    assert "counts against max_cost_usd as $0.500" in status["warnings"][0]


def test_retries_end_at_the_cap_and_the_advice_helps(project, agent):
    starts = agent(
        *["echo '{}'; exit 1"] * 2, KEEP, budget={"max_cost_usd": 1, "unknown_cost_usd": 0.5}
    )
    assert "$1.00 is assumed" in project.campaign.loop() and len(starts()) == 2
    assert project.set(budget__unknown_cost_usd=0.1, budget__max_iterations=1).loop() == ["keep"]


def test_a_timeout_interrupts_first_so_that_the_cost_is_known(project, agent):
    hang = f"trap 'cat {CAPTURES}/claude_hang.stdout; exit' INT; sleep 600 & wait"
    agent(hang, KEEP, proposer__timeout_s=1)
    assert project.loop() == ["keep"]
    assert project.campaign.status()["cost_usd"] == pytest.approx(0.0096)


def test_the_users_settings_are_passed_on_and_no_key_is_stored(project, agent, tmp_path):
    env = {"ANTHROPIC_AUTH_TOKEN": "made-up-0123456789"}
    mine = {"model": "opus", "env": env, "hooks": {"Stop": []}, "permissions": {"allow": ["Bash"]}}
    project.write({"home/.claude/settings.json": json.dumps(mine)}, tmp_path)
    project.write({".claude/settings.local.json": '\ufeff{"model": "haiku"}'})
    said = '{\\"type\\": \\"result\\", \\"result\\": \\"Used $ANTHROPIC_AUTH_TOKEN\\"}'
    copy = f"while [ $1 != --settings ]; do shift; done; cp $2 {tmp_path}/given"
    starts = agent(f'{copy}; echo a=1 > src/a.sh; echo "{said}"', budget__max_cost_usd=2)
    assert project.set(proposer__model="m; x", proposer__args=["--extra"]).loop() == ["keep"]
    given = json.loads((tmp_path / "given").read_text())
    assert given == {"model": "haiku", "env": env, "permissions": {"deny": []}}
    assert starts()[0].endswith("--model m; x --max-budget-usd 2.00 --extra")
    assert project.column("description") == ["Used [redacted]"] and "made-up" not in starts()[0]


def test_a_refused_edit_is_reported(project, agent):
    denial = {"tool_name": "Write", "tool_input": {"file_path": "/etc/x"}}
    said = {"type": "result", "result": "Done", "permission_denials": [denial]}
    agent(f"echo '{json.dumps(said)}'")
    assert project.loop() == ["rejected"]
    assert (
        "Experiment 1: the agent's edit of /etc/x was refused."
        in project.campaign.status()["warnings"]
    )


def test_an_old_agent_is_refused_only_if_it_lacks_a_flag(project, agent):
    agent(KEEP, version="1.0.3", usage="--print --no-session-persistence")
    with pytest.raises(InputError, match="1.0.3 is too old: it has no --restricted"):
        project.campaign.plan()
    agent(
        KEEP,
        version="2.1.1",
        usage="--restricted --include-partial-messages --no-session-persistence",
    )
    assert project.loop() == ["keep"]
