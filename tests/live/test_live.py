import json
import re
import shutil
import subprocess
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import ROOT, free_port, needs, wait_for
from model_server import CACHED, FRESH, WRITTEN

pytestmark = pytest.mark.live
LIVE = ROOT / ".live"
BY_HAND = """def total(numbers):
    result = 0
    for i in range(len(numbers)):
        result = result + numbers[i]
    return result
"""


isolated = needs("unshare", "ip", "node", "bwrap")
each_agent = pytest.mark.parametrize("agent", ["claude", "codex"])


def play(tmp_path, agent, sandbox, story):
    """With only loopback, an empty environment and home, and a made-up key."""
    programs = [LIVE / "node_modules/.bin", Path(shutil.which("node")).parent, "/usr/bin", "/bin"]
    assert (programs[0] / agent).exists(), "run tests/live/install"
    env = {"HOME": str(tmp_path), "PATH": ":".join(map(str, programs))}
    env["PYTHONPATH"] = f"{ROOT}/tests:{ROOT}/benchmarks"
    env["AUTORESEARCH_LOCK"] = str(tmp_path / "lock")
    script = Path(__file__).with_name("isolated_campaign.py")
    inside = ["sh", "-c", f'{shutil.which("ip")} link set lo up && exec "$@"', "-"]
    command = ["unshare", "--map-root-user", "--net", *inside, sys.executable, script, agent]
    said = subprocess.check_output([*command, sandbox, story], env=env, cwd=tmp_path, text=True)
    print(said)
    seen = json.loads((tmp_path / "seen.json").read_text())
    rows = [(e["status"], e["description"]) for e in seen["status"]["experiments"]]
    assert rows == [("keep", "Halve a")] and seen["sealed"] == (sandbox == "required")
    return seen, said


@isolated
@each_agent
@pytest.mark.parametrize("sandbox", ["off", "required"])
def test_a_real_agent_gets_a_change_kept_under_the_users_settings(tmp_path, agent, sandbox):
    seen, _ = play(tmp_path, agent, sandbox, "plain")
    assert seen["models"] == ["claude-haiku-4-5" if agent == "claude" else "scripted"]
    assert "The project's own rule." in seen["told"]
    assert seen["files"] == ["src/a.sh"], "the user's hook or MCP server ran"
    assert agent == "claude" or "proposer/.venv/bin" in seen["told"]


@isolated
@each_agent
def test_a_real_sealed_agent_runs_the_checks_and_measure_and_mends_a_slip(tmp_path, agent):
    seen, _ = play(tmp_path, agent, "required", "workbench")
    heard = ["You have a shell", "check.sh` failed", "the check exits 0", "ms gains +16.7%"]
    assert [text for text in heard if text not in seen["told"]] == [] and seen["repairs"] == 1


@isolated
@each_agent
def test_start_in_the_form_takes_a_real_agent_to_a_report(tmp_path, agent):
    seen, said = play(tmp_path, agent, "required", "form")
    assert "Finished." in said and seen["status"]["distill"]["gain_pct"] == pytest.approx(50 / 3)


@isolated
@each_agent
def test_a_real_agent_lasts_a_bad_night(tmp_path, agent):
    seen, said = play(tmp_path, agent, "required", "night")
    status = seen["status"]
    assert seen["scenes_left"] == 0 and "max_iterations" in status["stop_reason"]
    assert said.count("to try again") == 5 and re.search(r"limit.*\nWaiting \d\d?\b", said)
    # Both pay $1 for a million fresh tokens, and a tenth for cached ones.
    read, written = (FRESH + CACHED / 10) / 1e6, (5 if agent == "claude" else 10) / 1e6
    begun = seen["cut"] * read * (agent == "claude")  # its streams state their input first
    right = seen["answered"] * (read + WRITTEN * written) + begun
    assert status["cost_usd"] == pytest.approx(right, abs=WRITTEN * written / 2)
    assert status["cost_assumed_usd"] == 0 and not list(tmp_path.rglob("rollout-*"))


@isolated
@each_agent
def test_a_real_agent_reaches_a_keep_through_optimize(tmp_path, agent):
    seen, said = play(tmp_path, agent, "required", "optimize")
    assert "+    return sum(numbers)" in said and seen["status"]["distill"]["gain_pct"] > 50


def test_a_real_model_gets_a_change_kept(project, monkeypatch):
    """A task that a 135M model can do: this tests the plumbing, not the model."""
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key-1")
    url = f"http://127.0.0.1:{(port := free_port())}"
    options = ["-m", LIVE / "model.gguf", "--host", "127.0.0.1", "--port", str(port), "-np", "1"]
    command = [LIVE / "llama/bin/llama-server", *options, "-c", "4096", "-n", "150", "-t", "2"]
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def ready():
        with suppress(OSError):
            return urllib.request.urlopen(f"{url}/health")

    project.commit({"adding.py": BY_HAND})
    use = "python -c 'from adding import total; "
    project.set(
        goal="Rewrite total to use sum, so that it is faster",
        scope=["adding.py"],
        checks=[use + "assert total([1, 2, 4]) == 7 and total([]) == 0'"],
        benchmark={"command": use + "total([1] * 3_000_000)'"},
        proposer={"kind": "llm", "model": "smol", "base_url": f"{url}/v1", "edits": "whole"},
        proposer__temperature=0.3,
        budget={"max_iterations": 5},
    )
    try:
        wait_for(ready)
        statuses = project.loop()
    finally:
        server.kill()
    print(project.campaign)
    assert "keep" in statuses
