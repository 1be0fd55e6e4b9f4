"""Jobs whose cost could grow faster than they do. Their sizes do not follow --scale."""

from ...contender import Contender, Output
from ...process import Command
from ...results import Results
from ...targets import Verdict, at_most
from ...workloads import Workload
from .. import export
from ..load import ROWS_REJECTED
from .contest import Arena, loads_rows, psql, shell, sql

ROWS_A_PARTITION = 200
CHILD_ROWS = 200_000


def growth(what: str, results: Results, contender: str) -> Verdict:
    """The second workload is ten times the first."""
    times = results.medians(contender, "wall")
    small, large = results.workloads
    if not times:
        return at_most(what, {}, {}, 10)
    return at_most(what, {large: times[large]}, {large: times[small]}, 10)


def partitioned(count: int) -> Workload:
    work = Workload(f"parts_{count}", f"select * from parts_{count}")
    if sql(work, f"select to_regclass('{work.name}')").strip():
        return work
    # Named only once whole. Each partition is committed by itself, to hold few locks.
    sql(
        work,
        "drop table if exists unfinished",
        "create table unfinished (id int, note text) partition by range (id)",
        f"""do $$ begin for i in 0..{count - 1} loop
              execute format('create table %I partition of unfinished for values from (%s) to (%s)',
                             '{work.name}_' || i, i * {ROWS_A_PARTITION}, (i + 1) * {ROWS_A_PARTITION});
              commit;
            end loop; end $$""",
        "insert into unfinished select i, md5(i::text)"
        f" from generate_series(0, {count * ROWS_A_PARTITION - 1}) i",
        "vacuum (freeze, analyze) unfinished",
        f"alter table unfinished rename to {work.name}",
    )
    return work


def partitions(arena: Arena) -> Verdict:
    def prints_rows(each: Contender, work: Workload) -> tuple[str, str]:
        copy = psql(work, f"copy ({work.sql}) to stdout")
        return export.hash_in_any_order(copy), export.hash_in_any_order(each.command(work))

    chosen = arena.bench.choose([export.rowdump(arena.bench, f"j{n}", jobs=n) for n in (1, 2)])
    works = [partitioned(count) for count in (300, 3000)]
    timed = arena.measure("Many partitions", chosen, prints_rows, works, works)
    return growth("`-j 2` on 3,000 partitions, against 300", timed, "j2")


def rejecting(arena: Arena, work: Workload, name: str, rows: str, *flags: str) -> Command:
    """Loads the result of the query `rows`, of which some must be rejected."""
    file = arena.save(f"{work.name}-{name}", psql(work, f"copy ({rows}) to stdout csv"))
    rejects = arena.folder / "rejects"
    rejects.unlink(missing_ok=True)
    script = f'why=$("$@" 2>&1); [ $? = {ROWS_REJECTED} ] || ! tail <<<"$why" >&2'
    return shell(script, arena.rowload(work, file, "--reject-file", rejects, *flags))


def bad_upserts(arena: Arena) -> Verdict:
    def rows(count: int, tenth: int) -> str:
        value = f"case when i % 10 = 0 then {tenth} else i end"
        return f"select i, {value} from generate_series(1, {count}) i"

    # A rejected row leaves the 0 that was there.
    counts = {Workload(f"rows_{count}", rows(count, 0)): count for count in (1000, 10_000)}

    def prepare(work: Workload) -> None:
        sql(
            work,
            "drop table if exists loaded",
            "create table loaded (id int primary key, n int check (n >= 0))",
            f"insert into loaded select generate_series(1, {counts[work]}), 0",
            "vacuum analyze loaded",
        )

    def command(work: Workload) -> Command:
        return rejecting(arena, work, "bad", rows(counts[work], -1), "--on-conflict=update")

    chosen = arena.bench.choose([Contender("bad-upsert", command, Output.COPY_TEXT, prepare=prepare)])
    works = list(counts)
    timed = arena.measure("An upsert with one row in ten bad", chosen, loads_rows, works, works)
    return growth("that upsert of 10,000 rows, against 1,000", timed, "bad-upsert")


def missing_parents(arena: Arena) -> Verdict:
    # At uneven distances, one row in 500 names the parent 0, which does not exist.
    parent = "(i::int8 * i * 7919 + i) % 1000003 % 500"
    rows = f"select i, ({parent})::int as parent from generate_series(1, {CHILD_ROWS}) i"
    work = Workload("children", f"select * from ({rows}) r where parent > 0")

    def prepare(work: Workload) -> None:
        sql(
            work,
            "drop table if exists loaded, parents",
            "create table parents (id int primary key)",
            "insert into parents select generate_series(1, 499)",
            "create table loaded (id int, parent int references parents)",
            "analyze parents",
        )

    def clean(work: Workload) -> Command:
        return arena.rowload(work, arena.file(work, "csv"))

    def bad(work: Workload) -> Command:
        return rejecting(arena, work, "bad", rows)

    chosen = arena.bench.choose(
        [
            Contender("clean-keys", clean, Output.COPY_TEXT, prepare=prepare),
            Contender("bad-keys", bad, Output.COPY_TEXT, prepare=prepare),
        ]
    )
    timed = arena.measure("Foreign keys, 0.2% failing", chosen, loads_rows, [work], [work])
    what = "0.2% of foreign keys failing, against none"
    return at_most(what, *timed.walls("bad-keys", "clean-keys"), 3)


def run(arena: Arena) -> list[Verdict]:
    if arena.bench.options.only:
        return []
    return [partitions(arena), bad_upserts(arena), missing_parents(arena)]
