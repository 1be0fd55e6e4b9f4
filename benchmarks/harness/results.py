"""The samples of one set of interleaved runs."""

import statistics
from collections import defaultdict


class Results:
    def __init__(self, contenders: list[str], workloads: list[str]):
        self.contenders = contenders
        self.workloads = workloads
        self.samples: dict[str, dict[str, list[dict]]] = {
            name: defaultdict(list) for name in contenders
        }

    def add(self, contender: str, workload: str, sample: dict) -> None:
        self.samples[contender][workload].append(sample)

    def values(self, contender: str, workload: str, metric: str) -> list:
        return [run[metric] for run in self.samples[contender][workload] if metric in run]

    def medians(self, contender: str, metric: str) -> dict[str, float]:
        """By workload. Empty if the contender did not run."""
        if contender not in self.samples:
            return {}
        return {
            workload: statistics.median(self.values(contender, workload, metric))
            for workload in self.workloads
        }

    def walls(self, ours: str, theirs: str) -> tuple[dict[str, float], dict[str, float]]:
        return self.medians(ours, "wall"), self.medians(theirs, "wall")

    def best(self, contenders: list[str], metric: str) -> dict[str, float]:
        """The lowest median for each workload. Empty unless all ran: the best might be missing."""
        medians = [self.medians(name, metric) for name in contenders]
        if not all(medians):
            return {}
        return {workload: min(each[workload] for each in medians) for workload in self.workloads}

    def spread(self, contender: str, workload: str, metric: str) -> float:
        """Half the range of the runs, as a fraction of their median."""
        values = self.values(contender, workload, metric)
        median = statistics.median(values)
        return (max(values) - min(values)) / 2 / median if median else 0.0
