"""Exports CSV, JSON Lines and binary with rowdump, alone and in parallel, beside psql."""

import dataclasses
import hashlib
import subprocess
from collections.abc import Callable

from .. import process
from ..bench import Bench
from ..contender import Contender, Output, require_agreement
from ..progress import say
from ..results import Results
from ..targets import SAME_MEMORY, Figures, Verdict, at_most, times_faster, under_megabytes
from ..throttle import capped_route
from ..workloads import PSQL, TABLES, Workload

BERLIN = "options=-ctimezone=Europe/Berlin"
# Low enough that two connections leave two cores some time to spare.
CAPPED_BYTES_A_SECOND = 25e6
AS_JSON = "select row_to_json(r) from ({}) r"
# JSON holds neither byte, so this CSV leaves it as it is.
VERBATIM = r"(format csv, quote e'\x01', delimiter e'\x02')"


def psql(name: str, command: str, session: str = "") -> Contender:
    """`command` has {} for the workload's query."""
    return Contender(
        name,
        lambda work: [*PSQL, f"{work.conninfo()} {session}", "-c", command.format(work.sql)],
        Output.COPY_TEXT,
    )


def rowdump(bench: Bench, name: str, *flags: str, session: str = "", jobs: int = 0) -> Contender:
    """With `jobs` it reads the workload's table, and otherwise runs its query."""

    def command(work: Workload) -> process.Command:
        source = ["-t", work.name, "-j", str(jobs)] if jobs else ["-c", work.sql]
        target = f"{work.conninfo()} {session}"
        return [bench.build / "tools/rowdump", "-q", "-d", target, *source, *flags]

    return Contender(name, command, Output.COPY_TEXT)


def output_of(command: process.Command) -> bytes:
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    process.require_success(command, done.returncode)
    return done.stdout


def hash_in_any_order(command: process.Command) -> str:
    return hashlib.sha256(b"\n".join(sorted(output_of(command).split(b"\n")))).hexdigest()


def hash_after_header(command: process.Command) -> str:
    """Of COPY binary, less the header's extension area: ours describes the columns there."""
    file = output_of(command)
    extension = int.from_bytes(file[15:19], "big")
    return hashlib.sha256(file[:15] + file[19 + extension :]).hexdigest()


@dataclasses.dataclass(frozen=True)
class Group:
    """Contenders that must all print what `reference` does."""

    reference: Contender
    contenders: list[Contender]
    digest: Callable[[process.Command], str] = process.hash_output

    def verify(self, chosen: list[Contender], work: Workload) -> None:
        if ours := [each for each in self.contenders if each in chosen]:
            everyone = dict.fromkeys([self.reference, *ours])
            hashes = [(each.name, self.digest(each.command(work))) for each in everyone]
            require_agreement("output", work, hashes)


def csv_group(bench: Bench, suffix: str = "", session: str = "") -> Group:
    copy = psql(f"psql-csv{suffix}", r"\copy ({}) to stdout csv", session)
    return Group(copy, [copy, rowdump(bench, f"csv{suffix}", "-Fcsv", session=session)])


def event_groups(bench: Bench) -> list[Group]:
    selected = psql("psql-json-select", AS_JSON)
    copied = psql("psql-json-copy", rf"\copy ({AS_JSON}) to stdout {VERBATIM}")
    binary = psql("psql-binary", r"\copy ({}) to stdout binary")
    return [
        csv_group(bench),
        csv_group(bench, "-berlin", BERLIN),
        Group(selected, [selected, copied, rowdump(bench, "jsonl", "-Fjsonl")]),
        Group(binary, [rowdump(bench, "binary", "-Fbinary")], hash_after_header),
    ]


def parallel_group(bench: Bench, capped: str) -> Group:
    contenders = [
        rowdump(bench, f"j{jobs}{suffix}", "-Fcsv", session=session, jobs=jobs)
        for suffix, session in (("", ""), ("-capped", capped))
        for jobs in (1, 2)
    ]
    return Group(csv_group(bench).reference, contenders, hash_in_any_order)


