"""On a real Spark, with two executor processes."""

import datetime
import decimal
import os
import re
import subprocess
import sys
import tempfile
import threading
import unittest
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession, datasource
from pyspark.sql import functions as f

import pgflume
from pooler import pooler
from support import ROOT, cluster, eventually, open_transactions, port, psql, uri

ROWS = 60_000
SALE = f"""
drop table if exists sale;
create table sale as select i as id, 0 as version, 'n' || i % 10 as name, (i / 100.0)::numeric(9, 2) as price,
  date '2024-01-01' + i % 90 as day, timestamptz '2024-01-01 00:00+00' + i * interval '1 s' as at,
  (i / 7.0)::real as ratio
from generate_series(1, {ROWS}) i
"""
STAGING = "select relname from pg_class where relname like 'pgflume\\_staging%' and relkind = 'r'"


class SparkTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        os.environ["PYSPARK_PYTHON"] = sys.executable
        cls.scratch = tempfile.TemporaryDirectory()
        cls.spark = (
            SparkSession.builder.master("local-cluster[2,1,1024]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
            .config("spark.task.maxFailures", "2")
            .config("spark.sql.shuffle.partitions", "2")
            .config("spark.sql.session.timeZone", "UTC")
            .config("spark.sql.ui.explainMode", "extended")
            .config("spark.sql.warehouse.dir", cls.scratch.name)
            .getOrCreate()
        )
        cls.spark.sparkContext.setLogLevel("OFF")
        cls.spark.dataSource.register(pgflume.spark.DataSource)

    @classmethod
    def tearDownClass(cls) -> None:
        cls.spark.stop()
        cls.scratch.cleanup()

    def setUp(self) -> None:
        psql(SALE)

    def tearDown(self) -> None:
        self.assertTrue(eventually(lambda: open_transactions() == 0))

    def load(self, **options: object) -> DataFrame:
        source = {} if "query" in options else {"table": "sale"}
        return (
            self.spark.read.format("pgflume")
            .options(**{"uri": uri(), "partitions": 4} | source | options)
            .load()
        )

    def write(self, frame: DataFrame, mode: str = "append", **options: object) -> None:
        frame.write.format("pgflume").mode(mode).save(**{"uri": uri(), "table": "copy"} | options)

    def make_copy(self, columns: str) -> None:
        psql(f"create table copy ({columns})")
        self.addCleanup(psql, "drop table copy cascade")

    def test_a_write_takes_each_row_once_despite_retries(self) -> None:
        class FailingLate(pgflume.spark.write.Writer):
            def write(self, iterator: Iterator) -> object:
                pgflume.spark.staging._BLOCK_BYTES = 1
                message = super().write(iterator)
                with pgflume.connect(self.uri) as db, db.cursor() as cursor:
                    assert cursor.execute("select count(*) from copy").fetchall() == [(1,)]
                assert message.attempt.blocks > 1
                if TaskContext.get().attemptNumber() == 0:
                    raise RuntimeError("this task has staged all its rows, and is to be retried")
                return message

        source = pgflume.spark.DataSource

        class Late(datasource.DataSource):
            def writer(self, schema: object, overwrite: bool) -> object:
                made = source(self.options).writer(schema, overwrite)
                made.__class__, made.uri = FailingLate, self.options["uri"]
                return made

        self.spark.dataSource.register(Late)
        self.make_copy("like sale, n serial")
        psql("insert into copy (id) values (0)")
        self.load(partitions=2).write.format("Late").mode("append").save(uri=uri(), table="copy")
        columns = "id, version, name, price, day, at, ratio"
        self.assertEqual(psql(f"select {columns} from copy except all table sale"), "0||||||")
        self.assertEqual(psql("select count(*), max(n) from copy"), f"{ROWS + 1}|{ROWS + 1}")
        self.assertEqual(psql(STAGING), "")

    def test_a_replacement_keeps_all_but_the_rows(self) -> None:
        self.make_copy("id int generated always as identity primary key, name text default 'none'")
        psql("""insert into copy (name) values ('a'), ('b'); create view seen as table copy;
            grant select on copy to public""")
        definition = "select oid, relacl, relhasindex from pg_class where relname in ('copy', 'seen')"
        before = psql(definition)
        # The write reads the very table that it replaces.
        self.write(self.load(table="copy", partitions=1).select((f.col("id") + 10).alias("id")), "overwrite")
        self.assertEqual(psql("insert into copy default values; table seen"), "11|none\n12|none\n13|none")
        self.write(self.spark.range(0), "overwrite")
        self.assertEqual((psql("table seen"), psql(definition), psql(STAGING)), ("", before, ""))

    def test_a_failed_write_changes_nothing_and_shows_no_password(self) -> None:
        self.make_copy("id int primary key")
        psql("insert into copy values (-1)")
        secret = f"postgresql://postgres:hunter3@127.0.0.1:{port()}/postgres?gssencmode=disable"
        ids = self.spark.range(0, 100, 1, 2)
        for cause, column in [
            ("out of luck", "if(id = 99, raise_error('out of luck'), id) as id"),
            ("row 100.*99.5", "if(id = 99, 99.5, id) as id"),
            ("other", "id as other"),
        ]:
            with self.assertRaisesRegex(Exception, cause) as failed:
                self.write(ids.selectExpr(column), "overwrite", uri=secret)
            self.assertNotIn("hunter3", str(failed.exception))
            self.assertEqual(psql("table copy"), "-1")
            self.assertTrue(eventually(lambda: not psql(STAGING)))
        runs = self.spark._jsparkSession.sharedState().statusStore().executionsList()
        plans = "".join(runs.apply(runs.size() - back).physicalPlanDescription() for back in (1, 2, 3))
        self.assertIn("table=copy", plans)
        self.assertNotIn("hunter3", plans)

    def test_written_values_are_exact(self) -> None:
        values = {
            "numeric": ("1.00000000000000000001BD", "1.00000000000000000001"),
            "float8": ("0.1D + 0.2D", "0.30000000000000004"),
            "timestamptz": ("timestamp '2024-01-01 00:00:00.000001+01:00'", "2023-12-31 23:00:00.000001+00"),
            "timestamp": ("timestamp_ntz '1500-01-01 00:00:00'", "1500-01-01 00:00:00"),
            "interval": ("interval '3.5' second", "00:00:03.5"),
            "bytea": ("x'00ff'", "\\x00ff"),
            "text[]": ("array('é', null)", "{é,NULL}"),
            "jsonb": ("map('a', 1)", '{"a": 1}'),
            "inet": ("'::1'", "::1"),
            "date": ("null", ""),
        }
        self.make_copy(", ".join(f"c{at} {kind}" for at, kind in enumerate(values)))
        columns = (f"{sql} as c{at}" for at, (sql, _) in enumerate(values.values()))
        self.write(self.spark.range(0, 1, 1, 1).selectExpr(*columns))
        self.assertEqual(psql("table copy").split("|"), [text for _, text in values.values()])

    def test_staging_is_private_and_is_cleared_only_once_its_driver_is_dead(self) -> None:
        psql("create role nosy bypassrls; create role late; grant usage on schema public to nosy, late")
        psql("alter default privileges grant select on tables to nosy, public")
        self.addCleanup(psql, "alter default privileges revoke select on tables from nosy, public")
        script = """
import sys, pyarrow
from pgflume.spark.staging import Login, Staging
staging = Staging.new(Login(sys.argv[1], "", ""), "public")
with staging.held():
    staging.store([pyarrow.record_batch({"n": [1]})])
    print(staging.name, flush=True)
    sys.stdin.read()
"""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", script, uri()], **pipes) as driver:
            name = driver.stdout.readline().strip()
            self.assertEqual(pgflume.spark.clear_staging(uri()), [])
            self.assertEqual(psql(f"select has_table_privilege('nosy', '{name}', 'select')"), "f")
            count = f"select count(*) from {name};"
            self.assertEqual(psql(f"grant select on {name} to late; {count} set role late; {count}"), "1\n0")
            waiting = "select backend_xmin is null from pg_stat_activity where state like 'idle in%'"
            self.assertEqual(psql(waiting), "t")
            driver.kill()
        self.assertTrue(eventually(lambda: open_transactions() == 0))
        self.assertEqual(pgflume.spark.clear_staging(uri()), [f'"public"."{name}"'])

        # A crash of the server empties the table.
        staging = pgflume.spark.staging.Staging.new(pgflume.spark.scan.Login(uri(), "", ""), "public")
        with staging.held(), pgflume.connect(uri()) as db, self.assertRaisesRegex(RuntimeError, "are gone"):
            list(staging.batches_of([pgflume.spark.staging.Attempt("lost", 1)], db))
        self.assertEqual(psql(STAGING), "")

    def test_staging_needs_no_superuser_and_works_behind_a_pooler(self) -> None:
        psql("create role mover login; create schema moving authorization mover")
        self.addCleanup(psql, "drop schema moving")
        rows = [pa.record_batch({"n": [1, None]})]
        with pooler(3, "mover") as pooled:
            staging = pgflume.spark.staging.Staging.new(pgflume.spark.scan.Login(pooled, "", ""), "moving")
            with staging.held(), pgflume.connect(pooled) as db:
                _, accepted = staging.store(rows * 2), staging.store(rows)
                self.assertEqual(pgflume.spark.clear_staging(pooled), [])
                self.assertEqual(list(staging.batches_of([accepted], db)), rows)
        self.assertEqual(psql(STAGING), "")

    def test_every_row_comes_once_despite_writes_and_retries(self) -> None:
        def fail_at_first(batches: Iterator) -> Iterator:
            yield from batches
            task = TaskContext.get()
            if task.partitionId() % 3 == 0 and task.attemptNumber() == 0:
                raise RuntimeError("this task is to be retried")

        ended = threading.Event()

        def write() -> None:
            while not ended.is_set():
                psql("update sale set version = version + 1; vacuum sale")
                ended.wait(0.5)

        writer = threading.Thread(target=write)
        writer.start()
        try:
            sale = self.load(partitions=7)
            retried = sale.mapInArrow(fail_at_first, sale.schema)
            counts = retried.agg(f.count("*"), f.countDistinct("id"), f.countDistinct("version")).first()
        finally:
            ended.set()
            writer.join()
        self.assertEqual(tuple(counts), (ROWS, ROWS, 1))
        self.assertEqual(self.spark.sparkContext._jsc.sc().getExecutorIds().size(), 2)

    def test_each_action_has_a_snapshot_of_its_own(self) -> None:
        first = self.load().where("id = 1").select("version")
        self.assertEqual(open_transactions(), 0)
        self.assertEqual(first.collect()[0][0], 0)
        self.assertTrue(eventually(lambda: open_transactions() == 0))
        psql("update sale set version = 1")
        self.assertEqual(first.collect()[0][0], 1)
        self.assertEqual(first.head()[0], 1)

    def test_a_result_that_is_taken_bit_by_bit_stays_of_one_moment(self) -> None:
        cached = self.load().cache()
        cached.head()
        psql("update sale set version = 1")
        self.assertEqual(tuple(cached.agg(f.count("*"), f.max("version")).first()), (ROWS, 0))
        cached.unpersist()
        rows = self.load().select("version").toLocalIterator()
        next(rows)
        self.assertFalse(eventually(lambda: open_transactions() == 0, seconds=1))
        psql("update sale set version = 2")
        self.assertEqual([row[0] for row in rows], [1] * (ROWS - 1))

    def test_a_lost_snapshot_fails_the_job(self) -> None:
        self.addCleanup(setattr, pgflume.spark.keeper, "IDLE_SECONDS", 300)
        rows = self.load().toLocalIterator()
        next(rows)
        psql("select pg_terminate_backend(pid) from pg_stat_activity where state = 'idle in transaction'")
        with self.assertRaisesRegex(Exception, "snapshot"):
            list(rows)

        # One that has stood idle for too long is not replaced by a later one.
        rows = self.load().toLocalIterator()
        next(rows)
        pgflume.spark.keeper.IDLE_SECONDS = 0
        self.assertTrue(eventually(lambda: open_transactions() == 0))
        with self.assertRaisesRegex(Exception, r"call load\(\) again"):
            list(rows)

    def test_filters_reach_the_server_and_no_other_query(self) -> None:
        log = cluster() / "log"
        sale = self.load(uri=uri() + " options='-c log_statement=all'", partitions=2)
        for condition, sent in [
            ("id between 5 and 900 and name in ('n1', 'n2')", r'"id" <= \$\d::integer and .*"name" in'),
            ("price > 599.5 or day = date '2024-01-03'", r'"price" > \$1::numeric Or "day" = \$2::date'),
            ("at < timestamp '2024-01-01 00:01:00' and name like 'n%'", r'"at" < .*starts_with'),
            ("ratio = float(0.14285715) and name > 'N' and id % 2 = 1", r'"ratio" = \$1::real'),
            ("id in (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12) and id <> 3", r'"id" <> '),
        ]:
            start = log.stat().st_size
            expected = psql(
                "select count(*) from sale where "
                + condition.replace("float(0.14285715)", "real '0.14285715'")
            )
            self.assertEqual(sale.where(condition).count(), int(expected), condition)
            self.assertRegex(log.read_bytes()[start:].decode(), sent)
        self.assertEqual(sale.count(), ROWS)
        self.assertEqual(sale.where("id < 11").union(sale.where("id > 59990")).count(), 20)
        cached = sale.cache()
        self.assertEqual(cached.join(self.load(uri=uri()).where("id < 3"), "id").count(), 2)
        self.assertEqual(cached.count(), ROWS)
        cached.unpersist()

    def test_types_arrive_exactly(self) -> None:
        key = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
        values = {
            f"'{key}'::uuid": key,
            "time '24:00'": "24:00:00",
            "4294967295::oid": 4294967295,
            "1.10::numeric(38, 2)": decimal.Decimal("1.10"),
            "1e-20": decimal.Decimal("1e-20"),
            "timestamp '1500-01-01 00:00:00.000001'": datetime.datetime(1500, 1, 1, 0, 0, 0, 1),
            "'[1]'::jsonb": "[1]",
            "array['[1]', null]::json[]": ["[1]", None],
            "'{1,NULL}'::int2[]": [1, None],
            "interval '1 mon -2 days'": (1, -2, 0),
            "date 'infinity'": "infinity",
            "1e-50": "0." + "0" * 49 + "1",
        }
        columns = ", ".join(f"{sql} as c{at}" for at, sql in enumerate(values))
        row = self.load(query=f"select {columns}", partitions=1, text_columns="c10, c11").first()
        self.assertEqual(list(row), list(values.values()))

    def test_a_query_is_split_by_a_key_and_written_out(self) -> None:
        joined = self.load(query="select a.id, b.name from sale a join sale b using (id)", split_by="id")
        path = str(Path(self.scratch.name) / "out")
        joined.where("id > 100").write.parquet(path)
        self.assertEqual(self.spark.read.parquet(path).distinct().count(), ROWS - 100)
        twins = self.load(query="select id, -id as id from sale", partitions=1)
        self.assertEqual(twins.where("id < 9 and id_2 < -3").count(), 5)
        with self.assertRaisesRegex(Exception, "only with split_by"):
            self.load(query="select 1")

    def test_a_numeric_without_precision_is_a_decimal(self) -> None:
        psql("create table sum (a numeric); insert into sum values (9), (100), (9.00000000000000000001)")
        sums = self.load(table="sum", partitions=1)
        self.assertEqual(sums.agg(f.max("a")).first()[0], 100)
        # Spark compares with a double as doubles, and rounds a column that it has to widen.
        conditions = ["a = 9", "a > 9.00000000000000000001", "a = 9e0", "a < 9.000000000000000000005"]
        unpushed = sums.agg(*(f.count_if(f.expr(each)) for each in conditions)).first()
        self.assertEqual(unpushed[:3], (1, 1, 2))
        for condition, expected in zip(conditions, unpushed, strict=True):
            self.assertEqual(len(sums.where(condition).collect()), expected, condition)
        with self.assertRaisesRegex(Exception, "the point: give the option text_columns=a,") as refused:
            self.load(query="select 1e-21 as a", partitions=1).collect()
        self.assertNotIn("pgflume.cast", str(refused.exception))

    def test_rows_that_differ_between_runs_come_from_one_run(self) -> None:
        ranked = "select row_number() over (order by random()) as key, id from sale"
        clocked = "select (id * extract(epoch from now()) * 1e6 % 997)::int as key, id from sale"
        both = [
            self.load(query=each, split_by="key", partitions=2).where("key >= 0")
            for each in (ranked, clocked)
        ]
        counts = both[0].union(both[1]).groupBy("id").count().groupBy(f.col("count").alias("times")).count()
        self.assertEqual([tuple(each) for each in counts.collect()], [(2, ROWS)])

    def test_one_action_sees_one_moment_of_two_tables(self) -> None:
        psql("drop table if exists a, b; create table a as select 0 as v; create table b as select 0 as v")
        ended = threading.Event()

        def write() -> None:
            with pgflume.connect(uri(), autocommit=True) as db, db.cursor() as cursor:
                while not ended.wait(0.01):
                    cursor.executescript("update a set v = v + 1; update b set v = v + 1")

        writer = threading.Thread(target=write)
        writer.start()
        self.addCleanup(writer.join)
        self.addCleanup(ended.set)
        a = self.load(table="a", partitions=1)
        b = self.load(query="table b", partitions=1, uri=uri() + " application_name=another")
        self.assertEqual(a.join(b, "v").count(), 1)
        self.assertEqual(a.rdd.keyBy(tuple).join(b.rdd.keyBy(tuple), 1).count(), 1)
        first, second = a.union(b).toLocalIterator()
        self.assertEqual(first, second)
        self.assertEqual(len(list(a.join(f.broadcast(b), "v").toLocalIterator())), 1)

        # A cache of both is of one moment, however it is filled. A full one does not hold others back.
        cached = a.union(b).cache()
        self.addCleanup(cached.unpersist)
        old = cached.head()
        self.assertEqual(cached.collect(), [old, old])
        with_fresh = cached.union(self.load(table="b", partitions=1))
        self.assertLess(with_fresh.collect()[2], with_fresh.collect()[2])

        # Spark keeps what it has broadcast, and would read only the other table again.
        joined = a.join(f.broadcast(b), "v")
        self.assertEqual(len(joined.collect()), 1)
        with self.assertRaisesRegex(Exception, r"call load\(\) again"):
            joined.collect()

    def test_a_catalog_table_with_a_password_and_parameters(self) -> None:
        psql("create role clerk login password 'hunter2'; grant select on sale to clerk")
        psql("grant usage on schema public to clerk")
        self.addCleanup(psql, "drop owned by clerk")
        rules = cluster() / "data/pg_hba.conf"
        rules.write_text("local all clerk scram-sha-256\n" + rules.read_text())
        psql("select pg_reload_conf()")
        options = {
            "uri": uri().replace("user=postgres", ""),
            "user": "clerk",
            "password": "hunter2",
            "query": "select id, name from sale where id <= $1 and name <> $2",
            "parameters": '[100, "n1"]',
            "split_by": "id",
            "partitions": "2",
        }
        listed = ", ".join(f"`{name}` '{value}'" for name, value in options.items())
        self.spark.sql(f"create table early using pgflume options ({listed})")
        self.addCleanup(self.spark.sql, "drop table early")
        loaded, log = self.load(**options), cluster() / "log"
        # Both read one scan, so neither's filter may hold for the other.
        both = self.spark.sql("select * from early where id > 90").union(loaded.where("id < 4"))
        self.assertEqual(both.count(), 9 + 2)
        psql("alter role clerk set log_statement = 'all'")
        self.assertEqual(self.spark.sql("select * from early where id > 50").count(), 45)
        self.assertIn('"id" > $3::integer', log.read_text())

        with self.assertRaisesRegex(Exception, "password authentication failed") as refused:
            self.load(**options | {"password": "hunter2!"})
        plans = both._jdf.queryExecution().toString()
        self.assertNotIn("hunter2", plans + both.schema.json() + str(refused.exception))
        for wrong in ("[null]", "1", "['n1']"):
            with self.assertRaisesRegex(ValueError, "JSON array"):
                pgflume.spark.scan.Scan.from_options(options | {"parameters": wrong})

    def test_the_drivers_pgoptions_hold_for_the_executors(self) -> None:
        with mock.patch.dict(os.environ, PGOPTIONS="-c app.tenant=7"):
            psql("""create or replace function tenant() returns text stable language sql
                    return current_setting('app.tenant', true)""")
            self.assertEqual(self.load(query="select tenant()", partitions=1).first()[0], "7")

    def test_the_manuals_code_runs(self) -> None:
        page = (ROOT / "docs/spark.md").read_text()
        blocks = [each for each in re.findall(r"```python\n(.*?)```", page, re.S) if "spark" in each]
        names = {"spark": self.spark, "pgflume": pgflume}
        self.addCleanup(self.spark.sql, "drop table if exists sale")
        psql("create table recent_sale (like sale)")
        exec("\n".join(blocks).replace("dbname=shop", uri()).replace("partitions=64", "partitions=2"), names)
        self.assertEqual(names["sale"].count(), ROWS)
        self.assertEqual(names["recent"].count(), ROWS - 1000)
        self.assertEqual(psql("select count(*) from recent_sale"), str(ROWS - 1000))
        self.assertEqual(self.spark.table("sale").columns, names["sale"].columns)
