"""Reads a table or a query over several connections, as one stream of Arrow's batches."""

from __future__ import annotations

import contextlib
import threading
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow
from adbc_driver_manager import AdbcStatement, AdbcStatusCode, DataError, ProgrammingError, _reader

from .casts import with_cast_advice
from .dbapi import connect
from .frames import as_frame
from .interrupts import Interruptible, passes_interrupt_on
from .parameters import ParameterSet, as_batch, quoted

# No SQL can hold this byte.
_SEPARATOR = "\0"


@passes_interrupt_on
def read(
    uri: str,
    table: str | None = None,
    *,
    query: str | None = None,
    jobs: int = 1,
    columns: str | Sequence[str] | None = None,
    where: str = "",
    parameters: ParameterSet = (),
    split_by: str = "",
    snapshot: str = "",
    casts: Mapping[str, str] | None = None,
    db_kwargs: Mapping[str, str] | None = None,
) -> Stream:
    """Reads a table, a view or a query over up to `jobs` connections: each row once, as of one moment.

    `uri` and `db_kwargs` are as for `connect`. `table` is a name as SQL writes it, and never a query.
    `parameters` fill the placeholders of `query` and `where`. A query or a view is read in parallel
    only by the ranges of the column `split_by`. `snapshot` is an id from `pg_export_snapshot()`, and
    `casts` maps a column to `text`, `double` or `decimal(P,S)`.
    """
    if bool(table) == bool(query):
        raise _refusal("read() takes either a table's name or query=")
    if columns is not None and len(columns) == 0:
        raise _refusal("columns is empty: name some, or leave it out to read all")
    sql, values = query or "", None
    names = quoted(() if columns is None else columns)
    if _SEPARATOR in f"{table}{sql}{where}{names}{split_by}":
        raise _refusal("SQL and names cannot hold a NUL byte")
    if len(parameters) > 0:
        both, values = as_batch(sql + _SEPARATOR + where, [parameters])
        sql, where = both.split(_SEPARATOR)
    options = {
        "pgflume.read.jobs": str(jobs),
        "pgflume.read.table": table or "",
        "pgflume.read.columns": names,
        "pgflume.read.snapshot": snapshot,
        "pgflume.partition.where": where,
        "pgflume.partition.split_by": split_by,
        **{f"pgflume.cast.{name}": cast for name, cast in (casts or {}).items()},
    }
    with contextlib.ExitStack() as handles:
        db = handles.enter_context(connect(uri, db_kwargs, autocommit=True))
        statement = handles.enter_context(AdbcStatement(db.adbc_connection))
        statement.set_options(**options)
        statement.set_sql_query(sql)
        if values is not None:
            statement.bind(values)
        handle, _ = Interruptible(statement).wait_for(statement.execute_query)
        # Unlike pyarrow's reader, the manager's raises errors that have the driver's details.
        batches = _reader.AdbcRecordBatchReader._import_from_c(handle.address)
        handles.callback(batches.close)
        return Stream(_Jobs(statement, batches, handles.pop_all()))


def _refusal(message: str, status: AdbcStatusCode = AdbcStatusCode.INVALID_ARGUMENT) -> ProgrammingError:
    return ProgrammingError(message, status_code=status)


class _Jobs:
    """The driver's side of a stream. A consumer such as DuckDB reads it on a thread of its own."""

    def __init__(self, statement: AdbcStatement, batches: Any, handles: contextlib.ExitStack) -> None:  # noqa: ANN401
        self.schema: pyarrow.Schema = batches.schema
        self._statement = statement
        self._batches = batches
        self._handles = handles
        self._is_open = True
        self._reading = threading.RLock()
        self._closing = threading.RLock()

    def next(self) -> pyarrow.RecordBatch:
        with self._reading:
            if not self._is_open:
                raise _refusal(
                    "the stream has failed or was closed: call read() again", AdbcStatusCode.INVALID_STATE
                )
            try:
                return Interruptible(self._statement).wait_for(self._batches.read_next_batch)
            except DataError as failure:
                advice = "give read() casts={{{!r}: 'text'}}, or cast it in the query".format
                failure.args = (with_cast_advice(failure, advice),)
                raise

    def close(self) -> None:
        with self._closing:
            if not self._is_open:
                return
            self._is_open = False
            self._statement.cancel()  # Another thread may be waiting for a batch.
            with self._reading:
                self._handles.close()


class Stream:
    """The batches of a `read()`, in no set order. It can be read once.

    pyarrow, polars and DuckDB take it as it is. Closing or dropping it stops the jobs.
    """

    def __init__(self, jobs: _Jobs) -> None:
        self.schema: pyarrow.Schema = jobs.schema
        self._jobs = jobs
        self._close = weakref.finalize(self, jobs.close)
        self._is_whole = False
        self._has_consumer = False

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Stream:
        return self

    @passes_interrupt_on
    def __next__(self) -> pyarrow.RecordBatch:
        """After a failure or an early `close()`, this goes on raising an error."""
        if self._is_whole:
            raise StopIteration
        try:
            return self._jobs.next()
        except BaseException as ending:
            self._is_whole = isinstance(ending, StopIteration)
            self.close()
            raise

    def read_all(self) -> pyarrow.Table:
        self._claim()
        with self:
            return pyarrow.Table.from_batches(self, self.schema)

    def read_pandas(self, **options: Any) -> Any:  # noqa: ANN401
        """The options are those of pyarrow's `to_pandas`."""
        return as_frame(self.read_all(), **options)

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        batches = pyarrow.RecordBatchReader.from_batches(self.schema, _Consumer(self))
        return batches.__arrow_c_stream__(requested_schema)

    def _claim(self) -> None:
        """A second consumer would take the rows that the first has left for the whole."""
        if self._has_consumer or self._is_whole:
            raise _refusal("the stream has been read: call read() again", AdbcStatusCode.INVALID_STATE)
        self._has_consumer = True


class _Consumer:
    """A library may ask for the stream just to see its schema, so only a first batch claims it."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._has_claimed = False

    def __iter__(self) -> _Consumer:
        return self

    def __next__(self) -> pyarrow.RecordBatch:
        if not self._has_claimed:
            self._stream._claim()
            self._has_claimed = True
        return next(self._stream)

    def __del__(self) -> None:
        if self._has_claimed:
            self._stream.close()
