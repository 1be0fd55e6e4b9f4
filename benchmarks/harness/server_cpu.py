"""The CPU time of the server's backends, which the kernel adds to their parent's as they end."""

import contextlib
import os
import time
from pathlib import Path

from .process import BenchError

PATIENCE_SECONDS = 30


def stat_fields(process: Path) -> list[str]:
    """Those of /proc/PID/stat from the third on. The name before them may hold spaces."""
    return (process / "stat").read_text().rpartition(")")[2].split()


def postmaster_id() -> str:
    return Path(os.environ["PGHOST"], "data/postmaster.pid").read_text().split()[0]


class ServerCpu:
    """Counts from when it is made. Nobody else may use the server meanwhile."""

    def __init__(self):
        self.postmaster = postmaster_id()
        self.start = self.settled_seconds()

    def seconds(self) -> float:
        return self.settled_seconds() - self.start

    def has_backends(self) -> bool:
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if stat_fields(process)[1] != self.postmaster:
                    continue
                # A backend's title names its client. One that is not yet reaped has no title.
                title = (process / "cmdline").read_bytes()
                if not title or b"[local]" in title or b"127.0.0.1" in title:
                    return True
        return False

    def settled_seconds(self) -> float:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.has_backends():
            if time.monotonic() > deadline:
                raise BenchError("a backend outlived its client, so its CPU time is unknown")
            time.sleep(0.01)
        children_user, children_system = stat_fields(Path("/proc", self.postmaster))[13:15]
        return (int(children_user) + int(children_system)) / os.sysconf("SC_CLK_TCK")
