"""Google Benchmark: the reader and the escaper on recorded bytes (only when named)."""

import json
import tempfile
from pathlib import Path

from .. import process
from ..bench import Bench
from ..progress import say

BY_REQUEST = True

# A few megabytes each, whatever --scale says: like a read buffer, they should stay in the cache.
RECORDING_SCALE = 0.01
PROGRAMS = ("reader_bench", "escape_bench")


def record(bench: Bench, folder: Path) -> None:
    recorder = bench.client("recorder", "floor_client", "record")
    for work in bench.workloads(RECORDING_SCALE):
        with open(folder / f"{work.name}.wire", "wb") as recording:
            process.run(recorder.command(work), stdout=recording)


def time_unit(bench: Bench) -> str:
    """Google Benchmark wants a unit from 1.8 on, and refuses one before."""
    major, minor = map(int, bench.setup["benchmark"].split(".")[:2])
    return "s" if (major, minor) >= (1, 8) else ""


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        record(bench, Path(folder))
        figures = Path(folder) / "figures.json"
        for program in PROGRAMS:
            say(program)
            printed = process.run(
                [
                    bench.build / "benchmarks/micro" / program,
                    folder,
                    f"--benchmark_repetitions={bench.options.runs}",
                    f"--benchmark_min_time=0.1{time_unit(bench)}",
                    "--benchmark_enable_random_interleaving",
                    f"--benchmark_out={figures}",
                ]
            )
            bench.report.note(f"```\n{printed}```")
            bench.report.suite[program] = json.loads(figures.read_text())["benchmarks"]
