"""rowload, and a table for it."""

import os
import subprocess
from pathlib import Path

from support import DumpTest, environment, psql

ROWLOAD = os.environ["PGFLUME_ROWLOAD"]


def rowload(*arguments: str | Path, piped: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    command = [ROWLOAD, "-q", "-t", "t", *arguments]
    return subprocess.run(command, input=piped, capture_output=True, env=environment(), timeout=120)


def renew(columns: str = "") -> None:
    """Without columns, there is then no table."""
    create = f"create table t ({columns})" if columns else ""
    psql(f"set client_min_messages = warning; drop table if exists t; {create}")


def rows(sql: str = "table t") -> list[str]:
    return psql(f"copy ({sql}) to stdout", PGTZ="UTC").split("\n")[:-1]


def column_types(table: str = "t") -> list[str]:
    types = "select format_type(atttypid, atttypmod) from pg_attribute"
    return rows(f"{types} where attrelid = '{table}'::regclass and attnum > 0 order by attnum")


class LoadTest(DumpTest):
    def load(self, *arguments: str | Path, piped: bytes = b"", status: int = 0) -> str:
        done = rowload(*arguments, piped=piped)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr.decode()

    def load_nothing(self, words: str, *arguments: str | Path, piped: bytes = b"") -> None:
        self.assertIn(words, self.load(*arguments, piped=piped, status=1))
        self.assertEqual(rows(), [])
