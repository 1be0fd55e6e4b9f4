"""Dumps, compresses, loads, replaces and upserts tables with arrays and indexes, beside psql."""

import tempfile
from pathlib import Path

from ...bench import Bench
from ...targets import SAME_MEMORY, at_most, under_megabytes
from . import dumps, loads, scaling
from .contest import Arena


def run(bench: Bench) -> None:
    bench.report.note(
        "First, on a tenth of the rows, each dump agrees with psql's in every byte, once unpacked,\n"
        "and each loaded table equals its source. The cases of growth have fixed sizes, at which\n"
        "they are verified. Timed dumps write to /dev/null, and loads read cached files."
    )
    with tempfile.TemporaryDirectory(dir=bench.build.parent) as folder:
        arena = Arena(bench, Path(folder))
        verdicts = dumps.run(arena) + loads.run(arena) + scaling.run(arena)
    flat = "the same, against a tenth of the rows"
    bench.report.targets(
        [
            *verdicts,
            under_megabytes("peak memory", arena.memory, 64),
            at_most(flat, arena.memory, arena.memory_at_a_tenth, SAME_MEMORY, True),
        ]
    )
