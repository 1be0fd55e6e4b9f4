"""What the parts of the suite share: commands, input files, and verifying before timing."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ... import process
from ...bench import Bench
from ...contender import Contender, require_agreement
from ...process import Command
from ...progress import say
from ...results import Results
from ...targets import Figures
from ...workloads import PSQL, Workload

# Runs a contender, and gives what it should have made and what it made, in a form to compare.
Check = Callable[[Contender, Workload], tuple[str, str]]
PACKERS = {"gzip": "pigz", "zstd": "zstd -q -T0"}


def psql(work: Workload, *commands: str) -> Command:
    return [*PSQL, work.conninfo(), *(f"--command={each}" for each in commands)]


def sql(work: Workload, *commands: str) -> str:
    return process.run(psql(work, *commands)) or ""


def shell(script: str, command: Command) -> Command:
    """`script` has "$@" for the command."""
    return ["bash", "-o", "pipefail", "-c", script, "bash", *command]


def loads_rows(each: Contender, work: Workload) -> tuple[str, str]:
    """The check of a load: the table `loaded` has the rows of the workload's query."""
    each.prepare(work)
    process.run(each.command(work))
    digest = "select count(*), sum(hashtextextended(r::text, 0)) from ({}) r"
    return sql(work, digest.format(work.sql)), sql(work, digest.format("table loaded"))


class Arena:
    def __init__(self, bench: Bench, folder: Path) -> None:
        self.bench = bench
        self.folder = folder
        self.memory: Figures = {}
        self.memory_at_a_tenth: Figures = {}

    def save(self, name: str, command: Command) -> Path:
        """A file with the command's output. It runs only the first time."""
        path = self.folder / name
        if not path.exists():
            with path.open("wb") as file:
                process.run(command, file)
        return path

    def file(self, work: Workload, kind: str) -> Path:
        """The rows as `csv` or `binary`, or as CSV that one of PACKERS has packed."""
        name = f"{work.database}-{work.name}-{kind}"
        if kind in PACKERS:
            return self.save(name, [*PACKERS[kind].split(), "-c", self.file(work, "csv")])
        return self.save(name, psql(work, f"copy ({work.sql}) to stdout {kind}"))

    def rowload(self, work: Workload, file: Path, *flags: str | Path) -> Command:
        program = self.bench.build / "tools/rowload"
        return [program, "-q", "-d", work.conninfo(), "-tloaded", "-Fcsv", "--no-header", *flags, file]

    def tables(self, names: Sequence[str], share: float = 1) -> list[Workload]:
        return self.bench.app_tables(self.bench.options.scale * share, names)

    def measure(
        self,
        title: str,
        chosen: list[Contender],
        check: Check,
        verified: list[Workload],
        timed: list[Workload],
    ) -> Results:
        say(f"verifying: {title}")
        for work in verified:
            for each in chosen:
                expected, made = check(each, work)
                require_agreement("rows", work, [("the server", expected), (each.name, made)])
        results = self.bench.time(chosen, timed, self.bench.options.runs)
        self.bench.report.results(title, results, ("wall", "cpu", "memory"))
        for work in verified + timed:
            sql(work, "drop table if exists loaded")
        return results

    def contest(
        self, title: str, contenders: list[Contender], check: Check, names: Sequence[str]
    ) -> Results:
        """Verifies on a tenth of the tables, times on all, and notes our memory at both sizes."""
        chosen = self.bench.choose(contenders)
        tenth_size = self.tables(names, 0.1)
        ours = [each for each in chosen if "psql" not in each.name]
        timed = self.measure(title, chosen, check, tenth_size, self.tables(names))
        tenth = self.bench.time(ours, tenth_size, 1)
        for each in ours:
            for figures, results in ((self.memory, timed), (self.memory_at_a_tenth, tenth)):
                for name, size in results.medians(each.name, "memory").items():
                    figures[f"{each.name}, {name}"] = size
        return timed
