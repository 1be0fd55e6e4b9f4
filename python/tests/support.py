"""A throw-away server, and a test case that has a connection to an empty schema."""

import functools
import os
import subprocess
import time
import unittest
from collections.abc import Callable
from pathlib import Path

import pgflume

ROOT = Path(__file__).resolve().parents[2]


@functools.cache
def cluster() -> Path:
    """It goes away with this process."""
    start = ["bash", ROOT / "scripts/lib/postgres.sh", "start", str(os.getpid()), "jit=off"]
    return Path(subprocess.check_output(start, text=True).strip())


def port() -> str:
    return (cluster() / "port").read_text().strip()


def uri() -> str:
    return f"host={cluster()} port={port()} user=postgres dbname=postgres"


def psql(sql: str) -> str:
    """The oracle: what the server itself prints."""
    command = [cluster() / "bin/psql", "-XqAt", "--set=ON_ERROR_STOP=1", uri()]
    script = f"set client_min_messages = warning; {sql}"
    return subprocess.check_output(command, input=script, encoding="utf-8").rstrip("\n")


def open_transactions() -> int:
    return int(psql("select count(*) from pg_stat_activity where state like 'idle in transaction%'"))


def eventually(holds: Callable[[], object], seconds: float = 60) -> bool:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


class DriverTest(unittest.TestCase):
    def setUp(self) -> None:
        psql("drop schema public cascade; create schema public")
        self.db = self.enter(pgflume.connect(uri()))
        self.cursor = self.enter(self.db.cursor())

    def enter(self, resource):  # noqa: ANN001, ANN201
        self.addCleanup(resource.close)
        return resource

    def rows(self, sql: str, parameters: object = None) -> list[tuple]:
        self.cursor.execute(sql, parameters)
        return self.cursor.fetchall()