def contest(bench: Bench, title: str, groups: list[Group], names) -> tuple[Results, Results]:
    """Verifies and then times, on the workloads named. Gives the results at full size and a tenth."""
    full_size, tenth_size = (
        [work for work in bench.workloads(scale) if work.name in names]
        for scale in (bench.options.scale, bench.options.scale / 10)
    )
    chosen = bench.choose([each for group in groups for each in group.contenders])
    if not full_size:
        chosen = []
    say(f"verifying: {title}")
    for work in tenth_size:
        for group in groups:
            group.verify(chosen, work)
    timed = bench.time(chosen, full_size, bench.options.runs, with_server=True)
    bench.report.results(title, timed, ("wall", "cpu", "both_cpu", "memory"))
    # Peak memory hardly varies, so one run will do.
    tenth = bench.time([each for each in chosen if "psql" not in each.name], tenth_size, 1)
    bench.report.results(f"{title}: a tenth of the rows", tenth, ("memory",))
    return timed, tenth


def speed_targets(events: Results, lineitem: Results, others: Results) -> list[Verdict]:
    def against(results: Results, ours: str, *peers: str, metric: str = "wall"):
        return results.medians(ours, metric), results.best(list(peers), metric)

    berlin = against(events, "csv-berlin", "psql-csv-berlin")
    jsonl = against(events, "jsonl", "psql-json-select", "psql-json-copy")
    return [
        times_faster("`events` as CSV, against psql", *against(events, "csv", "psql-csv"), 2.2),
        times_faster("the same in Europe/Berlin", *berlin, 1.7),
        times_faster("`lineitem` as CSV", *against(lineitem, "csv", "psql-csv"), 1.4),
        at_most("the other workloads as CSV", *against(others, "csv", "psql-csv"), 1, True),
        at_most("`events` as CSV, against binary", *against(events, "csv", "binary"), 1.15),
        times_faster("`events` as JSON Lines, against psql's best", *jsonl, 4),
    ]


def parallel_targets(tables: Results) -> list[Verdict]:
    def two_and_one(metric: str, suffix: str = ""):
        return tables.medians(f"j2{suffix}", metric), tables.medians(f"j1{suffix}", metric)

    return [
        at_most("`-j 2` wall time, against `-j 1`", *two_and_one("wall"), 1, True),
        at_most("its CPU, client and server", *two_and_one("both_cpu"), 1.15, True),
        times_faster("the same with each rate capped", *two_and_one("wall", "-capped"), 1.7),
    ]


def memory_targets(contests: list[tuple[Results, Results]]) -> list[Verdict]:
    large: Figures = {}
    small: Figures = {}
    for timed, tenth in contests:
        for name in tenth.contenders:
            jobs = 2 if name.startswith("j2") else 1
            for figures, results in ((large, timed), (small, tenth)):
                for work, size in results.medians(name, "memory").items():
                    figures[f"{name}, {work}"] = size / jobs
    return [
        under_megabytes("peak memory a job", large, 32),
        at_most("the same, against a tenth of the rows", large, small, SAME_MEMORY, True),
    ]


def run(bench: Bench) -> None:
    bench.report.note(
        "On a tenth of the rows, every byte of each output agrees with psql's; with `-j`, in any\n"
        "order of lines. Timed runs write to /dev/null. A capped connection brings\n"
        f"{CAPPED_BYTES_A_SECOND / 1e6:g} MB a second, through a proxy whose CPU is not counted."
    )
    rest = [work.name for work in bench.workloads(bench.options.scale) if work.name not in TABLES]
    events = contest(bench, "Events", event_groups(bench), ["events"])
    lineitem = contest(bench, "Line items", [csv_group(bench)], ["lineitem"])
    others = contest(bench, "The other workloads", [csv_group(bench)], rest)
    with capped_route(CAPPED_BYTES_A_SECOND) as capped:
        tables = contest(bench, "In parallel", [parallel_group(bench, capped)], TABLES)
    bench.report.targets(
        speed_targets(events[0], lineitem[0], others[0])
        + parallel_targets(tables[0])
        + memory_targets([events, lineitem, others, tables])
    )
