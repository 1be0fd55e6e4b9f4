"""A service's calls: pooled look-ups, pipelines, cursors, huge fields, and compile time."""

import os
import re
import tempfile
from dataclasses import replace
from pathlib import Path

from .. import process
from ..bench import Bench
from ..contender import Contender, Output, verify
from ..results import Results
from ..targets import Figures, Verdict, at_most, times_faster, times_less, under_megabytes
from ..workloads import FOLDER, Workload

ROOT = FOLDER.parent
RELEASE = "341a418"


def contest(bench: Bench, title: str, contenders: list[Contender], work: Workload) -> Results:
    chosen = bench.choose(contenders)
    verify(chosen, contenders[-1], work)
    results = bench.time(chosen, [work], bench.options.runs)
    bench.report.results(title, results)
    return results


def beside_libpq(bench: Bench, title: str, mode: str, repeat: float, work: Workload) -> Results:
    flags = ("--repeat", str(max(1, round(repeat * bench.options.scale))))
    both = [bench.client(name, f"{name}_service", mode, *flags) for name in ("pgflume", "libpq")]
    return contest(bench, title, both, work)


def instructions(bench: Bench, program: str, work: Workload) -> dict[str, float]:
    """Those of one look-up: the difference between two runs leaves the login out."""

    def total(repeat: int) -> int:
        client = bench.client(program, program, "look-up", "--repeat", str(repeat))
        with tempfile.NamedTemporaryFile("r") as profile:
            tool = ["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={profile.name}"]
            process.run([*tool, *client.command(work)])
            return int(re.findall(r"^(?:summary|totals): (\d+)", profile.read(), re.MULTILINE)[0])

    return {work.name: (total(3000) - total(1000)) / 2000}


def by_key(bench: Bench, table: Workload) -> list[Verdict]:
    work = replace(table, sql="select * from indexed where id = $1")
    kept = beside_libpq(bench, "A lease for each look-up, never reset", "lease", 400_000, work)

    leases = ("--repeat", str(max(8, round(160_000 * bench.options.scale))))
    peers = ["libpq-discard", "libpq-reset"]
    resetting = [
        bench.client("pgflume", "pgflume_service", "lease-reset", *leases),
        *(bench.client(name, "libpq_service", f"lease{name[5:]}", *leases) for name in peers),
    ]
    reset = contest(bench, "A lease for each look-up, with a reset", resetting, work)

    beside_libpq(bench, "Look-ups with no pool", "look-up", 100_000, work)
    ours, theirs = (instructions(bench, f"{name}_service", work) for name in ("pgflume", "libpq"))
    bench.report.note(
        f"One look-up takes {ours[work.name]:,.0f} instructions, and {theirs[work.name]:,.0f} in libpq."
    )

    def wall(results: Results, names: list[str]) -> tuple[Figures, Figures]:
        return results.medians("pgflume", "wall"), results.best(names, "wall")

    verdicts = [
        times_faster("leases that are never reset, against libpq", *wall(kept, ["libpq"]), 1.1),
        times_faster("leases with a reset, against libpq's better one", *wall(reset, peers), 1.5),
        times_less("instructions of a look-up, against `PQexecPrepared`", ours, theirs, 1.5),
    ]
    for mode, columns in (("pipeline", "like"), ("pipeline-differing", "differing")):
        title = f"pipelines of 100 statements with {columns} columns"
        piped = beside_libpq(bench, title.capitalize(), mode, 4000, work)
        cpu = piped.medians("pgflume", "cpu"), piped.medians("libpq", "cpu")
        verdicts.append(times_less(f"CPU of {title}, against libpq", *cpu, 2))
    return verdicts


def cursor(bench: Bench, events: Workload) -> Verdict:
    both = [bench.client(mode, "pgflume_service", mode) for mode in ("cursor", "stream")]
    results = contest(bench, "A cursor", both, events)
    return at_most("time of a cursor, against stream", *results.walls("cursor", "stream"), 1.25)


def huge_field(bench: Bench) -> Verdict:
    size = ("--repeat", "500000000")
    both = [
        bench.client(mode, "pgflume_service", mode, *size, output=Output.ROW_COUNT)
        for mode in ("field-out", "field-in")
    ]
    results = bench.time(bench.choose(both), [Workload("bytea", "")], 1)
    bench.report.results("A field of 500 MB", results)
    peaks = {name: results.medians(name, "memory")["bytea"] for name in results.contenders}
    return under_megabytes("peak memory for a field of 500 MB", peaks, 32)


def compile_time(bench: Bench) -> Verdict:
    program = re.findall(r"```cpp\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[0]
    with tempfile.TemporaryDirectory() as folder:
        source, archive = Path(folder, "app.cpp"), Path(folder, "release.tar")
        source.write_text(program)
        process.run(["git", "-C", ROOT, "archive", "-o", archive, RELEASE, "include"])
        process.run(["tar", "-xf", archive, "-C", folder])

        def compiler(name: str, root: Path) -> Contender:
            flags = ["-std=c++20", "-O2", "-c", "-o", os.devnull, f"-I{root / 'include'}"]
            command: process.Command = [os.environ.get("CXX", "g++"), *flags, source]
            return Contender(name, lambda _: command, Output.COPY_TEXT)

        both = bench.choose([compiler("now", ROOT), compiler("0.1", Path(folder))])
        results = bench.time(both, [Workload("app.cpp", "")], bench.options.runs)
    bench.report.results("Compiling the README's program", results, ("cpu",))
    cpu = results.medians("now", "cpu"), results.medians("0.1", "cpu")
    return at_most("compile time, against the headers of 0.1", *cpu, 1.1)


def run(bench: Bench) -> None:
    bench.report.note(
        "Look-ups run on 8 threads and a pool of 4. libpq's pool resets at each acquire, by\n"
        "DISCARD ALL or by statements that spare the prepared one. Every byte of each pair's\n"
        "fields is compared first."
    )
    verdicts: list[Verdict] = []
    for table in bench.app_tables(bench.options.scale, ["indexed", "events"]):
        verdicts += by_key(bench, table) if table.name == "indexed" else [cursor(bench, table)]
    bench.report.targets([*verdicts, huge_field(bench), compile_time(bench)])
