"""Usage: arrow_client.py LIBRARY MODE DATABASE SQL [--save FILE | --verify FILE]

Consumes a query's Arrow batches and prints their cost as JSON, from connecting to the last batch:
the interpreter's start-up and the imports are left out. LIBRARY is the built pgflume_arrow.cpp.
--save writes them to an Arrow file instead, and --verify compares them with such a file or a
Parquet one. ConnectorX may run it with Python 3.8.
"""

import ctypes
import json
import os
import resource
import sys
import time
from urllib.parse import quote

import pyarrow as pa


def uri(database: str) -> str:
    host = quote(os.environ["PGHOST"], safe="")
    return f"postgresql://{os.environ['PGUSER']}@{host}:{os.environ['PGPORT']}/{database}"


def pgflume(library: str):
    open_stream = ctypes.CDLL(library).open_stream

    def batches(database, sql):
        stream = (ctypes.c_void_p * 5)()
        if open_stream(uri(database).encode(), sql.encode(), stream) != 0:
            sys.exit(1)
        return pa.RecordBatchReader._import_from_c(ctypes.addressof(stream))

    return batches


def adbc():
    from adbc_driver_postgresql import dbapi

    def batches(database, sql):
        with dbapi.connect(uri(database)) as db, db.cursor() as cursor:
            cursor.execute(sql)
            yield from cursor.fetch_record_batch()

    return batches


def connectorx(return_type: str):
    from connectorx import read_sql

    return lambda database, sql: read_sql(uri(database), sql, return_type=return_type).to_batches()


def read_file(path: str) -> pa.Table:
    if path.endswith(".parquet"):
        from pyarrow.parquet import ParquetFile

        return ParquetFile(path).read()
    return pa.ipc.open_file(pa.memory_map(path)).read_all()


def storage(values: pa.ChunkedArray) -> pa.Array:
    values = values.combine_chunks()
    return values.storage if isinstance(values, pa.ExtensionArray) else values


def verify(ours: pa.Table, theirs: pa.Table) -> None:
    """The peers have other types, such as strings for numerics. These casts refuse to round."""
    for field, column, other in zip(ours.schema, ours.columns, theirs.columns, strict=True):
        column, other = storage(column), storage(other)
        if field.type == pa.uuid() and other.type in (pa.string(), pa.large_string()):
            other = pa.array(bytes.fromhex(each.replace("-", "")) for each in other.to_pylist())
        if not column.equals(other.cast(column.type)):
            sys.exit(f"the values of the column {field.name} differ")


def measure(batches, database: str, sql: str) -> dict:
    list(batches(database, "select 1"))  # The peers import and load more at their first query.
    before, start = resource.getrusage(resource.RUSAGE_SELF), time.perf_counter()
    rows = sum(batch.num_rows for batch in batches(database, sql))
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF)
    user = after.ru_utime - before.ru_utime
    return {"rows": rows, "user": user, "cpu": user + after.ru_stime - before.ru_stime, "wall": wall}


def main(library: str, mode: str, database: str, sql: str, flag: str = "", path: str = "") -> None:
    batches = {
        "arrow_stream": lambda: pgflume(library),
        "adbc": adbc,
        "connectorx": lambda: connectorx("arrow"),
    }[mode]()
    if not flag:
        print(json.dumps(measure(batches, database, sql)))
        return
    table = pa.Table.from_batches(list(batches(database, sql)))
    if flag == "--verify":
        verify(table, read_file(path))
    else:
        with pa.ipc.new_file(path, table.schema) as file:
            file.write_table(table)


main(*sys.argv[1:])
