"""One CSV dump over each route, on the backend's core and on another, beside psql and COPY."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .. import process
from ..bench import Bench
from ..contender import Contender, Output, require_agreement
from ..progress import say
from ..results import Results
from ..server_cpu import postmaster_id
from ..targets import Verdict, at_most
from ..workloads import PSQL, ROUTES, Workload

# About half a second a dump, since the grid has 24 cells.
PART_OF_THE_ROWS = 0.25
SERVER_SIDE = "server-copy"


@dataclass(frozen=True, kw_only=True)
class Cell(Workload):
    route: str
    client_core: int


def cells(work: Workload, backend_core: int, other_core: int) -> list[Cell]:
    return [
        Cell(f"{route}, {placing}", work.sql, work.database, route=route, client_core=core)
        for placing, core in (("apart", other_core), ("same core", backend_core))
        for route in ROUTES
    ]


@contextlib.contextmanager
def backends_on(core: int) -> Iterator[None]:
    """A backend inherits the cores of the postmaster."""
    postmaster = int(postmaster_id())
    usual = os.sched_getaffinity(postmaster)
    os.sched_setaffinity(postmaster, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(postmaster, usual)


def pinned(name: str, command: Callable[[str, str], process.Command]) -> Contender:
    """`command` takes the conninfo and the query."""

    def on_its_core(cell: Cell) -> process.Command:
        return ["taskset", "-c", str(cell.client_core), *command(cell.conninfo(cell.route), cell.sql)]

    return Contender(name, on_its_core, Output.COPY_TEXT)


def server_copy(file: str | Path) -> Contender:
    return pinned(SERVER_SIDE, lambda db, sql: [*PSQL, db, "-c", f"copy ({sql}) to '{file}' csv"])


def clients(bench: Bench) -> list[Contender]:
    rowdump = bench.build / "tools/rowdump"
    library = bench.build / "benchmarks/clients/pgflume_dump"
    return [
        pinned("rowdump", lambda db, sql: [rowdump, "-q", "-Fcsv", "-d", db, "-c", sql]),
        pinned("uncoalesced", lambda db, sql: [library, "uncoalesced", db, sql]),
        pinned("psql", lambda db, sql: [*PSQL, db, "-c", rf"\copy ({sql}) to stdout csv"]),
    ]


def hash_of_servers_file(cell: Cell) -> str:
    file = Path(os.environ["PGHOST"], "transport.csv")  # The server may write to its own folder.
    try:
        process.run(server_copy(file).command(cell))
        return hashlib.sha256(file.read_bytes()).hexdigest()
    finally:
        file.unlink(missing_ok=True)


def verify(contenders: list[Contender], grid: list[Cell]) -> None:
    expected = (SERVER_SIDE, hash_of_servers_file(grid[0]))
    for cell in {each.route: each for each in grid}.values():
        hashes = [(each.name, process.hash_output(each.command(cell))) for each in contenders]
        require_agreement("output", cell, [expected, *hashes])


def targets(name: str, timed: Results) -> list[Verdict]:
    ours, psql, server = (timed.medians(each, "wall") for each in ("rowdump", "psql", SERVER_SIDE))
    apart = {cell: seconds for cell, seconds in ours.items() if cell.endswith("apart")}
    return [
        at_most(f"`{name}`: rowdump's wall time, against psql", ours, psql, 1, True),
        at_most("on separate cores, against the server's own COPY", apart, server, 1, True),
    ]


def run(bench: Bench) -> None:
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        bench.report.note("Not measured: this suite needs two cores.")
        return
    bench.report.note(
        f"A dump has {PART_OF_THE_ROWS:.0%} of the workload's rows. Over each route, every byte agrees\n"
        "with the file of the server's COPY. Timed runs, the server's too, write to /dev/null.\n"
        "`uncoalesced` is rowdump's export with read coalescing off."
    )
    dumpers = bench.choose(clients(bench))
    everyone = dumpers + bench.choose([server_copy(os.devnull)])
    verdicts = []
    for work in bench.workloads(bench.options.scale * PART_OF_THE_ROWS):
        if work.name not in (bench.options.only or ["lineitem"]):
            continue
        grid = cells(work, cores[0], cores[-1])
        say(f"verifying: {work.name}")
        verify(dumpers, grid)
        with backends_on(cores[0]):
            timed = bench.time(everyone, grid, bench.options.runs)
        bench.report.results(work.name, timed, ("wall", "cpu", "switches"))
        verdicts += targets(work.name, timed)
    bench.report.targets(verdicts)
