"""CSV into an empty table, plain and compressed, and into a full one that has indexes."""

import shlex
from collections.abc import Callable

from ...contender import Contender, Output
from ...process import Command
from ...targets import Figures, Verdict, at_most, times_faster
from ...workloads import Workload
from .contest import PACKERS, Arena, loads_rows, psql, shell, sql

SCALARS = ("orders", "events", "lineitem")
CHANGED = ("device", "at", "lat", "lon", "ok", "kind")
MERGE = "insert into loaded table stage on conflict (id) do update set " + ", ".join(
    f"{column} = excluded.{column}" for column in CHANGED
)


def make_empty(work: Workload) -> None:
    """The checkpoint keeps one load's dirty pages out of the next one's time."""
    sql(work, "drop table if exists loaded", f"create table loaded (like {work.name})", "checkpoint")


def make_stale(work: Workload) -> None:
    """A copy of `indexed`, in which one row in a hundred differs."""
    sql(
        work,
        "drop table if exists loaded",
        "create table loaded as table indexed",
        "update loaded set ok = not ok where id % 100 = 0",
        "alter table loaded add primary key (id)",
        *(f"create index on loaded ({column})" for column in ("device", "at", "kind")),
        "vacuum (freeze, analyze) loaded",
        "checkpoint",
    )


def filling(name: str, command: Callable[[Workload], Command]) -> Contender:
    return Contender(name, command, Output.COPY_TEXT, prepare=make_empty)


def refreshing(name: str, command: Callable[[Workload], Command]) -> Contender:
    return Contender(name, command, Output.COPY_TEXT, prepare=make_stale)


def copy(arena: Arena, work: Workload, kind: str = "csv", table: str = "loaded") -> str:
    return rf"\copy {table} from '{arena.file(work, kind)}' {kind}"


def from_csv(arena: Arena) -> list[Verdict]:
    contenders = [
        filling("psql", lambda work: psql(work, copy(arena, work))),
        filling("psql-binary", lambda work: psql(work, copy(arena, work, "binary"))),
        filling("rowload", lambda work: arena.rowload(work, arena.file(work, "csv"))),
    ]
    timed = arena.contest("From CSV", contenders, loads_rows, ["vectors", *SCALARS])
    ours, floor = timed.walls("rowload", "psql-binary")

    def ours_on(*names: str) -> Figures:
        return {name: time for name, time in ours.items() if name in names}

    text = timed.medians("psql", "wall")
    return [
        times_faster("`vectors` from CSV, against psql", ours_on("vectors"), text, 4),
        at_most("the same, against a ready binary file", ours_on("vectors"), floor, 1.5),
        at_most("`orders`, `events` and `lineitem`, likewise", ours_on(*SCALARS), floor, 1.15, True),
    ]


def from_packed_csv(arena: Arena) -> None:
    def pair(method: str) -> list[Contender]:
        def unpack_into_psql(work: Workload) -> Command:
            script = f'{PACKERS[method]} -dc {shlex.quote(str(arena.file(work, method)))} | "$@"'
            return shell(script, psql(work, r"\copy loaded from pstdin csv"))

        return [
            filling(f"psql-{method}", unpack_into_psql),
            filling(f"rowload-{method}", lambda work: arena.rowload(work, arena.file(work, method))),
        ]

    arena.contest("From packed CSV", pair("gzip") + pair("zstd"), loads_rows, ["events"])


def into_indexed(arena: Arena) -> list[Verdict]:
    def truncate(work: Workload) -> Command:
        return psql(work, "begin", "truncate loaded", copy(arena, work), "commit")

    def merge(work: Workload) -> Command:
        stage = "create temp table stage (like loaded)"
        return psql(work, "begin", stage, copy(arena, work, table="stage"), MERGE, "commit")

    def rowload(name: str, flag: str) -> Contender:
        return refreshing(name, lambda work: arena.rowload(work, arena.file(work, "csv"), flag))

    contenders = [
        refreshing("psql-replace", truncate),
        rowload("rowload-replace", "--truncate"),
        refreshing("psql-upsert", merge),
        rowload("rowload-upsert", "--on-conflict=update"),
    ]
    timed = arena.contest("Into a full table", contenders, loads_rows, ["indexed"])
    return [
        times_faster("`indexed`, replaced", *timed.walls("rowload-replace", "psql-replace"), 3),
        times_faster("upserted, 1% changed", *timed.walls("rowload-upsert", "psql-upsert"), 5),
    ]


def run(arena: Arena) -> list[Verdict]:
    verdicts = from_csv(arena)
    from_packed_csv(arena)
    return verdicts + into_indexed(arena)
