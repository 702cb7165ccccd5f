"""Makes the calls of calls.json with the installed `mcp` package, which must speak the revision given."""

import asyncio
import json
import os
import sys
from importlib.metadata import version
from pathlib import Path

import mcp
from mcp.client.stdio import stdio_client

REVISION = sys.argv[1]
CALLS = json.loads(Path(__file__).with_name("calls.json").read_text())
SERVER = mcp.StdioServerParameters(command=os.environ["TOOLCRIB"], args=["serve"], env=dict(os.environ))


async def check(session, revision):
    assert revision == REVISION, revision
    listed = {tool.name for tool in (await session.list_tools()).tools}
    for call in CALLS:
        assert call["tool"] in listed
        result = (await session.call_tool(call["tool"], call["arguments"])).model_dump(by_alias=True)
        assert result["isError"] == call.get("fails", False), result
        assert call["has"] in result["content"][0]["text"], result
    print(f"Python mcp {version('mcp')}, {revision}: {len(listed)} tools listed, {len(CALLS)} calls right")


async def main():
    if hasattr(mcp, "Client"):
        async with mcp.Client(stdio_client(SERVER)) as client:
            await check(client, client.protocol_version)
    else:
        async with stdio_client(SERVER) as streams, mcp.ClientSession(*streams) as session:
            await check(session, (await session.initialize()).protocolVersion)


asyncio.run(main())
