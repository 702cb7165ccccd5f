"""The libraries' values as results and arguments, and numbers that must not be wrong."""

import contextlib
import sqlite3

from sandbox import SandboxTest, run_natively

SALES = "sales = pd.DataFrame({'region': ['north', 'south', 'north'], 'units': [3, 5, None]})\n"


class Results(SandboxTest):
    def test_each_kind_of_value_has_a_faithful_form(self) -> None:
        forms: dict[str, object] = {
            "sales.tail(1)": [{"index": 2, "region": "north", "units": None}],
            "sales.head(1)": [{"region": "north", "units": 3}],
            "sales['units']": [3, 5, None],
            "sales.groupby('region')['units'].sum()": {"north": 3, "south": 5},
            "sales.set_index('region')['units'][::2]": [{"region": "north", "units": n} for n in (3, None)],
            "sales.groupby('region').agg(['max']).head(1)": [{"region": "north", "units_max": 3}],
            "sales.value_counts().head(1)": [{"region": "north", "units": 3, "count": 1}],
            "pd.DataFrame([[1, 2]], columns=['id', 'id'])": [{"id": 1, "id.1": 2}],
            "pd.DataFrame({'id': [2**62 + 1], 'x': np.float32([0.1])})": [{"id": 2**62 + 1, "x": 0.1}],
            "pd.Series(pd.to_datetime(['2024-03-01 09:30', None]))": ["2024-03-01T09:30:00", None],
            "pd.Series([1], pd.PeriodIndex(['2024-03'], freq='M'))": {"2024-03": 1},
            "[sales.columns, sales['region'].unique()]": [["region", "units"], ["north", "south"]],
            "pd.Series([1, None], dtype='Int64')": [1, None],
            "sales.head(0)": [],
            "np.arange(4).reshape(2, 2)": [[0, 1], [2, 3]],
            "np.array(['2024-03-01', 'NaT'], 'M8[ns]')": ["2024-03-01T00:00:00", None],
            "np.ma.masked_equal([1, 2], 2)": [1, None],
            "np.array([(1, 0.5)], [('n', int), ('x', float)])": [{"n": 1, "x": 0.5}],
            "{np.int64(1): [np.True_, np.float32(0.1), np.array(2), np.float64('inf')]}": {
                "1": [True, 0.1, 2, "Infinity"]
            },
        }
        for expression, expected in forms.items():
            with self.subTest(expression):
                self.assertEqual(self.result(f"{SALES}result = {expression}"), expected)

    def test_a_huge_frame_is_refused_as_a_result_and_summarised_as_a_last_expression(self) -> None:
        self.assertIn("1,000,000 values", self.error("result = pd.DataFrame({'n': range(10**6)})"))
        self.assertIn("[1000000 rows x 1 columns]", self.result("pd.DataFrame({'n': range(10**6)})"))

    def test_a_traceback_holds_only_the_scripts_lines(self) -> None:
        error = self.error(f"{SALES}sales['price']")
        self.assertIn("KeyError: 'price'", error)
        self.assertEqual(error.count('File "'), 1, error)


class Tools(SandboxTest):
    def test_arguments_take_frames_series_and_scalars(self) -> None:
        reply = self.reply(
            f"{SALES}totals = sales.groupby('region')['units'].sum()\n"
            "write_file(path='a.csv', data=totals.to_frame())\n"
            "series = [{'values': totals}, {'values': np.array([1, np.nan])}]\n"
            "draw_chart(kind='bar', labels=totals.index, series=series, width=np.int64(400))"
        )
        self.assertEqual(len(reply.pictures), 1)
        self.assertEqual(
            (self.sandbox.workspace / "a.csv").read_text().split(), ["region,units", "north,3.0", "south,5.0"]
        )

    def test_a_query_becomes_a_dataframe_with_all_its_rows(self) -> None:
        with contextlib.closing(sqlite3.connect(self.sandbox.workspace / "shop.db")) as database, database:
            database.execute("CREATE TABLE sales(n, code)")
            database.executemany("INSERT INTO sales VALUES (?, '007')", [(n,) for n in range(5000)])
        query = "query_dataframe('SELECT * FROM sales WHERE n >= ?', parameters=[np.int64(1)])"
        found = self.result(f"sales = {query}; [sales.shape, sales['n'].sum(), sales['code'][0]]")
        self.assertEqual(found, [[4999, 2], sum(range(5000)), "007"])
        self.assertIn("ToolError", self.error("query_dataframe('DELETE FROM sales')"))

    def test_a_querys_long_integers_keep_their_digits_beside_nulls_and_floats(self) -> None:
        query = f"query_dataframe('SELECT {2**60 + 1} AS id, {2**60 + 1} AS mixed UNION ALL SELECT NULL, 0.5')"
        self.assertEqual(self.result(query), [{"id": 2**60 + 1, "mixed": 2**60 + 1}, {"id": None, "mixed": 0.5}])

    def test_a_querys_blobs_are_bytes_and_its_text_stays_text(self) -> None:
        query = f"query_dataframe(\"SELECT x'00ff' AS raw, '{2**60}' AS code, 9e999 AS far\")"
        self.assertEqual(self.result(f"repr({query}.values.tolist())"), rf"[[b'\x00\xff', '{2**60}', inf]]")


