"""What Spark's driver knows of its jobs. The Python API says too little, so this asks the JVM."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

from pyspark import SparkContext

JavaObject = Any


def items_of(sequence: JavaObject) -> list[JavaObject]:
    return [sequence.apply(at) for at in range(sequence.size())]


@dataclass(frozen=True)
class Stage:
    id: int
    # Its RDDs, back to the scan. Two stages that share one are reading for the same result.
    rdds: frozenset[int]
    # Those that it runs, which leaves out any whose output Spark has kept.
    tasks: int
    # Spark keeps the output of any other.
    is_last_of_job: bool


class DriverView:
    def __init__(self, context: SparkContext) -> None:
        self._context = context
        self._java: JavaObject = context._jsc
        self._jvm: JavaObject = context._jvm

    def has_stopped(self) -> bool:
        return bool(self._context._jsc is None or self._java.sc().isStopped())

    def _running_jobs(self) -> list[list[int]]:
        tracker = self._context.statusTracker()
        jobs = (tracker.getJobInfo(job) for job in tracker.getActiveJobsIds())
        return [list(job.stageIds) for job in jobs if job]

    def stages_of_running_jobs(self) -> set[int]:
        return {stage for job in self._running_jobs() for stage in job}

    def running_stage(self, number: int) -> Stage:
        # A task may ask before Spark's own listeners have heard of its stage.
        for _ in range(1200):
            jobs = [job for job in self._running_jobs() if number in job]
            found = self._java.sc().statusStore().lastStageAttempt(number) if jobs else None
            if found and found.status().toString() != "PENDING":
                is_last = all(max(job) == number for job in jobs)
                return Stage(number, frozenset(items_of(found.rddIds())), found.numTasks(), is_last)
            time.sleep(0.05)
        raise RuntimeError(f"Spark's driver knows no running stage {number}")

    def persisted_rdds(self) -> set[int]:
        return set(self._java.getPersistentRDDs().keySet())

    def running_query(self, execution: str | None) -> JavaObject | None:
        """Its `QueryExecution`, until it ends."""
        if execution is None:
            return None
        return self._jvm.org.apache.spark.sql.execution.SQLExecution.getQueryExecution(int(execution))
