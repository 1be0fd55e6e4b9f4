"""Loads `events` and `lineitem` from CSV with rowload, clean and with bad rows, beside psql."""

import os
import random
import tempfile
from pathlib import Path

from .. import disk, process
from ..bench import Bench
from ..contender import Contender, Output, require_agreement
from ..process import BenchError
from ..progress import say
from ..report import print_table
from ..results import Results
from ..targets import SAME_MEMORY, Figures, Verdict, at_most, times_faster, under_megabytes
from ..workloads import PSQL, TABLES, Workload

RARITY = 1000
ROWS_REJECTED = 3
# What a bad row has in its first column, which is NOT NULL. The client sees that it cannot convert
# the one, but only the server knows of the other, and then undoes the good rows sent with it.
BAD_VALUES = {"bad-value": b"oops", "bad-null": b""}


def psql(work: Workload, command: str) -> process.Command:
    return [*PSQL, work.conninfo(), "--command", command]


def first_column(work: Workload) -> str:
    return process.run(psql(work, rf"\copy ({work.sql} limit 0) to stdout csv header")).split(",")[0]


def renew_table(work: Workload) -> None:
    """The checkpoint keeps one load's dirty pages out of the next one's time."""
    process.run(
        psql(
            work,
            f"drop table if exists loaded; create table loaded (like {work.name});"
            f"alter table loaded alter {first_column(work)} set not null; checkpoint",
        )
    )


def spoil(clean: Path, spoiled: Path, value: bytes) -> bytes:
    """Adds a bad copy of one record in RARITY, at uneven distances. Gives those copies."""
    chooser = random.Random(1)
    added = []
    with clean.open("rb") as source, spoiled.open("wb") as out:
        record = b""
        for line in source:
            record += line
            if record.count(b'"') % 2:
                continue
            out.write(record)
            if chooser.random() * RARITY < 1:
                added.append(value + record[record.index(b",") :])
                out.write(added[-1])
            record = b""
    return b"".join(added)


class Loads:
    """The contenders, and the files that they read."""

    def __init__(self, bench: Bench, folder: Path):
        self.bench = bench
        self.folder = folder
        self.bad_records: dict[tuple[str, Workload], bytes] = {}
        rejecting = ("--reject-file", folder / "rejects")
        self.contenders = bench.choose(
            [
                self.psql("psql-csv", "csv"),
                self.psql("psql-binary", "binary"),
                self.rowload("rowload", "csv"),
                self.rowload("rowload-text", "csv", "--wire=text"),
                *(self.rowload(name, name, *rejecting) for name in BAD_VALUES),
            ]
        )

    def path(self, work: Workload, kind: str) -> Path:
        return self.folder / f"{work.database}-{work.name}-{kind}"

    def psql(self, name: str, kind: str) -> Contender:
        def command(work: Workload) -> process.Command:
            return psql(work, rf"\copy loaded from '{self.path(work, kind)}' {kind}")

        return Contender(name, command, Output.COPY_TEXT, prepare=renew_table)

    def rowload(self, name: str, kind: str, *flags) -> Contender:
        def command(work: Workload) -> process.Command:
            program = [self.bench.build / "tools/rowload", "-q", "-d", work.conninfo()]
            load = [*program, "-t", "loaded", "-Fcsv", "--no-header", *flags, self.path(work, kind)]
            if kind not in BAD_VALUES:
                return load
            script = f'"$@" 2>"$0"; [ $? = {ROWS_REJECTED} ] || [ ! -s "$0" ] || ! tail "$0" >&2'
            return ["sh", "-c", script, self.folder / "reasons", *load]

        def prepare(work: Workload) -> None:
            renew_table(work)
            # rowload refuses to overwrite earlier rejects.
            (self.folder / "rejects").unlink(missing_ok=True)

        return Contender(name, command, Output.COPY_TEXT, prepare=prepare)

    def write_files(self, work: Workload) -> None:
        for kind in ("csv", "binary"):
            with self.path(work, kind).open("wb") as file:
                process.run(psql(work, f"copy ({work.sql}) to stdout {kind}"), file)
        for each in self.contenders:
            if each.name in BAD_VALUES:
                self.bad_records[each.name, work] = spoil(
                    self.path(work, "csv"), self.path(work, each.name), BAD_VALUES[each.name]
                )

    def verify(self, work: Workload) -> None:
        def digest(table: str) -> str:
            return process.run(
                psql(work, f"select count(*), sum(hashtextextended(r::text, 0)) from {table} r")
            )

        answers = [("source", digest(work.name))]
        for each in self.contenders:
            each.prepare(work)
            process.run(each.command(work))
            answers.append((each.name, digest("loaded")))
            bad = self.bad_records.get((each.name, work))
            if bad is not None and (self.folder / "rejects").read_bytes() != bad:
                raise BenchError(f"{each.name} did not save the bad records of {work.name}")
        require_agreement("loaded rows", work, answers)


