"""Reads and dumps each workload in every mode, beside libpq and libpqxx."""

from ..bench import Bench
from ..contender import Contender, Output, verify
from ..progress import say
from ..report import COSTS
from ..results import Results
from ..targets import SAME_MEMORY, Verdict, at_most, times_less, under_megabytes
from ..workloads import Workload

ROUND_TRIPS = 10_000


def libpq_row_modes(bench: Bench) -> list[str]:
    has_chunks = int(bench.setup["libpq"].split(".")[0]) >= 17
    return ["single", "chunked"] if has_chunks else ["single"]


def streaming_contenders(bench: Bench, route: str, **traits) -> list[Contender]:
    suffix = "" if route == "unix" else f"-{route}"
    return [
        bench.client(f"for_each{suffix}", "pgflume_client", "for_each", route=route, **traits),
        *(
            bench.client(f"libpq-{mode}{suffix}", "libpq_client", mode, route=route, **traits)
            for mode in libpq_row_modes(bench)
        ),
    ]


def contenders(bench: Bench) -> list[Contender]:
    uncoalesced = "for_each-uncoalesced"
    return [
        bench.client("floor", "floor_client", "discard", output=Output.ROW_COUNT),
        *streaming_contenders(bench, "unix"),
        bench.client("libpq-copy", "libpq_client", "copy"),
        bench.client("libpqxx", "pqxx_client", "stream"),
        bench.client(uncoalesced, "pgflume_client", uncoalesced, by_request=True),
        bench.client("rows", "pgflume_client", "rows"),
        bench.client("fetch", "pgflume_client", "fetch"),
        bench.client("libpq-exec", "libpq_client", "exec"),
        *streaming_contenders(bench, "tls"),
        *streaming_contenders(bench, "tcp", by_request=True),
        bench.rowdump("rowdump-z", "-z"),
        bench.client("libpq-dump", "libpq_dump", "single", output=Output.COPY_TEXT),
    ]


def time_round_trips(bench: Bench) -> Results:
    count = max(100, round(ROUND_TRIPS * bench.options.scale))
    repeat = ("--repeat", str(count))
    callers = [
        bench.client("fetch", "pgflume_client", "fetch", *repeat),
        bench.client("for_each", "pgflume_client", "for_each", *repeat),
        bench.client("libpq-exec", "libpq_client", "exec", *repeat),
        bench.client("libpq-params", "libpq_client", "params", *repeat),
    ]
    # Many short runs: a round trip depends much on which cores the two processes land on.
    work = Workload(f"{count} × select 1", "select 1")
    return bench.time(bench.choose(callers), [work], 5 * bench.options.runs)


def speed_targets(bench: Bench, main: Results, trips: Results) -> list[Verdict]:
    row_modes = [f"libpq-{mode}" for mode in libpq_row_modes(bench)]

    def against(ours: str, peers: list[str], metric: str, results: Results = main):
        return results.medians(ours, metric), results.best(peers, metric)

    tls = against("for_each-tls", [f"{mode}-tls" for mode in row_modes], "cpu")
    wall = against("for_each", [*row_modes, "libpq-exec", "libpq-copy"], "wall")
    trip = against("fetch", ["libpq-exec", "libpq-params"], "wall", trips)
    views = against("for_each", row_modes, "cpu")
    dump = against("rowdump-z", ["libpq-dump"], "user")
    rows = against("rows", ["libpq-single"], "user")
    fetch = against("fetch", ["libpq-exec"], "cpu")
    return [
        times_less("`for_each` CPU, against libpq's best row mode", *views, 3, each=1.8),
        times_less("the same over TLS", *tls, 2),
        times_less("`rowdump -z` user time, against libpq-dump", *dump, 6),
        times_less("`rows` user time, against libpq-single", *rows, 2.5),
        times_less("`fetch` CPU, against `PQexec`", *fetch, 3, each=1),
        at_most("`for_each` wall time, against libpq's best mode", *wall, 1, on_each=True),
        at_most("`fetch` of `select 1`, against libpq's best", *trip, 1.05),
    ]


def memory_targets(main: Results, whole: Results, tenth: Results) -> list[Verdict]:
    held, wire = main.medians("fetch", "memory"), main.medians("floor", "wire_bytes")
    verdicts = [at_most("`fetch` peak memory, against the wire bytes", held, wire, 1.25)]
    for flag, results in (("-s", whole), ("-z", main)):
        large, small = (each.medians(f"rowdump{flag}", "memory") for each in (results, tenth))
        verdicts += [
            under_megabytes(f"`rowdump {flag}` peak memory", large, 32),
            at_most("the same, against a tenth of the rows", large, small, SAME_MEMORY, True),
        ]
    return verdicts


def run(bench: Bench) -> None:
    scale, report = bench.options.scale, bench.report
    full_size, tenth_size = bench.workloads(scale), bench.workloads(scale / 10)
    timed = bench.choose(contenders(bench))
    single = bench.choose([bench.rowdump("rowdump-s", "-s")])
    zero_copy = bench.choose([bench.rowdump("rowdump-z", "-z")])

    say("verifying")
    for work in tenth_size:
        verify(timed + single, bench.client("libpq-exec", "libpq_client", "exec"), work)
    report.note(
        "On a tenth of the rows, every byte of the fields agrees with `PQexec`, and of the dumps\n"
        "with the server's COPY. Timed runs compare a checksum, or dump to /dev/null."
    )

    main = bench.time(timed, full_size, bench.options.runs)
    report.results("Whole results", main, (*COSTS, "wire_bytes"))
    trips = time_round_trips(bench)
    report.results("Round trips", trips, ("cpu", "wall"))
    # Peak memory hardly varies, so one run will do.
    whole = bench.time(single, full_size, 1)
    report.results("Dumping a row at a time", whole, ("memory",))
    tenth = bench.time(single + zero_copy, tenth_size, 1)
    report.results("Dumping a tenth of the rows", tenth, ("memory",))
    report.targets(speed_targets(bench, main, trips) + memory_targets(main, whole, tenth))
