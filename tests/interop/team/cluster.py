"""PostgreSQL, replicas and nginx on loopback, and a client for them."""

import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path
from typing import ClassVar

SCRATCH, ROOT = Path(os.environ["SCRATCH"]).resolve(), Path(os.environ["ROOT"])
PASSWORD = "p@ss/word-4711"
VERSION = "2026-07-28"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(what, condition):
    deadline = time.time() + 200
    while not (found := condition()):
        assert time.time() < deadline, f"waited in vain until {what}"
        time.sleep(0.1)
    return found


def example(language):
    """The manual's block in that language."""
    return (
        (ROOT / "docs" / "operations.md")
        .read_text()
        .split("### With Compose")[1]
        .split(f"```{language}\n")[1]
        .split("```")[0]
    )


class Postgres:
    def __init__(self):
        self.folder, self.port, self.process = SCRATCH / "postgresql", free_port(), None
        # It refuses to run as root, and another user may not be able to reach its programs where they are.
        self.as_user = ["unshare", "--map-user=65534", "--map-group=65534"] if os.geteuid() == 0 else []
        (SCRATCH / "password").write_text(PASSWORD)
        options = ["--username=postgres", f"--pwfile={SCRATCH}/password", "--auth=scram-sha-256", "--encoding=UTF8"]
        subprocess.run(
            [*self.as_user, "initdb", *options, "--no-locale", "--no-sync", self.folder],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        self.start()

    def start(self):
        command = [
            *self.as_user,
            "postgres",
            "-D",
            self.folder,
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
            "-N",
            "300",
        ]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        until(
            "PostgreSQL is ready",
            lambda: subprocess.run(["pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]).returncode == 0,
        )

    def crash(self):
        """Its immediate shutdown, which writes nothing more and needs recovery."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def sql(self, database, statement):
        command = [
            "psql",
            "-XAtq",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-U",
            "postgres",
            "-c",
            statement,
            database,
        ]
        return subprocess.run(
            command, env={**os.environ, "PGPASSWORD": PASSWORD}, check=True, stdout=subprocess.PIPE, text=True
        ).stdout.strip()

    def new_database(self, name):
        """Its URL. Its owner is no superuser, and so cannot add pgvector."""
        self.sql("postgres", f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
        self.sql("postgres", f"CREATE DATABASE {name} OWNER {name}")
        return f"postgresql://{name}:${{STORE_PASSWORD}}@127.0.0.1:{self.port}/{name}"


class Replica:
    """A home, and at times a server on it."""

    running: ClassVar = set()

    def __init__(self, name, config="", copy_of=None):
        self.root, self.port, self.process = SCRATCH / name, free_port(), None
        shutil.copytree(copy_of, self.root) if copy_of else self.root.mkdir()
        (self.root / "components").mkdir(exist_ok=True)
        (self.root / "cache").symlink_to(Path(os.environ["TOOLCRIB_HOME"], "cache").resolve())
        if config:
            (self.root / "config.toml").write_text(config)
        self.command = [os.environ["TOOLCRIB"], "--home", str(self.root)]
        self.env = {**os.environ, "STORE_PASSWORD": PASSWORD, "TOOLCRIB_TOKEN": "from-the-environment"}

    def run(self, *arguments, status=0):
        done = subprocess.run(
            [*self.command, *arguments], env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode == status, f"{arguments}: {done.stderr}"
        assert PASSWORD not in done.stdout + done.stderr
        return done.stdout.strip() if status == 0 else done.stderr

    def start(self):
        with (self.root / "server.log").open("a") as log:
            self.process = subprocess.Popen(
                [*self.command, "serve", "--http", str(self.port)], env=self.env, stderr=log
            )
        Replica.running.add(self)
        return self

    def wait(self):
        until("a server listens", lambda: send(self.port, "", "server/discover", {})[0] == 401)
        return self

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        self.process.wait()
        Replica.running.discard(self)


def start_nginx(replicas):
    """The manual's configuration, without TLS. Returns the process and its port."""
    port, servers = free_port(), example("nginx")
    for number, replica in enumerate(replicas, 1):
        servers = servers.replace(f"toolcrib-{number}:8080", f"127.0.0.1:{replica.port}")
    paths = "".join(f"{kind}_temp_path temp;" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
    servers = servers.replace("listen 80;", f"listen 127.0.0.1:{port};")
    (SCRATCH / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {paths} {servers} }}"
    )
    process = subprocess.Popen(["nginx", "-p", SCRATCH, "-c", "nginx.conf", "-e", "nginx.log"])
    until("nginx listens", lambda: send(port, "", "server/discover", {})[0] == 401)
    return process, port


def send(port, token, method, params):
    """The status and the JSON-RPC message. The status is 0 if no whole answer came."""
    meta = {
        "io.modelcontextprotocol/protocolVersion": VERSION,
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
    }
    headers = {
        "authorization": f"Bearer {token}",
        "accept": "application/json, text/event-stream",
        "content-type": "application/json",
        "mcp-protocol-version": VERSION,
        "mcp-method": method,
        "mcp-name": params.get("name", ""),
    }
    if not token:
        del headers["authorization"]
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=200)
    try:
        connection.request(
            "POST",
            "/mcp",
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": {**params, "_meta": meta}}),
            headers,
        )
        response = connection.getresponse()
        return response.status, json.loads(
            response.read().decode().strip().rsplit("data: ", 1)[-1]
            if "event-stream" in response.getheader("content-type", "")
            else response.read()
        )
    except (OSError, http.client.HTTPException, ValueError):
        return 0, {}
    finally:
        connection.close()


def call(port, token, tool, **arguments):
    """The structured result, or else the text of whatever went wrong."""
    status, message = send(port, token, "tools/call", {"name": tool, "arguments": arguments})
    result = message.get("result", {})
    return (
        result["structuredContent"]
        if "structuredContent" in result and not result.get("isError")
        else f"{status} {message}"
    )
