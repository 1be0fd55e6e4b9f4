"""Tells which action a task belongs to, and holds that action's moment and staging table for it."""

from __future__ import annotations

import contextlib
import json
import secrets
import threading
import time
from collections import deque

from py4j.protocol import Py4JJavaError
from pyspark import SparkContext

from . import pushdown
from .catalog import Catalog
from .driver_view import DriverView, Stage
from .link import KeeperLink, LinkServer
from .moment import SNAPSHOT_IS_GONE, Moment, Reading
from .scan import Condition, Login, Scan
from .staging import Staging

# For a result that is taken bit by bit, as by toLocalIterator() or into a cache.
IDLE_SECONDS = 300.0
# For a query that has ended before one of its scans began. Either Spark has no use for that scan, or
# the query has only prepared a toLocalIterator(), whose first task is about to come.
_GRACE_SECONDS = 10.0
_LOOK_SECONDS = 0.25
_MOMENTS_REMEMBERED = 1000


class _Writes:
    """Holds each write's staging table, from its first task until its query ends in any way."""

    def __init__(self, spark: DriverView) -> None:
        self._spark = spark
        self._lock = threading.Lock()
        self._planned: dict[str, Staging] = {}
        # Spark's number for the query of each write that has begun.
        self.executions: dict[str, str] = {}

    def register(self, login: dict[str, str], schema: str, name: str) -> str:
        self._planned[name] = Staging(Login(**login), schema, name)
        return ""

    def stage(self, name: str, execution: str) -> str:
        with self._lock, contextlib.ExitStack() as held:
            if name in self.executions:
                return ""
            if name not in self._planned:
                raise RuntimeError("the write of this task has ended")
            held.enter_context(self._planned[name].held())
            del self._planned[name]
            self.executions[name] = execution
            arguments = (name, held.pop_all())
            threading.Thread(target=self._hold, args=arguments, name="pgflume write", daemon=True).start()
        return ""

    def _hold(self, name: str, held: contextlib.ExitStack) -> None:
        # The JVM's death ends this too.
        with contextlib.suppress(Exception), held:
            while not self._spark.has_stopped() and self._spark.running_query(self.executions[name]):
                time.sleep(_LOOK_SECONDS)
        del self.executions[name]


