"""Usage: chart.py RESULTS.json CHART.svg. Draws `scripts/bench fetch tables --json RESULTS.json`.

Each of the two suites that ran gets a panel. Needs Matplotlib (Debian: python3-matplotlib).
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
# The label; the title of the results; the workload; and the ending of the contenders' names.
JOBS = [
    ("vectors to CSV", "To CSV", "vectors", ""),
    ("events to .csv.gz", "To packed CSV", "events", "-gzip"),
    ("events to .csv.zst", "To packed CSV", "events", "-zstd"),
    ("vectors from CSV", "From CSV", "vectors", ""),
    ("orders from CSV", "From CSV", "orders", ""),
    ("events from CSV", "From CSV", "events", ""),
    ("lineitem from CSV", "From CSV", "lineitem", ""),
    ("indexed, replaced", "Into a full table", "indexed", "-replace"),
    ("indexed, upserted", "Into a full table", "indexed", "-upsert"),
]


def draw_fetch(axes, suite: dict) -> None:
    samples = suite["Whole results"]
    workloads = list(samples["for_each"])
    bars = [bar for bar in BARS if bar[0] in samples]
    width = 0.85 / len(bars)
    for place, (name, label, colour) in enumerate(bars):
        seconds = [statistics.median(run["cpu"] for run in samples[name][w]) for w in workloads]
        offset = (place - (len(bars) - 1) / 2) * width
        axes.bar([at + offset for at in range(len(workloads))], seconds, width, label=label, color=colour)
    axes.set_xticks(range(len(workloads)), workloads)
    axes.set_ylabel("client CPU, seconds")
    axes.set_title("Reading every field of a result (lower is better)", loc="left")


def draw_tables(axes, suite: dict) -> None:
    ours, theirs = [], []
    for _, title, workload, ending in JOBS:
        program = "rowdump" if title.startswith("To ") else "rowload"
        for seconds, name in ((ours, program), (theirs, "psql")):
            seconds.append(statistics.median(run["wall"] for run in suite[title][name + ending][workload]))
    places = range(len(JOBS))
    bars = axes.barh([at - 0.2 for at in places], ours, 0.4, label="rowdump, rowload", color="#0072b2")
    axes.barh([at + 0.2 for at in places], theirs, 0.4, label="psql, with pigz or zstd", color="#a6a6a6")
    gains = [f"{peer / own:.1f}×" for own, peer in zip(ours, theirs)]
    axes.bar_label(bars, gains, padding=3, fontsize="small")
    axes.set_yticks(places, [job[0] for job in JOBS])
    axes.invert_yaxis()
    axes.set_xlabel("wall time, seconds")
    axes.set_title("Dumping and loading tables (lower is better)", loc="left")


def draw(record: dict) -> Figure:
    painters = {"fetch": draw_fetch, "tables": draw_tables}
    names = [name for name in painters if name in record["suites"]]
    figure = Figure(figsize=(8, 3.4 * len(names)), layout="constrained")
    for name, panel in zip(names, figure.subfigures(len(names), squeeze=False).flat):
        axes = panel.subplots()
        painters[name](axes, record["suites"][name]["samples"])
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, fontsize="small")
    return figure


if __name__ == "__main__":
    # Text stays text, and the same figures give the same file.
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "pgflume"})
    draw(json.loads(Path(sys.argv[1]).read_text())).savefig(sys.argv[2], metadata={"Date": None})
