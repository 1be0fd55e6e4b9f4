"""Runs the chosen suites against the server that the PG* variables name."""

import json
import os
import sys
from pathlib import Path

from . import options
from .bench import Bench
from .process import BenchError


def main() -> None:
    chosen = options.parse()
    bench = Bench(chosen, Path(os.environ["PGFLUME_BENCH_BUILD"]))
    bench.report.setup(bench.setup)
    for name, suite in chosen.suites.items():
        bench.report.begin_suite(name)
        suite.run(bench)
    if chosen.json:
        chosen.json.write_text(json.dumps(bench.report.record, indent=1) + "\n")
    if unknown := bench.unknown_contenders():
        raise BenchError(f"no such contender here: {', '.join(unknown)}")


try:
    main()
except (BenchError, OSError) as failure:
    sys.exit(f"bench: {failure}")
except KeyboardInterrupt:
    sys.exit(130)
