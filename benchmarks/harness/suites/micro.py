"""Google Benchmark: the reader and the escaper on recorded bytes (only when named)."""

import json
import tempfile
from pathlib import Path

from .. import process
from ..bench import Bench
from ..progress import say
from ..results import Results
from ..workloads import Workload

BY_REQUEST = True

# A few megabytes each, whatever --scale says: like a read buffer, they should stay in the cache.
RECORDING_SCALE = 0.01
PROGRAMS = ("reader_bench", "escape_bench")
# The workloads need next to no escaping, so this one shows the escaper's worst side.
ESCAPES = Workload(
    "escapes",
    r"""select i, repeat(E'\tputs("a\\tb");\r\n', 20) from generate_series(1, 10000) i""",
)


def record(bench: Bench, folder: Path) -> None:
    recorder = bench.client("recorder", "floor_client", "record")
    for work in [*bench.workloads(RECORDING_SCALE), ESCAPES]:
        with open(folder / f"{work.name}.wire", "wb") as recording:
            process.run(recorder.command(work), stdout=recording)


def time_unit(bench: Bench) -> str:
    """Google Benchmark wants a unit from 1.8 on, and refuses one before."""
    major, minor = map(int, bench.setup["benchmark"].split(".")[:2])
    return "s" if (major, minor) >= (1, 8) else ""


def repetitions(bench: Bench, program: str, recordings: Path) -> list[dict]:
    say(program)
    printed = process.run(
        [
            bench.build / "benchmarks/micro" / program,
            recordings,
            f"--benchmark_repetitions={bench.options.runs}",
            f"--benchmark_min_time=0.1{time_unit(bench)}",
            "--benchmark_enable_random_interleaving",
            "--benchmark_format=json",
        ]
    )
    return [each for each in json.loads(printed)["benchmarks"] if each["run_type"] == "iteration"]


def tabulate(runs: list[dict]) -> Results:
    """A benchmark's name is WHAT/RECORDING or WHAT/RECORDING/VARIANT."""
    samples = []
    for each in sorted(runs, key=lambda each: each["family_index"]):
        if each.get("error_occurred"):
            raise process.BenchError(f"{each['name']}: {each['error_message']}")
        what, recording, *variant = each["name"].split("/")
        rates = {"row_time": 1 / each["items_per_second"], "rate": each["bytes_per_second"]}
        samples.append((" ".join([what, *variant]), recording, rates))

    names, recordings, _ = zip(*samples)
    results = Results(list(dict.fromkeys(names)), list(dict.fromkeys(recordings)))
    for sample in samples:
        results.add(*sample)
    return results


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        record(bench, Path(folder))
        for program in PROGRAMS:
            results = tabulate(repetitions(bench, program, Path(folder)))
            bench.report.results(program, results, ("row_time", "rate"))
