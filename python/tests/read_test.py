"""`pgflume.read`, which reads over several connections."""

import signal
import subprocess
import sys

import duckdb
import polars
import pyarrow as pa

import pgflume
from support import DriverTest, eventually, psql, uri

# The table has more batches than two jobs can have ready.
ROWS = 30_000
READER = "application_name = 'reader'"


def readers(condition: str = "true") -> int:
    return int(psql(f"select count(*) from pg_stat_activity where {READER} and {condition}"))


class ReadTest(DriverTest):
    def setUp(self) -> None:
        super().setUp()
        psql(f"""create table "T" (n int, "a, b" text); alter table "T" alter "a, b" set storage plain;
            insert into "T" select n, repeat('x', 999) from generate_series(1, {ROWS}) n; analyze""")

    def tearDown(self) -> None:
        self.assertTrue(eventually(lambda: readers() == 0))

    def read(self, table: str | None = '"T"', **options: object) -> pgflume.Stream:
        return pgflume.read(uri() + " application_name=reader", table, **{"jobs": 2} | options)

    def numbers(self, stream: pgflume.Stream) -> list[int]:
        return sorted(stream.read_all()["n"].to_pylist())

    def test_each_row_comes_once_as_of_one_moment(self) -> None:
        self.cursor.execute("set transaction isolation level repeatable read")
        snapshot = self.rows("select pg_export_snapshot()")[0][0]
        stream = self.read()
        self.assertTrue(eventually(lambda: readers("xact_start is not null") == 2))
        psql('update "T" set n = -n where n % 100 = 0')
        self.assertEqual(self.numbers(stream), list(range(1, ROWS + 1)))
        self.assertEqual(self.numbers(self.read(snapshot=snapshot, columns="n")), list(range(1, ROWS + 1)))

    def test_the_libraries_take_it_once(self) -> None:
        def by_duckdb(stream: pgflume.Stream) -> int:
            return duckdb.connect().sql("select count(*) from stream").fetchall()[0][0]

        for count in (
            lambda stream: pa.table(stream).num_rows,
            lambda stream: len(stream.read_pandas()),
            lambda stream: len(polars.DataFrame(stream)),
            by_duckdb,
        ):
            stream = self.read(columns=["n"])
            self.assertEqual(count(stream), ROWS)
            with self.assertRaisesRegex(Exception, r"call read\(\) again"):
                count(stream)
            with self.assertRaisesRegex(Exception, "division by zero"):
                count(self.read(where=f"1 / (n - {ROWS}) < 1"))
        self.assertEqual(self.cursor.adbc_ingest("copy", self.read(columns=["n"])), ROWS)

    def test_options(self) -> None:
        picked = self.read(columns=["a, b", "n"], where="n %% 2 = 0 and n < %(top)s", parameters={"top": 5})
        self.assertEqual((picked.schema.names, self.numbers(picked)), (["a, b", "n"], [2, 4]))
        query = 'select n from "T" where n > %s'
        split = self.read(None, query=query, where="n < %s", parameters=[5, 9], split_by="n")
        self.assertEqual(self.numbers(split), [6, 7, 8])
        endless = "select date 'infinity' as due"
        with self.assertRaisesRegex(pgflume.DataError, r"give read\(\) casts=\{'due': 'text'\}"):
            self.read(None, query=endless).read_all()
        cast = self.read(None, query=endless, casts={"due": "text"})
        self.assertEqual(cast.read_all().to_pylist(), [{"due": "infinity"}])

    def test_what_is_unclear_is_refused(self) -> None:
        for cause, options in [
            ("either", {"table": None}),
            ("either", {"query": "select 1"}),
            ("name", {"table": "select 1"}),
            ("NUL", {"table": '"T"\0'}),
            ("columns is empty", {"columns": []}),
            ("jobs", {"jobs": 0}),
        ]:
            with self.assertRaisesRegex(pgflume.ProgrammingError, cause):
                self.read(**options)

    def test_a_killed_job_never_looks_like_the_end(self) -> None:
        batches = pa.RecordBatchReader.from_stream(self.read())
        self.assertTrue(eventually(lambda: readers("xact_start is not null") == 2))
        psql(f"select pg_terminate_backend(max(pid)) from pg_stat_activity where {READER}")
        for _ in range(2):
            with self.assertRaises(Exception):  # noqa: B017
                batches.read_all()

    def test_leaving_early_stops_the_jobs(self) -> None:
        stream = self.read()
        next(stream)
        stream.close()
        self.assertTrue(eventually(lambda: readers() == 0))
        with self.assertRaisesRegex(pgflume.ProgrammingError, "closed"):
            next(stream)
        next(self.read())
        self.assertTrue(eventually(lambda: readers() == 0))
        self.kept = self.read()
        pa.RecordBatchReader.from_stream(self.kept).read_next_batch()

    def test_ctrl_c_stops_the_jobs_and_memory_is_flat(self) -> None:
        script = """
import resource, signal, sys, pyarrow, pgflume
signal.signal(signal.SIGINT, signal.default_int_handler)
for size in (30_000, 300_000):
    query = "select n, repeat('x', 999) from generate_series(1, $1::int) n"
    stream = pgflume.read(sys.argv[1], query=query, parameters=[size], split_by="n", jobs=2)
    assert sum(batch.num_rows for batch in stream) == size
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10, flush=True)
for consume, raised in ((list, KeyboardInterrupt), (pyarrow.table, pyarrow.ArrowException)):
    stream = pgflume.read(sys.argv[1], query="select pg_sleep(600)::text")
    try:
        print("waits", flush=True)
        consume(stream)
    except raised:
        print("interrupted", flush=True)
    sys.stdin.readline()
left_open = pgflume.read(sys.argv[1], '"T"', jobs=2)
"""
        command = [sys.executable, "-c", script, uri() + " application_name=reader"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
            self.addCleanup(child.kill)
            small, large = int(child.stdout.readline()), int(child.stdout.readline())
            self.assertLess(large - small, 40)
            for _ in range(2):
                self.assertEqual(child.stdout.readline(), "waits\n")
                self.assertTrue(eventually(lambda: readers("wait_event = 'PgSleep'")))
                child.send_signal(signal.SIGINT)
                self.assertEqual(child.stdout.readline(), "interrupted\n")
                self.assertTrue(eventually(lambda: readers() == 0))
                print(file=child.stdin, flush=True)
        self.assertEqual(child.returncode, 0)
