"""Runs inside a network namespace with an empty environment: one real agent, a scripted model."""

import json
import os
import sys
from pathlib import Path

from model_server import ModelServer
from sample import Project

from autoresearch_nb.config.folder import Folder

agent, home = sys.argv[1], Path.home()
project = Project(home / "project", a=100, b=100, c=100).configure(budget__max_iterations=1)
project.set(proposer={"kind": "agent", "agent": agent, "timeout_s": 120, "waits_s": []})
project.set(sandbox__mode=sys.argv[2], hidden=["tests/"])
file = str(Folder(project.folder).trees / "proposer/src/a.sh")
reply = json.dumps({"description": "Halve a"})
if agent == "claude":
    edit = {"file_path": file, "old_string": "a=100", "new_string": "a=50"}
    server = ModelServer(("Read", {"file_path": file}), ("Edit", edit), reply)
    os.environ.update(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY="made-up-key-1")
    os.environ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
else:
    patch = "*** Begin Patch\n*** Update File: src/a.sh\n@@\n-a=100\n+a=50\n*** End Patch"
    server = ModelServer(("exec_command", {"cmd": f"apply_patch <<'END'\n{patch}\nEND"}), reply)
    provider = (
        f'name = "s"\nbase_url = "{server.url}/v1"\nwire_api = "responses"\nenv_key = "S_KEY"'
    )
    settings = f'model = "scripted"\nmodel_provider = "s"\n[model_providers.s]\n{provider}\n'
    project.write({".codex/config.toml": settings}, home)
    os.environ["S_KEY"] = "made-up-key-1"
project.loop()
sealed = not project.records("proposal")[0].get("unsealed", True)
print(json.dumps(project.campaign.status()["experiments"][0] | {"sealed": sealed}))
