import os
import unittest

import pymysql
from client import Json
from common import PASSWORD, SCRATCH, TABLES, ServerTests


class MySqlTests(ServerTests):
    scheme, dialect, mark = "mysql", "MySQL", "?"
    # Unlike SLEEP, this does not notice that its client has gone.
    endless = "SELECT sum(a.n + b.n + c.n) FROM numbers a, numbers b, numbers c"
    writes = (
        f"SELECT * FROM pets INTO OUTFILE '{SCRATCH}/exports/pets'",
        f"SELECT 1 INTO DUMPFILE '{SCRATCH}/exports/one'",
        f"LOAD DATA LOCAL INFILE '{SCRATCH}/tls/key.pem' INTO TABLE pets",
        "SET GLOBAL max_connections = 99",
        "/*! DELETE FROM pets */",
        "SET STATEMENT tx_read_only = 0 FOR TRUNCATE pets",
        "SET STATEMENT tx_read_only = 0 FOR DELETE FROM pets RETURNING id",
        "SET STATEMENT tx_read_only = 0 FOR SELECT wipe()",
        "BEGIN NOT ATOMIC COMMIT; SET SESSION TRANSACTION READ WRITE; DELETE FROM pets; COMMIT; SELECT 1; END",
        "EXECUTE IMMEDIATE 'DELETE FROM pets'",
    )

    @classmethod
    def admin(cls, sql: str, database: str | None = "shop") -> list[tuple[Json, ...]]:
        login = {"user": "admin", "password": "admin", "database": database}
        with (
            pymysql.connect(host="127.0.0.1", port=cls.port, autocommit=True, **login) as link,
            link.cursor() as cursor,
        ):
            cursor.execute(sql)
            return list(cursor.fetchall())

    @classmethod
    def setUpClass(cls) -> None:
        cls.admin("CREATE DATABASE shop CHARACTER SET utf8mb4", None)
        escape = "COMMIT; SET SESSION TRANSACTION READ WRITE; DELETE FROM pets; COMMIT; SELECT 1;"
        for statement in (
            *TABLES,
            f"CREATE USER app IDENTIFIED BY '{PASSWORD}'",
            "GRANT ALL ON *.* TO app",
            "CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM pets; RETURN 1; END",
            f"CREATE PROCEDURE commit_and_wipe() BEGIN {escape} END",
            *cls.manuals_role("MySQL and MariaDB"),
        ):
            cls.admin(statement)

    def running(self) -> list[int]:
        busy = "user = 'app' AND info LIKE '%numbers%'"
        return [id for (id,) in self.admin(f"SELECT id FROM information_schema.processlist WHERE {busy}")]

    def kill(self, connection: int) -> None:
        self.admin(f"KILL {connection}")

    def test_maintenance_that_returns_rows_changes_nothing(self) -> None:
        client, before = self.serve(), self.admin("SHOW CREATE TABLE digits")
        for query in (
            "OPTIMIZE TABLE digits",
            "ANALYZE TABLE digits UPDATE HISTOGRAM ON d",
            "ALTER TABLE digits ADD e int",
            "EXPLAIN ANALYZE DELETE digits FROM digits, pets",
            "ANALYZE DELETE FROM digits",
            f"EXPLAIN ANALYZE SELECT * FROM pets INTO OUTFILE '{SCRATCH}/exports/explained'",
        ):
            client.request("tools/call", {"name": "query_sql", "arguments": {"query": query}})
        self.assertEqual(
            (self.admin("SHOW CREATE TABLE digits"), self.admin("SELECT count(*) FROM digits")), (before, [(10,)])
        )
        self.assertEqual(list((SCRATCH / "exports").iterdir()), [])

    def test_values_arrive_intact(self) -> None:
        blob = {"type": "blob", "length": 3, "base64": "AP+A"}
        columns = [
            ("bigint unsigned", "18446744073709551615", "18446744073709551615"),
            ("int", "NULL", None),
            ("tinyint", "-7", -7),
            ("mediumint", "-8388608", -8388608),
            ("decimal(10, 2)", "12.50", 12.5),
            ("decimal(40, 9)", "12345678901234567890.123456789", "12345678901234567890.123456789"),
            ("float", "0.1", 0.1),
            ("double", "0.30000000000000004", 0.1 + 0.2),
            ("date", "'2026-03-01'", "2026-03-01"),
            ("datetime", "'2026-03-01'", "2026-03-01 00:00:00"),
            ("datetime(6)", "'2026-03-01 09:30:00.000001'", "2026-03-01 09:30:00.000001"),
            ("time", "'-100:30:00'", "-100:30:00"),
            ("year", "2026", 2026),
            ("bit(9)", "257", 257),
            ("json", "'{\"n\": 12345678901234567890}'", '{"n": 12345678901234567890}'),
            ("blob", "x'00ff80'", blob),
            ("text CHARACTER SET latin1", "'Zoë'", "Zoë"),
            ("enum('a', 'b')", "'b'", "b"),
        ]
        kinds, literals, expected = zip(*columns, strict=True)
        self.admin(f"CREATE TABLE kinds ({', '.join(f'c{at} {kind}' for at, kind in enumerate(kinds))})")
        self.addCleanup(self.admin, "DROP TABLE kinds")
        self.admin(f"INSERT INTO kinds VALUES ({', '.join(literals)})")
        self.serve()
        self.assertEqual(self.rows("SELECT * FROM kinds"), [list(expected)])
        self.assertEqual(self.rows("SELECT count(*) FROM kinds WHERE c15 = ?", blob), [[1]])
        self.assertIn(["pets"], self.rows("SHOW TABLES"))


class MySQL(MySqlTests, unittest.TestCase):
    port = int(os.environ["MYSQL_PORT"])

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        # Its hash join of a trillion rows gives no first row within the deadline.
        cls.admin("SET GLOBAL optimizer_switch = 'block_nested_loop=off'")

    def test_tls(self) -> None:
        status = "performance_schema.session_status"
        self.check_tls(f"SELECT variable_value != '' FROM {status} WHERE variable_name = 'Ssl_cipher'")

    def test_a_first_login_works_with_and_without_tls(self) -> None:
        for options in ("sslmode=disable", "sslmode=require"):
            self.serve(self.url(options))
            # This empties the cache of caching_sha2_password.
            self.admin("FLUSH PRIVILEGES")
            self.assertEqual(self.rows("SELECT 1"), [[1]])


class MariaDB(MySqlTests, unittest.TestCase):
    port = int(os.environ["MARIADB_PORT"])

    def test_tls_that_is_required_is_not_done_without(self) -> None:
        self.serve(self.url("sslmode=require"))
        self.assertIn("does not support TLS", self.refusal("SELECT 1"))