class Numbers(SandboxTest):
    def test_the_default_integer_has_64_bits(self) -> None:
        self.assertEqual(self.result("np.arange(100000).sum()"), 4_999_950_000)
        made = "np.array(1), np.zeros(1, int), np.int_(1), np.True_ + 1, np.abs(1), np.random.randint(0, 2**40, 1)"
        self.assertEqual(self.result(f"{{str(value.dtype) for value in ({made})}}"), ["int64"])

    def test_a_position_beyond_32_bits_is_refused_and_does_not_wrap(self) -> None:
        for use in ("a[far]", "a.take(far)", "a.put(far, 0)", "a[:1].repeat(far)", "np.bincount(far)", "a.flat[far]"):
            with self.subTest(use):
                self.reply(f"a, far = np.arange(3), np.array([1]); {use}")
                self.assertIn("IndexError", self.error(f"a, far = np.arange(3), np.array([2**32 + 1]); {use}"))

    def test_arithmetic_on_positions_warns_when_it_overflows(self) -> None:
        for use in ("r * r", "r**2", "r**3", "r + (2**31 - 1000)", "-r - (2**31 - 1000)", "r @ r", "r.dot(r)"):
            with self.subTest(use):
                self.assertEqual(self.reply(f"r = np.arange(100).argsort(); {use};").stdout, "")
                self.assertIn("overflow", self.reply(f"r = np.arange(100_000).argsort(); {use};").stdout)

    def test_arrays_go_to_files_and_come_back(self) -> None:
        self.reply("np.arange(10**6).tofile('a.bin'); np.savez_compressed('a.npz', n=np.fromfile('a.bin', int))")
        self.assertEqual((self.sandbox.workspace / "a.bin").stat().st_size, 8 * 10**6)
        self.assertEqual(self.result("np.load('a.npz')['n'].sum()"), sum(range(10**6)))

    def test_scalars_can_be_copied(self) -> None:
        self.assertEqual(self.result("import copy; copy.copy(np.float64(1.5))"), 1.5)

    def test_a_singular_matrix_and_integer_division_by_zero_are_reported(self) -> None:
        self.assertIn("LinAlgError", self.error("np.linalg.inv(np.ones((2, 2)))"))
        self.assertIn("divide by zero", self.reply("np.arange(2) // 0").stdout)

    def test_random_numbers_differ_between_calls_unless_they_are_seeded(self) -> None:
        for draw in (
            "np.random.rand()",
            "np.random.default_rng().random()",
            "pd.Series(range(999)).sample(9).tolist()",
        ):
            with self.subTest(draw):
                self.assertNotEqual(self.result(draw), self.result(draw))
        self.assertEqual(self.result("np.random.seed(0); np.random.randint(100, size=3)"), [44, 47, 64])

    def test_a_seed_gives_the_integers_that_it_gives_natively(self) -> None:
        draws = """
            binomial(100,.6 geometric(.5 hypergeometric(20,20,10 logseries(.5 multinomial(20,[.5,.5]
            negative_binomial(100,.5 poisson(1e12 zipf(2 randint(2**40 choice(2**33
        """
        prints = (f"print(repr(np.random.{draw}, size=200)))" for draw in draws.split())
        code = "\n".join(["import numpy as np; np.random.seed(1)", *prints])
        self.assertEqual(self.reply(code).stdout, run_natively(code, self.sandbox.workspace))
