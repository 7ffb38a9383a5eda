"""Drives `diffmut mcp` on the project in the working folder, whose change has one gap."""

import os
import sys
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

ROOT = Path.cwd()


async def until(condition):
    while not condition():
        await anyio.sleep(0.02)


async def use_every_tool(client, call):
    assert {tool.name for tool in (await client.list_tools()).tools} == {"plan", "verify", "status", "report"}
    assert (await call("status")).structured_content["state"] == "none"
    assert (await call("report")).is_error
    assert (await call("verify", base="HEAD", all=True)).is_error
    refused = await call("plan", add=[{"id": "bad", "kind": "command", "command": "git reset --hard"}])
    assert refused.is_error and "`bad` is refused" in refused.content[0].text

    plan = await call("plan", add=[{"id": "fees", "kind": "file", "path": "shop/fees.py"}], discover=True)
    assert [[check["id"] for check in plan.structured_content[part]] for part in ("added", "discovered")] == [
        ["fees"],
        ["pytest"],
    ]
    steps = []

    async def note(progress, _total, message):
        steps.append((progress, message))

    verdict = await call("verify", note)
    assert verdict.structured_content["verdict"] == "fail" and "shop/fees.py:2" in verdict.content[0].text
    assert len(steps) > 1 and all(a[0] < b[0] and b[1] for a, b in zip(steps, steps[1:])), steps
    status = (await call("status")).structured_content
    assert (status["state"], status["verdict"]) == ("fresh", "fail")
    assert status["run"]["digest"] in (await call("report")).content[0].text


async def cancel_a_run(call):
    marker = ROOT.parent / "pid"
    await call("plan", add=[{"id": "slow", "kind": "command", "command": "echo $$ >../pid; exec sleep 600"}])
    async with anyio.create_task_group() as group:
        group.start_soon(call, "verify")
        await until(lambda: marker.exists() and marker.read_text())
        sleeper = Path("/proc", marker.read_text().strip())
        assert sleeper.exists()
        group.cancel_scope.cancel()
    await until(lambda: not sleeper.exists() and (ROOT / ".diffmut/latest.json").exists())
    assert "the run was interrupted" in (await call("report")).content[0].text


async def main(binary, handshake):
    server = StdioServerParameters(command=binary, args=["mcp"], env=dict(os.environ), cwd=ROOT.parent)
    async with Client(server, mode=handshake) as client:

        async def call(tool, progress=None, **arguments):
            return await client.call_tool(tool, {"path": str(ROOT), **arguments}, progress_callback=progress)

        # The limit only keeps a broken server from hanging the suite.
        with anyio.fail_after(180):
            await use_every_tool(client, call)
            await cancel_a_run(call)
    print("every tool answered, and the run was cancelled")


anyio.run(main, *sys.argv[1:])
