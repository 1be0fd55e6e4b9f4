"""Files, directories, flags and failures, and how rowdump finds its module."""

import json
import os
import shutil
import signal
import subprocess
import time
import zlib
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from oracle import read, require_equal
from support import ROWDUMP, DumpTest, environment, psql, rowdump, snapshot

BUILD = os.environ["PGFLUME_BUILD"]
# Several batches of rows, and then an error.
FAILS_LATE = "select repeat('x', 1000), 1 / (20000 - i) from generate_series(1, 20000) i"
READERS = {"parquet": pq.ParquetFile, "arrow": pa.ipc.open_file, "arrows": pa.ipc.open_stream}
UNREADABLE = (pa.ArrowInvalid, OSError)


def count_rows(kind: str, output: bytes) -> int:
    opened = READERS[kind](pa.BufferReader(output))
    return (opened.read() if kind == "parquet" else opened.read_all()).num_rows


def setUpModule():
    psql(
        "create table item as select i, nullif(i % 3, 2) = 1 as flag, repeat(md5(i::text), i % 40) as name, "
        "(i / 8.0)::numeric(9, 3) as price, array_fill(i, array[i % 3]) as list from generate_series(1, 20000) i;"
        "create table late as select i, case when i = 20000 then date 'infinity' end as day, name from item"
    )


