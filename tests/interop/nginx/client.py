"""Talks to the proxy on the loopback port given, and reads both servers' logs to see which did what."""

import asyncio
import json
import os
import signal
import ssl
import sys
from pathlib import Path

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult

URL, FOLDER, SERVER_A = f"https://127.0.0.1:{sys.argv[1]}/mcp", Path(sys.argv[2]), int(sys.argv[3])
ASKS_TWICE = "conformance__test_input_required_result_multi_round"
ANSWERS = {"name": "Ada", "color": "green"}
# Far more than anything takes. It only ends a hung check.
PATIENCE = 300


async def answer(_context, question):
    return ElicitResult(action="accept", content={key: ANSWERS[key] for key in question.requested_schema["properties"]})


async def logged(count, wanted):
    """The first `count` lines that satisfy `wanted`, oldest first, each with the name of its server."""
    while True:
        logs = {server: (FOLDER / f"{server}.log").read_text().split("\n")[:-1] for server in "ab"}
        lines = [json.loads(line) | {"server": server} for server, log in logs.items() for line in log]
        if len(found := sorted(filter(wanted, lines), key=lambda line: line["timestamp"])) >= count:
            return found[:count]
        await asyncio.sleep(0.1)


async def elicit(http, client, request_id):
    """Returns the server that took each of the call's three rounds."""
    http.headers["x-request-id"] = request_id
    result = await client.call_tool(ASKS_TWICE, {})
    assert "Ada likes green." in result.content[0].text, result
    rounds = await logged(3, lambda line: line["message"] == "call" and line["request_id"] == request_id)
    assert [line["outcome"] for line in rounds] == ["needs_input", "needs_input", "ok"], rounds
    assert all(line["token"] == "proxied" for line in rounds), rounds
    return "".join(line["server"] for line in rounds)


async def check(http):
    while True:
        try:
            assert (await http.post(URL)).status_code == 401
            break
        except httpx2.ConnectError:
            await asyncio.sleep(0.1)
    http.headers["authorization"] = f"Bearer {os.environ['TOKEN']}"
    assert (await http.post(URL, headers={"host": "other.example.org"})).status_code == 421

    async with mcp.Client(streamable_http_client(URL, http_client=http), elicitation_callback=answer) as client:
        assert client.protocol_version == "2026-07-28"
        assert ASKS_TWICE in {tool.name for tool in (await client.list_tools()).tools}
        servers = await elicit(http, client, "both-up")
        assert servers in ("aba", "bab"), servers
        print(f"One call with two elicitations went through the servers {', '.join(servers)}")

        os.kill(SERVER_A, signal.SIGTERM)
        await logged(1, lambda line: line["message"].startswith("stopping"))
        assert await elicit(http, client, "one-down") == "bbb"
        print("With a stopped, b served it alone")


async def main():
    trust = ssl.create_default_context(cafile=FOLDER / "certificate.pem")
    options = {"verify": trust, "headers": {"host": "mcp.example.org"}, "timeout": PATIENCE, "trust_env": False}
    async with httpx2.AsyncClient(**options) as http:
        await asyncio.wait_for(check(http), PATIENCE)


asyncio.run(main())
