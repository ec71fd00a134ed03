import asyncio
import os
from pathlib import Path

from mcp import Client, StdioServerParameters
from sample import CLI

# A sealed run may go on seeing a file that was deleted, so the file is emptied instead.
HOLD = 'while [ -s "$AUTORESEARCH_CAMPAIGN/hold" ]; do sleep 0.05; done'


async def drive(project):
    server = StdioServerParameters(
        command=CLI[0], args=[*CLI[1:], "mcp"], cwd=project.root, env=dict(os.environ)
    )
    async with Client(server) as client:

        async def call(tool, **arguments):
            while True:
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                if result.structured_content["state"] != "running" or "wait_s" in arguments:
                    return result.structured_content

        assert "init_experiment first" in (await client.call_tool("status", {})).content[0].text
        command = 'sh "$AUTORESEARCH_CAMPAIGN/bench.sh"'
        turn = await call(
            "init_experiment",
            campaign="autoresearch/c",
            scope=["src/"],
            command=command,
            metric="ms",
        )
        assert "# Experiment 1" in turn["brief"]
        Path(turn["tree"], "src/a.sh").write_text("a=50\n")
        assert "ms gains +16.7%" in (await call("measure"))["summary"]
        (project.folder / "hold").write_text("on")
        both = await asyncio.gather(
            *(call("run_experiment", description="Halve", wait_s=1) for _ in "ab")
        )
        assert [answer["state"] for answer in both] == ["running", "running"]
        assert (await client.call_tool("log_experiment", {"learned": "Too soon"})).is_error
        (project.folder / "hold").write_text("")
        assert (await call("run_experiment", description="Halve"))["experiment"]["status"] == "keep"
        turn = await call("log_experiment", learned="Less is more", status="discard", metric=1)
        assert "Learned: Less is more" in turn["brief"]
        assert (await call("stop"))["stop_reason"] and (await call("status"))["state"] == "stopped"
        return await call("distill")


def test_an_outside_agent_drives_a_campaign_to_its_final_branch(project):
    (project.configure(script=HOLD).folder / "campaign.toml").unlink()
    assert asyncio.run(drive(project))["final_branch"] == "autoresearch/c-final"
    assert project.column("value") == [250] and project.final("a") == "a=50"
    assert (project.folder / "iterations/001.ipynb").exists()
