"""A throw-away server, rowdump, and a scratch folder."""

import contextlib
import functools
import os
import subprocess
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ROWDUMP = os.environ["PGFLUME_ROWDUMP"]


@functools.cache
def cluster() -> Path:
    """It goes away with this process."""
    start = ["bash", ROOT / "scripts/lib/postgres.sh", "start", str(os.getpid()), "jit=off"]
    return Path(subprocess.check_output(start, text=True).strip())


def environment(**more: str) -> dict[str, str]:
    port = (cluster() / "port").read_text().strip()
    others = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    return others | {"PGHOST": str(cluster()), "PGPORT": port, "PGUSER": "postgres"} | more


def psql(sql: str, **variables: str) -> str:
    command = [cluster() / "bin/psql", "-XqAt", "--set=ON_ERROR_STOP=1"]
    variables = environment(PGCLIENTENCODING="UTF8", **variables)
    return subprocess.check_output(command, input=sql, encoding="utf-8", env=variables)


@functools.cache
def load_edge_values() -> None:
    psql("set client_min_messages = warning;" + (ROOT / "tests/support/edge-values.sql").read_text())


def rowdump(*arguments, program=ROWDUMP, **variables: str) -> subprocess.CompletedProcess:
    command = [program, "-q", *arguments]
    return subprocess.run(command, capture_output=True, env=environment(**variables), timeout=120)


@contextlib.contextmanager
def snapshot(table: str) -> Iterator[str]:
    command = [ROWDUMP, "-q", "--hold", "-t", table]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=environment(), text=True, stdin=pipe, stdout=pipe) as holder:
        assert holder.stdout
        yield holder.stdout.readline().strip()


class DumpTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def dump(self, name: str, *arguments, **variables) -> Path:
        done = rowdump("-o", f"{self.folder}/{name}", *arguments, **variables)
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.folder / name

    def refuse(self, words: str, name: str, *arguments, **variables) -> str:
        """It must fail with these words, and leave nothing."""
        before = set(self.folder.rglob("*"))
        done = rowdump("-o", f"{self.folder}/{name}", *arguments, **variables)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertIn(words, done.stderr.decode())
        self.assertEqual([new for new in set(self.folder.rglob("*")) - before if new.is_file()], [])
        return done.stderr.decode()
