"""What must hold on every database server. Each dialect's tests inherit these."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from client import Client, Json, ToolError
from scene import Home

SCRATCH, BINARY = Path(os.environ["SCRATCH"]), Path(os.environ["TOOLCRIB"])
# It has every character that means something in a URL.
PASSWORD = "p@ss/w:rd?#%41 hunter2"
TRUSTED, STRANGER = (f"sslrootcert={SCRATCH}/{name}/certificate.pem" for name in ("tls", "stranger"))
TABLES = [
    "CREATE TABLE owners (id int PRIMARY KEY, name varchar(20) NOT NULL UNIQUE)",
    "CREATE TABLE pets (id int PRIMARY KEY, age int DEFAULT 1, owner int, FOREIGN KEY (owner) REFERENCES owners (id))",
    "CREATE TABLE digits (d int)",
    """CREATE VIEW numbers AS SELECT a.d * 1000 + b.d * 100 + c.d * 10 + e.d AS n
       FROM digits a, digits b, digits c, digits e""",
    "INSERT INTO owners VALUES (1, 'Zoë 😀')",
    "INSERT INTO pets VALUES (1, 3, 1), (2, 5, 1)",
    "INSERT INTO digits VALUES " + ", ".join(f"({digit})" for digit in range(10)),
]
# Far more than anything takes. It only ends a hung check.
PATIENCE = 120


def eventually(condition: Callable[[], object]) -> None:
    started = time.monotonic()
    while not condition():
        assert time.monotonic() - started < PATIENCE, "it never happened"
        time.sleep(0.05)


class ServerTests:
    """The user `app` may write, so that only the transaction stops it. `reader` is the role that the manual gives."""

    scheme: str
    dialect: str
    port: int
    # The mark of the first parameter.
    mark: str
    # A query that outlasts every test.
    endless: str
    writes: tuple[str, ...]

    @classmethod
    def admin(cls, sql: str) -> list[tuple[Json, ...]]:
        raise NotImplementedError

    def running(self) -> list[int]:
        """The connections of `app` that are at work."""
        raise NotImplementedError

    def kill(self, connection: int) -> None:
        raise NotImplementedError

    @classmethod
    def manuals_role(cls, heading: str) -> list[str]:
        manual = (Path(__file__).parents[3] / "docs/database-servers.md").read_text()
        block = manual.split(f"-- {heading}\n")[1].split("```")[0].split("\n\n")[0]
        return [line.replace("…", PASSWORD) for line in block.splitlines()]

    def url(self, options: str = "", user: str = "app", host: str = "127.0.0.1") -> str:
        return f"{self.scheme}://{user}:${{SHOP}}@{host}:{self.port}/shop?{options}"

    def serve(self, url: str = "", settings: str = "timeout = '280s'", password: str = PASSWORD) -> Client:
        root = SCRATCH / f"home-{time.monotonic_ns()}"
        self.home = Home(BINARY, root, Path(os.environ["TOOLCRIB_HOME"]) / "cache", f"[components.sql]\n{settings}\n")
        command = [BINARY, "--home", root, "secret", "set", "SHOP"]
        subprocess.run(command, input=password, text=True, check=True, capture_output=True)
        granted = self.home.run("grant", "sql", "--databases", f"shop={url or self.url()}")
        assert granted.returncode == 0, granted.stderr
        logged = ["sh", "-c", f'exec "$@" --log-level trace 2>{root}/server.log', "-"]
        self.client = self.enterContext(self.home.serve(under=logged))
        return self.client

    def rows(self, query: str, *parameters: Json) -> Json:
        return self.client.call("query_sql", query=query, parameters=parameters)["rows"]

    def refusal(self, query: str) -> str:
        with self.assertRaises(ToolError, msg=query) as caught:
            self.rows(query)
        return str(caught.exception)

    def start_endless_query(self) -> int:
        self.client.write(self.client.encode("tools/call", {"name": "query_sql", "arguments": {"query": self.endless}}))
        eventually(self.running)
        return self.running()[0]

    def test_parameters_stay_values(self) -> None:
        self.serve()
        query = f"SELECT id FROM owners WHERE name = {self.mark}"
        self.assertEqual(self.rows(query, "Zoë 😀"), [[1]])
        self.assertEqual(self.rows(query, "' OR '' = '"), [])
        self.assertEqual(self.rows(f"SELECT id FROM pets WHERE age > {self.mark}; ", 4), [[2]])
        self.assertIn(f"1 needed, 0 given. Give `parameters` as an array for `{self.mark}`", self.refusal(query))

    def test_no_statement_writes_even_for_a_user_who_may(self) -> None:
        self.serve()
        self.assertIn("read-only", self.refusal("DELETE FROM pets"))
        for statement in (
            "COMMIT",
            "COMMIT; DELETE FROM pets",
            "SELECT 1; COMMIT; DELETE FROM pets",
            "SET TRANSACTION READ WRITE",
            "DROP TABLE pets",
            "TRUNCATE pets",
            "CREATE TABLE made (a int)",
            "CREATE TEMPORARY TABLE made (a int)",
            "SELECT wipe()",
            "CALL commit_and_wipe()",
            *self.writes,
        ):
            self.refusal(statement)
            self.assertEqual(self.admin("SELECT count(*) FROM pets"), [(2,)], statement)
        self.assertEqual(self.admin("SELECT 1 FROM information_schema.tables WHERE table_name = 'made'"), [])
        self.assertEqual(self.rows("SELECT count(*) FROM pets"), [[2]])

    def test_the_role_in_the_manual_can_query_and_describe(self) -> None:
        client = self.serve(self.url(user="reader"))
        self.assertEqual(self.rows("SELECT count(*) FROM pets"), [[2]])
        self.assertEqual([table.get("error") for table in client.call("describe_database")["tables"]], [None] * 4)

    def test_pages_hold_each_row_once(self) -> None:
        client, seen, offset = self.serve(), [], 0
        while offset is not None:
            page = client.call("query_sql", query="SELECT n FROM numbers WHERE n < 2500 ORDER BY n", offset=offset)
            seen, offset = seen + [n for (n,) in page["rows"]], page.get("next_offset")
        self.assertEqual(seen, list(range(2500)))

    def test_a_page_of_a_trillion_rows_comes_and_the_rest_is_stopped(self) -> None:
        page = self.serve().call("query_sql", query="SELECT a.n FROM numbers a, numbers b, numbers c")
        self.assertEqual((len(page["rows"]), page["next_offset"]), (1000, 1000))
        eventually(lambda: not self.running())

    def test_a_script_gets_every_row(self) -> None:
        code = "result = sum(n for (n,) in query_sql('SELECT n FROM numbers')['rows'])"
        client = self.serve(settings="[components.python]\ntimeout = '280s'")
        self.assertEqual(client.call("run_python", code=code)["result"], sum(range(10_000)))

    def test_cancelling_stops_the_query_on_the_server(self) -> None:
        client = self.serve()
        self.start_endless_query()
        client.notify("notifications/cancelled", {"requestId": client.last_id})
        eventually(lambda: not self.running())
        self.assertEqual(self.rows("SELECT 1"), [[1]])

    def test_the_deadline_stops_the_query_on_the_server_even_if_toolcrib_is_killed(self) -> None:
        self.serve().call("query_sql", query="SELECT 1")
        client = self.serve(settings="timeout = '3s'")
        self.assertIn("timed out", self.refusal(self.endless))
        eventually(lambda: not self.running())
        self.start_endless_query()
        client.process.kill()
        eventually(lambda: not self.running())

    def test_a_lost_connection_costs_one_call(self) -> None:
        client = self.serve()
        self.kill(self.start_endless_query())
        self.assertIn("connection to the server was lost", json.dumps(client.read()))
        self.assertEqual(self.rows("SELECT 1"), [[1]])

    def test_the_password_is_in_no_output_log_or_audit_record(self) -> None:
        for password, works in ((PASSWORD, True), ("wrong hunter2", False)):
            client = self.serve(password=password)
            calls = (("query_sql", {"query": "SELECT 1"}), ("describe_database", {}))
            results = [client.request("tools/call", {"name": name, "arguments": given}) for name, given in calls]
            self.assertEqual([not result.get("isError") for result in results], [works, works], results)
            runs = [self.home.run(*words) for words in (["doctor"], ["list"], ["inspect", "sql"], ["log"])]
            self.assertEqual("its database `shop`" in runs[0].stdout + runs[0].stderr, not works)
            files = [(self.home.root / name).read_text() for name in ("server.log", "config.toml", "data/audit.jsonl")]
            self.assertNotIn("hunter2", repr([results, runs, files]))

    def test_a_missing_secret_costs_only_its_database(self) -> None:
        self.serve()
        self.home.run("secret", "remove", "SHOP")
        run = self.home.run("call", "query_sql", "query=SELECT 1", "database=shop")
        self.assertIn("toolcrib secret set SHOP", run.stderr)
        self.assertEqual(
            json.loads(self.home.run("call", "query_sql", "query=SELECT 1", "database=:memory:").stdout)["rows"], [[1]]
        )

    def test_a_description_has_the_dialect_columns_keys_and_counts(self) -> None:
        client = self.serve()
        overview = client.call("describe_database")
        self.assertEqual((overview["dialect"], overview["dialects"]), (self.dialect, {"shop": self.dialect}))
        tables = {table["name"]: table for table in overview["tables"]}
        pets = tables["pets"]
        self.assertEqual((pets["row_count"], pets["foreign_keys"]), (2, ["(owner) REFERENCES owners(id)"]))
        self.assertEqual((pets["columns"][0]["primary_key"], pets["columns"][1]["default"]), (True, "1"))
        self.assertRegex(tables["owners"]["indexes"][0], r"^UNIQUE \w+ \(name\)$")
        self.assertEqual(tables["numbers"]["kind"], "view")
        self.assertIn("FOREIGN KEY", client.call("describe_database", table="pets")["tables"][0]["sql"])
        self.assertIn(
            "CREATE TABLE", client.request("resources/read", {"uri": "sql://schema/shop"})["contents"][0]["text"]
        )

    def test_an_error_names_the_next_step(self) -> None:
        self.serve()
        self.assertIn("The tables are: pets, ", self.refusal("SELECT * FROM pet"))
        self.assertIn("The columns of pets are: age, ", self.refusal("SELECT aeg FROM pets"))
        self.assertIn(f"The dialect is {self.dialect}", self.refusal("PRAGMA table_info(pets)"))
        self.assertIn("but not with it", self.refusal("SELECT * FROM pets, 'visits.csv'"))
        self.assertTrue(self.rows("EXPLAIN SELECT * FROM pets"))

    def check_tls(self, query: str) -> None:
        """`query` says whether its connection is encrypted."""
        for options, is_encrypted in (("", 1), ("sslmode=require", 1), (TRUSTED, 1), ("sslmode=disable", 0)):
            self.serve(self.url(options))
            self.assertEqual(self.rows(query), [[is_encrypted]], options)
        self.serve(self.url(f"{TRUSTED}&sslmode=verify-ca", host="localhost"))
        self.assertEqual(self.rows(query), [[1]])
        for url in (self.url(STRANGER), self.url("sslmode=verify-full"), self.url(TRUSTED, host="localhost")):
            self.serve(url)
            self.assertIn("invalid peer certificate", self.refusal(query))
