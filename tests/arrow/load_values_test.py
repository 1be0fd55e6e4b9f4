"""Each of Arrow's types arrives exactly, or is refused by row and column."""

import uuid
from decimal import Decimal

import pyarrow as pa  # type: ignore[import]

from loading import LoadTest, column_types, renew, rows
from support import psql

ID = "00010203-0405-0607-0809-0a0b0c0d0eff"
LONG = "more than twelve bytes"
PAIR = pa.struct([("n", pa.int8()), ("s", pa.string())])
NESTED = pa.list_(pa.list_(pa.int8()))

# An Arrow type, a value of it, and for each SQL type its text there. --create gives the first.
EXACT: list[tuple[pa.DataType, object, dict[str, str]]] = [
    (pa.bool_(), True, {"boolean": "t", "text": "true", "jsonb": "true"}),
    (pa.int8(), -128, {"smallint": "-128", "real": "-128", "numeric(5,2)": "-128.00"}),
    (pa.uint8(), 1, {"smallint": "1", "boolean": "t"}),
    (pa.uint16(), 65535, {"integer": "65535"}),
    (pa.uint32(), 2**32 - 1, {"bigint": "4294967295", "oid": "4294967295"}),
    (pa.int64(), -(2**63), {"bigint": str(-(2**63)), "numeric": str(-(2**63)), "text": str(-(2**63))}),
    (pa.uint64(), 2**64 - 1, {"numeric(20,0)": str(2**64 - 1)}),
    (pa.float16(), 1.5, {"real": "1.5"}),
    (pa.float32(), 0.1, {"real": "0.1", "double precision": "0.10000000149011612", "numeric": "0.1"}),
    (pa.float64(), 4.0, {"double precision": "4", "integer": "4", "real": "4"}),
    (pa.float64(), float("nan"), {"double precision": "NaN", "numeric": "NaN"}),
    (pa.decimal32(5, 2), Decimal("-1.10"), {"numeric(5,2)": "-1.10", "double precision": "-1.1"}),
    (pa.decimal128(38, 2), Decimal("9" * 36), {"numeric(38,2)": "9" * 36 + ".00"}),
    (pa.decimal128(3, -2), Decimal("1.2E3"), {"numeric(5,0)": "1200", "integer": "1200"}),
    (pa.decimal256(70, 0), Decimal("-" + "9" * 70), {"numeric(70,0)": "-" + "9" * 70}),
    (pa.large_string(), "", {"text": "", "bytea": "\\\\x"}),
    (pa.string(), "12", {"text": "12", "integer": "12", "jsonb": "12"}),
    (pa.string_view(), LONG, {"text": LONG}),
    (pa.binary_view(), b"\0", {"bytea": "\\\\x00"}),
    (pa.dictionary(pa.int8(), pa.string()), "é", {"text": "é"}),
    (pa.run_end_encoded(pa.int16(), pa.int32()), 7, {"integer": "7"}),
    (pa.uuid(), uuid.UUID(ID).bytes, {"uuid": ID, "text": ID}),
    (pa.date32(), -1, {"date": "1969-12-31", "timestamp": "1969-12-31 00:00:00"}),
    (pa.date64(), 86_400_000, {"date": "1970-01-02"}),
    (pa.time32("s"), 61, {"time without time zone": "00:01:01"}),
    (pa.time64("ns"), 1000, {"time without time zone": "00:00:00.000001"}),
    (pa.timestamp("s"), 0, {"timestamp without time zone": "1970-01-01 00:00:00", "date": "1970-01-01"}),
    (pa.timestamp("ns", "Asia/Tokyo"), -1000, {"timestamp with time zone": "1969-12-31 23:59:59.999999+00"}),
    (pa.duration("ms"), -1500, {"interval": "-00:00:01.5"}),
    (pa.month_day_nano_interval(), (1, -2, 3000), {"interval": "1 mon -2 days +00:00:00.000003"}),
    (pa.list_(pa.int16()), [1, None], {"smallint[]": "{1,NULL}", "real[]": "{1,NULL}", "json": "[1,null]"}),
    (pa.large_list(pa.string()), ["NULL", None, "a,b"], {"text[]": '{"NULL",NULL,"a,b"}'}),
    (pa.list_view(pa.int32()), [], {"integer[]": "{}"}),
    (pa.list_(pa.float32(), 2), [0.5, 1], {"real[]": "{0.5,1}"}),
    (NESTED, [[1, 2], [3, None]], {"jsonb": "[[1, 2], [3, null]]", "integer[]": "{{1,2},{3,NULL}}"}),
    (PAIR, {"n": 1, "s": "a b"}, {"jsonb": '{"n": 1, "s": "a b"}', "pair": '(1,"a b")'}),
    (pa.map_(pa.string(), pa.int8()), [("k", 1)], {"jsonb": '{"k": 1}'}),
]

