"""Usage: survey_spark.py pgflume|jdbc spark|spark-write DATABASE

`spark` has Spark hash every column of the table `tickets`, read in two partitions. `spark-write` appends
a cached copy of it to an empty table, from two partitions. Prints as JSON the median wall time of the
rounds after the first, with the sum of the rows' hashes.
"""

import importlib
import json
import os
import statistics
import subprocess
import sys
import time
from typing import Any

JDBC_DRIVER = "/usr/share/java/postgresql.jar"
ROUNDS = 3


def login(driver: str, database: str) -> dict[str, str]:
    if driver == "pgflume":
        return {"uri": f"dbname={database} host=127.0.0.1 sslmode=disable gssencmode=disable"}
    # With these, JDBC sends many rows in one INSERT, and its strings suit an enum and a jsonb.
    settings = "sslmode=disable&reWriteBatchedInserts=true&stringtype=unspecified"
    url = f"jdbc:postgresql://127.0.0.1:{os.environ['PGPORT']}/{database}?{settings}"
    return {"url": url, "user": os.environ["PGUSER"], "driver": "org.postgresql.Driver"}


def tickets(spark: Any, driver: str, database: str) -> Any:  # noqa: ANN401
    reader = spark.read.format(driver).options(**login(driver, database))
    if driver == "pgflume":
        return reader.load(table="tickets", partitions=2)
    last = reader.load(dbtable="(select max(id) from tickets) t").first()[0]
    split = {"partitionColumn": "id", "lowerBound": 1, "upperBound": last, "numPartitions": 2}
    return reader.load(dbtable="tickets", fetchsize=10_000, **split)


def psql(database: str, sql: str) -> str:
    return subprocess.check_output(["psql", "-XqAt", f"dbname={database}", "-c", sql], text=True).strip()


def time_reading(spark: Any, driver: str, database: str) -> tuple[list[float], int, object]:  # noqa: ANN401
    frame, walls = tickets(spark, driver, database), []
    for _ in range(1 + ROUNDS):
        start = time.perf_counter()
        rows, digest = frame.selectExpr("count(*)", "sum(hash(*))").first()
        walls.append(time.perf_counter() - start)
    return walls, rows, digest


def time_writing(spark: Any, driver: str, database: str) -> tuple[list[float], int, object]:  # noqa: ANN401
    frame, walls = tickets(spark, "jdbc", database).cache(), []
    rows = frame.count()
    target = {"table": "loaded"} if driver == "pgflume" else {"dbtable": "loaded", "batchsize": "10000"}
    hashing = "select sum(hashtextextended(r::text, 0)) from {} r"
    expected = psql(database, hashing.format("tickets"))
    for _ in range(1 + ROUNDS):
        psql(database, "drop table if exists loaded; create table loaded (like tickets)")
        start = time.perf_counter()
        frame.write.format(driver).mode("append").save(**login(driver, database), **target)
        walls.append(time.perf_counter() - start)
        if psql(database, hashing.format("loaded")) != expected:
            sys.exit("the written rows differ from their source")
    return walls, rows, expected


def main(driver: str, task: str, database: str) -> None:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    builder = importlib.import_module("pyspark.sql").SparkSession.builder.master("local[2]")
    settings = {"spark.jars": JDBC_DRIVER, "spark.ui.enabled": False, "spark.ui.showConsoleProgress": False}
    spark = builder.config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    if driver == "pgflume":
        spark.dataSource.register(importlib.import_module("pgflume.spark").DataSource)
    walls, rows, digest = (time_reading if task == "spark" else time_writing)(spark, driver, database)
    spark.stop()
    print(json.dumps({"wall": statistics.median(walls[1:]), "rows": rows, "digest": digest}))


main(*sys.argv[1:])
