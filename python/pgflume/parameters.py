"""Prepares Python's values and placeholders for the driver, which takes Arrow's rows and `$1`."""

from __future__ import annotations

import contextlib
import datetime
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow
from adbc_driver_manager import AdbcStatusCode, DataError, ProgrammingError

ParameterSet = Sequence[Any] | Mapping[str, Any]


def is_arrow(data: object) -> bool:
    return (
        hasattr(data, "__arrow_c_stream__")
        or hasattr(data, "__arrow_c_array__")
        or isinstance(data, pyarrow.RecordBatch | pyarrow.Table | pyarrow.RecordBatchReader)
    )


def quoted(names: str | Iterable[str]) -> str:
    """Gives one exact name, or several, as SQL writes them."""
    each = [names] if isinstance(names, str) else names
    return ", ".join('"' + name.replace('"', '""') + '"' for name in each)


def as_batch(sql: str, sets: Iterable[ParameterSet]) -> tuple[str, pyarrow.RecordBatch | None]:
    """Gives the SQL with numbered placeholders, and the sets as rows. It gives no rows for no values."""
    given = list(sets)
    if not given:
        return sql, None
    try:
        sql, rows = _by_name(sql, given) if isinstance(given[0], Mapping) else _by_position(sql, given)
        columns = list(zip(*rows, strict=True))
    except (KeyError, TypeError, ValueError) as cause:
        message = f"the parameters do not match the placeholders: {cause!r}"
        raise ProgrammingError(message, status_code=AdbcStatusCode.INVALID_ARGUMENT) from None
    if not columns:
        return sql, pyarrow.record_batch([pyarrow.nulls(len(rows))], ["none"]).select([])
    arrays = [_as_array(column, number) for number, column in enumerate(columns, 1)]
    return sql, pyarrow.RecordBatch.from_arrays(arrays, [str(place) for place in range(len(arrays))])


def without_placeholders(sql: str) -> str:
    """For SQL that was given an empty set of parameters. A lone percent sign is the SQL's own."""
    try:
        return sql % ()
    except (TypeError, ValueError):
        return sql


def _by_position(sql: str, sets: list[Any]) -> tuple[str, list[Sequence[Any]]]:
    if any(isinstance(each, str | bytes | Mapping | set) for each in sets):
        raise TypeError("each set of parameters must be a tuple or a list")
    # SQL with PostgreSQL's own placeholders always has the first, and its percent signs are its own.
    if "$1" not in sql and len(sets[0]) > 0:
        sql %= tuple(f"${number}" for number in range(1, len(sets[0]) + 1))
    return sql, sets


class _Placeholders(dict[str, str]):
    def __missing__(self, name: str) -> str:
        return self.setdefault(name, f"${len(self) + 1}")

    def __str__(self) -> str:
        raise TypeError("a mapping takes placeholders such as %(name)s")


def _by_name(sql: str, sets: list[Any]) -> tuple[str, list[Sequence[Any]]]:
    used = _Placeholders()
    return sql % used, [[each[name] for name in used] for each in sets]


def _holds_dict(value: object) -> bool:
    return isinstance(value, dict) or (isinstance(value, list | tuple) and any(map(_holds_dict, value)))


def _kinds_in(value: object) -> Iterator[str]:
    """Tells apart the values that pyarrow would change to put them in one array."""
    if isinstance(value, list | tuple):
        for each in value:
            yield from _kinds_in(each)
    elif isinstance(value, datetime.datetime):
        yield "datetime" if value.tzinfo is None else "datetime with a time zone"
    elif isinstance(value, datetime.date | str | bytes):
        yield "date" if isinstance(value, datetime.date) else "str" if isinstance(value, str) else "bytes"


def _as_json(value: object) -> str | None:
    """A string is the text of a document, as it is when it comes alone."""
    return value if value is None or isinstance(value, str) else json.dumps(value, allow_nan=False)


def _as_array(column: Sequence[Any], number: int) -> pyarrow.Array:
    types = set(map(type, column))
    if missing := {each for each in types if each.__name__ in ("NaTType", "NAType")}:  # These are pandas'.
        column = [None if type(each) in missing else each for each in column]
        types -= missing
    if not types.isdisjoint((dict, list, tuple)) and any(map(_holds_dict, column)):
        # As Arrow's structs, all documents would get the keys of all. One that JSON's encoder does
        # not know still goes that way, and the driver refuses it if it would change.
        with contextlib.suppress(TypeError, ValueError):
            column = [_as_json(each) for each in column]
    elif datetime.time in types:
        # Arrow has no time of day with a zone, and would drop it.
        if any(getattr(each, "tzinfo", None) for each in column):
            column = [each if each is None else str(each) for each in column]
    elif not types <= {int, float, bool, type(None)} and types - {type(None)} != {str}:
        kinds = sorted(set(_kinds_in(column)))
        if len(kinds) > 1:
            message = f"parameter ${number} has both a {kinds[0]} and a {kinds[1]}"
            raise DataError(message, status_code=AdbcStatusCode.INVALID_DATA)
    try:
        return pyarrow.array(column)
    except (OverflowError, TypeError, ValueError) as cause:
        message = f"parameter ${number} has no Arrow type, so pass its text: {cause}"
        raise DataError(message, status_code=AdbcStatusCode.INVALID_DATA) from None
