"""Usage: python_read.py pgflume|connectorx DATABASE TABLE [--save FILE | --verify FILE]

Reads a table into a pyarrow table over two connections, and prints the cost as JSON, from connecting
to the end. ConnectorX is told the range of the column that splits the table, which spares it a scan.
--save writes the rows to an Arrow file, and --verify compares them with one. ConnectorX may run this
with Python 3.8.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from urllib.parse import quote

import pyarrow as pa  # type: ignore[import]

# Each table's first key splits it, and all of them order its rows.
KEYS = {"lineitem": ["orderkey", "linenumber"], "events": ["id"]}


def by_pgflume(uri: str, table: str) -> Callable[[], pa.Table]:
    read = importlib.import_module("pgflume").read
    read(uri, query="select 1").read_all()  # Both load more at their first query.
    return lambda: read(uri, table, jobs=2).read_all()


def by_connectorx(uri: str, table: str) -> Callable[[], pa.Table]:
    read, key = importlib.import_module("connectorx").read_sql, KEYS[table][0]
    ends = read(uri, f"select min({key}), max({key}) from {table}", return_type="arrow").to_pylist()[0]
    split = {"partition_on": key, "partition_num": 2, "partition_range": (ends["min"], ends["max"])}
    return lambda: read(uri, f"select * from {table}", return_type="arrow", **split)


def verify(ours: pa.Table, theirs: pa.Table) -> None:
    """The peer has other types, such as strings for uuids. These casts refuse to round."""
    for name, column, other in zip(ours.schema.names, ours.columns, theirs.columns, strict=True):
        if column.type == pa.uuid():
            is_same = [str(each) for each in column.to_pylist()] == other.to_pylist()
        else:
            is_same = column.equals(other.cast(column.type))
        if not is_same:
            sys.exit(f"the values of the column {name} differ")


def main(reader: str, database: str, table: str, flag: str = "", path: str = "") -> None:
    host = quote(os.environ["PGHOST"], safe="")
    uri = f"postgresql://{os.environ['PGUSER']}@{host}:{os.environ['PGPORT']}/{database}"
    read = (by_pgflume if reader == "pgflume" else by_connectorx)(uri, table)
    start, cpu = time.perf_counter(), time.process_time()
    rows = read()
    cost = {"wall": time.perf_counter() - start, "cpu": time.process_time() - cpu}
    order = [(key, "ascending") for key in KEYS[table]]
    if flag == "--save":
        with pa.ipc.new_file(path, rows.schema) as file:
            file.write_table(rows)
    elif flag == "--verify":
        verify(rows.sort_by(order), pa.ipc.open_file(path).read_all().sort_by(order))
    else:
        print(json.dumps({"rows": rows.num_rows, **cost}))


main(*sys.argv[1:])
