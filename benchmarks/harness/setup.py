"""What the figures were measured on."""

import json
import os
import platform
import re
from pathlib import Path

from . import process
from .workloads import psql

LIBRARIES = ("libpq", "libpqxx", "openssl", "libssl", "libhwy", "benchmark")


def processor() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def describe(build: Path) -> dict[str, str]:
    def introspect(topic: str):
        return json.loads((build / "meson-info" / f"intro-{topic}.json").read_text())

    found = {library["name"]: library["version"] for library in introspect("dependencies")}
    compiler = introspect("targets")[0]["target_sources"][0]["compiler"]
    return {
        "machine": f"{processor()}, Linux {platform.release()}",
        "packages": os.environ["PGFLUME_BENCH_PACKAGES"],
        "compiler": process.run([*compiler, "--version"]).splitlines()[0],
        "server": f"PostgreSQL {psql('show server_version')}",
        "pgflume": introspect("projectinfo")["version"],
    } | {name: found[name] for name in LIBRARIES if name in found}
