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
from ..targets import Verdict, at_most, times_less, under_megabytes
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


def by_key(bench: Bench, table: Workload) -> list[Verdict]:
    work = replace(table, sql="select * from indexed where id = $1")
    pooled = beside_libpq(bench, "A lease for each look-up", "look-up", 80_000, work)
    beside_libpq(bench, "A lease for 100 look-ups", "look-ups", 80_000, work)
    piped = beside_libpq(bench, "Pipelines of 100 statements", "pipeline", 1000, work)
    cpu = piped.medians("pgflume", "cpu"), piped.medians("libpq", "cpu")
    return [
        at_most("time of pooled look-ups, against libpq", *pooled.walls("pgflume", "libpq"), 1),
        times_less("CPU of pipelines, against libpq", *cpu, 1.5),
    ]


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
        "Look-ups run on 8 threads and a pool of 4. libpq's pool neither checks nor resets a\n"
        "connection. Every byte of each pair's fields is compared first."
    )
    verdicts: list[Verdict] = []
    for table in bench.app_tables(bench.options.scale, ["indexed", "events"]):
        verdicts += by_key(bench, table) if table.name == "indexed" else [cursor(bench, table)]
    bench.report.targets([*verdicts, huge_field(bench), compile_time(bench)])
