"""Through pandas, polars and DuckDB, over TLS, and as the manual shows."""

import os
import re
import subprocess
import sys

import duckdb
import pandas
import polars

import pgflume
from support import ROOT, DriverTest, cluster, port, psql

ITEM = """
create table item (id bigint primary key, name text, price numeric(8, 2), added timestamptz, tags text[],
  key uuid, extra jsonb, took interval, due date);
insert into item values (1, 'bolt', 0.25, '2024-01-15 10:00+00', '{a,NULL}',
  gen_random_uuid(), '{}', '1 day'),
  (2, null, null, null, null, null, null, null)
"""


class FrameTest(DriverTest):
    def setUp(self) -> None:
        super().setUp()
        psql(ITEM)

    def test_pandas(self) -> None:
        frame = pandas.read_sql("select * from item order by id", self.db)
        self.assertEqual((frame.shape, str(frame.price[0])), ((2, 9), "0.25"))
        added = frame[["id", "name", "price", "added"]].assign(id=frame.id + 2)
        self.assertEqual(added.to_sql("item", self.db, if_exists="append"), 2)
        self.assertEqual(
            psql("select name, price, added from item where id = 3"), "bolt|0.25|2024-01-15 10:00:00+00"
        )
        for how in ("fail", "replace"):
            added.to_sql("copy", self.db, if_exists=how, index=False)
        self.assertEqual(pandas.read_sql_table("copy", self.db).shape, (2, 4))

    def test_pandas_spans_of_time(self) -> None:
        pandas.read_sql("select interval '1 mon 2 days 3 s' as span", self.db).to_sql("spans", self.db)
        self.assertEqual(self.rows("select span::text from spans"), [("1 mon 2 days 00:00:03",)])
        months = pandas.DataFrame({"month": pandas.period_range("2020-01", periods=1, freq="M")})
        with self.assertRaises(Exception) as refusal:
            months.to_sql("months", self.db)
        self.assertIn("pandas.period", f"{refusal.exception} {refusal.exception.__cause__}")

    def test_polars(self) -> None:
        frame = polars.read_database("select * from item order by id", self.db)
        self.assertEqual((frame.shape, frame["tags"].to_list()), ((2, 9), [["a", None], None]))
        frame.select("id", "name", "price", "tags").write_database("copy", self.db, engine="adbc")
        self.db.commit()
        self.assertEqual(psql("table copy"), psql("select id, name, price, tags from item"))

    def test_duckdb(self) -> None:
        self.cursor.execute("select * from item")
        batches = self.cursor.fetch_record_batch()
        self.assertEqual(
            duckdb.from_arrow(batches).aggregate("sum(price)::text, count(key)").fetchall(), [("0.25", 1)]
        )
        self.cursor.adbc_ingest("copy", duckdb.sql("select range as n from range(5000)").to_arrow_reader())
        self.assertEqual(self.rows("select count(distinct n) from copy"), [(5000,)])

    def test_tls_beside_another_openssl(self) -> None:
        # Python's own OpenSSL comes first here, and the system's in the other process.
        script = (
            "import ctypes, sys; [ctypes.CDLL(each, ctypes.RTLD_GLOBAL) for each in sys.argv[2:]]\n"
            "import pyarrow, ssl, pgflume\n"
            "with pgflume.connect(sys.argv[1]) as db, db.cursor() as cursor:\n"
            " cursor.execute('select ssl from pg_stat_ssl, generate_series(1, 1e6)"
            " where pid = pg_backend_pid()')\n"
            " print(sum(cursor.fetch_arrow_table()['ssl'].to_pylist()))"
        )
        uri = f"postgresql://postgres@127.0.0.1:{port()}/?sslmode=verify-full&sslrootcert={cluster()}/server.crt"
        listed = subprocess.check_output(["ldd", pgflume.driver_path()], text=True)
        systems = re.findall(r"libpq\.so\.5 => (\S+)", listed)
        for preloaded in ([], ["libssl.so.3", *systems]):
            printed = subprocess.check_output([sys.executable, "-c", script, uri, *preloaded], text=True)
            self.assertEqual(printed, "1000000\n")

    def test_the_manuals_code_runs(self) -> None:
        psql("drop database if exists shop")
        psql("create database shop")
        psql(f"\\connect shop\n{ITEM}; create table sale as select generate_series(1, 9999) as id")
        page = (ROOT / "docs/python.md").read_text()
        blocks = [each for each in re.findall(r"```python\n(.*?)```", page, re.S) if "spark" not in each]
        self.assertGreater(len(blocks), 3)
        server = {"PGHOST": str(cluster()), "PGPORT": port(), "PGUSER": "postgres"}
        subprocess.run([sys.executable, "-c", "\n".join(blocks)], env=os.environ | server, check=True)
