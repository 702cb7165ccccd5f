"""Makes the same calls of each server under Node and in toolcrib, and compares the results and the requests."""

import json
import os
import re
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from calls import calls_for
from client import Client, ToolError
from servers import FOLDER, KEY, MOCK_PORT, SERVERS

HOME = Path(os.environ["TOOLCRIB_HOME"])
# One answer for every API: what most of their clients look for. A server that wants more fails alike on both sides.
ANSWER = {"id": 7, "name": "naïve ✓", "success": True, "status": "completed", "data": [], "results": [], "links": []}
LISTS = re.compile(r"/(projects|organizations|[a-z_]+/7/[a-z_/]*s)(\?|$)")
# What differs between any two runs, and the modes of files, which WASI does not have.
VARYING = re.compile(r"\d{1,2}:\d\d:\d\d(\.\d+)?|[0-9a-f]{8}-[0-9a-f-]{27}|permissions: \d+|-{2,}[\w-]{20,}|\d+ms")
# Each engine has its own words for a server's own TypeError.
ENGINE_WORDS = re.compile(r"Cannot read properties of \w+ \(reading '\w+'\)|cannot read property '\w+' of \w+|[\w.?()]+ is not (a function|iterable)|not a function")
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


def outcome(client, tool, arguments):
    received.clear()
    try:
        result = client.request("tools/call", {"name": tool, "arguments": arguments})
    except ToolError as error:
        result = {"isError": True, "content": [{"type": "text", "text": str(error)}]}
    if result.get("isError"):
        return {"error": "\n".join(block["text"] for block in result["content"]), "requests": list(received)}
    return {"content": result["content"], "structured": result.get("structuredContent"), "requests": list(received)}


def comparable(found):
    return ENGINE_WORDS.sub("TypeError", VARYING.sub("*", json.dumps(found, sort_keys=True, ensure_ascii=False)))


def run_all(client, prefix, calls):
    shutil.rmtree(FOLDER / "a", ignore_errors=True)
    for file in FOLDER.iterdir():
        file.unlink()
    return [outcome(client, prefix + tool, arguments) for tool, arguments in calls]


def compare(server, modules, ours, listed):
    manifest = json.loads((modules / server.package / "package.json").read_text())
    script = manifest["bin"] if isinstance(manifest["bin"], str) else next(iter(manifest["bin"].values()))
    env = {"PATH": os.environ["PATH"], "HOME": os.environ["SCRATCH"], **server.env}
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
        expected = run_all(node, "", calls)

    pairs = list(zip(calls, expected, run_all(ours, prefix, calls), strict=True))
    differing = [pair for pair in pairs if comparable(pair[1]) != comparable(pair[2])]
    for call, theirs, found in differing:
        print(f"  {call}\n    Node:     {comparable(theirs)[:900]}\n    toolcrib: {comparable(found)[:900]}")
    succeeded = sum("error" not in theirs for theirs in expected)
    keyed = sum(any(request[3] for request in theirs["requests"]) for theirs in expected)
    assert succeeded, f"no call of {server.name} succeeds, even under Node"
    print(f"{server.name}: {len(calls)} calls, {succeeded} succeed, {keyed} send the key, {len(differing)} differ")
    return len(differing)


def main():
    threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", MOCK_PORT), Mock).serve_forever, daemon=True).start()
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
