"""Holds each reading's snapshot for as long as Spark's tasks may need it."""

from __future__ import annotations

import contextlib
import secrets
import threading
import time
from collections import deque
from dataclasses import dataclass, field

from py4j.protocol import Py4JJavaError
from pyspark import SparkContext

from .. import connect
from . import pushdown
from .driver_view import DriverView, Stage
from .link import KeeperLink, LinkServer
from .scan import Scan

# For a result that is taken bit by bit, as by toLocalIterator() or into a cache.
IDLE_SECONDS = 300.0
_LOOK_SECONDS = 0.25
_READINGS_REMEMBERED = 1000

_SNAPSHOT_IS_GONE = (
    "Spark has kept a part of this DataFrame, and the snapshot of that part is gone. The rest would "
    "be of another moment: call load() again"
)


@dataclass(eq=False)
class _Reading:
    """One pass over a scan's partitions, under one snapshot."""

    scan: Scan
    # Only while that query runs.
    execution: str | None
    rdds: set[int] = field(default_factory=set)
    stages: set[int] = field(default_factory=set)
    most_tasks: int = 0
    served: set[int] = field(default_factory=set)
    last_used: float = 0
    descriptors: list[bytes] = field(default_factory=list)
    snapshot: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)
    opening: threading.Lock = field(default_factory=threading.Lock)
    is_released: bool = False
    was_given_up: bool = False


class _Keeper:
    def __init__(self, context: SparkContext) -> None:
        self.context = context
        self._spark = DriverView(context)
        self._lock = threading.Lock()
        self._scans: dict[str, Scan] = {}
        self._held: list[_Reading] = []
        self._released: deque[_Reading] = deque(maxlen=_READINGS_REMEMBERED)
        settings = context.getConf()
        host = settings.get("spark.driver.host", "localhost")
        answers = {"register": self._register, "partition": self._partition}
        self.server = LinkServer(settings.get("spark.driver.bindAddress", host), host, answers)  # type: ignore[arg-type]
        threading.Thread(target=self._watch, name="pgflume keeper", daemon=True).start()

    def _register(self, options: dict[str, str]) -> str:
        token = secrets.token_hex(16)
        self._scans[token] = Scan.from_options(options)
        return token

    def _partition(self, token: str, number: int, stage: int, execution: str | None) -> str:
        scan = self._scans[token]
        running = self._spark.running_stage(stage)
        query = self._spark.running_query(execution)
        self._look()  # An action that has just ended must not lend this one its snapshot.
        with self._lock:
            reading = self._reading_for(scan, running, execution if query else None)
            reading.rdds |= running.rdds
            reading.stages.add(stage)
            reading.most_tasks = max(reading.most_tasks, running.tasks)
            reading.served.add(number)
            reading.last_used = time.monotonic()
        with reading.opening:
            if reading.is_released:
                raise RuntimeError(_SNAPSHOT_IS_GONE)
            if not reading.descriptors:
                reading.snapshot.close()  # An earlier try may have failed.
                db = reading.snapshot.enter_context(connect(scan.uri, autocommit=True))
                cursor = reading.snapshot.enter_context(db.cursor())
                where = pushdown.condition_for(query, scan) if query else pushdown.Condition()
                reading.descriptors = scan.split(cursor, where.sql, where.values)
        return reading.descriptors[number].hex()

    def _reading_for(self, scan: Scan, stage: Stage, execution: str | None) -> _Reading:
        for each in self._held:
            is_same_query = execution is not None and each.execution == execution
            if each.scan == scan and (each.rdds & stage.rdds or is_same_query):
                return each
        for each in reversed(self._released):
            if each.scan == scan and each.rdds & stage.rdds:
                self._check_starts_afresh(each, stage)
                break
        self._held.append(_Reading(scan, execution))
        return self._held[-1]

    def _check_starts_afresh(self, earlier: _Reading, stage: Stage) -> None:
        """An action that runs again may have a new snapshot, unless Spark reuses older rows."""
        is_cached = stage.rdds & earlier.rdds & self._spark.persisted_rdds()
        refills_shuffle = not stage.is_last_of_job and stage.tasks < earlier.most_tasks
        if is_cached or refills_shuffle or earlier.was_given_up:
            raise RuntimeError(_SNAPSHOT_IS_GONE)

    def _is_needed(self, reading: _Reading) -> bool:
        if self._spark.running_query(reading.execution):
            return True
        if reading.stages & self._spark.stages_of_running_jobs():
            reading.last_used = time.monotonic()
            return True
        if len(reading.served) == reading.scan.partitions or not reading.descriptors:
            return False
        if reading.execution is not None and not reading.rdds & self._spark.persisted_rdds():
            return False
        reading.was_given_up = time.monotonic() - reading.last_used > IDLE_SECONDS
        return not reading.was_given_up

    def _release(self, readings: list[_Reading]) -> None:
        for each in readings:
            with each.opening:
                each.is_released = True
                each.descriptors = []
                each.snapshot.close()

    def _look(self) -> None:
        with self._lock:
            ended = [each for each in self._held if not each.opening.locked() and not self._is_needed(each)]
            self._held = [each for each in self._held if each not in ended]
            self._released.extend(ended)
        self._release(ended)

    def _watch(self) -> None:
        # Whatever ends this, as the JVM's death does, must not leave a snapshot behind.
        with contextlib.suppress(Exception):
            while not self._spark.has_stopped():
                with contextlib.suppress(Py4JJavaError):  # Spark forgets a job as it is asked of it.
                    self._look()
                time.sleep(_LOOK_SECONDS)
        self.server.shutdown()
        self.server.server_close()
        self._release(self._held)


_current: _Keeper | None = None
_starting = threading.Lock()


def link_for(context: SparkContext) -> KeeperLink:
    """Starts this context's keeper, unless it runs."""
    global _current
    with _starting:
        if _current is None or _current.context is not context:
            _current = _Keeper(context)
        return _current.server.link
