"""Python and Spark, beside Apache's driver, psycopg and JDBC."""

import sys
from pathlib import Path

from ... import process
from ...contender import Contender
from ...process import Command
from ...workloads import FOLDER, Workload
from ..arrow import version
from ..python import PEER, Drivers
from .job import Job

PACKAGES = (
    PEER,
    "importlib_resources",
    "pyarrow",
    "pandas",
    "polars",
    "psycopg",
    "psycopg-c",
    "pyspark",
    "openjdk",
)
NAMES = {"apache": "Apache's", "psycopg": "psycopg", "jdbc": "JDBC"}


class Python:
    """An environment that has pgflume's package and all its peers."""

    def __init__(self, build: Path) -> None:
        self.packages = Drivers(build).packages
        self.prefix = build.parent / "survey"
        if not all(version(self.prefix, name) for name in PACKAGES):
            create = ["micromamba", "create", "-y", "-q", "-p", str(self.prefix), "--override-channels"]
            process.run([*create, "-c", "conda-forge", *PACKAGES, "pyspark>=4", "openjdk=21"], sys.stderr)

    def client(self, driver: str, task: str, work: Workload, *paths: Path) -> Command:
        script = FOLDER / "clients" / ("survey_spark.py" if task.startswith("spark") else "survey_python.py")
        environment = ["env", f"PYTHONPATH={self.packages}", f"JAVA_HOME={self.prefix}/lib/jvm"]
        return [*environment, self.prefix / "bin/python3", script, driver, task, work.database, *paths]


def jobs(python: Python) -> list[Job]:
    def job(task: str, feature: str, *peers: str) -> Job:
        def client(name: str, driver: str) -> Contender:
            return Contender(name, lambda work: python.client(driver, task, work))

        others = [client(NAMES[driver], driver) for driver in peers]
        return Job(feature, client(task, "pgflume"), others, repeats_itself=True)

    return [
        job("arrow", "Python, to a pyarrow table", "apache"),
        job("pandas", "`pandas.read_sql`", "apache", "psycopg"),
        job("polars", "`polars.read_database`", "apache"),
        job("fetchall", "`fetchall()`", "psycopg"),
        job("ingest", "`adbc_ingest`", "apache"),
        job("executemany", "`executemany` of a tenth of the rows", "psycopg"),
        job("spark", "Spark, reading in two partitions", "jdbc"),
        job("spark-write", "Spark, appending from two partitions", "jdbc"),
    ]
