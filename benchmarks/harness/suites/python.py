"""Fetches and ingests from Python, through pgflume's ADBC driver and through Apache's, and ConnectorX."""

import dataclasses
import os
import shutil
import sys
import tempfile
from pathlib import Path

from .. import process
from ..bench import Bench
from ..contender import Contender, Output
from ..process import Command
from ..results import Results
from ..targets import SAME_MEMORY, Figures, Verdict, at_most, times_faster, times_less
from ..workloads import FOLDER, TABLES, Workload
from .arrow import install, verify, version
from .tables.contest import Arena, loads_rows, sql

PEER = "adbc-driver-postgresql"


class Drivers:
    """Both, under one Python and one driver manager."""

    def __init__(self, build: Path) -> None:
        self.prefix = build.parent / "python"
        if not version(self.prefix, PEER) or not version(self.prefix, "psycopg-c"):
            create = ["micromamba", "create", "-y", "-q", "-p", str(self.prefix), "--override-channels"]
            packages = [PEER, "libadbc-driver-manager", "pyarrow", "psycopg-c", "importlib_resources"]
            process.run([*create, "-c", "conda-forge", "psycopg", *packages], sys.stderr)
        ours = "adbc/libadbc_driver_pgflume.so"
        process.run(
            ["meson", "configure", build, "-Dadbc=enabled", f"-Dadbc_prefix={self.prefix}"], sys.stderr
        )
        compiled = [ours, "adbc/_tuples.abi3.so"]
        process.run(["ninja", "-C", build, *compiled], sys.stderr)
        self.packages = build / "python-packages"
        shutil.rmtree(self.packages, ignore_errors=True)
        shutil.copytree(FOLDER.parent / "python/pgflume", self.packages / "pgflume")
        for each in compiled:
            (self.packages / "pgflume" / Path(each).name).symlink_to(build / each)
        # The driver looks for the library relative to the link, and not to the file.
        (self.packages / "lib").symlink_to(build / "lib")
        self.files = {"pgflume": build / ours, "apache": self.prefix / "lib/libadbc_driver_postgresql.so"}

    def command(self, name: str, mode: str, work: Workload, subject: str | Path) -> Command:
        script = FOLDER / "clients/python_client.py"
        return [self.prefix / "bin/python3", script, self.files[name], mode, work.conninfo(), subject]

    def querying(self, name: str, mode: str) -> Contender:
        return Contender(name, lambda work: self.command(name, mode, work, work.sql), Output.ROW_COUNT)


def of_tables(figures: Figures) -> Figures:
    return {name: value for name, value in figures.items() if name in TABLES}


def fetches(arena: Arena, drivers: Drivers) -> list[Verdict]:
    bench, names = arena.bench, (*TABLES, "vectors")
    ours, theirs = (drivers.querying(name, "fetch") for name in drivers.files)
    for work in arena.tables(names, 0.1):
        verify(ours, [theirs], work)
    timed = bench.time(bench.choose([ours, theirs]), arena.tables(names), bench.options.runs)
    bench.report.results("Into a pyarrow table", timed, ("wall", "cpu", "memory"))
    cpu = timed.medians("pgflume", "cpu"), timed.medians("apache", "cpu")
    walls = timed.walls("pgflume", "apache")
    return [
        times_less("into a table: client CPU", *cpu, 2, each=2),
        times_faster("into a table: wall time", of_tables(walls[0]), walls[1], 1.4),
    ]


def parallel_reads(arena: Arena, drivers: Drivers) -> list[Verdict]:
    bench, script = arena.bench, FOLDER / "clients/python_read.py"
    peer = install(bench.build, "connectorx")

    def client(name: str, *python: str | Path) -> Contender:
        return Contender(
            name, lambda work: [*python, script, name, work.database, work.name], Output.ROW_COUNT
        )

    ours = client("pgflume", "env", f"PYTHONPATH={drivers.packages}", drivers.prefix / "bin/python3")
    theirs = client("connectorx", peer / "bin/python3")
    for work in arena.tables(TABLES, 0.1):
        verify(ours, [theirs], work)
    timed = bench.time(bench.choose([ours, theirs]), arena.tables(TABLES), bench.options.runs)
    title = f"`pgflume.read` with 2 jobs, and ConnectorX {version(peer, 'connectorx')} with 2 partitions"
    bench.report.results(title, timed, ("wall", "cpu", "memory"))
    cpu = timed.medians("pgflume", "cpu"), timed.medians("connectorx", "cpu")
    return [
        times_faster("a parallel read: wall time", *timed.walls("pgflume", "connectorx"), 2),
        times_less("a parallel read: client CPU", *cpu, 4, each=4),
    ]


