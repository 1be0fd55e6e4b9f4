"""PostgreSQL for pandas, polars, DuckDB and Spark, through pgflume's ADBC driver."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from adbc_driver_manager import AdbcConnection, AdbcDatabase, dbapi

if TYPE_CHECKING:
    from . import spark as spark

__all__ = ["connect", "driver_path"]


def driver_path() -> str:
    """The driver's file, for any ADBC driver manager."""
    return str(Path(__file__).with_name("libadbc_driver_pgflume.so"))


class _Cursor(dbapi.Cursor):
    def adbc_ingest(self, *arguments: Any, **named: Any) -> int:  # noqa: ANN401
        # The manager would leave the last ingest's schema in force.
        unset = {"adbc.ingest.target_catalog": "", "adbc.ingest.target_db_schema": ""}
        self.adbc_statement.set_options(**unset)
        return super().adbc_ingest(*arguments, **named)

    def close(self) -> None:
        try:
            super().close()  # type: ignore[no-untyped-call,unused-ignore]
        finally:
            self._closed = True  # Also after it has reported a write that failed.


class _Connection(dbapi.Connection):
    def cursor(self, *arguments: Any, **named: Any) -> dbapi.Cursor:  # noqa: ANN401
        made = super().cursor(*arguments, **named)
        made.__class__ = _Cursor  # Its constructor differs between the manager's versions.
        return made


def connect(
    uri: str = "",
    db_kwargs: Mapping[str, str] | None = None,
    conn_kwargs: Mapping[str, str] | None = None,
    *,
    autocommit: bool = False,
) -> dbapi.Connection:
    """A DB-API connection.

    `uri` is a libpq conninfo, a URI or a database's name, and the PG* variables give what it leaves
    out. The two mappings are ADBC's options of the database and of the connection.
    """
    with contextlib.ExitStack() as on_failure:
        options = {"driver": driver_path(), "uri": uri, **(db_kwargs or {})}
        database = on_failure.enter_context(AdbcDatabase(**options))
        session = on_failure.enter_context(AdbcConnection(database, **(conn_kwargs or {})))
        made = _Connection(database, session, autocommit=autocommit)
        on_failure.pop_all()
    return made


if not TYPE_CHECKING:

    def __getattr__(name: str) -> ModuleType:
        """Imports `spark` only for those who use it."""
        if name != "spark":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return importlib.import_module(f"{__name__}.spark")
