"""PostgreSQL for pandas, polars, DuckDB and Spark, through pgflume's ADBC driver."""

from __future__ import annotations

import enum
import importlib
from typing import TYPE_CHECKING

from . import dbapi as dbapi
from .dbapi import *  # noqa: F403
from .reading import Stream, read

if TYPE_CHECKING:
    from . import spark as spark

    __version__: str

__all__ = ["ConnectionOptions", "StatementOptions", "Stream", "read"]
__all__ += dbapi.__all__


class ConnectionOptions(enum.Enum):
    """The names of a connection's options, beside ADBC's own."""

    INGEST_ROUND = "pgflume.ingest.round"
    TRANSACTION_STATUS = "adbc.postgresql.transaction_status"


class StatementOptions(enum.Enum):
    """The names of a statement's options, beside ADBC's own."""

    BATCH_SIZE_HINT_BYTES = "adbc.postgresql.batch_size_hint_bytes"
    INGEST_KEY = "pgflume.ingest.key"
    INGEST_ON_CONFLICT = "pgflume.ingest.on_conflict"
    INGEST_ROUND = "pgflume.ingest.round"
    INGEST_TRUNCATE = "pgflume.ingest.truncate"
    USE_COPY = "adbc.postgresql.use_copy"


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Finds `spark` and `__version__` only for those who use them, since both take time."""
        if name == "spark":
            return importlib.import_module(f"{__name__}.spark")
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version(__name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
