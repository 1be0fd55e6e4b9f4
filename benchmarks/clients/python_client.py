"""Usage: python_client.py DRIVER fetch|stream CONNINFO SQL [--save FILE | --verify FILE]
       python_client.py DRIVER ingest CONNINFO FILE

Uses an ADBC driver, given by its file, through DB-API. Prints the cost as JSON, from connecting to
the end: the interpreter's start-up, the imports and the reading of FILE are left out. `fetch` makes
a pyarrow table, `stream` binds 0 to $1 and drops each batch, and `ingest` fills the table `loaded`.
"""

from __future__ import annotations

import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable

import pyarrow as pa  # type: ignore[import]
from adbc_driver_manager import dbapi  # type: ignore[import]


def fetch(driver: str, conninfo: str, sql: str) -> pa.Table:
    with dbapi.connect(driver=driver, db_kwargs={"uri": conninfo}) as db, db.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetch_arrow_table()


def stream(driver: str, conninfo: str, sql: str) -> int:
    with dbapi.connect(driver=driver, db_kwargs={"uri": conninfo}) as db, db.cursor() as cursor:
        cursor.execute(sql, (0,))
        return sum(batch.num_rows for batch in cursor.fetch_record_batch())


def ingest(driver: str, conninfo: str, table: pa.Table) -> int:
    with dbapi.connect(driver=driver, db_kwargs={"uri": conninfo}) as db, db.cursor() as cursor:
        cursor.adbc_ingest("loaded", table, mode="append")
        db.commit()
    return int(table.num_rows)


def storage(column: pa.ChunkedArray) -> pa.Array:
    values = column.combine_chunks()
    return getattr(values, "storage", values)


def with_plain_uuids(table: pa.Table) -> pa.Table:
    """Apache's 0.11 takes a uuid only as a binary of any length."""
    for at, field in enumerate(table.schema):
        if getattr(field.type, "storage_type", field.type) == pa.binary(16):
            chunks = [getattr(each, "storage", each).cast(pa.binary()) for each in table[at].chunks]
            table = table.set_column(at, field.name, pa.chunked_array(chunks))
    return table


def read_file(path: str) -> pa.Table:
    return pa.ipc.open_file(pa.OSFile(path)).read_all()


def verify(ours: pa.Table, theirs: pa.Table) -> None:
    """The peer has other types, such as strings for numerics. These casts refuse to round."""
    for name, column, other in zip(ours.schema.names, ours.columns, theirs.columns, strict=True):
        if not storage(column).equals(storage(other).cast(storage(column).type)):
            sys.exit(f"the values of the column {name} differ")


def print_cost(work: Callable[[], int]) -> None:
    before, start = resource.getrusage(resource.RUSAGE_SELF), time.perf_counter()
    rows = work()
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF)
    user = after.ru_utime - before.ru_utime
    print(
        json.dumps({"rows": rows, "user": user, "cpu": user + after.ru_stime - before.ru_stime, "wall": wall})
    )


def main(driver: str, mode: str, conninfo: str, subject: str, flag: str = "", path: str = "") -> None:
    fetch(driver, conninfo, "select 1")  # The manager imports more at its first call.
    if mode == "ingest":
        table = read_file(subject) if "pgflume" in driver else with_plain_uuids(read_file(subject))
        ingest(driver, conninfo, table.slice(0, 1))
        subprocess.run(["psql", "-Xq", conninfo, "-c", "truncate loaded"], check=True)
        print_cost(lambda: ingest(driver, conninfo, table))
    elif mode == "stream":
        print_cost(lambda: stream(driver, conninfo, subject))
    elif flag == "--verify":
        verify(fetch(driver, conninfo, subject), read_file(path))
    elif flag == "--save":
        table = fetch(driver, conninfo, subject)
        with pa.ipc.new_file(path, table.schema) as file:
            file.write_table(table)
    else:
        print_cost(lambda: int(fetch(driver, conninfo, subject).num_rows))


main(*sys.argv[1:])
