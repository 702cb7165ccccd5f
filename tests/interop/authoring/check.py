"""Calls the Python and JavaScript components that authoring.sh has dropped in: without grants, and then with them."""

import json
import os
import subprocess
import tempfile
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from client import Client, ToolError

TOOLCRIB, HOME = os.environ["TOOLCRIB"], Path(os.environ["TOOLCRIB_HOME"])
LANGUAGES = {"python": "tools.py", "js": "tools.js"}
PARCEL = {"place": "Tromsø", "delivered": False}
authorizations = []


class Carrier(BaseHTTPRequestHandler):
    def do_GET(self):
        authorizations.append(self.headers["Authorization"])
        self.answer(*((200, json.dumps(PARCEL).encode()) if self.path == "/parcels/A%2F1" else (404, b"")))

    def do_POST(self):
        self.answer(200, self.rfile.read(int(self.headers["Content-Length"])))

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def same(got, wanted):
    assert got == wanted, f"{got!r:.500} is not {wanted!r:.500}"


def fails(call, *pieces):
    try:
        result = call()
    except ToolError as error:
        assert all(piece in str(error) for piece in pieces), f"{pieces} are not all in: {error}"
        return str(error)
    raise AssertionError(f"it succeeded: {result}")


def serve(table):
    names = [f"{kind}-{language}" for kind in ("parcels", "plain") for language in LANGUAGES]
    (HOME / "config.toml").write_text("".join(f"[components.{name}]\n{table}\n" for name in names))
    return Client([TOOLCRIB, "serve"])


def caller(client, component):
    return lambda tool, **arguments: partial(client.call, f"{component}__{tool}", **arguments)


def without_grants(client, language, url, file):
    sdk, plain = caller(client, f"parcels-{language}"), caller(client, f"plain-{language}")
    fails(sdk("track", code="A/1"), "toolcrib grant", "--net")
    fails(sdk("watch", codes=[]), "--database")
    fails(sdk("import_codes", path=file), "--read")
    fails(sdk("save", path=file, text=""), "--write")
    fails(sdk("track", code=""), "`code` must not be empty")
    assert "toolcrib grant" not in fails(sdk("crash"), "the gears slipped", LANGUAGES[language])
    assert sdk("roll")() != sdk("roll")(), "the build's random seed was kept"
    if language == "python":
        boxes = [{"size": "large", "sent": "2024-02-29", "labels": []}]
        same(sdk("pack", boxes=boxes)(), {"boxes": boxes, "speed": "slow", "year": 2024})
        fails(sdk("pack", boxes=[{"size": "large", "sent": "soon"}]), "`boxes", "soon")
    else:
        same(sdk("pack")(), {"speed": "slow"})

    items = [{"item-name": "a", "count": 2}, {"item-name": "b"}, {"item-name": "c", "count": 3}]
    same(plain("total", items=items)(), {"result": {"item-name": "total", "count": 5}})
    same(fails(plain("total", items=[])), "there are no items")
    same(plain("setting", key="PARCELS_URL")(), {"result": url})
    same(plain("setting", key="PATH")(), {"result": None})
    fails(plain("load", source=file if language == "python" else url), "toolcrib grant")
    assert "toolcrib grant" not in fails(plain("crash"), "the gears slipped")

    component = HOME / "components" / f"parcels-{language}.wasm"
    tried = subprocess.run([TOOLCRIB, "call", "--component", component, "mutter"], capture_output=True, text=True)
    assert tried.returncode == 0 and "thinking aloud" in tried.stderr, tried

    listed = [tool["name"].partition("__") for tool in client.request("tools/list", {})["tools"]]
    same({tool for owner, _, tool in listed if owner == f"plain-{language}"}, {"crash", "load", "setting", "total"})


def with_grants(client, language, url, file):
    sdk, plain = caller(client, f"parcels-{language}"), caller(client, f"plain-{language}")
    same(sdk("track", code="A/1")(), PARCEL)
    same(authorizations.pop(), "Bearer open-sesame")
    fails(sdk("track", code="B2"), "no parcel B2")
    sdk("watch", codes=["B2"])()
    same(sdk("import_codes", path=file)(), {"result": ["A1", "B2", "C3"]})
    values = [None, 7, 0.5, "語"]
    same(sdk("select", values=values)(), {"result": values})
    text = "語" * 30_000
    same(sdk("post", url=url, body=text)(), {"result": text})
    same(sdk("save", path=f"{file}.{language}", text=text)(), {"result": text})
    same(Path(f"{file}.{language}").read_text(), text)

    source, content = (file, "C3\nA1\n") if language == "python" else (f"{url}/parcels/A%2F1", json.dumps(PARCEL))
    same(plain("load", source=source)(), {"result": content})


def main():
    carrier = ThreadingHTTPServer(("127.0.0.1", 0), Carrier)
    threading.Thread(target=carrier.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{carrier.server_port}"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "codes.txt")
        file.write_text("C3\nA1\n")
        settings = f"env = {{ PARCELS_URL = '{url}' }}\n"
        with serve(settings) as client:
            for language in LANGUAGES:
                without_grants(client, language, url, str(file))
        same(authorizations, [])

        secret = f"{{ origin = '{url}', header = 'Authorization', value = 'Bearer open-sesame' }}"
        with serve(f"{settings}net = ['{url}']\nwrite = ['{folder}']\ndatabase = true\nsecrets = [{secret}]") as client:
            for language in LANGUAGES:
                with_grants(client, language, url, str(file))


if __name__ == "__main__":
    main()
