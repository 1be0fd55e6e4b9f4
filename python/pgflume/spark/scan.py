"""What one `load()` reads, and how its types become Spark's."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa
from adbc_driver_manager import dbapi

from .. import Connection, connect

_OPTIONS = {
    "uri",
    "user",
    "password",
    "table",
    "query",
    "parameters",
    "split_by",
    "partitions",
    "text_columns",
}
_TABLE_NAME = "select (pg_catalog.pg_identify_object(1259, $1::pg_catalog.regclass, 0)).identity"
_OWN_SETTING = re.compile(r"(?:^|\s)(?:-c\s*|--)([\w$]+\.[\w$.]+)=")


def known_options(options: Mapping[str, str], known: set[str]) -> dict[str, str]:
    """Gives them with their names in lower case."""
    given = {name.lower(): value for name, value in options.items()}
    if unknown := sorted(given.keys() - known):
        raise ValueError(f"pgflume has no option {unknown[0]}: it has {', '.join(sorted(known))}")
    return given


@dataclass(frozen=True)
class Login:
    uri: str = field(repr=False)
    user: str
    password: str = field(repr=False)

    @staticmethod
    def from_options(given: Mapping[str, str]) -> Login:
        return Login(*(given.get(name, "") for name in ("uri", "user", "password")))

    def connect(self, autocommit: bool = True) -> Connection:
        named = (("username", self.user), ("password", self.password))
        return connect(self.uri, {name: value for name, value in named if value}, autocommit=autocommit)


@dataclass(frozen=True)
class Condition:
    """Its placeholders follow those of the scan's own parameters."""

    sql: str = ""
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class Description:
    sql: str
    # As Spark gets the batches. Each field has its SQL type in its metadata.
    schema: pa.Schema
    casts: dict[str, str]


@dataclass(frozen=True)
class Scan:
    login: Login
    table: str
    query: str
    parameters: tuple[str, ...]
    split_by: str
    partitions: int
    text_columns: tuple[str, ...]

    @staticmethod
    def is_named_by(options: Mapping[str, str]) -> bool:
        """Whether they say what to read. Those of a table in Spark's catalog do not."""
        return any(name.lower() in ("table", "query") for name in options)

    @staticmethod
    def from_options(options: Mapping[str, str]) -> Scan:
        given = known_options(options, _OPTIONS)
        table, query, split_by = (given.get(name, "") for name in ("table", "query", "split_by"))
        if bool(table) == bool(query):
            raise ValueError("give pgflume either the option table or the option query")
        parameters = _parse_parameters(given.get("parameters", "[]"))
        if parameters and table:
            raise ValueError("the option parameters is for a query, not for a table")
        can_split = bool(table or split_by)
        count = given.get("partitions", "8" if can_split else "1")
        if not count.isdecimal() or int(count) < 1:
            raise ValueError(f"partitions is a number from 1 up, not {count!r}")
        if int(count) > 1 and not can_split:
            raise ValueError(
                "a query has several partitions only with split_by, a column of numbers or dates"
            )
        texts = tuple(name.strip() for name in given.get("text_columns", "").split(",") if name.strip())
        return Scan(Login.from_options(given), table, query, parameters, split_by, int(count), texts)

    def describe(self) -> Description:
        with self.login.connect() as db, db.cursor() as cursor:
            return self._describe(cursor)

    def _describe(self, cursor: dbapi.Cursor) -> Description:
        sql = self.query
        if self.table:
            cursor.execute(_TABLE_NAME, (self.table,))
            sql = f"table {cursor.fetchall()[0][0]}"
        values = self.parameters or None
        foreign = [each.name for each in cursor.adbc_execute_schema(sql, values) if _needs_text(each.type)]
        casts = {f"pgflume.cast.{name}": "text" for name in (*foreign, *self.text_columns)}
        cursor.adbc_statement.set_options(**casts)
        fields = [each.with_type(_for_spark(each.type)) for each in cursor.adbc_execute_schema(sql, values)]
        return Description(sql, pa.schema(fields), casts)

    def split(self, cursor: dbapi.Cursor, where: Condition) -> list[bytes]:
        """The partitions' descriptors, whose snapshot lasts until the cursor is closed."""
        described = self._describe(cursor)
        # The session is new, so it has only the settings of its login. Executors log in alike, but
        # they do not have this process's environment.
        own_settings = _OWN_SETTING.findall(os.environ.get("PGOPTIONS", ""))
        inherited = [name for name in own_settings if _is_set(cursor, name)]
        cursor.adbc_statement.set_options(
            **described.casts,
            **{
                "pgflume.partitions": str(self.partitions),
                "pgflume.partition.split_by": self.split_by,
                "pgflume.partition.where": where.sql,
                "pgflume.partition.settings": ",".join(inherited) or "none",
            },
        )
        return cursor.adbc_execute_partitions(described.sql, (*self.parameters, *where.values) or None)[0]


def _is_set(cursor: dbapi.Cursor, setting: str) -> bool:
    """The `options` of a URI take the place of PGOPTIONS."""
    with cursor.connection.cursor() as asking:
        asking.execute("select pg_catalog.current_setting($1, true) is not null", (setting,))
        return bool(asking.fetchall()[0][0])


def _parse_parameters(text: str) -> tuple[str, ...]:
    """A number keeps its very digits. The server gives each value the type that the query asks for."""
    try:
        values = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
    except ValueError:
        values = None
    is_list = isinstance(values, list) and all(isinstance(each, str | bool) for each in values)
    if not is_list:
        raise ValueError("the option parameters is a JSON array of strings, numbers and booleans")
    return tuple(each if isinstance(each, str) else json.dumps(each) for each in values)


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
