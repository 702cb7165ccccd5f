"""The shared store, through the real binary and a real PostgreSQL."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import ClassVar

from cluster import PASSWORD, ROOT, SCRATCH, Postgres, Replica, call, example, send, until
from load import replicas_under_load

ADMIN = "from-the-environment"


def pair(postgres, name, more=""):
    config = f"store = '{postgres.new_database(name)}'\n{more}"
    return [Replica(f"{name}-{number}", config) for number in range(2)]


def document_tests(postgres):
    """The end-to-end tests of the document store, each on a database of its own."""
    env = {**os.environ, "TOOLCRIB_TEST_STORE": f"127.0.0.1:{postgres.port}", "PGPASSWORD": PASSWORD}
    del env["TOOLCRIB_HOME"]
    suites = [
        f"documents::{name}::"
        for name in ["store", "search", "import", "export", "passages", "renames", "resources", "long_texts"]
    ]
    # These three change or read `documents.db` itself, which a replica does not use.
    on_the_file = ["a_store_from_a_newer_release", "a_store_of_version_1", "a_piece_from_any_start"]
    suites += [f"--skip={test}" for test in on_the_file]
    subprocess.run(
        ["cargo", "test", "--quiet", "--locked", "--workspace", "--test", "e2e", "--", *suites],
        cwd=ROOT,
        env=env,
        check=True,
    )
    assert int(postgres.sql("postgres", "SELECT count(*) FROM pg_database WHERE datname LIKE 'test%'")) > 20


def sharing(postgres):
    first, second = pair(postgres, "sharing", "[components.conformance]\nclient = ['input']")
    for replica in (first, second):
        shutil.copy(os.environ["CONFORMANCE"], replica.root / "components")
        replica.start().wait()
    token = first.run("token", "create", "ada")
    key = call(second.port, token, "add_document", content="The zeppelin leaves at noon.")["id"]
    assert call(first.port, token, "search_documents", query="zeppelin") == call(
        second.port, token, "search_documents", query="zeppelin"
    )

    call(first.port, token, "delete_document", document_id=key)
    assert isinstance(call(second.port, token, "get_document", document_id=key), str)
    first.run("undo", "--yes")
    call(first.port, token, "update_document", document_id=key, content="At one.")
    call(second.port, token, "update_document", document_id=key, content="At two.")
    assert "nothing was undone" in first.run("undo", "--yes", status=1)
    second.run("undo", "--yes")
    assert call(first.port, token, "get_document", document_id=key)["content"] == "At one."

    question = {"name": "conformance__test_elicitation", "arguments": {"message": "Who?"}}
    asked = send(first.port, token, "tools/call", question)[1]["result"]
    answer = {"action": "accept", "content": {"username": "ada", "email": "a@a.test"}}
    answers = dict.fromkeys(asked["inputRequests"], answer)
    assert "a@a.test" in json.dumps(
        send(
            second.port,
            token,
            "tools/call",
            {**question, "requestState": asked["requestState"], "inputResponses": answers},
        )
    )
    until("the other's calls are in the log", lambda: "add_document" in first.run("log"))

    second.run("token", "revoke", "ada")
    assert send(first.port, token, "server/discover", {})[0] == 401
    assert (
        not (first.root / "data" / "tokens.json").exists() and PASSWORD not in (first.root / "server.log").read_text()
    )
    postgres.sql("sharing", "UPDATE toolcrib_schema SET version = 2")
    assert "newer toolcrib" in first.run("token", "list", status=1)


def outage(postgres):
    replica, late = pair(postgres, "outage")
    token = replica.start().wait().run("token", "create", "ada")
    key = call(replica.port, token, "add_document", content="Before.")["id"]
    postgres.crash()
    for port in (replica.port, late.start().wait().port):
        assert send(port, token, "server/discover", {})[0] == 503
        assert call(port, ADMIN, "calculate", expression="6*7")["value"] == 42
        for refusal in (
            call(port, ADMIN, "get_document", document_id=key),
            call(port, ADMIN, "add_document", content="Lost?"),
        ):
            assert "PostgreSQL is unavailable" in refusal, refusal
    assert "calculate" in replica.run("log")
    postgres.start()
    assert call(late.port, token, "list_documents")["total"] == 5
    sent = "SELECT count(*) FROM toolcrib_audit WHERE record::json ->> 'tool' = 'calculate'"
    until("the calls of the outage are audited", lambda: postgres.sql("outage", sent) == "2")


def moving(postgres):
    url, home = (
        postgres.new_database("moving"),
        Replica("moving", copy_of=ROOT / "tests" / "frozen" / "7b4bb4e" / "home"),
    )
    token = home.run("token", "create", "moved", "--space", "own")
    call(home.start().wait().port, token, "add_document", content="In a space.")
    assert "stop the 1 server" in home.run("store", "move", url, status=1)
    home.stop(signal.SIGTERM)

    def contents(of):
        return of.run("export"), of.run("export", "--space", "own"), of.run("token", "list")

    before = contents(home)
    assert "a password does not belong" in home.run(
        "store", "move", url.replace("${STORE_PASSWORD}", "typed"), status=1
    )
    home.run("store", "move", url)
    other = Replica("moved", f"store = '{url}'")
    assert contents(other) == contents(home) == before and "In a space." in before[1]
    assert "add_document" in other.run("log", "--limit", "0")
    assert "has a store already" in Replica("stranger").run("store", "move", url, status=1)

    other.run("call", "add_document", "content=Added elsewhere.")
    after = contents(other)
    other.run("store", "check")
    home.run("store", "move", "sqlite")
    postgres.crash()
    assert contents(home) == after != before and "store" not in (home.root / "config.toml").read_text()
    home.run("call", "add_document", "content=Alone again.")
    postgres.start()


class Embeddings(BaseHTTPRequestHandler):
    """An OpenAI-compatible endpoint, whose vectors count letters."""

    texts: ClassVar = []

    def do_POST(self):
        given = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
        self.texts += given
        data = [
            {"index": index, "embedding": [1 + text.count(letter) for letter in "abcdefghijklmnop"]}
            for index, text in enumerate(given)
        ]
        reply = json.dumps({"data": data}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


def vectors(postgres):
    endpoint = ThreadingHTTPServer(("127.0.0.1", 0), Embeddings)
    threading.Thread(target=endpoint.serve_forever, daemon=True).start()
    for database, kind in [("plain", "real[]"), ("extended", "vector")]:
        replicas = pair(postgres, database)
        if kind == "vector":
            postgres.sql(database, "CREATE EXTENSION vector")
        replicas[0].run("call", "add_document", f"content=The zeppelin leaves at noon for {database}.")
        for replica in replicas:
            replica.run("model", "use", f"http://127.0.0.1:{endpoint.server_port}/v1", "--model", "letters", "--yes")
            replica.run("model", "embed")
            assert (
                json.loads(replica.run("call", "search_documents", "query=airship", "--json"))["structuredContent"].get(
                    "pending", 0
                )
                == 0
            )
        assert sum(f"for {database}" in text for text in Embeddings.texts) == 1, "each passage is embedded once"
        assert postgres.sql(database, "SELECT DISTINCT pg_typeof(embedding) FROM toolcrib_vectors") == kind


def compose_file(_):
    (SCRATCH / "compose.yaml").write_text(example("yaml"))
    subprocess.run(
        ["docker-compose", "config", "--quiet"], cwd=SCRATCH, env={**os.environ, "STORE_PASSWORD": "any"}, check=True
    )


CHECKS = [compose_file, sharing, outage, moving, vectors, replicas_under_load, document_tests]
database = Postgres()
try:
    for check in [check for check in CHECKS if check.__name__ in sys.argv[1:] or len(sys.argv) == 1]:
        check(database)
        for running in list(Replica.running):
            running.stop()
        print(f"{check.__name__} passed", flush=True)
finally:
    for running in list(Replica.running):
        running.stop()
    database.crash()