def without_decimals(work: Workload) -> Workload:
    """Apache's 0.11 fails on some decimals and changes others, so both get floats for them."""
    columns = sql(
        work,
        "select string_agg(attname || case atttypid when 'numeric'::regtype then '::float8' else '' end,"
        f" ', ' order by attnum) from pg_attribute where attrelid = '{work.name}'::regclass and attnum > 0",
    )
    return dataclasses.replace(work, sql=f"select {columns.strip()} from {work.name}")


def make_like_query(work: Workload) -> None:
    sql(work, "drop table if exists loaded", f"create table loaded as {work.sql} limit 0", "checkpoint")


def ingests(arena: Arena, drivers: Drivers) -> list[Verdict]:
    def rows_of(work: Workload) -> Path:
        path = arena.folder / f"{work.database}-{work.name}.arrow"
        if not path.exists():
            process.run([*drivers.command("pgflume", "fetch", work, work.sql), "--save", path])
        return path

    def client(name: str) -> Contender:
        def command(work: Workload) -> Command:
            return drivers.command(name, "ingest", work, rows_of(work))

        return Contender(name, command, Output.ROW_COUNT, prepare=make_like_query)

    chosen = arena.bench.choose([client(name) for name in drivers.files])
    sizes = ([without_decimals(work) for work in arena.tables(TABLES, share)] for share in (0.1, 1))
    timed = arena.measure("Ingest of a pyarrow table", chosen, loads_rows, *sizes)
    cpu = timed.medians("pgflume", "cpu"), timed.medians("apache", "cpu")
    return [
        times_less("ingest: client CPU", *cpu, 2, each=2),
        at_most("ingest: wall time", *timed.walls("pgflume", "apache"), 1, True),
    ]


def streams(arena: Arena, drivers: Drivers) -> list[Verdict]:
    works = [
        dataclasses.replace(
            work, name=f"events ×{times}", sql=" union all ".join([f"{work.sql} where id > $1"] * times)
        )
        for work in arena.tables(["events"])
        for times in (1, 10)
    ]
    timed = arena.bench.time(arena.bench.choose([drivers.querying("pgflume", "stream")]), works, 1)
    arena.bench.report.results("A query with a parameter, streamed", timed, ("wall", "memory"))
    memory = list(timed.medians("pgflume", "memory").values())
    sizes = ({"events": memory[1]}, {"events": memory[0]}) if memory else ({}, {})
    return [at_most("streamed: peak memory at ten times the rows", *sizes, SAME_MEMORY, True)]


def tuples(arena: Arena, drivers: Drivers) -> list[Verdict]:
    modules = {"pgflume": "pgflume", "psycopg": "psycopg", "apache": "adbc_driver_postgresql.dbapi"}

    def timed(title: str, mode: str, names: list[str], tables: list[str]) -> Results:
        def client(name: str) -> Contender:
            python: Command = ["env", f"PYTHONPATH={drivers.packages}", drivers.prefix / "bin/python3"]
            start: Command = [*python, FOLDER / "clients/python_rows.py", modules[name], mode]
            return Contender(name, lambda work: [*start, work.conninfo(), work.name])

        bench = arena.bench
        found = bench.time(bench.choose([*map(client, names)]), arena.tables(tables), bench.options.runs)
        bench.report.results(title, found, ("wall", "cpu"))
        return found

    by_key = timed("5,000 look-ups by key", "look-up", [*modules], ["indexed"])
    whole = timed("fetchall() of 100,000 rows", "fetchall", ["pgflume", "psycopg"], [*TABLES])
    return [
        times_faster("a look-up, against Apache's", *by_key.walls("pgflume", "apache"), 1.5),
        at_most("fetchall(), against psycopg", *whole.walls("pgflume", "psycopg"), 1, True),
    ]


def run(bench: Bench) -> None:
    if os.environ["PGFLUME_BENCH_PACKAGES"] != "conda-forge":
        bench.report.note("Skipped: ADBC comes from conda-forge, which takes micromamba.")
        return
    drivers = Drivers(bench.build)
    bench.report.note(
        "First, on a tenth of the rows, both drivers fetch the same values, and each loaded table\n"
        f"equals its source. The peer is {PEER} {version(drivers.prefix, PEER)}, from conda-forge."
    )
    with tempfile.TemporaryDirectory(dir=bench.build.parent) as folder:
        arena = Arena(bench, Path(folder))
        parts = (fetches, parallel_reads, ingests, streams, tuples)
        bench.report.targets([verdict for part in parts for verdict in part(arena, drivers)])
