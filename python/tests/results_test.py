"""A statement runs to its end whatever its reader does, at every size of result."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from unittest import mock

import pyarrow as pa

import pgflume
from support import DriverTest, psql, uri

# The larger has three batches, and more than memory keeps of unread rows.
SIZES = (3, 12_000)
PADDING = "repeat('x', 999)"


class ResultTest(DriverTest):
    def sizes(self) -> Iterator[int]:
        for size in SIZES:
            self.db.rollback()
            psql(f"""drop table if exists t, log;
                create table t as select n, {PADDING} as s from generate_series(1, {size}) n;
                create table log (n int)""")
            yield size

    def test_other_statements_and_commits_run_while_it_is_read(self) -> None:
        for size in self.sizes():
            seen = []
            self.cursor.execute("table t")
            with self.db.cursor() as other:
                for n, _ in self.cursor:
                    seen.append(n)
                    if n <= 3:
                        other.execute("insert into log values ($1)", (n,))
                        self.db.rollback() if n == 2 else self.db.commit()
            self.assertEqual(seen, list(range(1, size + 1)))
            self.assertEqual(psql("table log"), "1\n3")

    def test_it_feeds_an_ingest_and_a_pipeline_on_its_own_connection(self) -> None:
        for size in self.sizes():
            self.cursor.execute("select n, s from t")
            self.cursor.adbc_ingest("t", self.cursor.fetch_record_batch(), "append")
            self.cursor.execute("select distinct n from t")
            self.cursor.executemany("insert into log values ($1)", self.cursor.fetch_record_batch())
            self.assertEqual(
                self.rows("select (select count(*) from t), count(*) from log"), [(2 * size, size)]
            )

    def test_a_row_that_python_cannot_hold_fails_all_later_fetches(self) -> None:
        for size in self.sizes():
            self.cursor.execute(f"select s, case n when {size} then date '10000-01-01' end from t")
            for fetch in (self.cursor.fetchall, self.cursor.fetchone, self.cursor.fetch_arrow_table):
                self.assertRaisesRegex(OverflowError, "9999", fetch)

    def test_locks_stay_when_it_is_closed_early(self) -> None:
        for _ in self.sizes():
            with self.db.cursor() as cursor:
                cursor.execute("select * from t for share").fetchone()
            self.assertEqual(psql("select count(*) from (select from t for update skip locked) as free"), "0")

    def test_a_write_behind_an_operator_has_its_effect_unread(self) -> None:
        psql(f"""create function keep(int) returns text language plpgsql
              as $$begin insert into log values ($1); return {PADDING}; end$$;
            create operator @#@ (rightarg = int, function = keep)""")
        alone = self.enter(self.enter(pgflume.connect(uri(), autocommit=True)).cursor())
        for size in self.sizes():
            with self.db.cursor() as cursor:
                cursor.execute("select @#@ n from t")
            self.cursor.execute("select @#@ n from t")
            self.db.commit()
            self.assertEqual(psql("select count(*) from log"), str(2 * size))
            alone.execute("select @#@ n from t")
            self.assertEqual(psql("select count(*) from log"), str(3 * size))
            self.assertEqual(alone.fetch_arrow_table().num_rows, size)

    def test_the_count_of_rows_is_known(self) -> None:
        for size in self.sizes():
            self.assertEqual(self.cursor.execute("update t set n = -n returning *").rowcount, size)
            self.assertEqual(self.cursor.fetch_arrow_table().num_rows, size)
            with self.db.cursor() as cursor:
                cursor.execute("table t")
            self.assertEqual(cursor.rowcount, size)

    def test_an_error_after_the_first_row_reaches_the_next_call(self) -> None:
        alone = self.enter(self.enter(pgflume.connect(uri(), autocommit=True)).cursor())
        for size in self.sizes():
            sql = f"select s, 1 / (n - {size}) from t"
            for leave in (
                lambda cursor: cursor.fetch_arrow_table(),
                lambda cursor: cursor.close(),
                lambda cursor: cursor.execute("select 1"),
                lambda cursor: cursor.rowcount,
                lambda _: self.db.commit(),
            ):
                with self.db.cursor() as cursor:
                    cursor.execute(sql)
                    with self.assertRaisesRegex(pgflume.DataError, "division by zero"):
                        leave(cursor)
                self.db.rollback()
            self.cursor.execute(sql)
            self.db.rollback()
            with self.assertRaisesRegex(pgflume.DataError, "division by zero"):
                self.cursor.fetch_arrow_table()
            with self.assertRaisesRegex(pgflume.DataError, "division by zero"):
                alone.execute(sql)

    def test_a_deferred_key_fails_the_execute_that_commits(self) -> None:
        psql("create table u (n int unique initially deferred, s text)")
        alone = self.enter(self.enter(pgflume.connect(uri(), autocommit=True)).cursor())
        for size in self.sizes():
            with self.assertRaises(pgflume.IntegrityError):
                alone.execute(f"insert into u select n % {size - 1}, s from t returning s")
            self.assertEqual(psql("select count(*) from u"), "0")

    def test_a_value_that_arrow_lacks_spares_the_write(self) -> None:
        for size in self.sizes():
            self.cursor.execute("delete from t returning s, date 'infinity' as due")
            with self.assertRaisesRegex(pgflume.DataError, "pgflume.cast.due=text"):
                self.cursor.fetchall()
            self.assertEqual((self.cursor.rowcount, self.rows("table t")), (size, []))

    def test_a_temporary_file_that_fails_loses_only_the_unread_rows(self) -> None:
        psql("create table log (n int)")
        with tempfile.NamedTemporaryFile() as file, mock.patch.dict(os.environ, TMPDIR=file.name):
            self.cursor.execute(f"insert into log select generate_series(1, 12000) returning {PADDING}")
            self.db.commit()
        self.assertEqual(psql("select count(*) from log"), "12000")
        with self.assertRaisesRegex(pgflume.OperationalError, "temporary file"):
            self.cursor.fetch_arrow_table()

    def test_memory_is_flat_while_rows_are_kept(self) -> None:
        script = f"""
import resource, sys, pgflume
with pgflume.connect(sys.argv[1]) as db, db.cursor() as cursor:
    for size in (30_000, 300_000):
        cursor.execute("select {PADDING} from generate_series(1, $1)", (size,))
        db.commit()
        assert sum(batch.num_rows for batch in cursor.fetch_record_batch()) == size
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)
"""
        small, large = map(int, subprocess.check_output([sys.executable, "-c", script, uri()]).split())
        self.assertLess(large - small, 30)

    def test_a_cancel_gives_up_an_endless_result(self) -> None:
        endless = "select generate_series(1, 1e12::int8) as n"
        for parameters in (None, (1,), pa.table({"n": [1, 2]})):
            with self.db.cursor() as cursor:
                cursor.execute(endless + (" where $1 > 0" if parameters else ""), parameters)
                self.assertEqual(cursor.fetchone(), (1,))
                cursor.adbc_cancel()
            self.db.rollback()
        self.assertEqual(self.rows("select 1"), [(1,)])

    def test_closing_the_connection_gives_up_an_endless_result(self) -> None:
        self.cursor.execute("select generate_series(1, 1e12::int8)")
        self.db.close()
        with self.assertRaises(pgflume.ProgrammingError):
            self.cursor.fetchone()

    def test_a_cancel_of_an_idle_cursor_leaves_the_others_alone(self) -> None:
        idle = self.enter(self.db.cursor())
        for size in self.sizes():
            idle.execute("select 1").fetchall()
            self.cursor.execute("table t")
            idle.adbc_cancel()
            self.assertEqual(self.cursor.fetch_arrow_table().num_rows, size)

            with self.db.cursor() as planner:
                planner.adbc_statement.set_options(**{"pgflume.partitions": "1"})
                descriptor = planner.adbc_execute_partitions("table t")[0][0]
                self.cursor.adbc_read_partition(descriptor)
                idle.adbc_cancel()
                self.assertEqual(self.cursor.fetch_arrow_table().num_rows, size)
                self.cursor.adbc_read_partition(descriptor)
                self.cursor.adbc_cancel()
                with self.assertRaisesRegex(Exception, "cancel"):
                    self.cursor.fetch_arrow_table()

    def test_a_cast_holds_only_for_the_query_that_it_was_set_for(self) -> None:
        self.cursor.adbc_statement.set_options(**{"pgflume.cast.d": "text"})
        for _ in range(2):
            self.assertEqual(self.rows("select 1 as d"), [("1",)])
        self.assertEqual(self.rows("select 2 as d"), [(2,)])
        self.cursor.adbc_statement.set_options(**{"pgflume.cast.d": "text"})
        self.rows("select 1 as d")
        self.cursor.adbc_statement.set_options(**{"pgflume.cast.e": "text"})
        self.assertEqual(self.rows("select 1 as d, 2 as e"), [(1, "2")])
