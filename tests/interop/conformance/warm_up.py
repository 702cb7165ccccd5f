"""Waits until the server at a base URL has compiled everything that the suite will run."""

import json
import sys
import time
import urllib.request

PATIENCE_SECONDS = 180
REVISION = "2026-07-28"


def is_warm(base: str) -> bool:
    """Whether the drop-ins are loaded, and every component that lists resources has done so."""
    meta = {"io.modelcontextprotocol/protocolVersion": REVISION, "io.modelcontextprotocol/clientCapabilities": {}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "resources/list", "params": {"_meta": meta}}
    headers = {
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
        "MCP-Protocol-Version": REVISION,
        "Mcp-Method": "resources/list",
    }
    request = urllib.request.Request(f"{base}/mcp", json.dumps(body).encode(), headers)
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            reply = response.read().decode()
    except OSError:
        return False
    return "test://static-text" in reply and "toolcrib/incomplete" not in reply


def main(base: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_warm(base):
        if time.monotonic() > deadline:
            sys.exit("the server never listed all of its resources")
        time.sleep(0.2)


if __name__ == "__main__":
    main(sys.argv[1])