class Files(DumpTest):
    def test_jobs_fill_one_file(self):
        for name in ("out.parquet", "out.arrows"):
            path = self.dump(name, "-t", "item", "-j", "3")
            self.assertEqual(require_equal([path], "table item", [read]), 20000)

    def test_shares_add_up_in_a_directory(self):
        with snapshot("item") as held:
            flags = ["-t", "item", "-F", "parquet", "-j", "2", "--snapshot", held]
            folder = self.dump("all/", *flags, "--part", "1/2")
            self.refuse(str(folder), "all/", *flags, "--part", "2/2", "--cast", "price=double")
            self.dump("all/", *flags, "--part", "2/2")
        manifests = [json.loads(path.read_text()) for path in folder.glob("manifest-*.json")]
        self.assertEqual([(m["format"]["name"], m["compression"]) for m in manifests], [("parquet", "none")] * 2)
        parts = [part for each in manifests for part in each["tables"][0]["parts"]]
        for part in parts:
            path = folder / part["file"]
            self.assertEqual((read(path).num_rows, path.stat().st_size), (part["rows"], part["bytes"]))
            self.assertEqual(zlib.crc32(path.read_bytes()), part["crc32"])
        require_equal(list(folder.glob("public.item/*.parquet")), "table item", [read])

    def test_a_directory_takes_the_format_of_its_name(self):
        folder = self.dump("item.parquet/", "-t", "item")
        self.assertEqual(require_equal(list(folder.glob("public.item/*.parquet")), "table item", [read]), 20000)

    def test_duckdb_finds_nan(self):
        sql = "select f, f::real as r, array[f] as list, 1 as n from unnest('{1,NaN,2}'::float8[]) f"
        path = self.dump("nan.parquet", "-c", sql)
        for condition in ("f = 'NaN'", "r = 'NaN'", "f > 5", "list[1] = 'NaN'"):
            self.assertEqual(duckdb.sql(f"select count(*) from '{path}' where {condition}").fetchone(), (1,))
        group = pq.read_metadata(path).row_group(0)
        self.assertEqual([group.column(at).is_stats_set for at in range(4)], [False, False, False, True])

    def test_defaults_do_not_shape_text(self):
        psql("create database rounding")
        psql("alter database rounding set extra_float_digits = 0; alter database rounding set datestyle = 'SQL, DMY'")
        psql("create table t as select point(0.1::float8 + 0.2, 0) p, daterange('2024-04-03', null) d", PGDATABASE="rounding")
        for source in (["-t", "t"], ["-c", "table t"]):
            rows = read(self.dump("exact.parquet", *source, PGDATABASE="rounding")).to_pylist()
            self.assertEqual(rows, [{"p": "(0.30000000000000004,0)", "d": "[2024-04-03,)"}])

    def test_compression_is_inside(self):
        for flags, codec in (([], "ZSTD"), (["--compress=gzip"], "GZIP"), (["--compress=none"], "UNCOMPRESSED")):
            path = self.dump("out.parquet", "-c", "select 1", *flags)
            self.assertEqual(pq.read_metadata(path).row_group(0).column(0).compression, codec)
        plain = self.dump("plain.arrow", "-t", "item")
        packed = self.dump("packed.arrow", "-t", "item", "--compress=zstd")
        self.assertLess(packed.stat().st_size * 4, plain.stat().st_size)
        self.assertEqual(read(packed), read(plain))

    def test_wide_rows_end_a_row_group(self):
        path = self.dump("out.parquet", "-c", "select repeat('x', 100000) from generate_series(1, 1000)")
        self.assertEqual((pq.read_metadata(path).num_row_groups, pq.read_metadata(path).num_rows), (3, 1000))

    def test_narrow_rows_fill_each_row_group(self):
        sql = "select generate_series(1, 2200000), repeat('x', 16)"
        file = pq.read_metadata(self.dump("out.parquet", "-c", sql, "--compress=none"))
        groups = [file.row_group(at).num_rows for at in range(file.num_row_groups)]
        self.assertEqual(groups, [2**20, 2**20, 2200000 - 2**21])

    def test_many_columns_share_the_memory_for_dictionaries(self):
        sql = f"select {', '.join(f'i + {n}' for n in range(100))} from generate_series(1, 40000) i"
        file = pq.read_metadata(self.dump("out.parquet", "-c", sql, "--compress=none"))
        chunks = [file.row_group(0).column(at) for at in range(100)]
        self.assertLess(sum(each.data_page_offset - each.dictionary_page_offset for each in chunks), 2 << 20)

    def test_a_write_commits_only_with_a_whole_file(self):
        psql("create table once (i int unique deferrable initially deferred); insert into once values (1)")
        for kind in READERS:
            full = rowdump("-F", kind, "-c", "delete from once returning i", "-o", "/dev/full")
            self.assertIn(b"No space left", full.stderr)
            failed = rowdump("-F", kind, "-c", "insert into once values (1) returning i")
            self.assertIn(b"duplicate key", failed.stderr)
            self.assertRaises(UNREADABLE, count_rows, kind, failed.stdout)
        self.assertEqual(psql("table once"), "1\n")

    def test_a_query_does_not_read_a_truncated_table_as_empty(self):
        psql("create table emptied as select 1")
        with snapshot("item") as held:
            psql("truncate emptied")
            self.refuse("truncated or rewritten", "out.arrow", "-c", "table emptied", "--snapshot", held)

    def test_a_stream_that_a_signal_cuts_short_is_unreadable(self):
        sql = "select repeat('x', 100000), pg_sleep(case i when 50 then 100 else 0 end) from generate_series(1, 50) i"
        for number in (signal.SIGINT, signal.SIGKILL):
            path = self.folder / f"{number}.arrows"
            with path.open("wb") as output:
                command = [ROWDUMP, "-q", "-F", "arrows", "-c", sql]
                dump = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL, env=environment())
            while path.stat().st_size < 4_100_000:  # The first batch.
                self.assertIsNone(dump.poll())
                time.sleep(0.01)
            dump.send_signal(number)
            self.assertEqual(dump.wait(), -number)
            self.assertRaises(UNREADABLE, count_rows, "arrows", path.read_bytes())

    def test_a_failure_leaves_no_file(self):
        old = self.dump("old.parquet", "-c", "select 7 as a")
        self.refuse("division by zero", "old.parquet", "-c", FAILS_LATE)
        self.assertEqual(read(old).to_pylist(), [{"a": 7}])
        for name in ("late.arrow", "late/"):
            self.refuse('column "day"', name, "-F", "arrow", "-t", "late", "-j", "2")
        full = rowdump("-t", "item", "-F", "parquet", "-o", "/dev/full")
        self.assertEqual(full.returncode, 1)
        self.assertIn(b"No space left", full.stderr)

    def test_a_pipe_is_readable_only_if_whole(self):
        for kind in READERS:
            self.assertEqual(count_rows(kind, rowdump("-F", kind, "-t", "item").stdout), 20000)
            failed = rowdump("-F", kind, "-c", FAILS_LATE)
            self.assertIn(b"the output is incomplete", failed.stderr)
            self.assertRaises(UNREADABLE, count_rows, kind, failed.stdout)

    def test_mistakes(self):
        for words, name, *flags in [
            ("only for text and CSV", "x.parquet", "--header"),
            ("compress inside", "x.parquet.gz"),
            ("no gzip", "x.arrow", "--compress=gzip"),
            ("not for Arrow", "x.arrow", "--wire=copy"),
            ("only for Arrow", "x.csv", "--cast=i=text"),
            ("COLUMN=decimal(P,S)", "x.arrow", "--cast=price=decimal(9,3"),
            ("precision from 1 to 76", "x.arrow", "--cast=price=decimal(77,3)"),
            ('no column "nope"', "x.arrow", "--cast=nope=text"),
        ]:
            self.refuse(words, name, "-t", "item", *flags)

    def test_a_query_on_standard_input_over_tls(self):
        command = [ROWDUMP, "-q", "-F", "arrows", "--query-file=-", "-d", "host=127.0.0.1 sslmode=require"]
        sql = b"select ssl from pg_stat_ssl where pid = pg_backend_pid()"
        output = subprocess.check_output(command, input=sql, env=environment())
        self.assertEqual(pa.ipc.open_stream(output).read_all().to_pylist(), [{"ssl": True}])

    def test_tls_reads_the_systems_policy_unless_the_user_names_one(self):
        version = "select version from pg_stat_ssl where pid = pg_backend_pid()"
        over_tls = ["-d", "host=127.0.0.1 sslmode=require", "-c", version]
        policy = self.folder / "openssl.cnf"
        policy.write_text("openssl_conf=a\n[a]\nssl_conf=b\n[b]\nsystem_default=c\n[c]\nMaxProtocol=TLSv1.2\n")
        self.assertEqual(rowdump(*over_tls, OPENSSL_CONF=str(policy)).stdout, b"TLSv1.2\n")

        tracing = ["strace", "-f", "-e", "trace=openat"]
        if not shutil.which("strace") or subprocess.run([*tracing, "true"], capture_output=True).returncode:
            self.skipTest("strace cannot run here")
        system = subprocess.check_output(["/usr/bin/openssl", "version", "-d"], text=True).split('"')[1]
        plain = {name: value for name, value in environment().items() if name != "OPENSSL_CONF"}
        traced = subprocess.run([*tracing, ROWDUMP, *over_tls], env=plain, capture_output=True, text=True)
        self.assertEqual(traced.stdout, "TLSv1.3\n")
        self.assertIn(f'"{system}/openssl.cnf"', traced.stderr)

    def test_a_held_command_gets_no_paths_of_openssl(self):
        seen = rowdump("--hold", "-t", "item", "--", "env").stdout.decode().splitlines()
        self.assertIn("PGFLUME_SNAPSHOT", [line.partition("=")[0] for line in seen])
        given = [f"{name}={value}" for name, value in environment().items()]
        self.assertEqual([line for line in seen if "SSL_" in line and line not in given], [])

    def test_only_these_formats_load_arrow(self):
        for kind, loads in (("csv", False), ("parquet", True)):
            loaded = rowdump("-F", kind, "-c", "select 1", LD_DEBUG="files").stderr
            self.assertEqual(b"libarrow" in loaded, loads)

    def test_installed_with_and_without_the_module(self):
        tree = self.folder / "tree"
        install = ["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet", "--destdir", tree]
        subprocess.run([*install, "--tags", "runtime"], check=True, stdout=subprocess.DEVNULL)
        module = next(tree.rglob("rowdump-arrow.so")).parent
        installed = {"program": next(tree.rglob("rowdump")), "LD_LIBRARY_PATH": str(module.parent)}
        self.assertEqual(read(self.dump("x.parquet", "-t", "item", **installed)).num_rows, 20000)
        shutil.rmtree(module)
        self.refuse("scripts/build-arrow", "y.parquet", "-t", "item", **installed)
        self.dump("x.csv", "-t", "item", **installed)