REFUSED: list[tuple[pa.DataType, object, str, str]] = [
    (pa.uint64(), 2**63, "bigint", "range"),
    (pa.int8(), -1, "oid", "range"),
    (pa.int8(), 2, "boolean", "range"),
    (pa.float64(), float("nan"), "integer", "range"),
    (pa.float64(), 1e300, "real", "range"),
    (pa.float64(), 0.125, "numeric(5,2)", "rounded"),
    (pa.decimal128(20, 19), Decimal("0.1234567890123456789"), "double precision", "rounded"),
    (pa.timestamp("ns"), 1, "timestamp", "rounded"),
    (pa.timestamp("s"), 2**62, "timestamp", "range"),
    (pa.date32(), -(2**30), "date", "range"),
    (pa.time64("ns"), 1, "time", "rounded"),
    (pa.duration("s"), 2**62, "interval", "range"),
    (pa.duration("s"), 61, "interval hour to minute", "rounded"),
    (pa.string(), "a\0", "text", "--drop-nul"),
    (pa.binary(), b"\xff", "text", "UTF"),
    (NESTED, [[1], [2, 3]], "integer[]", "different lengths"),
]


def as_stream(kind: pa.DataType, value: object) -> bytes:
    """A NULL and the value, sliced out of a longer batch."""
    values = pa.array([value, None, None, value, None], kind)
    batch = pa.record_batch({"v": values}).slice(2, 2)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return bytes(sink.getvalue())


class LoadedValues(LoadTest):
    def test_values_arrive_exactly(self) -> None:
        psql("create type pair as (n int, s text)")
        for kind, value, texts in EXACT:
            stream = as_stream(kind, value)
            for at, (sql_type, text) in enumerate(texts.items()):
                with self.subTest(kind=str(kind), sql_type=sql_type):
                    renew(f"v {sql_type}" if at else "")
                    self.load(*([] if at else ["--create"]), piped=stream)
                    self.load("--wire=text", piped=stream)
                    self.assertEqual(rows(), ["\\N", text] * 2)
                    if at == 0:
                        self.assertEqual(column_types(), [sql_type])

    def test_values_that_would_change_are_refused(self) -> None:
        for kind, value, sql_type, words in REFUSED:
            for wire in ("--wire=auto", "--wire=text"):
                with self.subTest(kind=str(kind), sql_type=sql_type, wire=wire):
                    renew(f"v {sql_type}")
                    message = self.load(wire, piped=as_stream(kind, value), status=1)
                    self.assertRegex(message, f'(?s) 2: column "v".*{words}')
                    self.assertEqual(rows(), [])

    def test_a_zone_is_not_dropped_unasked(self) -> None:
        renew("v timestamp")
        stream = as_stream(pa.timestamp("s", "Asia/Tokyo"), 0)
        self.load_nothing("--offsets utc", piped=stream)
        self.load("--offsets=utc", piped=stream)
        self.assertEqual(rows(), ["\\N", "1970-01-01 00:00:00"])

    def test_an_expression_may_round(self) -> None:
        renew("v timestamp")
        stream = as_stream(pa.timestamp("ns"), 1600)
        self.load_nothing("--set v=v", piped=stream)
        self.load("--set=v=v", piped=stream)
        self.assertEqual(rows(), ["\\N", "1970-01-01 00:00:00.000002"])
