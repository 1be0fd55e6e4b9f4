"""Tables to CSV: plain, in another time zone, and compressed."""

import dataclasses

from ... import process
from ...contender import Contender
from ...report import print_table
from ...targets import Verdict, at_most, times_faster
from ...workloads import Workload
from .. import export
from .contest import PACKERS, Arena, shell

COPY_CSV = r"\copy ({}) to stdout csv"


def piped(name: str, first: Contender, second: str) -> Contender:
    return dataclasses.replace(
        first, name=name, command=lambda work: shell(f'"$@" | {second}', first.command(work))
    )


def prints_csv(each: Contender, work: Workload) -> tuple[str, str]:
    """The end of a contender's name says how it packs, or in which zone it works."""
    variant = each.name.rpartition("-")[2]
    reference = export.psql("psql", COPY_CSV, export.BERLIN if variant == "berlin" else "")
    if variant in PACKERS:
        each = piped(each.name, each, f"{variant} -dc")
    return process.hash_output(reference.command(work)), process.hash_output(each.command(work))


def compare_sizes(arena: Arena, ours: dict[str, Contender]) -> Verdict:
    sizes: dict[str, dict[str, float]] = {}
    for work in arena.tables(["events"]):
        for method, each in ours.items():
            if arena.bench.choose([each]):
                dumped = arena.save(each.name, each.command(work))
                sizes[each.name] = {work.name: dumped.stat().st_size}
                sizes[f"psql-{method}"] = {work.name: arena.file(work, method).stat().st_size}
    arena.bench.report.suite["sizes"] = sizes
    rows = [[name, f"{size['events'] / 1e6:.1f}"] for name, size in sizes.items()]
    print_table(["size, MB", "events"], rows)
    return at_most("its size", sizes.get("rowdump-gzip", {}), sizes.get("psql-gzip", {}), 1.05)


def run(arena: Arena) -> list[Verdict]:
    psql = export.psql("psql", COPY_CSV)
    rowdump = export.rowdump(arena.bench, "rowdump", "-Fcsv")
    berlin = export.rowdump(arena.bench, "rowdump-berlin", "-Fcsv", session=export.BERLIN)
    packing = {
        method: export.rowdump(arena.bench, f"rowdump-{method}", "-Fcsv", f"--compress={method}")
        for method in PACKERS
    }
    peers = [piped(f"psql-{method}", psql, packer) for method, packer in PACKERS.items()]

    plain = arena.contest("To CSV", [psql, rowdump], prints_csv, ["vectors"])
    zones = arena.contest("To CSV in two zones", [rowdump, berlin], prints_csv, ["events"])
    packed = arena.contest("To packed CSV", [*peers, *packing.values()], prints_csv, ["events"])
    return [
        times_faster("`vectors` to CSV, against psql", *plain.walls("rowdump", "psql"), 2.5),
        at_most("`events` in Berlin, against UTC", *zones.walls("rowdump-berlin", "rowdump"), 1.1),
        times_faster(
            "`events` to .csv.gz, against pigz", *packed.walls("rowdump-gzip", "psql-gzip"), 2.5
        ),
        compare_sizes(arena, packing),
        times_faster(
            "`events` to .csv.zst, against zstd", *packed.walls("rowdump-zstd", "psql-zstd"), 1.3
        ),
    ]
