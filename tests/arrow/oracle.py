"""Reads files back, and brings their values and the server's into one form to compare."""

import json
import struct
import uuid
from collections import Counter
from decimal import Context, Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from support import psql

types = pa.types


def read(path: Path) -> pa.Table:
    if path.suffix == ".parquet":
        table = pq.ParquetFile(path).read()
    else:
        table = (pa.ipc.open_file if path.suffix == ".arrow" else pa.ipc.open_stream)(path).read_all()
    table.validate(full=True)
    return table


def read_with_duckdb(path: Path) -> pa.Table:
    if path.suffix == ".parquet":
        return duckdb.read_parquet(str(path)).to_arrow_table()
    return duckdb.from_arrow(read(path).__arrow_c_stream__()).to_arrow_table()


def server_form(value: str, kind: pa.DataType) -> str:
    """SQL for the value as JSON, worked out by the server's own arithmetic."""
    time = "(extract(epoch from {0}::time) * 1000000)::int8"
    if types.is_list(kind):
        element = server_form(f"{value}[i]", kind.value_type)
        form = f"array(select {element} from generate_subscripts({value}, 1) i order by i)"
    elif types.is_interval(kind) or types.is_struct(kind):
        units = ("year", "month", "day", "hour", "minute", "microseconds")
        y, m, d, h, minutes, us = (f"extract({unit} from {value})::int8" for unit in units)
        form = f"array[{y} * 12 + {m}, {d}, ({h} * 60 + {minutes}) * 60000000 + {us}]"
    elif types.is_timestamp(kind):
        form = f"({value}::date - '1970-01-01') * 86400000000::numeric + {time.format(value)}"
    elif types.is_time(kind):
        form = time.format(value)
    elif types.is_date(kind):
        form = f"{value} - '1970-01-01'"
    elif types.is_floating(kind):
        form = f"encode(float8send(coalesce(nullif({value}::float8, 'NaN'), 'NaN')), 'hex')"
    elif types.is_decimal(kind):
        form = f"trim_scale({value})::text"
    elif types.is_integer(kind):
        form = f"{value}::int8"
    elif types.is_binary(kind):
        form = f"encode({value}, 'hex')"
    else:
        form = value if types.is_boolean(kind) else f"format('%s', {value})"
    return f"case when num_nulls({value}) = 0 then to_json({form}) end"


def plain(value):
    match value:
        case list():
            return [plain(each) for each in value]
        case dict():
            return [value["months"], value["days"], value["microseconds"]]
        case pa.MonthDayNano():
            microseconds, rest = divmod(value.nanoseconds, 1000)
            assert rest == 0
            return [value.months, value.days, microseconds]
        case float():
            return struct.pack(">d", value).hex()
        case Decimal():
            return f"{value.normalize(Context(prec=100)):f}"
        case bytes():
            return value.hex()
        case uuid.UUID():
            return str(value)
    return value


def as_numbers(kind: pa.DataType) -> pa.DataType:
    """Python's dates and times have a smaller range than Arrow's."""
    if types.is_list(kind):
        return pa.list_(as_numbers(kind.value_type))
    if types.is_date(kind):
        return pa.int32()
    if types.is_timestamp(kind) or types.is_time(kind):
        assert kind.unit == "us"
        return pa.int64()
    return kind


def rows_of(table: pa.Table) -> Counter:
    columns = []
    for column in table.columns:
        numbers = as_numbers(column.type)
        columns.append(plain((column if numbers == column.type else column.cast(numbers)).to_pylist()))
    return Counter(repr(list(row)) for row in zip(*columns))


def server_rows(sql: str, schema: pa.Schema, **variables) -> Counter:
    names = [f"c{at}" for at in range(len(schema))]
    forms = ", ".join(server_form(name, field.type) for name, field in zip(names, schema))
    lines = psql(f"select json_build_array({forms}) from ({sql}) q ({', '.join(names)})", **variables)
    return Counter(repr(json.loads(line)) for line in lines.split("\n")[:-1])


def require_equal(paths: list[Path], sql: str, readers=(read, read_with_duckdb), **variables) -> int:
    """The files together must hold the query's rows, to each reader. Gives their number."""
    expected = server_rows(sql, read(paths[0]).schema, **variables)
    for reader in readers:
        found = sum((rows_of(reader(path)) for path in paths), Counter())
        missing, extra = list(expected - found)[:3], list(found - expected)[:3]
        assert found == expected, f"{reader.__name__} of {sql}: lacks {missing}, and has {extra}"
    return expected.total()
