import os
import unittest

import psycopg
from client import Json
from common import PASSWORD, SCRATCH, TABLES, ServerTests


class PostgreSQL(ServerTests, unittest.TestCase):
    scheme, dialect, port, mark = "postgresql", "PostgreSQL", int(os.environ["POSTGRESQL_PORT"]), "$1"
    endless = "SELECT pg_sleep(1000)"
    writes = (
        "DELETE FROM pets RETURNING id",
        "WITH gone AS (DELETE FROM pets RETURNING id) SELECT * FROM gone",
        "EXPLAIN ANALYZE DELETE FROM pets",
        "SELECT * INTO made FROM pets",
        "SELECT * FROM pets FOR UPDATE",
        "SELECT set_config('transaction_read_only', 'off', false), wipe()",
        "SELECT nextval('tickets')",
        "DO $$ BEGIN COMMIT; DELETE FROM pets; END $$",
        "CALL commit_and_count(NULL)",
        f"COPY pets TO '{SCRATCH}/postgresql/pets'",
    )

    @classmethod
    def admin(cls, sql: str, database: str = "shop") -> list[tuple[Json, ...]]:
        with psycopg.connect(f"postgresql://postgres:admin@127.0.0.1:{cls.port}/{database}", autocommit=True) as link:
            cursor = link.execute(sql)
            return cursor.fetchall() if cursor.description else []

    @classmethod
    def setUpClass(cls) -> None:
        cls.admin("CREATE DATABASE shop", "postgres")
        escape = "LANGUAGE plpgsql AS 'BEGIN COMMIT; SET TRANSACTION READ WRITE; DELETE FROM pets; COMMIT; END'"
        for statement in (
            *TABLES,
            f"CREATE ROLE app LOGIN SUPERUSER PASSWORD '{PASSWORD}'",
            "ALTER ROLE app SET DateStyle = German",
            "CREATE SEQUENCE tickets",
            "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM pets RETURNING 1'",
            f"CREATE PROCEDURE commit_and_wipe() {escape}",
            f"CREATE PROCEDURE commit_and_count(INOUT n int) {escape}",
            *cls.manuals_role("PostgreSQL"),
        ):
            cls.admin(statement)

    def running(self) -> list[int]:
        busy = "state = 'active' AND now() - query_start > '0.3 s'"
        return [pid for (pid,) in self.admin(f"SELECT pid FROM pg_stat_activity WHERE usename = 'app' AND {busy}")]

    def kill(self, connection: int) -> None:
        self.admin(f"SELECT pg_terminate_backend({connection})")

    def test_tls(self) -> None:
        self.check_tls("SELECT ssl::int FROM pg_stat_ssl WHERE pid = pg_backend_pid()")

    def test_values_arrive_intact(self) -> None:
        self.serve()
        blob = {"type": "blob", "length": 3, "base64": "AP+A"}
        for expression, expected in {
            "true": True,
            "NULL::int": None,
            "9007199254740993": "9007199254740993",
            "12.50": 12.5,
            "12345678901234567890.123456789": "12345678901234567890.123456789",
            "'NaN'::numeric": "NaN",
            "0.1::float8 + 0.2": 0.1 + 0.2,
            "0.1::float4": 0.1,
            "'-Infinity'::float8": "-Infinity",
            "date '2026-03-01'": "2026-03-01",
            "timestamp '2026-03-01 09:30:00.000001'": "2026-03-01 09:30:00.000001",
            "timestamptz '2026-03-01 09:30+02' AT TIME ZONE 'UTC'": "2026-03-01 07:30:00",
            "interval '1 month 2 hours'": "1 mon 02:00:00",
            "'{\"n\": 12345678901234567890}'::jsonb": '{"n": 12345678901234567890}',
            r"'\x00ff80'::bytea": blob,
            r"ARRAY['\x00ff80'::bytea]": [blob],
            "ARRAY[[1, NULL], [3, 9007199254740993]]": [[1, None], [3, "9007199254740993"]],
            r"ARRAY['NULL', NULL, '', 'a,b', '{\"}', '007']": ["NULL", None, "", "a,b", '{\\"}', "007"],
            "ARRAY[true, false]": [True, False],
            "'{}'::int[]": [],
            "'[0:1]={7,8}'::int[]": [7, 8],
            "int4range(1, 5)": "[1,5)",
        }.items():
            self.assertEqual(repr(self.rows(f"SELECT {expression}")), repr([[expected]]))
        given = [["a\\", '"', None], blob, True, "12345678901234567890.5"]
        self.assertEqual(self.rows("SELECT $1::text[], $2::bytea, $3::bool, $4::numeric", *given), [given])

    def test_what_a_read_only_transaction_lets_through_is_rolled_back(self) -> None:
        client = self.serve()
        for query in ("EXPLAIN ANALYZE CREATE TABLE made AS SELECT 1", "SELECT lo_create(0)"):
            client.request("tools/call", {"name": "query_sql", "arguments": {"query": query}})
        self.assertEqual(self.admin("SELECT to_regclass('made'), count(*) FROM pg_largeobject_metadata"), [(None, 0)])

    def test_only_the_role_keeps_a_query_from_the_servers_files(self) -> None:
        self.serve()
        self.assertTrue(self.rows("SELECT pg_read_file('PG_VERSION')"))
        self.serve(self.url(user="reader"))
        self.assertIn("permission denied", self.refusal("SELECT pg_read_file('PG_VERSION')"))

    def test_names_are_described_as_sql_takes_them(self) -> None:
        self.admin('CREATE SCHEMA sales; CREATE TABLE sales."Order Lines" AS SELECT 1 AS "Qty"')
        self.addCleanup(self.admin, "DROP SCHEMA sales CASCADE")
        (table,) = self.serve().call("describe_database", table="sales.order lines")["tables"]
        self.assertEqual(self.rows(f"SELECT {table['columns'][0]['name']} FROM {table['name']}"), [[1]])

    def test_a_row_of_any_size_cannot_fill_the_hosts_memory(self) -> None:
        self.serve()
        self.assertIn("too big", self.refusal("SELECT repeat('x', 140000000)"))