class _Keeper:
    def __init__(self, context: SparkContext) -> None:
        self.context = context
        self._spark = DriverView(context)
        self._lock = threading.Lock()
        self._catalog = Catalog()
        self._tokens: dict[Scan, str] = {}
        self._scans: dict[str, Scan] = {}
        self._held: list[Moment] = []
        self._released: deque[Moment] = deque(maxlen=_MOMENTS_REMEMBERED)
        settings = context.getConf()
        host = settings.get("spark.driver.host", "localhost")
        self._writes = _Writes(self._spark)
        answers = {
            "register": self._register,
            "partition": self._partition,
            "register_write": self._writes.register,
            "stage": self._writes.stage,
            "end_reading": self._end_reading,
        }
        self.server = LinkServer(settings.get("spark.driver.bindAddress", host), host, answers)  # type: ignore[arg-type]
        threading.Thread(target=self._watch, name="pgflume keeper", daemon=True).start()

    def _register(self, options: dict[str, str], mark: str) -> str:
        """The scan's token and all its options, as JSON."""
        options = self._catalog.options_for(mark, options)
        scan = Scan.from_options(options)
        token = self._tokens.setdefault(scan, secrets.token_hex(16))
        self._scans[token] = scan
        return json.dumps([token, options])

    def _partition(self, token: str, number: int, attempt: int, stage: int, execution: str | None) -> str:
        scan = self._scans[token]
        running = self._spark.running_stage(stage)
        query = self._spark.running_query(execution)
        self._look(execution)  # An action that has just ended must not lend this one its snapshot.
        with self._lock:
            moment = self._moment_for(scan, running, execution)
            moment.rdds |= running.rdds
            moment.stages.add(stage)
            moment.passes = max(moment.passes, len(running.scans))
            moment.is_lazy |= query is None
            moment.last_used = time.monotonic()
            reading = moment.readings.setdefault(scan, Reading())
            reading.rdds |= running.rdds
            reading.most_tasks = max(reading.most_tasks, running.tasks)
            reading.served.add(number)
            reading.first_tries += attempt == 0

        def condition() -> Condition:
            if query is None:
                return Condition()
            reads = pushdown.reads_of(query, self._catalog)
            moment.passes = max(moment.passes, sum(each.scan is not None for each in reads))
            return pushdown.condition_for(reads, scan)

        return moment.descriptor(scan, number, condition).hex()

    def _end_reading(self, name: str) -> str:
        """A write may replace a table that it has read, and would wait forever for its own lock."""
        execution = self._writes.executions.get(name)
        with self._lock:
            ended = [each for each in self._held if execution is not None and each.execution == execution]
            self._forget(ended)
        for each in ended:
            each.release()
        return ""

    def _forget(self, ended: list[Moment]) -> None:
        self._held = [each for each in self._held if each not in ended]
        self._released.extend(each for each in ended if each.is_open())

    def _moment_for(self, scan: Scan, stage: Stage, execution: str | None) -> Moment:
        for each in self._held:
            if scan in each.readings and each.rdds & stage.rdds:
                return each
        for each in self._held:
            is_same_query = execution is not None and each.execution == execution
            if is_same_query or each.stages & stage.stages_of_job or stage.reads_only_from(each.rdds):
                self._rows_kept_for(scan, stage, None)
                return each
        self._held.append(Moment(execution, self._rows_kept_for(scan, stage, execution)))
        return self._held[-1]

    def _rows_kept_for(self, scan: Scan, stage: Stage, execution: str | None) -> dict[str, str]:
        """An action that runs again may have a new moment, unless Spark reuses older rows."""
        for earlier in reversed(self._released):
            reading = earlier.readings.get(scan)
            if earlier.rdds & stage.rdds and (reading or stage.reads_only_from(earlier.rdds)):
                is_cached = stage.rdds & earlier.rdds & self._spark.persisted_rdds()
                refills_shuffle = not stage.is_last_of_job and reading and stage.tasks < reading.most_tasks
                if is_cached or refills_shuffle or earlier.was_given_up:
                    raise RuntimeError(SNAPSHOT_IS_GONE)
                # A query's plan keeps what it has broadcast or shuffled.
                return earlier.commits_outside(stage.rdds) if earlier.execution else {}
            if execution is not None and earlier.execution == execution:
                return earlier.commits_outside(frozenset())
        return {}

    def _is_needed(self, moment: Moment, asking: str | None) -> bool:
        is_running = self._spark.running_query(moment.execution)
        if is_running or moment.stages & self._spark.stages_of_running_jobs():
            moment.last_used = time.monotonic()
            return True
        if not moment.is_open() or not (moment.has_unread_partitions() or moment.has_unread_scans()):
            return False
        idle = time.monotonic() - moment.last_used
        if moment.is_lazy or moment.rdds & self._spark.persisted_rdds():
            moment.was_given_up = idle > IDLE_SECONDS
            return not moment.was_given_up
        is_awaited = asking in (None, moment.execution) and not moment.has_unread_partitions()
        return is_awaited and idle < _GRACE_SECONDS

    def _look(self, asking: str | None = None) -> None:
        """Releases the moments that are over. `asking` is the query of a task that is starting."""
        with self._lock:
            idle = [each for each in self._held if not each.opening.locked()]
            ended = [each for each in idle if not self._is_needed(each, asking)]
            self._forget(ended)
        for each in ended:
            each.release()

    def _watch(self) -> None:
        # Whatever ends this, as the JVM's death does, must not leave a snapshot behind.
        with contextlib.suppress(Exception):
            while not self._spark.has_stopped():
                with contextlib.suppress(Py4JJavaError):  # Spark forgets a job as it is asked of it.
                    self._look()
                time.sleep(_LOOK_SECONDS)
        self.server.shutdown()
        self.server.server_close()
        for each in self._held:
            each.release()


_current: _Keeper | None = None
_starting = threading.Lock()


def link_for(context: SparkContext) -> KeeperLink:
    """Starts this context's keeper, unless it runs."""
    global _current
    with _starting:
        if _current is None or _current.context is not context:
            _current = _Keeper(context)
        return _current.server.link
