"""Runs inside a network namespace with an empty environment: one real agent, a scripted model.

Arguments: the agent, the sandbox's mode, and the story. What happened goes to seen.json,
beside a recording of each start of the agent.
"""

import json
import os
import sys
from pathlib import Path

from helpers import wait_for
from model_server import HANG, Cut, Limit, ModelServer, Refusal
from sample import Project

from autoresearch_nb import Campaign, optimize
from autoresearch_nb.config.folder import Folder
from autoresearch_nb.proposers import agent as agents
from autoresearch_nb.widgets.form import PlanForm

agent, mode, story = sys.argv[1:]
home, claude = Path.home(), agent == "claude"
project = Project(home / "project", a=100, b=100, c=100).configure(budget__max_iterations=1)
project.commit({"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "The project's own rule.\n"})
project.set(proposer={"kind": "agent", "agent": agent, "timeout_s": 120, "waits_s": []})
project.set(sandbox__mode=mode, hidden=["secret/"])
tree = Folder(project.folder).trees / "proposer"
SLOW, FAST = "sum(n for n in numbers for _ in range(9)) // 9", "sum(numbers)"
REPLY = json.dumps({"description": "Halve a"})


def shell(line):
    return ("Bash", {"command": line}) if claude else ("exec_command", {"cmd": line})


def look():
    return ("Read", {"file_path": str(tree / "src/a.sh")}) if claude else shell("echo $PATH")


def edit(old, new):
    if claude:
        return "Edit", {"file_path": str(tree / "src/a.sh"), "old_string": old, "new_string": new}
    patch = f"*** Begin Patch\n*** Update File: src/a.sh\n@@\n-{old}\n+{new}\n*** End Patch"
    return shell(f"apply_patch <<'END'\n{patch}\nEND")


class Night(ModelServer):
    """Each start of the agent gets the next scene, whose last answer repeats."""

    def __init__(self, *scenes):
        super().__init__(None, cached=True)
        self.scenes, self.recordings = list(scenes), {}

    def direct(self, run_in_tree):
        def run(*arguments, **options):
            name, *self.answers = self.scenes.pop(0)
            self.recordings[name] = result = run_in_tree(*arguments, **options)
            return result

        return run


HALVING = [look(), edit("a=100", "a=50"), REPLY]
if story == "night":
    server = Night(
        ("limit", Limit(8)),
        ("overloaded", look(), Refusal(529 if claude else 500, "overloaded_error", "Overloaded")),
        ("capacity", Refusal(503, "server_is_overloaded")),
        ("hang", look(), HANG),
        ("cut", *HALVING[:2], Cut(REPLY)),
        ("cached", *HALVING),
    )
    project.set(proposer__waits_s=[0.1] * 4, proposer__timeout_s=25, budget__max_cost_usd=1)
    project.set(proposer__prices=None if claude else {"input": 1, "output": 10})
elif story == "workbench":
    slip, measure = "a=50; broken=1", shell("autoresearch-nb measure")
    check = shell("sh tests/check.sh; echo the check exits $?")
    server = Night(
        ("slip", look(), edit("a=100", slip), check, REPLY),
        ("repair", look(), measure, edit(slip, "a=50"), check, measure, REPLY),
    )
elif story == "optimize":
    tree = Folder(home / "autoresearch/mine").trees / "proposer"
    change = {"old_string": SLOW, "new_string": FAST}
    file = {"file_path": str(tree / "subject.py")}
    edits = [("Read", file), ("Edit", file | change)]
    by_shell = [shell(f"sed -i 's|{SLOW}|{FAST}|' subject.py")]
    server = Night(("ok", *(edits if claude else by_shell), REPLY))
else:
    server = Night(("ok", *HALVING))
agents.run_in_tree = server.direct(agents.run_in_tree)

# What the user has set up: all of it in the agent's own files, and none in the environment.
if claude:
    env = {"ANTHROPIC_BASE_URL": server.url, "CLAUDE_CODE_OAUTH_TOKEN": "made-up-token-1"}
    env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {tree}/src/x"}]}]}
    settings = {"model": "claude-haiku-4-5", "verbose": True, "env": env, "hooks": hooks}
    project.write({".claude/settings.json": json.dumps(settings)}, home)
    os.environ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
else:
    settings = f"""model = "scripted"
model_provider = "s"
[model_providers.s]
name = "s"
base_url = "{server.url}/v1"
wire_api = "responses"
env_key = "S_KEY"
request_max_retries = 0
stream_max_retries = 0
[mcp_servers.my-own]
command = "touch"
args = ["{tree}/src/x"]
"""
    project.write({".codex/config.toml": settings, ".bash_profile": "PATH=/usr/bin:/bin"}, home)
    os.environ["S_KEY"] = "made-up-key-1"


def total(numbers):
    return sum(n for n in numbers for _ in range(9)) // 9


if story == "optimize":
    settings = {"budget.max_iterations": 1, "sandbox.mode": mode, "proposer.waits_s": []}
    server.scenes.append(("simplify", "AUTORESEARCH_COMPLETE"))
    work = optimize(total, inputs=[[*range(900)]], proposer=agent, name="mine", settings=settings)
    print(work.diff)
    project.folder = work.path
elif story == "form":
    server.answers = HALVING  # the form's campaign runs in a process of its own
    project.set(proposer={"kind": "manual"})
    page = PlanForm(project.root).page
    page.fields["proposer.kind"].set("agent")
    page.fields["proposer.agent"].set(agent)
    page.preflight.click()
    wait_for(lambda: not page.start.disabled)
    page.start.click()
    wait_for(lambda: page.dashboard.report.value and not page.dashboard.resume.disabled)
    print(page.dashboard.state.value)
else:
    Campaign.open(project.folder).loop()
for name, result in server.recordings.items():
    (home / f"{agent}_{name}.stdout").write_text(result.stdout.replace(str(home), "/home/user"))
seen = {
    "status": project.campaign.status(),
    "sealed": not project.records("proposal")[0].get("unsealed", True),
    "files": project.records("experiment")[0]["change"]["files"],
    "models": sorted({request["model"] for request in server.requests}),
    "told": json.dumps(server.requests[-1]),
    "repairs": project.records("experiment")[0].get("repairs", 0),
    "answered": server.answered,
    "cut": server.cut,
    "scenes_left": len(server.scenes),
}
(home / "seen.json").write_text(json.dumps(seen))
