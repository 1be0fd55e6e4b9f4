"""Makes Arrow batches of three tables, beside ADBC and ConnectorX; and Parquet files."""

import dataclasses
import json
import os
import sys
import tempfile
from pathlib import Path

from .. import process
from ..bench import Bench
from ..contender import Contender, Output
from ..progress import say
from ..results import Results
from ..targets import Verdict, times_less, under_megabytes
from ..workloads import FOLDER, TABLES, Workload

# Each has an environment of its own, since their packages may need different Pythons.
PEERS = {"adbc": "adbc-driver-postgresql", "connectorx": "connectorx"}
CLIENT = FOLDER / "clients/arrow_client.py"


def version(prefix: Path, package: str) -> str | None:
    found = next(prefix.glob(f"conda-meta/{package}-[0-9]*.json"), None)
    return found and json.loads(found.read_text())["version"]


def install(build: Path, contender: str) -> Path:
    """The contender's environment. pgflume's comes with rowdump's module."""
    if contender not in PEERS:
        prefix = build.parent / "arrow"
        script = [FOLDER.parent / "scripts/build-arrow", "--build-dir", build]
        process.run([*script, "--arrow-prefix", prefix, "--with", "pyarrow-core"])
        return prefix
    prefix = build.parent / contender
    if not version(prefix, PEERS[contender]):
        say(f"installing from conda-forge, into {prefix}: {PEERS[contender]}")
        create = ["micromamba", "create", "-y", "-q", "-p", prefix, "--override-channels"]
        # Older packages of ADBC import importlib_resources without depending on it.
        packages = [PEERS[contender], "pyarrow", "importlib_resources"]
        process.run([*create, "-c", "conda-forge", *packages], sys.stderr)
    return prefix


def verify(ours: Contender, others: list[Contender], work: Workload) -> None:
    for each in others:
        writes_parquet = each.output is Output.COPY_TEXT
        with tempfile.NamedTemporaryFile(suffix=".parquet" if writes_parquet else ".arrow") as file:
            process.run([*each.command(work), "-o" if writes_parquet else "--save", file.name])
            process.run([*ours.command(work), "--verify", file.name])


def ten_times(work: Workload) -> Workload:
    sql = " union all ".join([work.sql] * 10)
    return dataclasses.replace(work, name=f"{work.name} ×10", sql=sql)


def targets(batches: Results, vectors: Results, files: Results, longer: Results) -> list[Verdict]:
    def against(metric: str):
        return batches.medians("arrow_stream", metric), batches.best(list(PEERS), metric)

    def memory(results: Results, name: str):
        return results.medians(name, "memory") | longer.medians(name, "memory")

    against_adbc = vectors.medians("arrow_stream", "cpu"), vectors.medians("adbc", "cpu")
    return [
        times_less("CPU, against the best peer", *against("cpu"), 2, each=2),
        times_less("wall time, against the best peer", *against("wall"), 1.2, each=1.2),
        times_less("CPU for `vectors`, against ADBC", *against_adbc, 2),
        under_megabytes("a consumed stream, also at ×10", memory(batches, "arrow_stream"), 100),
        under_megabytes("a Parquet export, also at ×10", memory(files, "rowdump-parquet"), 256),
    ]


def run(bench: Bench) -> None:
    report = bench.report
    if os.environ["PGFLUME_BENCH_PACKAGES"] != "conda-forge":
        report.note("Skipped: Arrow comes from conda-forge, which takes micromamba.")
        return
    works = [work for work in bench.workloads(bench.options.scale) if work.name in TABLES]
    arrays = bench.app_tables(bench.options.scale, ["vectors"])
    if not works and not arrays:
        report.note("Skipped: --only leaves out its tables.")
        return
    library = bench.build / "benchmarks/clients/libpgflume_arrow.so"
    prefixes = {"arrow_stream": install(bench.build, "arrow_stream")}

    def client(mode: str) -> Contender:
        def command(work: Workload):
            return [prefixes[mode] / "bin/python3", CLIENT, library, mode, work.database, work.sql]

        return Contender(mode, command, Output.ROW_COUNT)

    streams = bench.choose([client("arrow_stream")])
    peers = bench.choose([client(mode) for mode in PEERS])
    writers = bench.choose([bench.rowdump("rowdump-parquet", "-q", "-F", "parquet")])
    prefixes |= {each.name: install(bench.build, each.name) for each in peers}

    say("verifying")
    for work in works:
        verify(client("arrow_stream"), peers + writers, work)
    adbc = [each for each in peers if each.name == "adbc"]
    for work in arrays:
        verify(client("arrow_stream"), adbc, work)
    packages = {"arrow_stream": "libarrow"} | PEERS
    versions = (f"{packages[name]} {version(at, packages[name])}" for name, at in prefixes.items())
    report.note(
        f"With {', '.join(versions)}, from conda-forge.\n"
        "Every value of the peers and of the Parquet files equals pgflume's, once cast to its type.\n"
        "All batches go to the same Python loop, on one connection. Its times leave out the\n"
        "interpreter's start-up and the imports; its peak memory includes them."
    )

    batches = bench.time(streams + peers, works, bench.options.runs)
    report.results("Arrow batches", batches)
    vectors = bench.time(streams + adbc, arrays, bench.options.runs)
    report.results("Arrow batches of arrays", vectors)
    files = bench.time(writers, works, bench.options.runs)
    report.results("Parquet with zstd, to /dev/null", files)
    longer = bench.time(streams + writers, [ten_times(work) for work in works], 1)
    report.results("Ten times the rows", longer, ["memory"])
    report.targets(targets(batches, vectors, files, longer))
