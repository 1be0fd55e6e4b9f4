"""What a suite is given: the built programs, the workloads, interleaved timing and the report."""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path

from . import process, setup, workloads
from .contender import Contender, Output, require_agreement
from .progress import say
from .report import Report
from .results import Results
from .server_cpu import ServerCpu
from .workloads import Workload


class Bench:
    def __init__(self, options: argparse.Namespace, build: Path):
        self.options = options
        self.build = build
        self.setup = setup.describe(build) | {
            "scale": f"{options.scale:g}",
            "runs": str(options.runs),
        }
        self.report = Report()
        self.offered: set[str] = set()

    def workloads(self, scale: float) -> list[Workload]:
        """Those that --only allows, with their tables loaded."""
        return workloads.at_scale(scale, self.options.only)

    def tables(self, scale: float) -> list[Workload]:
        """Those of them that read a table. If there are none, the report says so."""
        works = [work for work in self.workloads(scale) if work.name in workloads.TABLES]
        if not works:
            self.report.note("Skipped: --only leaves out both tables.")
        return works

    def app_tables(self, scale: float, names: Sequence[str]) -> list[Workload]:
        """Those of the tables named that --only allows. They may be of app-tables.sql too."""
        allowed = [name for name in names if not self.options.only or name in self.options.only]
        return workloads.app_tables(scale, allowed) if allowed else []

    def client(self, name: str, program: str, mode: str, *flags, route="unix", **traits):
        """A contender from benchmarks/clients."""
        path = self.build / "benchmarks/clients" / program
        return Contender(
            name, lambda work: [path, mode, work.conninfo(route), work.sql, *flags], **traits
        )

    def rowdump(self, name: str, *flags: str) -> Contender:
        path = self.build / "tools/rowdump"
        return Contender(
            name,
            lambda work: [path, *flags, "-d", work.conninfo(), "-c", work.sql],
            Output.COPY_TEXT,
        )

    def choose(self, contenders: list[Contender]) -> list[Contender]:
        """Those that --contender allows."""
        self.offered.update(each.name for each in contenders)
        if named := self.options.contender:
            return [each for each in contenders if each.name in named]
        return [each for each in contenders if not each.by_request]

    def unknown_contenders(self) -> list[str]:
        return [name for name in self.options.contender or [] if name not in self.offered]

    def time(
        self, contenders: list[Contender], works: list[Workload], runs: int, *, with_server=False
    ) -> Results:
        """Runs all contenders in turn, so that a slow spell of the machine hits them alike."""
        results = Results([each.name for each in contenders], [work.name for work in works])
        if not contenders or not works:
            return results
        launcher = self.build / "benchmarks/clients/measure"
        for run in range(runs):
            say(f"run {run + 1} of {runs}: {', '.join(results.workloads)}")
            for work in works:
                # Shuffled, so that nobody always follows the same neighbour.
                for each in random.sample(contenders, len(contenders)):
                    each.prepare(work)
                    prints_json = each.output is not Output.COPY_TEXT
                    server = ServerCpu() if with_server else None
                    sample = process.measure(launcher, each.command(work), prints_json=prints_json)
                    if server:
                        sample["both_cpu"] = sample["cpu"] + server.seconds()
                    results.add(each.name, work.name, sample)
                compare_checksums(results, work)
        return results


def compare_checksums(results: Results, work: Workload) -> None:
    for figure in ("rows", "digest"):
        answers = [
            (name, value)
            for name in results.contenders
            for value in results.values(name, work.name, figure)
        ]
        require_agreement(figure, work, answers)
