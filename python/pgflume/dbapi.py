"""The DB-API 2.0 module: the classes of ADBC's manager, fitted to pgflume's driver."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import sys
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import TracebackType
from typing import Any, Literal

import pyarrow
from adbc_driver_manager import AdbcConnection, AdbcDatabase, AdbcStatusCode
from adbc_driver_manager import dbapi as manager
from adbc_driver_manager.dbapi import (
    BINARY,
    DATETIME,
    NUMBER,
    ROWID,
    STRING,
    DatabaseError,
    DataError,
    Date,
    DateFromTicks,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
    Time,
    TimeFromTicks,
    Timestamp,
    TimestampFromTicks,
    Warning,  # noqa: A004
)

from . import _tuples, pandas_calls
from .frames import as_frame
from .interrupts import Interruptible, passes_interrupt_on
from .parameters import as_batch, is_arrow, quoted, without_placeholders
from .rows import Batch, Row, Rows

__all__ = [
    "BINARY", "DATETIME", "NUMBER", "ROWID", "STRING", "Binary", "Connection", "Cursor", "DataError",
    "DatabaseError", "Date", "DateFromTicks", "Error", "IntegrityError", "InterfaceError", "InternalError",
    "NotSupportedError", "OperationalError", "ProgrammingError", "Time", "TimeFromTicks", "Timestamp",
    "TimestampFromTicks", "UpsertCounts", "Warning", "apilevel", "connect", "driver_path", "paramstyle",
    "threadsafety",
]  # fmt: skip

apilevel = "2.0"
threadsafety = 1
paramstyle = "pyformat"
Binary = bytes

# Gives a pattern for the schema in which a name without one finds its table. No schema's name is empty.
_VISIBLE_SCHEMA = r"""
select coalesce(pg_catalog.min(pg_catalog.regexp_replace(nspname, '[\\%_]', '\\\&', 'g')), '')
from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = relnamespace
where relname = $1 and nspname = any (pg_catalog.current_schemas(false))"""
# Stands for a statement whose result is there already.
_EXECUTED: Any = object()


def driver_path() -> str:
    """The driver's file, for any ADBC driver manager."""
    return str(Path(__file__).with_name("libadbc_driver_pgflume.so"))


@dataclasses.dataclass(frozen=True)
class UpsertCounts:
    """What became of an upsert's rows. Each row counts once."""

    inserted: int
    updated: int
    # The stored row had these values, or a later row with the same key took this one's place.
    unchanged: int
    # Left out by `on_conflict="skip"`, or by a trigger.
    skipped: int


