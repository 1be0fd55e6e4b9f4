"""Runs one program, for its cost or for its output."""

import hashlib
import json
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

Command = Sequence[str | Path]


class BenchError(Exception):
    """A program failed or two disagreed, so no figure can be trusted."""


def require_success(command: Command, status: int) -> None:
    if status != 0:
        raise BenchError(f"exit status {status} from {shlex.join(map(str, command))}")


def run(command: Command, stdout=subprocess.PIPE) -> str | None:
    done = subprocess.run(command, stdout=stdout, text=True, check=False)
    require_success(command, done.returncode)
    return done.stdout


def hash_output(command: Command) -> str:
    digest = hashlib.sha256()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        while block := child.stdout.read(1 << 20):
            digest.update(block)
    require_success(command, child.returncode)
    return digest.hexdigest()


def measure(launcher: Path, command: Command, *, prints_json: bool) -> dict:
    """`user`, `cpu` and `wall` in seconds, `memory` in bytes, `switches`, and the program's report.

    Output that is not a report goes to /dev/null, so that no reader competes for the CPU.
    """
    with tempfile.NamedTemporaryFile("r") as cost:
        stdout = subprocess.PIPE if prints_json else subprocess.DEVNULL
        printed = run([launcher, cost.name, *command], stdout)
        return json.load(cost) | (json.loads(printed) if prints_json else {})
