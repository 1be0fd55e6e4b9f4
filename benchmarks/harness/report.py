"""Prints Markdown, and keeps the same facts for --json."""

import dataclasses

from .results import Results
from .targets import Verdict

# For each metric: its heading, its unit in seconds or bytes, and its decimal places.
METRICS = {
    "user": ("user time, s", 1, 3),
    "cpu": ("total CPU (user + system), s", 1, 3),
    "both_cpu": ("CPU of client and server, s", 1, 2),
    "wall": ("wall time, s", 1, 3),
    "memory": ("peak memory, MB", 1e6, 1),
    "switches": ("context switches of the client", 1, 0),
    "wire_bytes": ("bytes on the wire, MB", 1e6, 1),
    "timer_delay": ("delay of a 1 ms timer (p99), ms", 1e-3, 2),
    "row_time": ("CPU time a row, ns", 1e-9, 1),
    "rate": ("wire bytes a second, GB", 1e9, 1),
}
COSTS = ("user", "cpu", "wall", "memory")
OUTCOMES = {True: "met", False: "**missed**", None: "not measured"}


def print_table(header: list[str], rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    for row in [header, ["-" * width for width in widths], *rows]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")
    print(flush=True)


def cell(results: Results, contender: str, workload: str, metric: str) -> str:
    _, unit, places = METRICS[metric]
    text = f"{results.medians(contender, metric)[workload] / unit:.{places}f}"
    if len(results.values(contender, workload, metric)) > 1:
        text += f" ±{results.spread(contender, workload, metric):.0%}"
    return text


class Report:
    def __init__(self):
        self.record = {"setup": {}, "suites": {}}
        self.suite = {}

    def setup(self, facts: dict[str, str]) -> None:
        self.record["setup"] = facts
        print("# pgflume benchmarks\n")
        print_table(["setup", ""], [list(fact) for fact in facts.items()])
        print("Figures are medians of interleaved runs; ± is half the range of the runs.")
        print("Times and peak memory are those of the whole client process.\n")

    def begin_suite(self, name: str) -> None:
        self.suite = self.record["suites"][name] = {}
        print(f"## {name}\n")

    def note(self, text: str) -> None:
        print(text + "\n", flush=True)

    def results(self, title: str, results: Results, metrics=COSTS) -> None:
        """A table for each metric, with a row for each contender that has it."""
        if not results.contenders or not results.workloads:
            return
        self.suite.setdefault("samples", {})[title] = results.samples
        print(f"### {title}\n")
        for metric in metrics:
            rows = [
                [name, *(cell(results, name, workload, metric) for workload in results.workloads)]
                for name in results.contenders
                if results.values(name, results.workloads[0], metric)
            ]
            if rows:
                print_table([METRICS[metric][0], *results.workloads], rows)

    def targets(self, verdicts: list[Verdict]) -> None:
        self.suite["targets"] = [dataclasses.asdict(verdict) for verdict in verdicts]
        print("### Targets\n")
        print_table(
            ["what", "target", "geometric mean", "worst", "outcome"],
            [[v.what, v.target, v.mean, v.worst, OUTCOMES[v.met]] for v in verdicts],
        )
