"""`load_rows` beside `copy_in`, and a job that scans, transforms and upserts beside libpqxx."""

import json

from .. import process
from ..bench import Bench
from ..contender import Contender, Output, require_agreement
from ..progress import say
from ..targets import Verdict, at_most, times_faster, under_megabytes
from ..workloads import PSQL, Workload, load_tables
from .copy_in import ROWS_AT_SCALE_1, SAMPLE_ROWS, verify_loads
from .export import hash_in_any_order

SALES_AT_SCALE_1 = 1_000_000

# The tables of examples/nightly.sql, with more rows.
TABLES_SQL = """
set client_min_messages = warning;
drop schema if exists etl cascade;
create schema etl;
create table etl.sale (id bigint primary key, sold_at timestamptz not null, item_id int not null,
  quantity int not null, price numeric(8, 2) not null, coupon text);
insert into etl.sale
select i, timestamptz '2024-03-01 00:00+00' + i * interval '7 s', i % 997 + 1, i % 5 + 1,
  i * 37 % 10000 / 100.0, case when i % 4 = 1 then 'SPRING' end
from generate_series(1::bigint, {rows}) i;
create view etl.expected as
select id as sale_id, (sold_at at time zone 'UTC')::date as day, item_id,
  (quantity * price * 100)::bigint as cents, coalesce(coupon, 'none') as coupon
from etl.sale;
create table etl.revenue (sale_id bigint primary key, day date not null, item_id int not null,
  cents bigint not null, coupon text not null);
insert into etl.revenue table etl.expected;
"""


def run_sql(work: Workload, *commands: str) -> None:
    process.run([*PSQL, work.conninfo(), *(f"--command={each}" for each in commands)])


def append(bench: Bench) -> list[Verdict]:
    works = bench.tables(bench.options.scale)
    if not works:
        return []

    def contenders(repeat: int) -> list[Contender]:
        return [
            bench.client(mode, "pgflume_load", mode, "--repeat", str(repeat), output=Output.ROW_COUNT)
            for mode in ("load_rows", "copy_in")
        ]

    verify_loads(contenders(1), works)
    repeat = max(1, round(ROWS_AT_SCALE_1 * bench.options.scale / SAMPLE_ROWS))
    results = bench.time(bench.choose(contenders(repeat)), works, bench.options.runs)
    bench.report.results("Appending C++ values", results)
    cpu = results.medians("load_rows", "cpu"), results.medians("copy_in", "cpu")
    return [
        at_most("appending: CPU, against `copy_in`", *cpu, 1.2, on_each=True),
        under_megabytes("appending: peak memory", results.medians("load_rows", "memory"), 64),
    ]


def spoil_a_hundredth(work: Workload) -> None:
    spoiling = "update etl.revenue set cents = cents + 1 where sale_id % 100 = 0"
    run_sql(work, spoiling, "vacuum analyze etl.revenue", "checkpoint")


def verify_jobs(contenders: list[Contender], work: Workload, rows: int) -> None:
    def hash_of(relation: str) -> object:
        return hash_in_any_order([*PSQL, work.conninfo(), "--command", f"copy (table {relation}) to stdout"])

    answers: list[tuple[str, object]] = [("SQL", (rows // 100, hash_of("etl.expected")))]
    for each in contenders:
        each.prepare(work)
        changed = json.loads(process.run(each.command(work)) or "")["rows"]
        answers.append((each.name, (changed, hash_of("etl.revenue"))))
    require_agreement("upserted rows", work, answers)


def whole_job(bench: Bench) -> list[Verdict]:
    rows = max(100, round(SALES_AT_SCALE_1 * bench.options.scale))
    work = Workload("sale", "", load_tables(bench.options.scale))
    traits = {"output": Output.ROW_COUNT, "prepare": spoil_a_hundredth}
    peers = [bench.client(f"libpqxx-{mode}", "pqxx_etl", mode, **traits) for mode in ("where", "join")]
    contenders = bench.choose([bench.client("pgflume", "pgflume_etl", "4", **traits), *peers])
    if not contenders:
        return []
    say("making the tables of the job, and verifying")
    run_sql(work, TABLES_SQL.format(rows=rows), "vacuum analyze etl.sale")
    verify_jobs(contenders, work, rows)
    bench.report.note(
        f"The job of examples/backfill.cpp on {rows:,} sales, of which 1% differ in the target. libpqxx\n"
        "streams into a temporary table, and has 256 MB of `work_mem` and of `temp_buffers`. Its upsert\n"
        "leaves the unchanged rows out by a condition (`where`), or by a join with the target (`join`)."
    )
    results = bench.time(contenders, [work], bench.options.runs, with_server=True)
    run_sql(work, "set client_min_messages = warning; drop schema etl cascade")
    bench.report.results("Scan, transform and upsert", results, ("wall", "cpu", "both_cpu", "memory"))
    best = results.best([each.name for each in peers], "wall")
    ours = results.medians("pgflume", "wall")
    return [times_faster("the job: wall time, against libpqxx at its best", ours, best, 3)]


def run(bench: Bench) -> None:
    bench.report.targets([*append(bench), *whole_job(bench)])
