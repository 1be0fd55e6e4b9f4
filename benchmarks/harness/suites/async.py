"""Streams on an Asio loop: one beside the blocking API, and 64 beside non-blocking libpq."""

from ..bench import Bench
from ..contender import Contender, verify
from ..progress import say
from ..results import Results
from ..targets import Figures, at_most, times_less, under_megabytes
from .fetch import libpq_row_modes

STREAMS = 64
# Small rows, large rows and a table. --only chooses others.
USUAL = ("narrow", "long", "lineitem")


def on_one_loop(bench: Bench, *flags: str) -> list[Contender]:
    mode = libpq_row_modes(bench)[-1]
    return [
        bench.client("async_for_each", "pgflume_async", "for_each", *flags),
        bench.client(f"libpq-async-{mode}", "libpq_async", mode, *flags),
    ]


def memory_of_a_stream(name: str, many: Results, one: Results) -> Figures:
    base = one.medians(name, "memory")
    # The kernel counts resident pages only roughly, and a geometric mean needs a positive figure.
    return {
        work: max(peak - base[work], 1) / (STREAMS - 1)
        for work, peak in many.medians(name, "memory").items()
    }


def run(bench: Bench) -> None:
    options, report = bench.options, bench.report
    whole, shares = (
        [work for work in bench.workloads(scale) if options.only or work.name in USUAL]
        for scale in (options.scale, options.scale / STREAMS)
    )
    streams = ("--streams", str(STREAMS))
    ours, peer = on_one_loop(bench)
    alone = bench.choose([ours, bench.client("for_each", "pgflume_client", "for_each")])
    together = bench.choose(on_one_loop(bench, *streams))

    say("verifying")
    for work in shares:
        verify(alone + together, bench.client("libpq-exec", "libpq_client", "exec"), work)
    report.note(
        f"Each of the {STREAMS} streams reads a {STREAMS}th of the rows, and every byte of its fields\n"
        "agrees with `PQexec`. Timed runs compare a checksum. The timer has runs of its own, since\n"
        "its wake-ups cost CPU; its delay includes waiting for a core that the server is using."
    )

    single = bench.time(alone, whole, options.runs)
    report.results("One stream", single)
    many = bench.time(together, shares, options.runs)
    report.results(f"{STREAMS} streams on one thread", many)
    one = bench.time(bench.choose([ours, peer]), shares, options.runs)
    report.results("One of those streams alone", one, ("memory",))
    ticking = bench.choose(on_one_loop(bench, *streams, "--timer"))
    # Each run holds hundreds of ticks, so fewer will do.
    timed = bench.time(ticking, shares, max(1, options.runs // 2))
    report.results(f"{STREAMS} streams and a timer", timed, ("timer_delay", "cpu"))

    blocking = single.medians(ours.name, "cpu"), single.medians("for_each", "cpu")
    libpq = many.medians(ours.name, "cpu"), many.medians(peer.name, "cpu")
    delays = timed.medians(ours.name, "timer_delay"), timed.medians(peer.name, "timer_delay")
    growth = memory_of_a_stream(ours.name, many, one)
    report.targets(
        [
            at_most("CPU of one stream, against the blocking API", *blocking, 1.15),
            times_less(f"CPU of {STREAMS} streams, against {peer.name}", *libpq, 2.5),
            at_most(f"the timer's delay, against {peer.name}", *delays, 1, True),
            under_megabytes("peak memory of each further stream", growth, 1),
        ]
    )
