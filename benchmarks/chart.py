"""Usage: chart.py RESULTS.json CHART.svg. Draws `scripts/bench fetch --json RESULTS.json`.

Needs Matplotlib (Debian: python3-matplotlib).
"""

import json
import statistics
import sys
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

BARS = [
    ("for_each", "pgflume for_each", "#0072b2"),
    ("libpq-copy", "libpq COPY, split by hand", "#d9d9d9"),
    ("libpq-chunked", "libpq chunked", "#a6a6a6"),
    ("libpq-single", "libpq single-row", "#666666"),
    ("libpqxx", "libpqxx stream", "#e69f00"),
]


def draw(record: dict) -> Figure:
    samples = record["suites"]["fetch"]["samples"]["Whole results"]
    workloads = list(samples["for_each"])
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    axes = figure.subplots()
    bars = [bar for bar in BARS if bar[0] in samples]
    width = 0.85 / len(bars)
    for place, (name, label, colour) in enumerate(bars):
        seconds = [statistics.median(run["cpu"] for run in samples[name][w]) for w in workloads]
        offset = (place - (len(bars) - 1) / 2) * width
        axes.bar([at + offset for at in range(len(workloads))], seconds, width, label=label, color=colour)
    axes.set_xticks(range(len(workloads)), workloads)
    axes.set_ylabel("client CPU, seconds")
    axes.set_title("Reading every field of a result (lower is better)", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, fontsize="small")
    return figure


if __name__ == "__main__":
    # Text stays text, and the same figures give the same file.
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "pgflume"})
    draw(json.loads(Path(sys.argv[1]).read_text())).savefig(sys.argv[2], metadata={"Date": None})
