"""Writes a DataFrame: its tasks stage their rows, and then one load takes those of the winners."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import datasource

from .. import Connection
from .link import KeeperLink
from .scan import Login, known_options
from .staging import Attempt, Staging

_ROUND = "pgflume.ingest.round"
_OPTIONS = {"uri", "user", "password", "table", "staging_schema", _ROUND}
_PLACE = """
select nspname, relname from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = relnamespace
where c.oid = $1::pg_catalog.regclass"""


@dataclass
class _Staged(datasource.WriterCommitMessage):
    attempt: Attempt


class Writer(datasource.DataSourceArrowWriter):
    """Spark makes it in a planner's process, and sends copies to the tasks and to the commit."""

    def __init__(
        self, options: Mapping[str, str], shape: pa.Schema, replaces: bool, link: KeeperLink
    ) -> None:
        given = known_options(options, _OPTIONS)
        if not given.get("table"):
            raise ValueError("to write, give pgflume the option table")
        login = Login.from_options(given)
        self._shape = shape
        self._replaces = replaces
        self._rounds = given.get(_ROUND, "false")
        self._link = link
        with login.connect(autocommit=False) as db, db.cursor() as cursor:
            self._schema, self._table = cursor.execute(_PLACE, (given["table"],)).fetchall()[0]
            # This trial is rolled back. It refuses columns that do not match before any task has run.
            self._load(db, shape.empty_table().to_reader(), replaces=False)
        self._staging = Staging.new(login, given.get("staging_schema") or self._schema)
        link.ask("register_write", **dataclasses.asdict(self._staging))

    def _load(self, db: Connection, rows: pa.RecordBatchReader, replaces: bool) -> None:
        with db.cursor() as cursor:
            cursor.adbc_statement.set_options(
                **{_ROUND: self._rounds, "pgflume.ingest.truncate": str(replaces).lower()}
            )
            cursor.adbc_ingest(self._table, rows, "append", db_schema_name=self._schema)

    def write(self, iterator: Iterator[pa.RecordBatch]) -> datasource.WriterCommitMessage:
        task = TaskContext.get()
        assert task is not None
        execution = task.getLocalProperty("spark.sql.execution.id")
        self._link.ask("stage", name=self._staging.name, execution=execution)
        return _Staged(self._staging.store(iterator))

    def commit(self, messages: Sequence[datasource.WriterCommitMessage | None]) -> None:
        attempts = [each.attempt for each in messages if isinstance(each, _Staged)]
        if len(attempts) != len(messages):
            raise RuntimeError("Spark asked for a commit although a task has not succeeded")
        self._link.ask("end_reading", name=self._staging.name)
        login = self._staging.login
        with login.connect(autocommit=False) as source, login.connect() as target:
            batches = self._staging.batches_of(attempts, source)
            with contextlib.closing(batches):
                # Only the tasks know the time zone that Spark gives its timestamps.
                first = list(itertools.islice(batches, 1))
                shape = first[0].schema if first else self._shape
                rows = pa.RecordBatchReader.from_batches(shape, itertools.chain(first, batches))
                self._load(target, rows, self._replaces)
        self._staging.drop()

    def abort(self, messages: Sequence[datasource.WriterCommitMessage | None]) -> None:
        self._staging.drop()
