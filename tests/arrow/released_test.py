"""The Parquet and Arrow that release 0.2 wrote load whole in every later one."""

import subprocess
import unittest

from loading import ROWLOAD
from support import ROOT, cluster, environment, psql

SAMPLES = ROOT / "tests/input/released/0.2"


def renew(database: str, *scripts: str) -> None:
    psql(f"set client_min_messages = warning; drop database if exists {database}; create database {database}")
    psql("".join((SAMPLES / script).read_text("utf-8") for script in scripts), PGDATABASE=database)


def contents(database: str) -> list[str]:
    """Its definitions, rows and sequences, in no order."""
    dump = subprocess.check_output([cluster() / "bin/pg_dump", database], env=environment(), encoding="utf-8")
    return sorted(line for line in dump.splitlines() if "restrict " not in line)


class Released(unittest.TestCase):
    def setUp(self) -> None:
        renew("written", "schema.sql", "rows.sql")

    def load(self, sample: str, *flags: str) -> None:
        renew("loaded", "schema.sql")
        command = [ROWLOAD, "-q", "-d", "loaded", *flags, str(SAMPLES / sample)]
        done = subprocess.run(command, env=environment(), capture_output=True, timeout=120)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_files_load_with_no_flag(self) -> None:
        items = "table item order by id"
        for name in ("item.parquet", "gzip.parquet", "item.arrow", "zstd.arrow", "item.arrows"):
            with self.subTest(name):
                self.load(f"files/{name}", "-t", "item")
                self.assertEqual(psql(items, PGDATABASE="loaded"), psql(items, PGDATABASE="written"))

    def test_directories_give_all_tables_and_sequences(self) -> None:
        for name in ("parquet", "arrow", "arrows"):
            with self.subTest(name):
                self.load(name)
                self.assertEqual(contents("loaded"), contents("written"))
