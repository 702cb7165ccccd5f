"""Writes the Parquet samples in this folder with pyarrow and DuckDB. They are committed; tests do not run this."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).resolve().parent
MOMENT = datetime(2026, 3, 15, 9, 30, 0, 250000)

# Each has a second row of NULL.
COLUMNS = {
    "flag": (True, pa.bool_()),
    "small": (-7, pa.int8()),
    "large": (2**63 - 1, pa.int64()),
    "unsigned": (2**32 - 1, pa.uint32()),
    "huge": (2**64 - 1, pa.uint64()),
    "single": (0.1, pa.float32()),
    "price": (Decimal("-0.05"), pa.decimal128(18, 2)),
    "exact": (Decimal("12345678901234567890.123"), pa.decimal128(38, 3)),
    "zip": ("01067", pa.string()),
    "bytes": (b"\x00\xff\x80", pa.binary()),
    "id": (UUID(int=255).bytes, pa.uuid()),
    "day": (date(1969, 12, 31), pa.date32()),
    "clock": (time(9, 30), pa.time64("us")),
    "local": (MOMENT, pa.timestamp("ns")),
    "utc": (MOMENT.replace(tzinfo=UTC), pa.timestamp("ms", "UTC")),
    "tags": (["a", None], pa.list_(pa.string())),
    "owner": ({"name": "Zoë", "born": date(2000, 1, 2)}, pa.struct({"name": pa.string(), "born": pa.date32()})),
    "counts": ([("k", 1)], pa.map_(pa.string(), pa.int32())),
}

if __name__ == "__main__":
    table = pa.table({name: pa.array([value, None], kind) for name, (value, kind) in COLUMNS.items()})
    bare = {"store_schema": False, "write_statistics": False}
    pq.write_table(table, HERE / "types-snappy.parquet", **bare)
    packed = {"compression": "zstd", "data_page_version": "2.0", "store_decimal_as_integer": True}
    pq.write_table(table, HERE / "types-zstd.parquet", row_group_size=1, **packed, **bare)
    numbers = pa.table({"n": [n % 10 for n in range(40_000)], "at": pa.array([MOMENT] * 40_000)})
    pq.write_table(numbers, HERE / "long.parquet", compression="zstd", use_deprecated_int96_timestamps=True, **bare)
    duckdb.execute("COPY (SELECT [interval 1 day] AS waits) TO ?", [str(HERE / "intervals.parquet")])
