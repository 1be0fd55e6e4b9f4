"""Usage: run.py ROOT PART... [-- COMPILER...]

Runs what the manual under ROOT shows, against a throw-away server. rowdump and rowload come from
PATH, and COMPILER must find the library. A PART is one of:

  code       each `cpp` block
  commands   each line of an `sh` block that starts with rowdump or rowload, but for those of `arrow`
  arrow      those that need the Arrow module
  tutorial   the tutorial, step by step
  examples   the programs of release 0.2's examples/

An example that needs another table, file or state gets it in sample.sql or sample.py.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from manual import Manual
from pages import code_faults, command_faults
from released_examples import example_faults
from sample import Failure, Server
from tutorial import tutorial_faults

PARTS: dict[str, Callable[[Manual, Server], Iterator[str]]] = {
    "code": code_faults,
    "commands": command_faults,
    "arrow": partial(command_faults, of_arrow=True),
    "tutorial": tutorial_faults,
    "examples": example_faults,
}


def faults(root: Path, parts: list[str], compiler: list[str]) -> Iterator[str]:
    server = Server()
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts:
            try:
                yield from PARTS[part](Manual(root, compiler, Path(scratch)), server)
            except Failure as failure:
                yield f"{part}: {failure}"


if __name__ == "__main__":
    end = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    chosen = sys.argv[2:end]
    if not chosen or not set(chosen) <= set(PARTS):
        sys.exit(__doc__)
    sys.exit("\n".join(faults(Path(sys.argv[1]), chosen, sys.argv[end + 1 :])) or 0)
