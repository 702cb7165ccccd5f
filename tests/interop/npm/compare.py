"""Makes the same calls of each server under Node and in toolcrib, and compares the results and the requests."""

import json
import os
import re
import shutil
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from calls import calls_for
from client import Client, ToolError
from servers import FOLDER, KEY, MOCK_PORT, SERVERS

HOME = Path(os.environ["TOOLCRIB_HOME"])
NODE_HOME = FOLDER.with_name("node-servers-home")
# One answer for every API: what most of their clients look for. A server that wants more fails alike on both sides.
ANSWER = {"id": 7, "name": "naïve ✓", "success": True, "status": "completed", "data": [], "results": [], "links": []}
LISTS = re.compile(r"/(projects|organizations|[a-z_]+/7/[a-z_/]*s)(\?|$)")
EXPECTED_DIFFERENCES = [
    # Between any two runs: times, random ids and multipart boundaries.
    r"\d{1,2}:\d\d:\d\d(\.\d+)?|[0-9a-f]{8}-[0-9a-f-]{27}|-{2,}[\w-]{20,}|\d+ms",
    # WASI has no file modes, and a gzip header names the operating system.
    r"permissions: \d+|H4sIAAAAAAAA.",
    # The client's name, the working directory, and the component's name before a URI's scheme.
    rf"mcp-(bench|toolcrib)@|{HOME.resolve()}/data/homes/\w+|{NODE_HOME}|(everything\+)?demo:",
    # The same number.
    r'(?<="priority": 1)(\.0)?',
    # Each engine has its own words for a server's own TypeError.
    r'(?<=\\"TypeError\\",\\"message\\":)[^}]*',
]
BAD_RESULT = (
    "The tool returned a bad result, which only its author can fix: it has an output schema, but no structured content."
)
received = []


class Mock(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode(errors="replace")
        keyed = sorted(name.lower() for name, value in self.headers.items() if KEY in value)
        received.append([self.command, self.path, body, keyed])
        reply = json.dumps([] if self.command == "GET" and LISTS.search(self.path) else ANSWER).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


def outcome(client, tool, arguments, needs_structure=False):
    received.clear()
    try:
        result = client.request("tools/call", {"name": tool, "arguments": arguments})
    except ToolError as error:
        result = {"isError": True, "content": [{"type": "text", "text": str(error)}]}
    if needs_structure and not result.get("isError") and "structuredContent" not in result:
        # The official clients refuse such a result too.
        return {"error": BAD_RESULT, "requests": list(received)}
    if result.get("isError"):
        return {"error": "\n".join(block["text"] for block in result["content"]), "requests": list(received)}
    return {"content": result["content"], "structured": result.get("structuredContent"), "requests": list(received)}


def comparable(found):
    return re.sub("|".join(EXPECTED_DIFFERENCES), "*", json.dumps(found, sort_keys=True, ensure_ascii=False))


def run_all(client, prefix, calls, tools):
    shutil.rmtree(FOLDER / "a", ignore_errors=True)
    for file in FOLDER.iterdir():
        file.unlink()
    structured = {tool["name"] for tool in tools if "outputSchema" in tool}
    return [outcome(client, prefix + tool, arguments, tool in structured) for tool, arguments in calls]


def compare(server, modules, ours, listed):
    manifest = json.loads((modules / server.package / "package.json").read_text())
    script = manifest["bin"] if isinstance(manifest["bin"], str) else next(iter(manifest["bin"].values()))
    env = {"PATH": os.environ["PATH"], "HOME": str(NODE_HOME), **server.env}
    received.clear()
    prefix = f"{server.name}__"
    served = {tool["name"].removeprefix(prefix): tool for tool in listed if tool["name"].startswith(prefix)}
    with Client(["node", str(modules / server.package / script), *server.args], env) as node:
        tools = node.request("tools/list", {})["tools"]
        tools = [tool for tool in tools if tool.get("execution", {}).get("taskSupport") != "required"]
        for tool in tools:
            assert served[tool["name"]].get("description") == tool.get("description"), tool["name"]
        calls = calls_for(server.name, tools)
        if server.denied_origin:
            denial = json.dumps(outcome(ours, prefix + calls[0][0], calls[0][1]))
            assert f"toolcrib grant {server.name} --net {server.denied_origin}" in denial, denial
            print(f"{server.name}: {len(tools)} tools listed, and its first is denied {server.denied_origin}")
            return 0
        time.sleep(0.5)
        at_start = list(received)
        expected = run_all(node, "", calls, tools)

    found = run_all(ours, prefix, calls, tools)
    # Here the server starts within its first call.
    found[0]["requests"] = [request for request in found[0]["requests"] if request not in at_start]
    pairs = list(zip(calls, expected, found, strict=True))
    differing = [pair for pair in pairs if comparable(pair[1]) != comparable(pair[2])]
    for call, theirs, mine in differing:
        print(f"  {call}\n    Node:     {comparable(theirs)[:900]}\n    toolcrib: {comparable(mine)[:900]}")
    succeeded = sum("error" not in theirs for theirs in expected)
    keyed = sum(any(request[3] for request in theirs["requests"]) for theirs in expected)
    assert succeeded, f"no call of {server.name} succeeds, even under Node"
    print(f"{server.name}: {len(calls)} calls, {succeeded} succeed, {keyed} send the key, {len(differing)} differ")
    return len(differing)


def main():
    threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", MOCK_PORT), Mock).serve_forever, daemon=True).start()
    NODE_HOME.mkdir(exist_ok=True)
    os.chdir(NODE_HOME)
    chosen = [server for server in SERVERS if server.name in sys.argv[2:] or len(sys.argv) == 2]
    # With no PATH, and so no Node.
    with Client([os.environ["TOOLCRIB"], "serve", "--home", str(HOME)], {}) as ours:
        listed = ours.request("tools/list", {})["tools"]
        differences = sum(compare(server, Path(sys.argv[1]), ours, listed) for server in chosen)
    for line in (HOME / "data" / "audit.jsonl").read_text().splitlines():
        record = json.loads(line)
        assert all(denial["access"] == "net" for denial in record.get("denied", [])), record
    sys.exit(differences > 0)


main()
