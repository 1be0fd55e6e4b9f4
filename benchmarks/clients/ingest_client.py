"""Usage: ingest_client.py LIBRARY MODE CONNINFO FILE

Loads an Arrow file's batches, from memory, into the table `loaded`. Prints the cost as JSON, from
connecting to the commit. MODE is `adbc` or `load_arrow`, and LIBRARY the built pgflume_arrow.cpp.
"""

from __future__ import annotations

import ctypes
import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable

import pyarrow as pa  # type: ignore[import]

Ingest = Callable[[str, "pa.RecordBatchReader"], None]


def pgflume(library: str) -> Ingest:
    load_stream = ctypes.CDLL(library).load_stream

    def ingest(conninfo: str, batches: pa.RecordBatchReader) -> None:
        stream = (ctypes.c_void_p * 5)()
        batches._export_to_c(ctypes.addressof(stream))
        if load_stream(conninfo.encode(), b"loaded", stream) != 0:
            sys.exit(1)

    return ingest


def adbc() -> Ingest:
    from adbc_driver_postgresql import dbapi  # type: ignore[import]

    def ingest(conninfo: str, batches: pa.RecordBatchReader) -> None:
        with dbapi.connect(conninfo) as db, db.cursor() as cursor:
            cursor.adbc_ingest("loaded", batches, mode="append")
            db.commit()

    return ingest


def with_plain_uuids(table: pa.Table) -> pa.Table:
    """ADBC 0.11 takes a uuid only as a binary of any length."""
    for at, field in enumerate(table.schema):
        if getattr(field.type, "storage_type", field.type) == pa.binary(16):
            chunks = [getattr(each, "storage", each).cast(pa.binary()) for each in table[at].chunks]
            table = table.set_column(at, field.name, pa.chunked_array(chunks))
    return table


def main(library: str, mode: str, conninfo: str, path: str) -> None:
    ingest = adbc() if mode == "adbc" else pgflume(library)
    table = pa.ipc.open_file(pa.OSFile(path)).read_all()
    if mode == "adbc":
        table = with_plain_uuids(table)
    ingest(conninfo, table.slice(0, 1).to_reader())  # The peer imports more at its first call.
    subprocess.run(["psql", "-Xq", conninfo, "-c", "truncate loaded"], check=True)
    before, start = resource.getrusage(resource.RUSAGE_SELF), time.perf_counter()
    ingest(conninfo, table.to_reader())
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF)
    user = after.ru_utime - before.ru_utime
    cpu = user + after.ru_stime - before.ru_stime
    print(json.dumps({"rows": table.num_rows, "user": user, "cpu": cpu, "wall": wall}))


main(*sys.argv[1:])
