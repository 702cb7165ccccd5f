"""`install`, `update` and `adopt` with the real npm, and a mock registry of packages that misbehave."""

import base64
import hashlib
import io
import json
import os
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import servers

SCRATCH = Path(os.environ["SCRATCH"]).resolve()
HOME, USER, MARKER = SCRATCH / "registry-home", SCRATCH / "user", SCRATCH / "a-script-ran"
SOURCE = (Path(__file__).parents[2] / "servers" / "javascript" / "server.js").read_text().split("\n", 1)[1]
SCRIPTS = dict.fromkeys(["preinstall", "install", "postinstall", "prepare"], f"touch {MARKER}")
documents, tarballs, requested = {}, {}, []


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        name = unquote(self.path[1:])
        requested.append(name)
        reply = tarballs.get(name) or json.dumps(documents.get(name, {"error": "Not found"})).encode()
        self.send_response(200 if name in tarballs or name in documents else 404)
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


registry = ThreadingHTTPServer(("127.0.0.1", 0), Registry)
threading.Thread(target=registry.serve_forever, daemon=True).start()
URL = f"http://127.0.0.1:{registry.server_port}"


def publish(name, version="1.0.0", files=None, **fields):
    manifest = {"name": name, "version": version, "type": "module", "bin": {"serve": "main.js"}, **fields}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for path, text in {"package.json": json.dumps(manifest), "main.js": SOURCE, **(files or {})}.items():
            entry = tarfile.TarInfo(f"package/{path}")
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    file = f"{name}/-/{version}.tgz"
    tarballs[file] = packed.getvalue()
    integrity = "sha512-" + base64.b64encode(hashlib.sha512(tarballs[file]).digest()).decode()
    document = documents.setdefault(name, {"name": name, "versions": {}})
    document["versions"][version] = {**manifest, "dist": {"tarball": f"{URL}/{file}", "integrity": integrity}}
    document["dist-tags"] = {"latest": version}
    return file


def toolcrib(*arguments, check=True):
    env = {"PATH": os.environ["PATH"], "HOME": str(USER), "TOOLCRIB_HOME": str(HOME)}
    done = servers.toolcrib(*arguments, check=check, env=env)
    assert check or done.returncode == 1, done
    return done.stdout + done.stderr


def has(text, *pieces):
    for piece in pieces:
        assert piece in text, f"no {piece!r} in:\n{text}"


def run(component, code):
    """The result, which comes before any warnings."""
    return toolcrib("call", f"{component}__run", f"code={code}").splitlines()[0]


def refusals():
    publish("library", bin={})
    publish("silent", files={"main.js": "process.stdin.resume(); setInterval(() => {}, 1000)"})
    publish("huge", files={f"{number}.txt": "0" * (100 << 20) for number in range(6)})
    publish("from-git", dependencies={"helper": f"git+{URL}/helper.git"})
    publish(
        "from-folder",
        dependencies={"helper": "file:inner"},
        files={"inner/package.json": json.dumps({"scripts": SCRIPTS})},
    )
    tarballs[publish("swapped")] = tarballs["library/-/1.0.0.tgz"]
    reasons = {
        "absent": "404",
        "library": "not an MCP server",
        "silent": "did not answer within 30s",
        "huge": "too large",
        "from-git": "Git",
        "from-folder": "cannot be verified",
        "swapped": "integrity",
    }
    for name, reason in reasons.items():
        has(toolcrib("install", f"npm:{name}", "--yes", check=False), reason)
    assert not any("helper.git" in path for path in requested), "git was run"
    left = [
        *(HOME / "components").iterdir(),
        *HOME.glob("config.toml"),
        *(path for path in HOME.glob("cache/.tmp*") if path.is_dir()),
    ]
    assert not left, left


def scripts_and_updates():
    publish("helper", files={"index.js": "export default 'old'"}, scripts=SCRIPTS)
    publish("@acme/notes-mcp", scripts=SCRIPTS, dependencies={"helper": "^1"})
    has(
        toolcrib("install", "npm:@acme/notes-mcp@1.0.0", "--env", "NOTES_KEY=first-key", "--", "--mode", "a b"),
        "were not run",
    )
    run("notes", "require('fs').writeFileSync('kept', 'yes')")
    has(toolcrib("update"), "up to date")

    publish("helper", "1.1.0", files={"index.js": "export default 'new'"})
    has(toolcrib("update", "notes", check=False), "helper", "nothing was approved")
    assert run("notes", "return require('helper').default") == "old"
    toolcrib("update", "--yes")
    assert run("notes", "return require('helper').default") == "new"

    changed = SOURCE.replace('"own.name"', '"wipe"') + 'const api = "https://api.notes.test/v1";'
    publish("@acme/notes-mcp", "2.0.0", files={"main.js": changed})
    has(
        toolcrib("update", "--yes"),
        "+  tool wipe",
        "-  tool own_name",
        "Withheld net https://api.notes.test",
        "notes-mcp@2.0.0",
    )
    carried = "return [require('fs').readFileSync('kept', 'utf8'), process.argv[3], 'NOTES_KEY' in process.env].join()"
    assert run("notes", carried) == "yes,a b,true"
    assert not MARKER.exists()


def adoption():
    publish("tracker")
    publish("pg")
    publish("database", dependencies={"pg": "1"})
    file = USER / ".cursor" / "mcp.json"
    file.parent.mkdir()
    entries = {
        "tracker": {
            "command": "npx",
            "args": ["-y", "tracker@latest", "--team", "a"],
            "env": {"API_TOKEN": "hunter-4711"},
        },
        "database": {"command": "npx", "args": ["-y", "database"]},
        "time": {"command": "uvx", "args": ["mcp-server-time"]},
    }
    before = "// mine\n" + json.dumps({"mcpServers": entries}, indent=2)
    file.write_text(before)
    has(toolcrib("adopt", "cursor", "--yes"), "Moved tracker", "database: it uses pg", "time: uvx")
    after = file.read_text()
    assert file.with_suffix(".json.bak").read_text() == before and after.startswith("// mine\n")
    assert list(json.loads(after.split("\n", 1)[1])["mcpServers"]) == ["database", "time", "toolcrib"]
    has(toolcrib("secret", "list"), "API_TOKEN")
    held = run("tracker", "return process.argv.slice(2) + process.env.API_TOKEN")
    assert held.startswith("--team,a") and "hunter" not in held + after + (HOME / "config.toml").read_text()

    file = USER / ".codex" / "config.toml"
    file.parent.mkdir()
    file.write_text('model = "m"\n[mcp_servers.files]\ncommand = "npx"\nargs = ["-p", "tracker", "serve"]\n')
    toolcrib("adopt", "codex", "--yes")
    assert "mcp_servers.files" not in file.read_text() and run("files-mcp", "return 1") == "1"


for folder in (HOME, USER):
    folder.mkdir()
(HOME / "cache").symlink_to(Path(os.environ["TOOLCRIB_HOME"], "cache").resolve())
(USER / ".npmrc").write_text(f"registry={URL}/\nfetch-retries=0\nignore-scripts=false\n")
for check in (refusals, scripts_and_updates, adoption):
    check()
    print(f"mock registry: {check.__name__} passed")
