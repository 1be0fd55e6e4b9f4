"""A program that competes, and the check that all of them give the same answer."""

import enum
import json
from collections.abc import Callable
from dataclasses import dataclass

from . import process
from .process import BenchError, Command
from .workloads import PSQL, Workload


class Output(enum.Enum):
    DIGEST = "a line of JSON with `rows` and `digest`; a hash of every byte with --verify"
    ROW_COUNT = "a line of JSON with `rows`"
    COPY_TEXT = "the rows, as the server's COPY would print them"


@dataclass(frozen=True)
class Contender:
    name: str
    command: Callable[[Workload], Command]
    output: Output = Output.DIGEST
    by_request: bool = False  # Runs only when --contender names it.
    prepare: Callable[[Workload], None] = lambda work: None  # Before each timed run.


def require_agreement(what: str, workload: Workload, answers: list[tuple[str, object]]) -> None:
    if len({answer for _, answer in answers}) > 1:
        listing = "".join(f"\n  {name}: {answer}" for name, answer in answers)
        raise BenchError(f"the contenders disagree on the {what} of {workload.name}:{listing}")


def verify(contenders: list[Contender], reference: Contender, workload: Workload) -> None:
    """Compares every byte: fields with those of `reference`, dumps with the server's COPY."""
    if readers := [each for each in contenders if each.output is Output.DIGEST]:
        hashes = [
            (each.name, json.loads(process.run([*each.command(workload), "--verify"]))["digest"])
            for each in dict.fromkeys([reference, *readers])
        ]
        require_agreement("fields", workload, hashes)

    if dumpers := [each for each in contenders if each.output is Output.COPY_TEXT]:
        copy = [*PSQL, workload.conninfo(), "--command", f"copy ({workload.sql}) to stdout"]
        hashes = [(each.name, process.hash_output(each.command(workload))) for each in dumpers]
        require_agreement("output", workload, [("COPY", process.hash_output(copy)), *hashes])
