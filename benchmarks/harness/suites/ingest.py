"""Loads from Parquet and Arrow, beside a binary file; and into a table that it makes."""

import os
import tempfile
from pathlib import Path

from ..bench import Bench
from ..contender import Contender, Output
from ..process import Command
from ..targets import SAME_MEMORY, Figures, Verdict, at_most, under_megabytes
from ..workloads import TABLES, Workload
from .arrow import install
from .tables.contest import Arena, loads_rows, psql, sql
from .tables.loads import copy, filling


def dumped(arena: Arena, work: Workload, kind: str, *flags: str) -> Path:
    rowdump = arena.bench.rowdump("", "-q", "-F", kind, *flags)
    return arena.save(f"{work.database}-{work.name}-dumped.{kind}", rowdump.command(work))


def rowload(arena: Arena, work: Workload, *arguments: str | Path) -> Command:
    return [arena.bench.build / "tools/rowload", "-q", "-d", work.conninfo(), "-tloaded", *arguments]


def from_files(arena: Arena) -> list[Verdict]:
    def from_dump(kind: str) -> Contender:
        return filling(f"rowload-{kind}", lambda work: rowload(arena, work, dumped(arena, work, kind)))

    floor = filling("psql-binary", lambda work: psql(work, copy(arena, work, "binary")))
    contenders = [floor, from_dump("parquet"), from_dump("arrows")]
    timed = arena.contest("From Parquet and Arrow", contenders, loads_rows, TABLES)
    walls = timed.walls("rowload-parquet", "psql-binary")
    return [at_most("from Parquet, against a ready binary file", *walls, 1.15, True)]


def into_new_table(arena: Arena) -> list[Verdict]:
    def drop(work: Workload) -> None:
        sql(work, "drop table if exists loaded", "checkpoint")

    def command(work: Workload, *flags: str) -> Command:
        return rowload(arena, work, *flags, dumped(arena, work, "csv", "--header"))

    # Its floats are numerics then, which print the smallest ones without an exponent.
    def loads_values(each: Contender, work: Workload) -> tuple[str, str]:
        expected, _ = loads_rows(each, work)
        sql(work, "alter table loaded alter lat type float8, alter lon type float8")
        return expected, sql(work, "select count(*), sum(hashtextextended(r::text, 0)) from loaded r")

    contenders = [
        filling("rowload-csv", command),
        Contender("rowload-create", lambda work: command(work, "--create"), Output.COPY_TEXT, prepare=drop),
    ]
    timed = arena.contest("Into a new table", contenders, loads_values, ["events"])
    walls = timed.walls("rowload-create", "rowload-csv")
    return [at_most("--create, against a table that exists", *walls, 1.5)]


def memory_verdicts(arena: Arena) -> list[Verdict]:
    parquet: Figures = {name: size for name, size in arena.memory.items() if "parquet" in name}
    others = {name: size for name, size in arena.memory.items() if name not in parquet}
    flat = "the same, against a tenth of the rows"
    return [
        under_megabytes("peak memory, from Parquet", parquet, 256),
        under_megabytes("peak memory, otherwise", others, 64),
        at_most(flat, arena.memory, arena.memory_at_a_tenth, SAME_MEMORY, True),
    ]


def run(bench: Bench) -> None:
    if os.environ["PGFLUME_BENCH_PACKAGES"] != "conda-forge":
        bench.report.note("Skipped: Arrow comes from conda-forge, which takes micromamba.")
        return
    install(bench.build, "rowload")
    bench.report.note(
        "First, on a tenth of the rows, each loaded table equals its source. The files are rowdump's,\n"
        "and cached."
    )
    with tempfile.TemporaryDirectory(dir=bench.build.parent) as folder:
        arena = Arena(bench, Path(folder))
        verdicts = from_files(arena) + into_new_table(arena)
    bench.report.targets(verdicts + memory_verdicts(arena))
