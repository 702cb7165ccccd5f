"""Talks to the proxies on the loopback ports given, and reads both servers' logs to see which did what."""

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

ROUND_ROBIN, STICKY = (f"https://127.0.0.1:{port}/mcp" for port in sys.argv[1:3])
FOLDER, SERVER_A = Path(sys.argv[3]), int(sys.argv[4])
ASKS_TWICE = "conformance__test_input_required_result_multi_round"
ANSWERS = {"name": "Ada", "color": "green"}
# Far more than anything takes. It only ends a hung check.
PATIENCE = 300


async def answer(_context, question):
    return ElicitResult(action="accept", content={key: ANSWERS[key] for key in question.requested_schema["properties"]})


def connect(http, url, mode):
    return mcp.Client(streamable_http_client(url, http_client=http), mode=mode, elicitation_callback=answer)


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
    assert (await http.post(ROUND_ROBIN)).status_code == 401
    http.headers["authorization"] = f"Bearer {os.environ['TOKEN']}"
    assert (await http.post(ROUND_ROBIN, headers={"host": "other.example.org"})).status_code == 421

    async with connect(http, STICKY, "legacy") as client:
        assert client.protocol_version == "2025-11-25"
        assert await elicit(http, client, "old-era") in ("aaa", "bbb")
        print("With affinity, an old-era session stayed on one server")

    async with connect(http, ROUND_ROBIN, "auto") as client:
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
