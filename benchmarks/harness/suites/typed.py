"""Decodes every column of `events` and `lineitem` to C++ values, beside libpq and libpqxx."""

from ..bench import Bench
from ..contender import verify
from ..progress import say
from ..results import Results
from ..targets import Verdict, at_most, times_less
from ..workloads import TABLES
from .fetch import libpq_row_modes


def targets(results: Results, peers: list[str]) -> list[Verdict]:
    def against(metric: str, *names: str):
        ours = results.medians("for_each", metric)
        return {name: ours[name] for name in names if name in ours}, results.best(peers, metric)

    return [
        times_less("CPU, against the best peer", *against("cpu", *TABLES), 3, each=3),
        times_less("wall time on `events`", *against("wall", "events"), 1.5),
        at_most("wall time on `lineitem`", *against("wall", "lineitem"), 1),
    ]


def run(bench: Bench) -> None:
    report = bench.report
    works = bench.tables(bench.options.scale)
    if not works:
        return
    peers = [
        *(bench.client(f"libpq-{mode}", "libpq_typed", mode) for mode in libpq_row_modes(bench)),
        bench.client("libpqxx", "pqxx_typed", "stream"),
    ]
    timed = bench.choose([bench.client("for_each", "pgflume_typed", "for_each"), *peers])

    say("verifying")
    for work in works:
        verify(timed, peers[0], work)
    report.note(
        "All arrive at the same values: numerics as hundredths, dates as days, timestamps as\n"
        "microseconds, uuids as 16 bytes, doubles bit for bit. Timed runs compare a checksum.\n"
        "The peers parse text; pgflume asks for binary, except in strings and numerics."
    )

    results = bench.time(timed, works, bench.options.runs)
    report.results("Typed rows", results)
    report.targets(targets(results, [each.name for each in peers]))
