"""What one `load()` reads, and how its types become Spark's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
from adbc_driver_manager import dbapi

from .. import connect

_OPTIONS = {"uri", "table", "query", "split_by", "partitions", "text_columns"}
_TABLE_NAME = "select (pg_catalog.pg_identify_object(1259, $1::pg_catalog.regclass, 0)).identity"


@dataclass(frozen=True)
class Description:
    sql: str
    # As Spark gets the batches. Each field has its SQL type in its metadata.
    schema: pa.Schema
    casts: dict[str, str]


@dataclass(frozen=True)
class Scan:
    uri: str = field(repr=False)
    table: str
    query: str
    split_by: str
    partitions: int
    text_columns: tuple[str, ...]

    @staticmethod
    def from_options(options: Mapping[str, str]) -> Scan:
        given = {name.lower(): value for name, value in options.items()}
        if unknown := sorted(given.keys() - _OPTIONS):
            raise ValueError(f"pgflume has no option {unknown[0]}: it has {', '.join(sorted(_OPTIONS))}")
        table, query, split_by = (given.get(name, "") for name in ("table", "query", "split_by"))
        if bool(table) == bool(query):
            raise ValueError("give pgflume either the option table or the option query")
        can_split = bool(table or split_by)
        count = given.get("partitions", "8" if can_split else "1")
        if not count.isdecimal() or int(count) < 1:
            raise ValueError(f"partitions is a number from 1 up, not {count!r}")
        if int(count) > 1 and not can_split:
            raise ValueError(
                "a query has several partitions only with split_by, a column of numbers or dates"
            )
        texts = tuple(name.strip() for name in given.get("text_columns", "").split(",") if name.strip())
        return Scan(given.get("uri", ""), table, query, split_by, int(count), texts)

    def describe(self) -> Description:
        with connect(self.uri, autocommit=True) as db, db.cursor() as cursor:
            return self._describe(cursor)

    def _describe(self, cursor: dbapi.Cursor) -> Description:
        sql = self.query
        if self.table:
            cursor.execute(_TABLE_NAME, (self.table,))
            sql = f"table {cursor.fetchall()[0][0]}"
        foreign = [each.name for each in cursor.adbc_execute_schema(sql) if _needs_text(each.type)]
        casts = {f"pgflume.cast.{name}": "text" for name in (*foreign, *self.text_columns)}
        cursor.adbc_statement.set_options(**casts)
        fields = [each.with_type(_for_spark(each.type)) for each in cursor.adbc_execute_schema(sql)]
        return Description(sql, pa.schema(fields), casts)

    def split(self, cursor: dbapi.Cursor, where: str, values: Sequence[str]) -> list[bytes]:
        """The partitions' descriptors, whose snapshot lasts until the cursor is closed."""
        described = self._describe(cursor)
        cursor.adbc_statement.set_options(
            **{
                "pgflume.partitions": str(self.partitions),
                "pgflume.partition.split_by": self.split_by,
                "pgflume.partition.where": where,
            }
        )
        return cursor.adbc_execute_partitions(described.sql, list(values) or None)[0]


def _is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind))


def _needs_text(kind: pa.DataType) -> bool:
    """Spark has no uuid, and no time of day."""
    if _is_list(kind):
        return _needs_text(kind.value_type)
    kind = getattr(kind, "storage_type", kind)
    return bool(pa.types.is_fixed_size_binary(kind) or pa.types.is_time(kind))


def _for_spark(kind: pa.DataType) -> pa.DataType:
    if _is_list(kind):
        return pa.list_(_for_spark(kind.value_type))
    return pa.int64() if kind == pa.uint32() else getattr(kind, "storage_type", kind)
