"""PostgreSQL for pandas, polars, DuckDB and Spark, through pgflume's ADBC driver."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from adbc_driver_manager import dbapi

if TYPE_CHECKING:
    from . import spark as spark

__all__ = ["connect", "driver_path"]


def driver_path() -> str:
    """The driver's file, for any ADBC driver manager."""
    return str(Path(__file__).with_name("libadbc_driver_pgflume.so"))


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
    return dbapi.connect(
        driver=driver_path(),
        db_kwargs={"uri": uri, **(db_kwargs or {})},
        conn_kwargs=dict(conn_kwargs or {}),
        autocommit=autocommit,
    )


if not TYPE_CHECKING:

    def __getattr__(name: str) -> ModuleType:
        """Imports `spark` only for those who use it."""
        if name != "spark":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return importlib.import_module(f"{__name__}.spark")