def report_disk(bench: Bench, works: list[Workload], seconds: Figures) -> None:
    sizes = {
        work.name: int(process.run(psql(work, f"select pg_relation_size('{work.name}')")))
        for work in works
    }
    writing, reading = disk.rates(Path(os.environ["PGHOST"]), max(sizes.values()))
    rates = {
        "the disk: sequential 8 KiB writes, synced at the end": writing,
        "the disk: sequential 8 KiB reads": reading,
    } | {f"rowload: pages of {name} filled": sizes[name] / time for name, time in seconds.items()}
    bench.report.suite["rates"] = rates
    print_table(["rate", "MB/s"], [[name, f"{rate / 1e6:.0f}"] for name, rate in rates.items()])


def targets(timed: Results, tenth: Results) -> list[Verdict]:
    def wall(name: str, *tables: str) -> Figures:
        return {key: time for key, time in timed.medians(name, "wall").items() if key in tables}

    def memory(results: Results) -> Figures:
        return {
            f"{name}, {work}": size
            for name in tenth.contenders
            for work, size in results.medians(name, "memory").items()
        }

    ours, csv = wall("rowload", *TABLES), wall("psql-csv", *TABLES)
    return [
        times_faster("`events` from CSV, against psql", wall("rowload", "events"), csv, 2),
        times_faster("`lineitem`, likewise", wall("rowload", "lineitem"), csv, 1.25),
        at_most("either, against psql from binary", ours, wall("psql-binary", *TABLES), 1.2, True),
        *(
            at_most(f"{name}, against the clean load", wall(name, *TABLES), ours, 3, True)
            for name in BAD_VALUES
        ),
        under_megabytes("peak memory", memory(timed), 64),
        at_most("the same, against a tenth of the rows", memory(timed), memory(tenth), SAME_MEMORY, True),
    ]


def run(bench: Bench) -> None:
    full_size = bench.tables(bench.options.scale)
    if not full_size:
        return
    tenth_size = bench.tables(bench.options.scale / 10)
    with tempfile.TemporaryDirectory(dir=bench.build.parent) as folder:
        loads = Loads(bench, Path(folder))
        say("writing the files")
        for work in full_size + tenth_size:
            loads.write_files(work)
        say("verifying")
        for work in tenth_size:
            loads.verify(work)
        timed = bench.time(loads.contenders, full_size, bench.options.runs, with_server=True)
        ours = [each for each in loads.contenders if "psql" not in each.name]
        tenth = bench.time(ours, tenth_size, 1)
    for work in full_size + tenth_size:
        process.run(psql(work, "drop table if exists loaded"))
    bench.report.note(
        "Each load fills an empty table without indexes from a cached file. On a tenth of the rows,\n"
        "each table equals its source and each reject file the bad records. One record in\n"
        f"{RARITY}, at random, is not a number in bad-value and breaks NOT NULL in bad-null."
    )
    bench.report.results("Loads", timed, ("wall", "cpu", "both_cpu", "memory"))
    bench.report.results("Loads: a tenth of the rows", tenth, ("memory",))
    report_disk(bench, full_size, timed.medians("rowload", "wall"))
    bench.report.targets(targets(timed, tenth))
