"""Loads C++ values into tables like `events` and `lineitem`, beside libpqxx's `stream_to`."""

from .. import process
from ..bench import Bench
from ..contender import Contender, Output, require_agreement
from ..progress import say
from ..targets import times_less, under_megabytes
from ..workloads import PSQL, Workload
from .export import hash_in_any_order

SAMPLE_ROWS = 5000  # As in clients/load_sample.hpp.
ROWS_AT_SCALE_1 = 2_000_000


def verify_loads(contenders: list[Contender], works: list[Workload]) -> None:
    # A short row may fill a gap in an earlier page.
    say("verifying")
    for work in works:
        dump = [*PSQL, work.conninfo(), "--command"]
        sample = f"copy ({work.sql} limit {SAMPLE_ROWS}) to stdout"
        hashes = [("source", hash_in_any_order([*dump, sample]))]
        for each in contenders:
            process.run(each.command(work))
            hashes.append((each.name, hash_in_any_order([*dump, "copy copied to stdout"])))
        require_agreement("loaded rows", work, hashes)


def run(bench: Bench) -> None:
    report = bench.report
    works = bench.tables(bench.options.scale)
    if not works:
        return

    def contenders(repeat: int):
        flags = ["--repeat", str(repeat)]
        return [
            bench.client("copy_in", "pgflume_load", "copy_in", *flags, output=Output.ROW_COUNT),
            bench.client("libpqxx", "pqxx_load", "stream_to", *flags, output=Output.ROW_COUNT),
        ]

    verify_loads(contenders(1), works)
    report.note(
        f"Each writes a sample of {SAMPLE_ROWS} rows over and over. libpqxx is given uuids, dates,\n"
        "timestamps and numerics as ready text; pgflume converts them from C++ values."
    )

    repeat = max(1, round(ROWS_AT_SCALE_1 * bench.options.scale / SAMPLE_ROWS))
    results = bench.time(bench.choose(contenders(repeat)), works, bench.options.runs)
    report.results("Typed loads", results)
    cpu = results.medians("copy_in", "cpu"), results.best(["libpqxx"], "cpu")
    report.targets(
        [
            times_less("CPU, against libpqxx", *cpu, 3, each=3),
            under_megabytes("peak memory", results.medians("copy_in", "memory"), 64),
        ]
    )
