"""A data source for Spark 4, which reads in parallel as of one moment, and writes all rows or none.

Spark plans in a short-lived process, and keeps the plan for all actions on a DataFrame. So neither
a snapshot nor a query's filters can be part of it. A task gets both when it starts, from the
`keeper` in the process that registered this source.
"""

from __future__ import annotations

import contextlib
import copyreg
import json
from abc import ABCMeta
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from adbc_driver_manager import DataError, _reader
from pyspark import SparkContext, TaskContext
from pyspark.sql import SparkSession, datasource
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from ..casts import with_cast_advice
from . import catalog, keeper
from .link import KeeperLink
from .scan import Scan
from .staging import clear_staging
from .write import Writer

__all__ = ["DataSource", "clear_staging"]

_HIDDEN_OPTIONS = "spark.sql.redaction.options.regex"
_URI_OPTION = "|(?i:^uri$)"


class _Linking(ABCMeta):
    """Has the class take the keeper's address along when Spark sends it to a worker."""

    link: KeeperLink | None = None


class DataSource(datasource.DataSource, metaclass=_Linking):
    """Reads a `table` or a `query` at `uri`, or writes a `table`. The manual lists the other options."""

    def __init__(self, options: dict[str, str]) -> None:
        super().__init__(options)
        self._link = _Linking.link

    @classmethod
    def name(cls) -> str:
        return "pgflume"

    def schema(self) -> StructType:
        of_new_table = catalog.options_of_new_table(self.options)
        scan = Scan.from_options(self.options if of_new_table is None else of_new_table)
        schema = _spark_schema(scan.describe().schema)
        if of_new_table is not None:
            catalog.add_mark(schema)
        return schema

    def _keeper(self) -> KeeperLink:
        if self._link is None:
            raise RuntimeError(
                "pgflume must be registered from the Python process that runs Spark's driver, "
                "so not through Spark Connect"
            )
        return self._link

    def writer(self, schema: StructType, overwrite: bool) -> datasource.DataSourceWriter:
        return Writer(self.options, to_arrow_schema(schema), overwrite, self._keeper())

    def reader(self, schema: StructType) -> datasource.DataSourceReader:
        link = self._keeper()
        is_named = Scan.is_named_by(self.options)
        mark = "" if is_named else catalog.mark_of(schema)
        if not is_named and not mark:
            raise ValueError(
                "give pgflume the option table or query, and no schema or list of columns: it takes "
                "those from the server"
            )
        token, options = json.loads(link.ask("register", options=dict(self.options), mark=mark))
        scan = Scan.from_options(options)
        shape = scan.describe().schema
        if schema.simpleString() != _spark_schema(shape).simpleString():
            raise ValueError(
                "the columns have changed since CREATE TABLE: drop Spark's table and create it again"
                if mark
                else "pgflume takes its schema from the server: give none, and cast afterwards"
            )
        return _Reader(scan, shape, link, token)


def _spark_schema(shape: pa.Schema) -> StructType:
    return from_arrow_schema(shape, prefer_timestamp_ntz=True)


def _source_linked_to(link: KeeperLink | None) -> type[DataSource]:
    _Linking.link = link
    return DataSource


def _hide_uris() -> None:
    """A write's plan shows its options. Spark hides a `password`, but not a `uri` that holds one."""
    for session in {SparkSession.getActiveSession(), SparkSession._instantiatedSession}:
        hidden = str(session.conf.get(_HIDDEN_OPTIONS)) if session else _URI_OPTION
        if session and _URI_OPTION not in hidden:
            session.conf.set(_HIDDEN_OPTIONS, hidden + _URI_OPTION)


def _reduce_source(source: type) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    context = SparkContext._active_spark_context
    if context:
        _hide_uris()
    return _source_linked_to, (keeper.link_for(context) if context else _Linking.link,)


copyreg.pickle(_Linking, _reduce_source)


@dataclass
class _Reader(datasource.DataSourceReader):
    scan: Scan
    shape: pa.Schema
    link: KeeperLink
    token: str

    def partitions(self) -> list[datasource.InputPartition]:
        return [datasource.InputPartition(number) for number in range(self.scan.partitions)]

    def read(self, partition: datasource.InputPartition) -> Iterator[pa.RecordBatch]:
        task = TaskContext.get()
        assert task is not None
        descriptor = self.link.ask(
            "partition",
            token=self.token,
            number=partition.value,
            attempt=task.attemptNumber(),
            stage=task.stageId(),
            execution=task.getLocalProperty("spark.sql.execution.id"),
        )
        try:
            yield from self._batches(bytes.fromhex(descriptor))
        except DataError as failure:
            advice = "give the option text_columns={}, or cast it in the query".format
            raise ValueError(with_cast_advice(failure, advice)) from None

    def _batches(self, descriptor: bytes) -> Iterator[pa.RecordBatch]:
        with self.scan.login.connect() as db:
            handle = db.adbc_connection.read_partition(descriptor)
            # Unlike pyarrow's reader, the manager's raises errors that have the driver's details.
            with contextlib.closing(_reader.AdbcRecordBatchReader._import_from_c(handle.address)) as batches:
                if batches.schema.names != self.shape.names:
                    raise RuntimeError("the columns have changed since load(): load the table again")
                for batch in batches:
                    yield _as_planned(batch, self.shape)


def _as_planned(batch: pa.RecordBatch, shape: pa.Schema) -> pa.RecordBatch:
    """Only Spark's own types for the same values are cast to, as an integer for an OID."""
    for sent, planned in zip(batch.schema, shape, strict=True):
        if sent.metadata[b"pgflume.sql_type"] != planned.metadata[b"pgflume.sql_type"]:
            raise RuntimeError(f"the type of {sent.name} has changed since load(): load the table again")
    columns = [column.cast(field.type) for column, field in zip(batch.columns, shape, strict=True)]
    return pa.RecordBatch.from_arrays(columns, schema=shape)
