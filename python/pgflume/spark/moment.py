"""One action's view of the databases: a snapshot of each, which all its scans share."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from adbc_driver_manager import dbapi

from .scan import Condition, Scan

SNAPSHOT_IS_GONE = (
    "Spark has kept a part of this DataFrame, and the snapshot of that part is gone. The rest would "
    "be of another moment: call load() again"
)
# Two URIs may lead to one database, and one URI to several servers.
_DATABASE = (
    "select pg_catalog.concat(extract(epoch from pg_postmaster_start_time()), ' ', current_database())"
)
_COMMITS = "select pg_catalog.txid_current_snapshot()::pg_catalog.text"


@dataclass(eq=False)
class Reading:
    """One scan's partitions, and what Spark has asked of them."""

    descriptors: list[bytes] = field(default_factory=list)
    database: str = ""
    # The RDDs of the stages that read it, and the most tasks that one of those had.
    rdds: set[int] = field(default_factory=set)
    most_tasks: int = 0
    served: set[int] = field(default_factory=set)
    first_tries: int = 0


@dataclass(frozen=True)
class _Snapshot:
    id: str
    # The server's list of finished transactions, from just before the snapshot was taken.
    commits: str


@dataclass(eq=False)
class Moment:
    # Spark's number for the query, which its tasks still carry after it has ended.
    execution: str | None
    # For each database of which Spark has kept rows from an earlier moment, that moment's commits.
    kept: dict[str, str]
    readings: dict[Scan, Reading] = field(default_factory=dict)
    rdds: set[int] = field(default_factory=set)
    stages: set[int] = field(default_factory=set)
    # How many times the action is expected to read a scan from end to end.
    passes: int = 0
    # Whether a task has come while no query was running, as those of toLocalIterator() do.
    is_lazy: bool = False
    last_used: float = 0
    was_given_up: bool = False
    opening: threading.Lock = field(default_factory=threading.Lock)
    _snapshots: dict[str, _Snapshot] = field(default_factory=dict)
    _held: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)
    _is_released: bool = False

    def is_open(self) -> bool:
        return bool(self._snapshots)

    def has_unread_partitions(self) -> bool:
        return any(len(each.served) < scan.partitions for scan, each in self.readings.items())

    def has_unread_scans(self) -> bool:
        return sum(each.first_tries // scan.partitions for scan, each in self.readings.items()) < self.passes

    def commits_outside(self, rdds: frozenset[int]) -> dict[str, str]:
        """As `kept`, for the readings that a stage with these RDDs would not repeat."""
        others = (each for each in self.readings.values() if each.database and not each.rdds & rdds)
        return {each.database: self._snapshots[each.database].commits for each in others} | self.kept

    def descriptor(self, scan: Scan, number: int, condition: Callable[[], Condition]) -> bytes:
        reading = self.readings[scan]
        with self.opening:
            if self._is_released:
                raise RuntimeError(SNAPSHOT_IS_GONE)
            if not reading.descriptors:
                self._open(scan, reading, condition())
            return reading.descriptors[number]

    def _open(self, scan: Scan, reading: Reading, condition: Condition) -> None:
        with contextlib.ExitStack() as opened:
            db = opened.enter_context(scan.login.connect())
            database, commits = _value(db, _DATABASE), _value(db, _COMMITS)
            shared = self._snapshots.get(database)
            if shared:
                # The driver splits under the snapshot of the session's transaction.
                _run(db, f"begin isolation level repeatable read; set transaction snapshot '{shared.id}'")
            descriptors = scan.split(opened.enter_context(db.cursor()), condition)
            if shared:
                _run(db, "commit")
            elif database in self.kept and self.kept[database] != _value(db, _COMMITS):
                raise RuntimeError(SNAPSHOT_IS_GONE)
            self._snapshots.setdefault(database, _Snapshot(descriptors[0].split(b"\0")[1].decode(), commits))
            reading.descriptors, reading.database = descriptors, database
            self._held.push(opened.pop_all())

    def release(self) -> None:
        with self.opening:
            self._is_released = True
            for each in self.readings.values():
                each.descriptors = []
            self._held.close()


def _value(db: dbapi.Connection, sql: str) -> str:
    with db.cursor() as cursor:
        cursor.execute(sql)
        return str(cursor.fetchall()[0][0])


def _run(db: dbapi.Connection, script: str) -> None:
    with db.cursor() as cursor:
        cursor.executescript(script)