class Cursor(manager.Cursor):
    """Runs statements, each to its end, and gives their rows as tuples or as Arrow."""

    # polars asks for Arrow only from classes whose module has the name of an ADBC package.
    __module__ = manager.__name__

    def __init__(self, connection: Connection, adbc_stmt_kwargs: Mapping[str, Any] | None = None) -> None:
        # The result's stream, until something needs pyarrow's reader of it. Tuples do not.
        self._stream: Any = None
        super().__init__(connection)
        self._statement = self._stmt
        self._stmt = self._waiting = Interruptible(self._statement)  # type: ignore[assignment]
        self._has_lent_reader = False
        self._rows: Rows | None = None
        self._statement.set_options(**(adbc_stmt_kwargs or {}))

    @property
    def _results(self) -> Any:  # noqa: ANN401
        """The manager's object for the result. Making it would take a third of a look-up's time."""
        if self._stream is not None:
            # Its constructor differs between releases, so the manager's `execute` is left to call it.
            executed, self._stream = (self._stream, self._rowcount), None
            self._waiting.execute_query = lambda: executed  # type: ignore[attr-defined]
            super().execute(_EXECUTED)
        return self._imported

    @_results.setter
    def _results(self, results: Any) -> None:  # noqa: ANN401
        self._imported = results

    def _has_result(self) -> bool:
        return self._stream is not None or self._imported is not None

    @property
    def adbc_statement(self) -> Any:  # noqa: ANN401
        return self._statement

    def adbc_cancel(self) -> None:
        self._statement.cancel()

    @property
    @passes_interrupt_on
    def rowcount(self) -> int:
        """The rows that the statement has returned or changed. Asking runs it to its end."""
        if self._rowcount < 0 and self._has_result():
            self._count_rows()
        return self._rowcount

    def _count_rows(self) -> None:
        self._rowcount = self._waiting.wait_for(self._statement.get_option_int, "pgflume.row_count")

    def _leave_result(self) -> None:
        """Drops the unread rows here, since no Ctrl-C could stop that in the reader's destructor."""
        stream, left = self._stream, self._imported
        self._stream = self._imported = self._rows = None
        if stream is not None:
            self._waiting.wait_for(_tuples.release_stream, stream.address)
        elif left is not None and not self._has_lent_reader:
            self._waiting.wait_for(left.close)
        self._has_lent_reader = False
        self._rowcount = -1

    def _prepare_execute(self, operation: Any, parameters: Any = None) -> None:  # noqa: ANN401
        if operation is _EXECUTED:
            return
        self._leave_result()
        if parameters is not None and not is_arrow(parameters):
            if len(parameters) > 0:
                operation, parameters = as_batch(operation, [parameters])
            else:
                operation, parameters = without_placeholders(operation), None
        if not isinstance(operation, str):
            self._statement.set_substrait_plan(operation)  # The driver refuses it.
        if operation != self._last_query:
            self._statement.set_sql_query(operation)
            self._last_query = operation
        if parameters is not None:
            self._bind(parameters)

    @passes_interrupt_on
    def execute(self, operation: bytes | str, parameters: Any = None) -> Cursor:  # type: ignore[override,unused-ignore]  # noqa: ANN401
        if not pandas_calls.is_dropping(operation):
            self._prepare_execute(operation, parameters)
            self._stream, self._rowcount = self._waiting.wait_for(self._statement.execute_query)
        return self

    @passes_interrupt_on
    def executemany(self, operation: Any, seq_of_parameters: Any) -> None:  # noqa: ANN401
        self._leave_result()
        if not is_arrow(seq_of_parameters):
            operation, seq_of_parameters = as_batch(operation, seq_of_parameters)
        if seq_of_parameters is None:
            self._rowcount = 0
        else:
            super().executemany(operation, seq_of_parameters)

    @passes_interrupt_on
    def executescript(self, operation: str) -> None:
        self._leave_result()
        super().executescript(operation)

    @passes_interrupt_on
    def adbc_ingest(self, *arguments: Any, **named: Any) -> int:  # noqa: ANN401
        self._leave_result()
        # The manager would leave the last ingest's schema in force.
        unset = {"adbc.ingest.target_catalog": "", "adbc.ingest.target_db_schema": ""}
        self._statement.set_options(**unset)
        self._last_query = None
        if "mode" in named:
            named["mode"] = pandas_calls.ingest_mode(named["mode"])
        return super().adbc_ingest(*arguments, **named)

    @passes_interrupt_on
    def adbc_execute_partitions(self, operation: Any, parameters: Any = None) -> Any:  # noqa: ANN401
        where = ""
        with contextlib.suppress(Error):  # The option may not be set.
            where = self._statement.get_option("pgflume.partition.where")
        # If the condition has the first placeholder, the statement's percent signs are its own.
        if "$1" in where and parameters is not None and not is_arrow(parameters):
            parameters = as_batch(where, [parameters])[1]
        return super().adbc_execute_partitions(operation, parameters)

    @passes_interrupt_on
    def adbc_read_partition(self, partition: bytes) -> None:
        self._leave_result()
        self._statement.set_options(**{"pgflume.reads_partition": "true"})
        super().adbc_read_partition(partition)

    def fetch_record_batch(self) -> Any:  # noqa: ANN401
        reader = super().fetch_record_batch()
        self._has_lent_reader = True
        begun = self._rows.take_rest_of_batch() if self._rows else []
        if not begun:
            return reader
        return pyarrow.RecordBatchReader.from_batches(reader.schema, itertools.chain(begun, reader))

    adbc_execute_schema = passes_interrupt_on(manager.Cursor.adbc_execute_schema)

    @passes_interrupt_on
    def fetch_arrow_table(self) -> pyarrow.Table:
        table = super().fetch_arrow_table()
        begun = self._rows.take_rest_of_batch() if self._rows else []
        return pyarrow.Table.from_batches([*begun, *table.to_batches()]) if begun else table

    def fetch_df(self) -> Any:  # noqa: ANN401
        return as_frame(self.fetch_arrow_table())

    @property
    def rownumber(self) -> int | None:
        return self._rows.taken if self._rows else super().rownumber

    def fetchall(self) -> list[Row]:
        return self.fetchmany(sys.maxsize)

    def fetchone(self) -> Row | None:
        rows = self.fetchmany(1)
        return rows[0] if rows else None

    @passes_interrupt_on
    def fetchmany(self, size: int | None = None) -> list[Row]:
        if self._rows is None:
            if not self._has_result():
                raise ProgrammingError(
                    "there is no result to fetch", status_code=AdbcStatusCode.INVALID_STATE
                )
            self._rows = Rows()
        return self._rows.take(self.arraysize if size is None else size, self._next_batch)

    def _next_batch(self) -> Batch:
        if self._stream is not None:
            found = self._waiting.wait_for(_tuples.next_batch, self._stream.address)
            # A stream that has failed does so again below, where the manager words its error.
            if found is not None:
                return found
        # Later releases of the manager make their reader only when it is asked for.
        reader = getattr(self._results, "reader", None) or self._results._reader
        try:
            batch = self._waiting.wait_for(reader.read_next_batch)
        except StopIteration:
            return (None, None), -1
        return batch.__arrow_c_array__(), len(batch)

    @passes_interrupt_on
    def close(self) -> None:
        if self._closed:
            return
        # Nobody can commit any more, so the statement need not reach its end.
        if sys.is_finalizing():
            self.adbc_cancel()
        try:
            if self._has_result():
                if self._has_lent_reader:
                    # A consumer such as DuckDB may still be reading ahead, on a thread of its own.
                    self._statement.set_options(**{"pgflume.gives_up_rows": "true"})
                else:
                    self._leave_result()
                self._count_rows()
            self._stream = self._imported = self._rows = None
            super().close()  # type: ignore[no-untyped-call,unused-ignore]
        finally:
            self._closed = True  # The statement is gone also if it has reported a failure.

    def __exit__(
        self, kind: type[BaseException] | None, cause: BaseException | None, trace: TracebackType | None
    ) -> None:
        if isinstance(cause, KeyboardInterrupt) and not self._closed:
            self.adbc_cancel()
        self.close()


