"""Node's built-in modules, as the engine has them and as Node does: each expression must give the same on both."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from client import Client
from servers import MOCK, MOCK_PORT, toolcrib

HERE = Path(__file__).parent
SERVER = HERE.parent.parent / "servers" / "javascript"


class Echo(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.path == "/gzip":
            import gzip

            status, headers, reply = 200, {"content-encoding": "gzip"}, gzip.compress(b"packed")
        elif self.path == "/moved":
            status, headers, reply = 302, {"location": "/there"}, b""
        else:
            kind = self.headers.get("content-type", "").split(";")[0]
            reply = json.dumps(
                [self.command, self.path, kind, body.decode() if "multi" not in kind else b"a.txt" in body]
            ).encode()
            status, headers = 404 if self.path == "/absent" else 200, {"content-type": "application/json"}
        self.send_response(status)
        for name, value in {**headers, "content-length": len(reply)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass


threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", MOCK_PORT), Echo).serve_forever, daemon=True).start()
toolcrib("install", os.environ.get("SERVER", str(SERVER)), "--name", "scripted", "--yes", "--env", f"MOCK={MOCK}")
lines = [line for line in (HERE / "expressions.txt").read_text().splitlines() if line and not line.startswith("#")]
folder = Path(os.environ["SCRATCH"]) / "node-home"
folder.mkdir()
os.chdir(folder)
differing = 0
with (
    Client(
        ["node", str(SERVER / "server.js")],
        {"PATH": os.environ["PATH"], "HOME": str(folder), "MOCK": MOCK, "TZ": "UTC"},
    ) as node,
    Client([os.environ["TOOLCRIB"], "serve"]) as ours,
):
    for line in lines:
        arguments = {"code": line if "return " in line else f"return {line}"}
        expected = node.request("tools/call", {"name": "run", "arguments": arguments})
        found = ours.request("tools/call", {"name": "scripted__run", "arguments": arguments})
        assert not expected.get("isError"), (line, expected)
        if expected["content"] != found["content"]:
            differing += 1
            print(
                f"{line}\n  Node:     {expected['content'][0]['text'][:400]}\n"
                f"  toolcrib: {found['content'][0]['text'][:400]}"
            )
print(f"Node's built-ins: {len(lines)} expressions, {differing} differ")
sys.exit(differing > 0)
