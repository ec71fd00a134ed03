import json
import shutil
import subprocess
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import ROOT, free_port, needs, wait_for

pytestmark = pytest.mark.live
LIVE = ROOT / ".live"
BY_HAND = """def total(numbers):
    result = 0
    for i in range(len(numbers)):
        result = result + numbers[i]
    return result
"""


@needs("unshare", "ip", "node", "bwrap")
@pytest.mark.parametrize("sandbox", ["off", "required"])
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_real_agent_gets_a_change_kept(tmp_path, agent, sandbox):
    """With only loopback, an empty environment and home, and a made-up key."""
    programs = [LIVE / "node_modules/.bin", Path(shutil.which("node")).parent, "/usr/bin", "/bin"]
    assert (programs[0] / agent).exists(), "run tests/live/install"
    env = {"HOME": str(tmp_path), "PATH": ":".join(map(str, programs))}
    env["PYTHONPATH"] = f"{ROOT}/tests:{ROOT}/benchmarks"
    env["AUTORESEARCH_LOCK"] = str(tmp_path / "lock")
    script = Path(__file__).with_name("isolated_campaign.py")
    inside = ["sh", "-c", f'{shutil.which("ip")} link set lo up && exec "$@"', "-"]
    command = ["unshare", "--map-root-user", "--net", *inside, sys.executable, script, agent]
    found = json.loads(subprocess.check_output([*command, sandbox], env=env, cwd=tmp_path))
    print(found)
    assert (found["status"], found["description"]) == ("keep", "Halve a") and found["tokens"]
    assert found["sealed"] == (sandbox == "required")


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
