"""DuckDuckGo's Instant Answer API, with one answer, on the loopback port given."""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

ANSWER = {
    "Type": "A",
    "Heading": "WebAssembly",
    "AbstractText": "WebAssembly is a portable binary format.",
    "AbstractURL": "https://example.org/wasm",
    "RelatedTopics": [],
    "Results": [],
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "application/x-javascript")
        self.end_headers()
        self.wfile.write(json.dumps(ANSWER).encode())

    def log_message(self, *_):
        pass


HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
