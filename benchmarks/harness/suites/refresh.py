"""Copies five related tables to another database, beside pg_dump, pg_restore and pgcopydb."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from .. import process, workloads
from ..bench import Bench
from ..contender import Contender, Output, require_agreement
from ..process import Command
from ..results import Results
from ..targets import Verdict, at_most, times_faster, under_megabytes
from ..workloads import PSQL, Workload
from .tables.contest import shell, sql

TARGET = "refresh_target"
KEYS = (
    "alter table lineitem add primary key (orderkey, linenumber)",
    "alter table events add primary key (id)",
    "alter table orders add primary key (id)",
    "alter table vectors add primary key (id)",
    "alter table indexed add foreign key (id) references events",
)
# The source is $1. The shell is the peers' and ours alike.
COPY_SCHEMA = f'pg_dump --schema-only "$1" | {" ".join(PSQL)} {TARGET} >/dev/null'
CONTENTS = """
select tablename, query_to_xml(format(
  'select count(*), sum(hashtextextended(r::text, 0)) from %I r', tablename), false, true, '')
from pg_tables where schemaname = 'public' order by 1;
select indexdef from pg_indexes where schemaname = 'public' order by 1;
select conname, pg_get_constraintdef(oid) from pg_constraint
where contype in ('p', 'f') and connamespace = 'public'::regnamespace order by 1
"""


def make_source(name: str, template: str, *statements: str) -> Workload:
    """Named only once whole, so that a kept cluster can reuse it."""
    database = f"{name}_of_{template}"
    if not workloads.psql(f"select 1 from pg_database where datname = '{database}'"):
        workloads.psql("drop database if exists loading with (force)")
        workloads.psql(f'create database loading template "{template}"')
        sql(Workload(name, "", "loading"), *statements, "vacuum (freeze, analyze)")
        workloads.psql(f'alter database loading rename to "{database}"')
    return Workload(name, "", database)


def five_tables(scale: float) -> Workload:
    return make_source("five", workloads.app_tables(scale, ["orders"])[0].database, *KEYS)


def small_tables(count: int) -> Workload:
    """Each but the first refers to another."""
    making = f"""do $$ begin for i in 1..{count} loop
      execute format('create table t%s (id serial primary key, parent int %s, note text)',
                     i, case when i > 1 then 'references t' || i / 2 end);
      execute format('insert into t%s (parent, note) select n, md5(n::text)'
                     ' from generate_series(1, 100) n', i);
      commit;
    end loop; end $$"""
    return make_source(f"tables_{count}", "template0", making)


def make_blank(_: Workload) -> None:
    """The checkpoint keeps one copy's dirty pages out of the next one's time."""
    workloads.psql(f"drop database if exists {TARGET} with (force)")
    workloads.psql(f"create database {TARGET}")
    workloads.psql("checkpoint")


def make_schema(work: Workload) -> None:
    make_blank(work)
    process.run(shell(COPY_SCHEMA, [work.database]))


def contest(bench: Bench, title: str, contenders: list[Contender], works: list[Workload]) -> Results:
    chosen = bench.choose(contenders)
    for work in works:
        expected = sql(work, CONTENTS)
        for each in chosen:
            each.prepare(work)
            process.run(each.command(work))
            made = sql(Workload(work.name, "", TARGET), CONTENTS)
            require_agreement("tables", work, [("the source", expected), (each.name, made)])
    results = bench.time(chosen, works, bench.options.runs)
    bench.report.results(title, results, ("wall", "cpu", "memory"))
    return results


class Copiers:
    def __init__(self, bench: Bench, folder: Path) -> None:
        self.program = bench.build / "tools/rowload"
        self.folder = folder

    def scripted(self, name: str, script: str, prepare: Callable[[Workload], None]) -> Contender:
        """In `script`, $1 is the source, $2 an absent folder and $3 rowload."""

        def reset(work: Workload) -> None:
            shutil.rmtree(self.folder, ignore_errors=True)
            prepare(work)

        def command(work: Workload) -> Command:
            return shell(script, [work.database, self.folder, self.program])

        return Contender(name, command, Output.COPY_TEXT, prepare=reset)

    def rowload(self) -> Contender:
        return self.scripted("rowload", f'"$3" -q -d {TARGET} --from "$1"', make_schema)

    def alone(self) -> list[Contender]:
        piped = f'pg_dump --data-only "$1" | {" ".join(PSQL)} {TARGET} >/dev/null'
        return [self.rowload(), self.scripted("pg_dump-psql", piped, make_schema)]

    def side_by_side(self) -> list[Contender]:
        """Each starts from a blank database, so each makes the tables and their indexes."""
        ours = f'{COPY_SCHEMA} && "$3" -q -d {TARGET} --from "$1" -j 2 2>/dev/null'
        restore = f'pg_dump -Fd -j 2 -Z 0 -f "$2" "$1" && pg_restore -j 2 -d {TARGET} "$2"'
        clone = (
            f'pgcopydb clone --source "dbname=$1" --target dbname={TARGET} --dir "$2"'
            " --table-jobs 2 --index-jobs 2 2>/dev/null"
        )
        scripts = {"rowload-j2": ours, "pg_restore-j2": restore, "pgcopydb": clone}
        return [self.scripted(name, script, make_blank) for name, script in scripts.items()]


def growth(results: Results) -> Verdict:
    what = "1,000 small tables, against 100"
    times = results.medians("rowload", "wall")
    small, large = results.workloads
    return at_most(what, *(({large: times[large]}, {large: times[small]}) if times else ({}, {})), 12)


def run(bench: Bench) -> None:
    bench.report.note(
        "First, each copy's rows, indexes and keys are compared with the source's.\n"
        "Both databases are in one cluster."
    )
    five = [five_tables(bench.options.scale)]
    with tempfile.TemporaryDirectory(dir=bench.build.parent) as folder:
        copiers = Copiers(bench, Path(folder) / "work")
        alone = contest(bench, "Into the empty schema", copiers.alone(), five)
        two = contest(bench, "Two jobs, into a blank database", copiers.side_by_side(), five)
        many = contest(bench, "Small tables", [copiers.rowload()], [small_tables(n) for n in (100, 1000)])
    workloads.psql(f"drop database if exists {TARGET} with (force)")
    memory = alone.medians("rowload", "memory") | many.medians("rowload", "memory")
    memory |= {
        f"{name}, each of two jobs": size / 2 for name, size in two.medians("rowload-j2", "memory").items()
    }
    peers = two.best(["pg_restore-j2", "pgcopydb"], "wall")
    bench.report.targets(
        [
            times_faster("`--from`, against pg_dump and psql", *alone.walls("rowload", "pg_dump-psql"), 2.5),
            times_faster(
                "`--from -j 2`, against the faster peer", two.medians("rowload-j2", "wall"), peers, 1.5
            ),
            under_megabytes("peak memory", memory, 64),
            growth(many),
        ]
    )