class Connection(manager.Connection):
    """One session with the server."""

    __module__ = manager.__name__  # The reason is the cursor's.

    def __init__(self, *arguments: Any, **named: Any) -> None:  # noqa: ANN401
        self._own_cursors: weakref.WeakSet[Cursor] = weakref.WeakSet()
        super().__init__(*arguments, **named)

    def cursor(self, *, adbc_stmt_kwargs: Mapping[str, Any] | None = None) -> Cursor:
        made = Cursor(self, adbc_stmt_kwargs)
        self._own_cursors.add(made)
        return made

    def upsert(
        self,
        table_name: str,
        data: Any,  # noqa: ANN401
        key: str | Sequence[str] = (),
        *,
        on_conflict: Literal["update", "skip"] = "update",
        db_schema_name: str | None = None,
        temporary: bool = False,
    ) -> UpsertCounts:
        """Ingests Arrow data or a frame, and updates or skips each row whose key is in the table.

        `key` names the columns of a unique key, or a unique index. The default is the primary key.
        """
        options = {"pgflume.ingest.on_conflict": on_conflict, "pgflume.ingest.key": quoted(key)}
        with self.cursor() as cursor:
            cursor.adbc_statement.set_options(**options)
            cursor.adbc_ingest(table_name, data, "append", db_schema_name=db_schema_name, temporary=temporary)
            names = (f"pgflume.ingest.{each.name}" for each in dataclasses.fields(UpsertCounts))
            return UpsertCounts(*map(cursor.adbc_statement.get_option_int, names))

    def close(self) -> None:
        """Closes the cursors too. The transaction is rolled back, so their statements are cancelled."""
        if self._closed:
            return
        self._conn.cancel()
        for cursor in list(self._own_cursors):
            with contextlib.suppress(Error):
                cursor.close()
        super().close()

    @passes_interrupt_on
    def commit(self) -> None:
        # pandas and polars commit whatever the mode is.
        if not self._commits_by_itself():
            Interruptible(self._conn).wait_for(self._conn.commit)

    @passes_interrupt_on
    def rollback(self) -> None:
        if not self._commits_by_itself():
            Interruptible(self._conn).wait_for(self._conn.rollback)

    def _commits_by_itself(self) -> bool:
        return self._conn.get_option("adbc.connection.autocommit") == "true"

    def __del__(self) -> None:
        # The garbage collector forgets the cursors first. Their handles then free the session.
        with contextlib.suppress(Error, RuntimeError):
            super().__del__()

    def adbc_get_objects(self, **filters: Any) -> Any:  # noqa: ANN401
        if filters.get("db_schema_filter") is None and pandas_calls.is_looking_for_table():
            with self.cursor() as cursor:
                cursor.execute(_VISIBLE_SCHEMA, (filters["table_name_filter"],))
                filters["db_schema_filter"] = cursor.fetch_arrow_table()[0][0].as_py()
        return super().adbc_get_objects(**filters)

    def adbc_clone(self) -> Connection:
        session = AdbcConnection(self.adbc_database, **(self._conn_kwargs or {}))
        return Connection(self._db, session, self._conn_kwargs)


def connect(
    uri: str = "",
    db_kwargs: Mapping[str, str] | None = None,
    conn_kwargs: Mapping[str, str] | None = None,
    *,
    autocommit: bool = False,
) -> Connection:
    """A DB-API connection.

    `uri` is a libpq conninfo, a URI or a database's name, and the PG* variables give what it leaves
    out. The two mappings are ADBC's options of the database and of the connection.
    """
    with contextlib.ExitStack() as on_failure:
        options = {"driver": driver_path(), "uri": uri, **(db_kwargs or {})}
        database = on_failure.enter_context(AdbcDatabase(**options))
        session = on_failure.enter_context(AdbcConnection(database, **(conn_kwargs or {})))
        made = Connection(database, session, dict(conn_kwargs or {}), autocommit=autocommit)
        on_failure.pop_all()
    return made
