"""Decodes `events` and `lineitem` on several threads with `scan_table`, beside libpq on one."""

from ..bench import Bench
from ..contender import Contender, verify
from ..progress import say
from ..results import Results
from ..targets import SAME_MEMORY, Figures, Verdict, at_most, times_faster, under_megabytes
from ..throttle import capped_route
from .fetch import libpq_row_modes

CAPPED_BYTES_A_SECOND = 25e6
JOBS = {"j1": 1, "j2": 2, "j4": 4, "j1-capped": 1, "j4-capped": 4}


def scan(bench: Bench, name: str, capped: str) -> Contender:
    path = bench.build / "benchmarks/clients/pgflume_scan"
    route = capped if name.endswith("-capped") else ""
    jobs = ("--streams", str(JOBS[name]))
    return Contender(name, lambda work: [path, "for_each", f"{work.conninfo()} {route}", work.sql, *jobs])


def memory_a_job(results: Results) -> Figures:
    return {
        f"{name}, {work}": size / jobs
        for name, jobs in JOBS.items()
        for work, size in results.medians(name, "memory").items()
    }


def targets(timed: Results, tenth: Results, peers: list[str]) -> list[Verdict]:
    two_jobs = timed.medians("j2", "wall")
    memory = memory_a_job(timed)
    return [
        times_faster("2 jobs, against libpq's best mode", two_jobs, timed.best(peers, "wall"), 2),
        times_faster("4 jobs against 1, each capped", *timed.walls("j4-capped", "j1-capped"), 3.6),
        under_megabytes("peak memory a job", memory, 32),
        at_most("the same, against a tenth of the rows", memory, memory_a_job(tenth), SAME_MEMORY, True),
    ]


def run(bench: Bench) -> None:
    works = bench.tables(bench.options.scale)
    if not works:
        return
    small_works = bench.tables(bench.options.scale / 10)
    peers = [
        bench.client(f"libpq-{mode}", "libpq_typed", mode, "--any-order") for mode in libpq_row_modes(bench)
    ]
    bench.report.note(
        "On a tenth of the rows, all arrive at the same values as in the suite `typed`, in any order of\n"
        "rows. Timed runs compare a checksum. A capped connection brings\n"
        f"{CAPPED_BYTES_A_SECOND / 1e6:g} MB a second, through a proxy whose CPU is not counted."
    )
    with capped_route(CAPPED_BYTES_A_SECOND) as capped:
        chosen = bench.choose([*(scan(bench, name, capped) for name in JOBS), *peers])
        say("verifying")
        for work in small_works:
            verify(chosen, peers[0], work)
        timed = bench.time(chosen, works, bench.options.runs, with_server=True)
        # Peak memory hardly varies, so one run will do.
        tenth = bench.time([each for each in chosen if each.name in JOBS], small_works, 1)
    bench.report.results("Typed rows, in parallel", timed, ("wall", "cpu", "both_cpu", "memory"))
    bench.report.results("A tenth of the rows", tenth, ("memory",))
    bench.report.targets(targets(timed, tenth, [each.name for each in peers]))
