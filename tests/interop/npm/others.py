"""Installs further popular servers with no grants, calls one tool of each, and prints a table of what happened."""

import json
import os
import re
import sys

from calls import example
from client import Client, ToolError
from servers import FOLDER, KEY, OFFICIAL, toolcrib

# The package, then what its README says to give it.
OTHERS = [
    ["@antv/mcp-server-chart@0.9.10"],
    ["@apify/actors-mcp-server@0.16.0", "--env", f"APIFY_TOKEN={KEY}"],
    ["@azure-devops/mcp@2.10.0", "--env", f"ADO_MCP_AUTH_TOKEN={KEY}", "--", "team", "--authentication", "envvar"],
    ["@brave/brave-search-mcp-server@2.1.4", "--env", f"BRAVE_API_KEY={KEY}"],
    ["@elastic/mcp-server-elasticsearch@0.3.1", "--env", "ES_URL=http://127.0.0.1:9", "--env", f"ES_API_KEY={KEY}"],
    ["@hubspot/mcp-server@0.4.0", "--env", f"PRIVATE_APP_ACCESS_TOKEN={KEY}"],
    ["@mapbox/mcp-server@0.14.0", "--env", f"MAPBOX_ACCESS_TOKEN=pk.{KEY}.{KEY}"],
    [OFFICIAL + "gitlab@2025.4.25"],
    [OFFICIAL + "google-maps@0.6.2"],
    [OFFICIAL + "postgres@0.6.2", "--", "postgresql://127.0.0.1:9/shop"],
    ["@perplexity-ai/mcp-server@1.2.1"],
    ["@pinecone-database/mcp@0.4.0", "--env", f"PINECONE_API_KEY={KEY}"],
    ["@playwright/mcp@0.0.86"],
    ["@sentry/mcp-server@0.39.0", "--", f"--access-token={KEY}"],
    ["@stripe/mcp@0.3.3", "--", f"--api-key=rk_test_{KEY}"],
    ["airtable-mcp-server@1.14.0", "--env", f"AIRTABLE_API_KEY={KEY}"],
    ["exa-mcp-server@3.4.1", "--env", f"EXA_API_KEY={KEY}"],
    ["figma-developer-mcp@0.13.2", "--", f"--figma-api-key={KEY}", "--stdio"],
    ["mcp-obsidian@1.0.0", "--", str(FOLDER)],
    ["mcp-searxng@2.4.0", "--env", "SEARXNG_URL=http://127.0.0.1:9"],
    ["mcp-server-kubernetes@4.1.7"],
]


def first_call():
    with Client([os.environ["TOOLCRIB"], "serve"]) as client:
        tools = [tool for tool in client.request("tools/list", {})["tools"] if tool["name"].startswith("tried__")]
        arguments = example(tools[0]["inputSchema"], tools[0]["inputSchema"])
        try:
            return len(tools), json.dumps(client.call(tools[0]["name"], **arguments))
        except ToolError as error:
            return len(tools), f"fails: {error}"


FOLDER.mkdir(exist_ok=True)
print("| Package | Tools | First call |\n|---|--:|---|")
for package, *given in OTHERS:
    if sys.argv[1:] and not any(word in package for word in sys.argv[1:]):
        continue
    done = toolcrib("install", f"npm:{package}", "--name", "tried", *given, check=False)
    print(done.stderr, file=sys.stderr)
    count, said = first_call() if done.returncode == 0 else ("", f"not installed: {done.stderr}")
    telling = re.search(r"grant tried --\w+ [^\s\"\\]+|This server tried to [^,]+", said)
    print(
        f"| `{package}` | {count} | {telling[0] if telling and count else ' '.join(said.split())[:400]} |", flush=True
    )
    toolcrib("remove", "tried", "--purge", check=False)
